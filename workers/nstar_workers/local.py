"""Runs jobs on the API's own machine, when there is no broker."""

from concurrent.futures import Future, ThreadPoolExecutor

from nstar.jobs.queue import Queue
from nstar.jobs.repeating import Repeating
from nstar.jobs.runner import Runner, slots
from nstar.settings import Settings

LOOK_SECONDS = 0.5  # for chunks whose lease has run out, or that another process added


class LocalPool:
    def __init__(self, settings: Settings, queue: Queue) -> None:
        self._queue = queue
        self._slots = slots(settings)
        self._threads = ThreadPoolExecutor(self._slots)
        self._backlog: list[Future[None]] = []
        self._runner = Runner(settings, queue)
        self._runner.start()
        self._dispatching = Repeating(self._dispatch, LOOK_SECONDS)
        self._dispatching.start()
        queue.on_new_chunks = self.wake

    def wake(self) -> None:
        self._dispatching.hasten()

    def check(self) -> None:
        """It needs nothing but the store."""

    def close(self) -> None:
        self._dispatching.stop()
        self._runner.stop()
        self._threads.shutdown(cancel_futures=True)

    def _dispatch(self) -> None:
        self._backlog = [call for call in self._backlog if not (call.running() or call.done())]
        for _ in range(self._queue.waiting(self._slots) - len(self._backlog)):
            self._backlog.append(self._threads.submit(self._work))

    def _work(self) -> None:
        while self._runner.run_chunk():
            pass

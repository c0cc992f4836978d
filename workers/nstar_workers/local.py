"""Runs jobs on the API's own machine, when there is no broker."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from nstar.jobs.queue import Queue
from nstar.jobs.runner import Runner, slots
from nstar.settings import Settings


class LocalPool:
    def __init__(self, settings: Settings, queue: Queue) -> None:
        self._threads = ThreadPoolExecutor(slots(settings))
        self._runner = Runner(settings, queue, self.wake)
        self._runner.start()

    def wake(self) -> None:
        with suppress(RuntimeError):  # shutting down
            self._threads.submit(self._runner.work)

    def is_ready(self) -> bool:
        return True

    def close(self) -> None:
        self._runner.stop()
        self._threads.shutdown(cancel_futures=True)

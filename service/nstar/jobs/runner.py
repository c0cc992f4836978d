"""Runs chunks for a worker, be it a Celery process or the API's own pool.

A message only says "there is work": the store decides which chunk runs next. So a message that
is lost costs at most one sweep's delay, and one delivered twice costs nothing.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from sqlalchemy.exc import SQLAlchemyError

from nstar.errors import NstarError, UnavailableError
from nstar.jobs.children import AbandonedError, ChildDiedError, Children
from nstar.jobs.queue import Queue
from nstar.jobs.repeating import Repeating
from nstar.jobs.work import Claim, Planned
from nstar.schemas.jobs import JobError
from nstar.settings import Settings

SPARE_SLOTS = 2  # beyond the cores, so that a new job never waits for a long fit
SPARE_SECONDS = 1  # after this long, a chunk in a spare slot gives way to a newer job
RENEW_SECONDS = 0.5  # also how soon a cancellation is noticed
SWEEP_SECONDS = 0.5
# Before the first retry: after a child's death, and when storage or a server does not answer.
DEATH_SECONDS, OUTAGE_SECONDS = 1, 2

log = structlog.get_logger()


def slots(settings: Settings) -> int:
    """How many calls of `Runner.work` a worker must be able to have in progress."""
    return settings.cores + SPARE_SLOTS


class Runner:
    def __init__(self, settings: Settings, queue: Queue, wake: Callable[[], None]) -> None:
        """`wake` arranges a call of `work` on some worker, and returns at once."""
        self._settings = settings
        self._queue = queue
        self._wake = wake
        self._children = Children(settings)
        self._cores = threading.Semaphore(settings.cores)
        self._working = 0
        self._counting = threading.Lock()
        self._stopping = threading.Event()
        self._sweep = Repeating(self._look_around, SWEEP_SECONDS)

    def start(self) -> None:
        self._sweep.start()
        threading.Thread(target=self._warm_up, daemon=True).start()

    def stop(self) -> None:
        """Calls of `work` hand their chunks back and return."""
        self._stopping.set()
        self._sweep.stop()
        self._children.close()

    def work(self) -> None:
        """Run chunks until there is none that this slot may take."""
        with self._counting:
            self._working += 1
        try:
            first = True
            while not self._stopping.is_set() and self._run_next(first):
                first = False
        except SQLAlchemyError as error:
            log.warning("store unavailable", error=type(error).__name__)
        finally:
            with self._counting:
                self._working -= 1

    def _run_next(self, first: bool) -> bool:
        has_core = self._cores.acquire(blocking=False)
        try:
            claim = self._queue.claim(newcomers_only=not has_core)
            if claim is None:
                return False
            if first and claim.trials is not None:  # there are likely more: pass the word on
                self._wake()
                self._wake()
            with structlog.contextvars.bound_contextvars(job_id=claim.job_id):
                self._run(claim, self._lease_keeper(claim, has_core))
            return True
        finally:
            if has_core:
                self._cores.release()

    def _run(self, claim: Claim, wanted: Callable[[], bool]) -> None:
        started = time.monotonic()
        try:
            outcome = self._children.call(
                "nstar.jobs.chunk:run_chunk",
                self._settings,
                claim,
                wanted=wanted,
            )
            if self._queue.record(claim, outcome, time.monotonic() - started):
                if claim.trials is None:
                    log.info("job reviewed", outcome=type(outcome).__name__.lower())
                if isinstance(outcome, Planned):
                    self._wake()
        except SQLAlchemyError:
            raise  # the lease runs out, and the chunk runs again
        except AbandonedError:
            self._queue.release(claim)
        except Exception as error:
            self._report(claim, error)

    def _report(self, claim: Claim, error: Exception) -> None:
        if self._stopping.is_set():  # the signal may have reached the child too
            self._queue.release(claim)
            return
        expected = isinstance(error, NstarError | ChildDiedError | OSError)
        log.warning("chunk failed", error=str(error), exc_info=not expected)
        match error:
            case ChildDiedError():
                self._queue.retry(claim, JobError(detail=str(error)), DEATH_SECONDS)
            case UnavailableError():
                self._queue.retry(claim, JobError(detail=error.detail), OUTAGE_SECONDS)
            case OSError():
                detail = f"The dataset storage failed: {error.strerror}."
                self._queue.retry(claim, JobError(detail=detail), OUTAGE_SECONDS)
            case NstarError():
                self._queue.fail(claim, JobError(detail=error.detail, field=error.field))
            case _:
                self._queue.fail(claim, JobError(detail=f"The work failed with {error}"))

    def _lease_keeper(self, claim: Claim, has_core: bool) -> Callable[[], bool]:
        started = renewed = time.monotonic()

        def wanted() -> bool:
            nonlocal renewed
            if time.monotonic() - renewed >= RENEW_SECONDS:
                renewed = time.monotonic()
                may_yield = not has_core and renewed - started >= SPARE_SECONDS
                with suppress(SQLAlchemyError):  # keep working: the store may be back in time
                    if not self._queue.renew(claim) or (may_yield and self._newcomer_waits()):
                        return False
            return not self._stopping.is_set()

        return wanted

    def _newcomer_waits(self) -> bool:
        return self._working == slots(self._settings) and self._queue.has_work(newcomers_only=True)

    def _look_around(self) -> None:
        if self._working < slots(self._settings) and self._queue.has_work():
            self._wake()
        elif self._working == 0:
            self._children.trim()

    def _warm_up(self) -> None:
        """Compile the learners before a job needs them."""
        with suppress(AbandonedError, ChildDiedError, NstarError):
            self._children.call(
                "nstar.learners.catalogue:warm_up", wanted=lambda: not self._stopping.is_set()
            )

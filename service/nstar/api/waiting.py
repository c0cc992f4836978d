"""Waiting for jobs to move. One query serves all who wait, so that many cost as little as one."""

import asyncio
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from anyio import to_thread
from sqlalchemy.exc import SQLAlchemyError

from nstar.errors import UnavailableError
from nstar.schemas.jobs import UNFINISHED, Status

QUICKEST_SECONDS, SLOWEST_SECONDS = 0.015, 0.25

State = tuple[Status, int]  # with the fits done


class Waiters:
    def __init__(self, states_of: Callable[[Collection[str]], Mapping[str, State]]) -> None:
        self._states_of = states_of
        self._waiting: dict[asyncio.Event, tuple[str, State | None]] = {}
        self._looking: asyncio.Task[None] | None = None
        self._last_arrival = 0.0

    async def wait(self, job_id: str, seen: State | None = None) -> None:
        """Until the job has ended or is gone; with `seen`, also until it is in another state."""
        moved = asyncio.Event()
        self._waiting[moved], self._last_arrival = (job_id, seen), time.monotonic()
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look())
        try:
            await moved.wait()
        finally:
            del self._waiting[moved]

    async def _look(self) -> None:
        """Often at first, since many jobs are short, and then less often."""
        while waiting := dict(self._waiting):
            with suppress(SQLAlchemyError, UnavailableError):  # jobs go on when it is back
                ids = {job_id for job_id, _ in waiting.values()}
                states = await to_thread.run_sync(self._states_of, ids)
                for moved, (job_id, seen) in waiting.items():
                    state = states.get(job_id)
                    if state is None or state[0] not in UNFINISHED or seen not in (None, state):
                        moved.set()
            pause = QUICKEST_SECONDS + (time.monotonic() - self._last_arrival) / 50
            await asyncio.sleep(min(pause, SLOWEST_SECONDS))

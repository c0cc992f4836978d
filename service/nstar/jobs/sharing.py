"""Whose chunk runs next. Cores are shared between owners, and then between an owner's jobs.

A fit cannot be paused, so while long ones hold every core, a worker's spare slots serve those who
would otherwise get nothing: an owner with no chunk running, and a job that has only just begun.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

YOUNG_SECONDS = 3  # of work, within which a job may use a spare slot
# A job keeps its place in line for a turn, so that its table is not read anew for every chunk.
SHORTEST_TURN_SECONDS, LONGEST_TURN_SECONDS = 1, 20
OPENINGS_IN_A_TURN = 3


class Standing(NamedTuple):
    """An unfinished job."""

    seq: int
    owner: str
    running: int  # chunks
    has_waiting: bool
    worked_seconds: float
    served_at: float
    turn_at: float

    @property
    def is_young(self) -> bool:
        return self.worked_seconds < YOUNG_SECONDS


def turn_seconds(opening_seconds: float) -> float:
    """From the time that a job took to read its table and plan."""
    wanted = OPENINGS_IN_A_TURN * opening_seconds
    return min(max(wanted, SHORTEST_TURN_SECONDS), LONGEST_TURN_SECONDS)


def in_order(jobs: Sequence[Standing], spare: bool) -> list[Standing]:
    """The jobs that a core, or a spare slot, may serve, with the most deserving first."""
    running, served_at = _running(jobs), defaultdict[str, float](float)
    for job in jobs:
        served_at[job.owner] = max(served_at[job.owner], job.served_at)

    def may_use_spare(job: Standing) -> bool:
        return not running[job.owner] or (job.is_young and not job.running)

    return sorted(
        (job for job in jobs if job.has_waiting and (not spare or may_use_spare(job))),
        key=lambda job: (running[job.owner], served_at[job.owner], job.running, job.turn_at),
    )


def must_give_way(jobs: Sequence[Standing], owner: str) -> bool:
    """Whether `owner` should give up a spare slot, and lose the work of its chunk.

    Whoever gives way is no longer young, so two jobs never keep putting each other out."""
    running = _running(jobs)
    for job in in_order(jobs, spare=True)[:1]:
        lead = running[owner] - running[job.owner]
        return lead > 1 or (job.is_young and (lead == 1 or job.owner == owner))
    return False


def _running(jobs: Sequence[Standing]) -> Counter[str]:
    running = Counter[str]()
    for job in jobs:
        running[job.owner] += job.running
    return running

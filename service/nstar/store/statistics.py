"""Figures about one owner's jobs, for monitoring. None slows as finished jobs pile up."""

from dataclasses import dataclass

from sqlalchemy import func, select

from nstar.schemas.jobs import UNFINISHED
from nstar.store.database import Database
from nstar.store.tables import chunks, jobs

RECENT_JOBS = 500


@dataclass(frozen=True)
class Statistics:
    unfinished_jobs: dict[str, int]
    waiting_chunks: int
    recent_jobs: list[tuple[str, float]]  # status, and seconds from submission to the end


def statistics(database: Database, owner: str) -> Statistics:
    own = jobs.c.owner == owner
    unfinished = select(jobs.c.status, func.count()).where(own, jobs.c.status.in_(UNFINISHED))
    waiting = unfinished.with_only_columns(func.count()).join_from(jobs, chunks)
    waiting = waiting.where(chunks.c.lease_until < database.now)
    recent = (
        select(jobs.c.status, jobs.c.finished_at - jobs.c.created_at)
        .where(own, jobs.c.finished_at.is_not(None))
        .order_by(jobs.c.finished_at.desc())
        .limit(RECENT_JOBS)
    )
    with database.read() as connection:
        counts = dict(connection.execute(unfinished.group_by(jobs.c.status)).all())
        return Statistics(
            unfinished_jobs={status: counts.get(status, 0) for status in UNFINISHED},
            waiting_chunks=connection.execute(waiting).scalar_one(),
            recent_jobs=[(status, seconds) for status, seconds in connection.execute(recent)],
        )

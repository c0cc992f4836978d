"""Chunks of work, claimed under a lease and recorded exactly once.

A job starts as one review chunk. A review plans more chunks or ends the job, and the last chunk
to be recorded adds the next review. Only the holder of a chunk's token may record it, so a
worker that was thought dead and comes back changes nothing.
"""

import uuid
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, func, insert, select, update

from nstar.jobs.work import Claim, Finished, Measured, Outcome, Planned, StoredTable
from nstar.schemas.jobs import UNFINISHED, JobError
from nstar.store.database import Database
from nstar.store.datasets import DatasetStore
from nstar.store.jobs import end_job, scores_of
from nstar.store.tables import chunks, datasets, jobs

MOST_FAILURES = 5  # with three, a spell of killed processes failed blameless jobs
MOST_CLAIMS = 12  # a chunk may take its whole worker down, and then no failure is reported
YOUNG_SECONDS = 3  # a job that has had less work than this goes before the others


class Queue:
    def __init__(self, database: Database, dataset_store: DatasetStore, lease: float) -> None:
        self._database = database
        self._datasets = dataset_store
        self._lease = lease
        now, own = database.now, chunks.c.job_seq == jobs.c.seq
        running = select(func.count()).where(own, chunks.c.lease_until >= now).scalar_subquery()
        old = jobs.c.worked_seconds >= YOUNG_SECONDS
        self._next_job = (
            select(jobs.c.seq, jobs.c.id, jobs.c.owner, jobs.c.spec, jobs.c.status, datasets.c.hash)
            .outerjoin(datasets, datasets.c.id == jobs.c.dataset_id)
            .where(jobs.c.status.in_(UNFINISHED), exists().where(own, chunks.c.lease_until < now))
            .order_by(running, old, jobs.c.seq)
            .limit(1)
        )
        self._next_newcomer = self._next_job.where(running == 0, ~old)

    def has_work(self, newcomers_only: bool = False) -> bool:
        with self._database.read() as connection:
            query = self._next_newcomer if newcomers_only else self._next_job
            return connection.execute(query).first() is not None

    def claim(self, newcomers_only: bool = False) -> Claim | None:
        """A chunk of the job that has the fewest running. A newcomer is young and has none."""
        with self._database.write() as connection:
            query = self._next_newcomer if newcomers_only else self._next_job
            while job := connection.execute(query).first():
                chunk = self._lease_chunk(connection, job.seq)
                if chunk.claims <= MOST_CLAIMS:
                    return self._start(connection, job, chunk)
                lost = JobError(
                    detail=f"A chunk lost its worker {MOST_CLAIMS} times. "
                    "Check the workers' logs and memory, then submit the job again."
                )
                end_job(connection, self._database.now, job.seq, "failed", error=lost)
            return None

    def renew(self, claim: Claim) -> bool:
        """False once the job has ended or the chunk has gone to another worker."""
        with self._database.write() as connection:
            return _change(connection, claim, lease_until=self._database.now + self._lease)

    def release(self, claim: Claim) -> None:
        """Hand a chunk back, through no fault of its own. Its job is no longer young."""
        with self._database.write() as connection:
            if _change(connection, claim, token=None, lease_until=0, claims=chunks.c.claims - 1):
                aged = {"worked_seconds": jobs.c.worked_seconds + YOUNG_SECONDS}
                connection.execute(update(jobs).where(jobs.c.seq == claim.job_seq).values(aged))

    def retry(self, claim: Claim, error: JobError, delay: float) -> None:
        """Run the chunk again after `delay` seconds, doubled each time, or fail its job."""
        if claim.failures + 1 >= MOST_FAILURES:
            detail = f"{error.detail} This happened {MOST_FAILURES} times."
            return self.fail(claim, JobError(detail=detail, field=error.field))
        with self._database.write() as connection:
            again = self._database.now + delay * 2**claim.failures
            _change(connection, claim, token=None, lease_until=again, failures=claim.failures + 1)
        return None

    def fail(self, claim: Claim, error: JobError) -> None:
        with self._database.write() as connection:
            if _change(connection, claim, token=None):
                end_job(connection, self._database.now, claim.job_seq, "failed", error=error)

    def record(self, claim: Claim, outcome: Outcome, seconds: float) -> bool:
        """False, and nothing changes, if the claim no longer stands."""
        with self._database.write() as connection:
            scores = outcome.scores if isinstance(outcome, Measured) else None
            stands = _change(connection, claim, token=None, lease_until=None, scores=scores)
            if stands:
                self._advance(connection, claim, outcome, seconds)
        if not stands and isinstance(outcome, StoredTable):
            self._datasets.discard(outcome)
        return stands

    def _advance(
        self, connection: Connection, claim: Claim, outcome: Outcome, seconds: float
    ) -> None:
        changes: dict[str, Any] = {"worked_seconds": jobs.c.worked_seconds + seconds}
        if claim.trials is None:
            connection.execute(delete(chunks).where(chunks.c.seq == claim.chunk_seq))
        match outcome:
            case Finished(result):
                end_job(connection, self._database.now, claim.job_seq, "succeeded", result)
                return
            case StoredTable():
                dataset = self._datasets.add_within(connection, claim.owner, outcome)
                changes |= {"dataset_id": dataset.id, "dataset_name": dataset.name}
            case Planned(planned, fits):
                rows = [{"job_seq": claim.job_seq, "trials": trials} for trials in planned]
                connection.execute(insert(chunks), rows)
                changes["total"] = jobs.c.total + fits
            case Measured(_, fits):
                changes["done"] = jobs.c.done + fits
        job = connection.execute(
            update(jobs)
            .where(jobs.c.seq == claim.job_seq)
            .values(changes)
            .returning(jobs.c.done, jobs.c.total)
        ).one()
        if job.done == job.total:
            connection.execute(insert(chunks), {"job_seq": claim.job_seq})

    def _lease_chunk(self, connection: Connection, job_seq: int) -> Row[Any]:
        now = self._database.now
        first_free = (
            select(chunks.c.seq)
            .where(chunks.c.job_seq == job_seq, chunks.c.lease_until < now)
            .order_by(chunks.c.lease_until, chunks.c.seq)
            .limit(1)
        )
        return connection.execute(
            update(chunks)
            .where(chunks.c.seq == first_free.scalar_subquery())
            .values(
                token=uuid.uuid4().hex, lease_until=now + self._lease, claims=chunks.c.claims + 1
            )
            .returning(chunks)
        ).one()

    def _start(self, connection: Connection, job: Row[*tuple[Any, ...]], chunk: Row[Any]) -> Claim:
        if job.status == "queued":
            started = {"status": "running", "started_at": self._database.now}
            connection.execute(update(jobs).where(jobs.c.seq == job.seq).values(started))
        return Claim(
            chunk_seq=chunk.seq,
            token=chunk.token,
            failures=chunk.failures,
            job_seq=job.seq,
            job_id=job.id,
            owner=job.owner,
            spec=job.spec,
            dataset_hash=job.hash,
            trials=chunk.trials,
            scores=scores_of(connection, job.seq) if chunk.trials is None else None,
        )


def _change(connection: Connection, claim: Claim, **values: object) -> bool:
    held = update(chunks).where(chunks.c.seq == claim.chunk_seq, chunks.c.token == claim.token)
    return connection.execute(held.values(values)).rowcount == 1

"""The store's promises, on SQLite and on PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from nstar.errors import ConflictError, NotFoundError
from nstar.jobs.queue import MOST_CLAIMS, Queue
from nstar.jobs.work import Measured, Planned
from nstar.measuring.scores import SCORES, Score
from nstar.schemas.jobs import JobError, JobSpec
from nstar.schemas.tables import TableSummary
from nstar.settings import Settings
from nstar.store.storage import StoredTable
from nstar.store.store import Store
from nstar.store.tables import metadata

SPEC = JobSpec(dataset={"openml": 1}, label="class")
SCORE = Score(
    learner=0,
    run=0,
    sizes=[10],
    loss=[1],
    train_err=None,
    model_size=None,
    weight=4,
    squared_weight=4,
)
MEASURED = Measured(SCORES.dump_json([SCORE]).decode(), fits=1)


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = (
        request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    )
    return Settings(data_dir=tmp_path, database_url=url)


@pytest.fixture
def store(settings):
    with closing(Store(settings)) as opened:
        opened.datasets.add("me", replace(stored_table(settings), builtin="iris"))
        yield opened


@pytest.fixture
def queue(store):
    return Queue(store, lease_seconds=10)


def stored_table(settings, digit="a"):
    """The store never reads a table's bytes, so any will do."""
    path = settings.data_dir / "datasets" / f"{digit * 64}.parquet"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"PAR1")
    return StoredTable(digit, path.stem, TableSummary(rows=1, columns=[], preview=[], warnings=[]))


def planned_job(store, queue, chunks):
    dataset = store.datasets.builtin("me", "iris")
    job_id = store.jobs.add("me", SPEC, dataset.id, None)
    review = queue.claim()
    assert (review.job_id, review.trials) == (job_id, None)
    queue.record(review, Planned(["[]"] * chunks, chunks), 0)
    return job_id


def test_migrations_make_the_declared_tables(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_store_from_a_newer_release_is_refused(store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ConflictError, match="newer nstar"):
        store.database.migrate()


def test_rival_workers_each_record_a_chunk_once(store, queue, settings):
    job_id = planned_job(store, queue, 60)

    def work(rival):
        with closing(rival):
            claims, queue = [], Queue(rival, 10)
            while (claim := queue.claim()) and claim.trials:
                assert queue.record(claim, MEASURED, 0)
                assert not queue.record(claim, MEASURED, 0)
                claims.append(claim)
            return len(claims), claim

    with ThreadPoolExecutor(4) as threads:
        counts, last_claims = zip(
            *threads.map(work, [Store(settings) for _ in range(4)]), strict=True
        )
    (review,) = filter(None, last_claims)
    assert sum(counts) == len(SCORES.validate_json(review.scores)) == 60
    assert store.jobs.get("me", job_id).progress.done == 60


def test_a_worker_that_lost_its_lease_changes_nothing(store, queue):
    job_id = planned_job(store, queue, 1)
    stale = Queue(store, lease_seconds=-1).claim()
    fresh = queue.claim()
    assert fresh.chunk_seq == stale.chunk_seq
    assert queue.claim() is None
    assert not queue.renew(stale)
    assert not queue.record(stale, MEASURED, 0)
    queue.fail(stale, JobError(detail="too late"))
    assert queue.record(fresh, MEASURED, 0)
    assert store.jobs.get("me", job_id).partial[0].points[0].err == 0.25


def test_a_chunk_that_keeps_losing_its_worker_fails_its_job(store, queue):
    job_id = planned_job(store, queue, 1)
    forgetful = Queue(store, lease_seconds=-1)
    assert len(list(iter(forgetful.claim, None))) == MOST_CLAIMS
    assert "lost its worker" in store.jobs.get("me", job_id).error.detail


def test_a_chunk_handed_back_counts_against_nobody(store, queue):
    planned_job(store, queue, 1)
    for _ in range(2 * MOST_CLAIMS):
        queue.release(queue.claim())
    claim = queue.claim()
    queue.retry(claim, JobError(detail="Storage is out."), delay=0.3)
    time.sleep(0.35)
    assert queue.claim().failures == 1


def test_a_finished_job_never_changes(store, queue):
    job_id = planned_job(store, queue, 2)
    claim = queue.claim()
    store.jobs.cancel("me", job_id)
    canceled = store.jobs.get("me", job_id)
    assert not queue.record(claim, MEASURED, 0)
    store.jobs.cancel("me", job_id)
    assert store.jobs.get("me", job_id) == canceled
    assert not queue.waiting(1)


def test_one_idempotency_key_from_many_threads(store):
    with ThreadPoolExecutor(8) as threads:
        assert (
            len(set(threads.map(lambda _: store.jobs.add("me", SPEC, None, "k"), range(16)))) == 1
        )
    store.jobs.add("you", SPEC, None, "k")
    assert [len(store.jobs.list(o, None, None, None, 9).items) for o in ("me", "you")] == [1, 1]


def test_text_that_a_database_cannot_hold_is_not_found(store):
    for strange in ("\0", "\ud800", "' OR 1=1 --"):
        with pytest.raises(NotFoundError):
            store.jobs.get("me", strange)
        with pytest.raises(NotFoundError):
            store.datasets.get("me", strange)

"""The store's promises, on SQLite and on PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from nstar.errors import ConflictError, NotFoundError
from nstar.jobs.queue import MOST_CLAIMS, YOUNG_SECONDS, Queue
from nstar.jobs.work import Measured, Planned
from nstar.measuring.scores import SCORES, Score
from nstar.schemas.jobs import JobError, JobSpec
from nstar.settings import Settings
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
        yield opened


def planned_job(store, chunks, seconds=0):
    job_id = store.jobs.add("me", SPEC, None, None)
    review = store.queue.claim(newcomers_only=True)
    assert (review.job_id, review.trials) == (job_id, None)
    store.queue.record(review, Planned(["[]"] * chunks, chunks), seconds)
    return job_id


def test_migrations_make_the_declared_tables(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_store_from_a_newer_release_is_refused(store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ConflictError, match="newer nstar"):
        store.database.migrate()


def test_rival_workers_each_record_a_chunk_once(store, settings):
    job_id = planned_job(store, 60)

    def work(rival):
        with closing(rival):
            claims = []
            while (claim := rival.queue.claim()) and claim.trials:
                assert rival.queue.record(claim, MEASURED, 0)
                assert not rival.queue.record(claim, MEASURED, 0)
                claims.append(claim)
            return len(claims), claim

    with ThreadPoolExecutor(4) as threads:
        counts, last_claims = zip(
            *threads.map(work, [Store(settings) for _ in range(4)]), strict=True
        )
    (review,) = filter(None, last_claims)
    assert sum(counts) == len(SCORES.validate_json(review.scores)) == 60
    assert store.jobs.get("me", job_id).progress.done == 60


def test_a_worker_that_lost_its_lease_changes_nothing(store):
    job_id = planned_job(store, 1)
    stale = Queue(store.database, store.datasets, lease=-1).claim()
    fresh = store.queue.claim()
    assert fresh.chunk_seq == stale.chunk_seq
    assert store.queue.claim() is None
    assert not store.queue.renew(stale)
    assert not store.queue.record(stale, MEASURED, 0)
    store.queue.fail(stale, JobError(detail="too late"))
    assert store.queue.record(fresh, MEASURED, 0)
    assert store.jobs.get("me", job_id).partial[0].points[0].err == 0.25


def test_a_chunk_that_keeps_losing_its_worker_fails_its_job(store):
    job_id = planned_job(store, 1)
    forgetful = Queue(store.database, store.datasets, lease=-1)
    assert len(list(iter(forgetful.claim, None))) == MOST_CLAIMS
    assert "lost its worker" in store.jobs.get("me", job_id).error.detail


def test_a_chunk_handed_back_counts_against_nobody(store):
    planned_job(store, 1)
    for _ in range(2 * MOST_CLAIMS):
        store.queue.release(store.queue.claim())
    claim = store.queue.claim()
    store.queue.retry(claim, JobError(detail="Storage is out."), delay=0.3)
    time.sleep(0.35)
    assert store.queue.claim().failures == 1


def test_jobs_share_the_workers_and_newcomers_go_first(store):
    large = planned_job(store, 50, seconds=YOUNG_SECONDS)
    assert store.queue.claim(newcomers_only=True) is None
    small = planned_job(store, 50)
    assert [store.queue.claim().job_id for _ in range(4)] == [small, large, small, large]


def test_a_finished_job_never_changes(store):
    job_id = planned_job(store, 2)
    claim = store.queue.claim()
    store.jobs.cancel("me", job_id)
    canceled = store.jobs.get("me", job_id)
    assert not store.queue.record(claim, MEASURED, 0)
    store.jobs.cancel("me", job_id)
    assert store.jobs.get("me", job_id) == canceled
    assert not store.queue.has_work()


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

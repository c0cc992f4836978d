"""A signed address is kept only while it is needed, and never comes back."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from nstar.errors import ConflictError, InputError
from nstar.jobs.queue import Queue
from nstar.schemas.jobs import JobError, JobSpec
from nstar.store.database import open_database
from nstar.store.store import Store
from nstar.store.tables import metadata
from tests.jobs.stand_ins import stored_table

SECRET = "s3cr3t-signature"
SHOWN = "https://files.example/train.csv"
SIGNED = f"{SHOWN}?X-Amz-Signature={SECRET}"
HOOK = f"https://hooks.example/services/{SECRET}"


def spec_with(**fields):
    return JobSpec(**{"dataset": {"url": SIGNED}, "label": "class"} | fields)


def everything_kept(settings, store):
    """Every row, and for SQLite every byte of its files."""
    with store.database.read() as connection:
        rows = [connection.execute(table.select()).all() for table in metadata.sorted_tables]
    cells = [str(cell) for table in rows for row in table for cell in row]
    files = [path.read_text("latin-1") for path in settings.data_dir.glob("nstar.db*")]
    return "".join(cells + files)


def replies(store, owner, job_id):
    listed = store.jobs.list(owner, None, None, None, 50)
    return store.jobs.get(owner, job_id).model_dump_json() + listed.model_dump_json()


def test_both_datasets_are_fetched_and_held_and_their_signatures_then_go(settings, store, queue):
    job_id = store.jobs.add("me", spec_with(test_dataset={"url": f"{SIGNED}2"}), None, None)
    for field, url, digit in (("dataset", SIGNED, "a"), ("test_dataset", f"{SIGNED}2", "b")):
        fetch = queue.claim()
        assert (fetch.field, fetch.reference.url) == (field, url)
        assert SECRET not in replies(store, "me", job_id)
        queue.attach(fetch, stored_table(settings, digit))
    assert SECRET not in everything_kept(settings, store)
    review, job = queue.claim(), store.jobs.get("me", job_id)
    assert (review.dataset_hash, review.test_dataset_hash) == ("a" * 64, "b" * 64)
    assert job.spec["dataset"]["url"] == SHOWN
    for dataset_id in (job.dataset_id, job.test_dataset_id):
        with pytest.raises(ConflictError, match=job_id):
            store.datasets.delete("me", dataset_id)


def test_a_job_that_fails_or_is_canceled_keeps_nothing(settings, store, queue):
    failed = store.jobs.add("me", spec_with(), None, None)
    queue.fail(queue.claim(), JobError(detail=f"Could not read {SIGNED} at all."))
    assert store.jobs.get("me", failed).error.detail == f"Could not read {SHOWN} at all."
    store.jobs.add("me", spec_with(), None, None)
    fetch = queue.claim()
    store.jobs.cancel("me", fetch.job_id)
    queue.attach(fetch, stored_table(settings))
    assert SECRET not in everything_kept(settings, store)
    assert not store.datasets.list("me", None, 9).items
    assert not list(settings.data_dir.glob("datasets/*"))


def test_an_idempotency_key_tells_hidden_parts_apart(store):
    job_id = store.jobs.add("me", spec_with(webhook_url=HOOK), None, "k")
    store.jobs.cancel("me", job_id)
    assert SECRET not in replies(store, "me", job_id)
    assert store.jobs.replayed("me", spec_with(webhook_url=HOOK), "k") == job_id
    for change in ({"webhook_url": f"{HOOK}2"}, {"dataset": {"url": f"{SIGNED}2"}}):
        with pytest.raises(InputError, match="different request"):
            store.jobs.replayed("me", spec_with(**{"webhook_url": HOOK} | change), "k")


def released_rows(folder):
    """The rows of the store that 0.1.0 wrote, as if every job had named signed addresses."""
    shutil.unpack_archive(
        Path(__file__).with_name("stores") / "0.1.0.tar.gz", folder, filter="data"
    )
    with closing(sqlite3.connect(folder / "data" / "nstar.db")) as released:
        released.row_factory = sqlite3.Row
        tables = {
            name: [dict(row) for row in released.execute(f"SELECT * FROM {name}")]
            for name in ("datasets", "jobs", "job_tags", "chunks")
        }
    signed = {"dataset": {"url": SIGNED}, "webhook_url": HOOK}
    for job in tables["jobs"]:
        job["spec"] = json.dumps(json.loads(job["spec"]) | signed)
        if job["finished_at"]:
            job["webhook_url"] = HOOK
        if job["error"]:
            job["error"] = json.dumps({"detail": f"No file at {SIGNED}", "field": None})
        if job["result"]:
            result = json.loads(job["result"])
            result["provenance"]["specification"] |= signed
            job["result"] = json.dumps(result)
    for chunk in tables["chunks"]:
        del chunk["seq"]
    return tables


def test_a_released_store_is_scrubbed_and_its_unfinished_job_starts_afresh(settings, tmp_path):
    tables, config = released_rows(tmp_path / "released"), Config()
    config.set_main_option("script_location", "nstar.store:migrations")
    with closing(open_database(settings)) as database, database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        for name, rows in tables.items():
            connection.execute(
                sa.Table(name, sa.MetaData(), autoload_with=connection).insert(), rows
            )

    with closing(Store(settings)) as store:
        assert SECRET not in everything_kept(settings, store)
        jobs = {row["status"]: store.jobs.get(row["owner"], row["id"]) for row in tables["jobs"]}
        assert jobs["succeeded"].result.provenance.specification["dataset"]["url"] == SHOWN
        assert jobs["running"].progress.done == jobs["running"].progress.total == 0
        queue = Queue(store, 10)
        review = queue.claim()
        assert (review.job_id, review.trials, review.scores) == (jobs["running"].id, None, "[]")
        assert queue.claim() is None

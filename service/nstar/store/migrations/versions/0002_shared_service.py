"""Specs and results move to a table of their own and lose their secrets. Jobs gain a test
dataset and a place in line, and unfinished ones start afresh."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from nstar.store import specs
from nstar.store.database import scrub_after

revision = "0002"
down_revision = "0001"

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "deletions",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("lease_until", sa.Double, nullable=False),
    )
    documents = op.create_table(
        "job_documents",
        sa.Column(
            "job_seq", _SERIAL, sa.ForeignKey("jobs.seq", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("signed_urls", sa.Text),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("result", sa.Text),
    )
    for name in ("test_dataset_id", "secrets_hash"):
        op.add_column("jobs", sa.Column(name, sa.Text))
    for name in ("served_at", "turn_at", "turn_seconds"):
        op.add_column("jobs", sa.Column(name, sa.Double, nullable=False, server_default="0"))
    op.drop_index("jobs_by_finish")
    op.create_index("jobs_by_finish", "jobs", ["owner", "finished_at"])

    connection = op.get_bind()
    jobs = sa.Table("jobs", sa.MetaData(), autoload_with=connection)
    for seq in connection.scalars(sa.select(jobs.c.seq)).all():
        job = connection.execute(sa.select(jobs).where(jobs.c.seq == seq)).one()
        connection.execute(sa.insert(documents), _documents(job))
        connection.execute(sa.update(jobs).where(jobs.c.seq == seq), _changes(job))
    op.drop_column("jobs", "result")

    op.execute("DELETE FROM chunks")
    op.execute(
        "UPDATE jobs SET done = 0, total = 0, worked_seconds = 0, turn_at = created_at "
        "WHERE finished_at IS NULL"
    )
    op.execute(
        "INSERT INTO chunks (job_seq, lease_until, claims, failures) "
        "SELECT seq, 0, 0, 0 FROM jobs WHERE finished_at IS NULL"
    )
    scrub_after(connection)


def _documents(job: sa.Row[Any]) -> dict[str, Any]:
    spec, result = json.loads(job.spec), job.result and json.loads(job.result)
    if result:
        provenance = result["provenance"]
        provenance["specification"] = specs.public(provenance["specification"])
    to_fetch = job.finished_at is None and job.dataset_id is None and specs.signed_urls(spec)
    return {
        "job_seq": job.seq,
        "signed_urls": json.dumps(to_fetch) if to_fetch else None,
        "spec": json.dumps(specs.public(spec)),
        "result": result and json.dumps(result),
    }


def _changes(job: sa.Row[Any]) -> dict[str, Any]:
    spec, error = json.loads(job.spec), job.error and json.loads(job.error)
    told = job.finished_at is not None and job.webhook_due is None
    return {
        "spec": json.dumps(specs.brief(spec)),
        "result": None,
        "error": error and json.dumps(error | {"detail": specs.public_detail(error["detail"])}),
        "secrets_hash": job.idempotency_key and specs.secrets_hash(spec, job.id),
        "webhook_url": None if told else job.webhook_url,
    }

"""Datasets, jobs, their tags and their chunks."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("seq", _SERIAL, primary_key=True),
        *(
            sa.Column(n, sa.Text, nullable=False)
            for n in ("id", "owner", "name", "hash", "summary")
        ),
        sa.Column("builtin", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Index("datasets_by_id", "id", unique=True),
        sa.Index("datasets_by_owner", "owner", "seq"),
        sa.Index("datasets_by_hash", "hash"),
        sa.Index("datasets_by_builtin", "owner", "builtin"),
    )
    op.create_table(
        "jobs",
        sa.Column("seq", _SERIAL, primary_key=True),
        *(sa.Column(n, sa.Text, nullable=False) for n in ("id", "owner", "status")),
        *(sa.Column(n, sa.Text) for n in ("dataset_id", "dataset_name", "idempotency_key")),
        *(sa.Column(n, sa.Integer, nullable=False) for n in ("done", "total", "webhook_tries")),
        *(sa.Column(n, sa.Double, nullable=False) for n in ("worked_seconds", "created_at")),
        *(sa.Column(n, sa.Double) for n in ("started_at", "finished_at", "webhook_due")),
        *(sa.Column(n, sa.Text) for n in ("webhook_url", "error")),
        sa.Column("spec", sa.Text, nullable=False),
        sa.Column("result", sa.Text),
        sa.Index("jobs_by_id", "id", unique=True),
        sa.Index("jobs_by_owner", "owner", "seq"),
        sa.Index("jobs_by_status", "status", "owner", "seq"),
        sa.Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
        sa.Index("jobs_by_finish", "finished_at"),
        sa.Index("jobs_by_webhook_due", "webhook_due"),
    )
    op.create_table(
        "job_tags",
        sa.Column(
            "job_seq", _SERIAL, sa.ForeignKey("jobs.seq", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("tag", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Index("job_tags_by_tag", "owner", "tag", "job_seq"),
    )
    op.create_table(
        "chunks",
        sa.Column("seq", _SERIAL, primary_key=True),
        sa.Column(
            "job_seq", _SERIAL, sa.ForeignKey("jobs.seq", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("lease_until", sa.Double),
        *(sa.Column(n, sa.Integer, nullable=False) for n in ("claims", "failures")),
        *(sa.Column(n, sa.Text) for n in ("token", "trials", "scores")),
        sa.Index("chunks_by_lease", "job_seq", "lease_until", "seq"),
    )

"""The tables of the store. Change them only together with a migration.

Times are seconds since 1970 on the database's clock, which every host shares.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")

datasets = Table(
    "datasets",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("builtin", Text),
    Column("created_at", Double, nullable=False),
    Index("datasets_by_id", "id", unique=True),
    Index("datasets_by_owner", "owner", "seq"),
    Index("datasets_by_hash", "hash"),
    Index("datasets_by_builtin", "owner", "builtin"),
)

# Tables whose last dataset has been deleted, until their bytes have left storage.
deletions = Table(
    "deletions",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("lease_until", Double, nullable=False, default=0),  # future: someone is deleting them
)

jobs = Table(
    "jobs",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("dataset_id", Text),
    Column("dataset_name", Text),
    Column("test_dataset_id", Text),
    Column("pool_id", Text),
    Column("idempotency_key", Text),
    Column("secrets_hash", Text),
    Column("done", Integer, nullable=False, default=0),
    Column("total", Integer, nullable=False, default=0),
    Column("worked_seconds", Double, nullable=False, default=0),
    Column("served_at", Double, nullable=False, server_default="0"),  # its last chunk's end
    Column("turn_at", Double, nullable=False, server_default="0"),  # its place in its owner's line
    Column("turn_seconds", Double, nullable=False, server_default="0"),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("webhook_url", Text),  # whole, until no delivery is left to try
    Column("webhook_due", Double),
    Column("webhook_tries", Integer, nullable=False, default=0),
    Column("error", Text),
    Column("spec", Text, nullable=False),  # in brief
    Index("jobs_by_id", "id", unique=True),
    Index("jobs_by_owner", "owner", "seq"),
    Index("jobs_by_status", "status", "owner", "seq"),
    Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
    Index("jobs_by_finish", "owner", "finished_at"),
    Index("jobs_by_webhook_due", "webhook_due"),
)

# What may be large stands apart, so that lists and the queue never read it.
job_documents = Table(
    "job_documents",
    metadata,
    Column("job_seq", _Serial, ForeignKey("jobs.seq", ondelete="CASCADE"), primary_key=True),
    Column("signed_urls", Text),  # by field, until the datasets have been fetched
    Column("spec", Text, nullable=False),  # whole but for its secrets
    Column("result", Text),  # a round has it already while its pool is being scored
)

job_tags = Table(
    "job_tags",
    metadata,
    Column("job_seq", _Serial, ForeignKey("jobs.seq", ondelete="CASCADE"), primary_key=True),
    Column("tag", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Index("job_tags_by_tag", "owner", "tag", "job_seq"),
)

# Chunks exist only while their job is unfinished.
chunks = Table(
    "chunks",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("job_seq", _Serial, ForeignKey("jobs.seq", ondelete="CASCADE"), nullable=False),
    Column("lease_until", Double, default=0),  # past: free to claim; future: held; null: done
    Column("token", Text),  # names the claim that may write the outcome
    Column("claims", Integer, nullable=False, default=0),
    Column("failures", Integer, nullable=False, default=0),
    Column("trials", Text),  # null for a review, which plans more chunks or ends the job
    Column("scores", Text),
    Index("chunks_by_lease", "job_seq", "lease_until", "seq"),
)

plans = Table(
    "plans",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("webhook_url", Text),  # whole, for the rounds to come
    Column("created_at", Double, nullable=False),
    Index("plans_by_id", "id", unique=True),
    Index("plans_by_owner", "owner", "seq"),
)

rounds = Table(
    "rounds",
    metadata,
    Column("plan_id", Text, ForeignKey("plans.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
    Column("issued", Boolean, nullable=False, default=False),
    Column("record", Text, nullable=False),  # a RoundRecord, less the two columns beside it
    Column("conclusion", Text),
    Index("rounds_by_job", "job_id", unique=True),
)

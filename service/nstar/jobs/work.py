"""What passes between the queue and the process that runs a chunk."""

from dataclasses import dataclass

from nstar.schemas.tables import TableSummary


@dataclass(frozen=True)
class StoredTable:
    """A table whose bytes are in storage."""

    name: str
    hash: str
    summary: TableSummary
    builtin: str | None = None


@dataclass(frozen=True)
class Claim:
    """The right to run one chunk and record its outcome, for as long as the lease is renewed."""

    chunk_seq: int
    token: str
    failures: int
    job_seq: int
    job_id: str
    owner: str
    spec: str
    dataset_hash: str | None  # None until the job's reference has been fetched
    trials: str | None  # None for a review
    scores: str | None  # the job's scores so far, for a review


@dataclass(frozen=True)
class Planned:
    chunks: list[str]
    fits: int


@dataclass(frozen=True)
class Measured:
    scores: str
    fits: int


@dataclass(frozen=True)
class Finished:
    result: str


Outcome = StoredTable | Planned | Measured | Finished

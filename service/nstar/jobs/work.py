"""What passes between the queue and the process that runs a chunk."""

from dataclasses import dataclass

from nstar.schemas.tables import DatasetRef
from nstar.store.plans import StoredPlan


@dataclass(frozen=True)
class Lease:
    """The right to run one chunk and record its outcome, for as long as it is renewed."""

    chunk_seq: int
    token: str
    claims: int
    failures: int
    job_seq: int
    job_id: str
    owner: str


@dataclass(frozen=True)
class Fetch(Lease):
    """A job's first chunks bring its remote datasets into storage."""

    field: str  # of the spec
    reference: DatasetRef
    is_last: bool


@dataclass(frozen=True)
class Claim(Lease):
    """Trials to run, or a review of the scores so far."""

    spec: str  # without its secrets
    dataset_hash: str
    test_dataset_hash: str | None
    trials: str | None  # None for a review
    scores: str | None  # the job's scores so far, for a review
    plan: StoredPlan | None = None  # of which the job is the last round
    result: str | None = None  # a round's, once it is in its second stage


@dataclass(frozen=True)
class Planned:
    chunks: list[str]
    fits: int


@dataclass(frozen=True)
class Measured:
    scores: str
    fits: int


@dataclass(frozen=True)
class Staged:
    """A round's curve is measured, and its pool is still to be scored."""

    result: str


@dataclass(frozen=True)
class Finished:
    result: str
    conclusion: str | None = None  # a round's


Outcome = Planned | Measured | Staged | Finished

"""A measured learning curve: n is a count of training examples, err a fraction from 0 to 1."""

from dataclasses import dataclass

from nstar.arrays import Floats


@dataclass(frozen=True, eq=False)
class Observations:
    """One entry for each of two or more distinct sizes, ascending. NaN marks what is not known."""

    n: Floats
    err: Floats  # mean over the runs; may be exactly 0
    sd: Floats  # spread over the runs
    runs: Floats  # at least 1, never NaN
    n_test: Floats  # examples that each run was scored on
    train_err: Floats
    classes: int | None = None
    majority_share: float | None = None
    # Set when every point was measured on one sample of this many rows. That sample's luck
    # shifts the whole curve, and no number of runs averages it away.
    pilot_rows: int | None = None
    vote_correlation: Floats | None = None  # only with `pilot_rows`; it may have NaN too

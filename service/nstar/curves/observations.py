"""A measured learning curve. n counts training examples; `nstar.metrics.link` defines err."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from nstar.arrays import Floats
from nstar.metrics.classes import ERROR
from nstar.metrics.link import Link


@dataclass(frozen=True, eq=False)
class Observations:
    """One entry for each of two or more distinct sizes, ascending. NaN marks what is not known."""

    n: Floats
    err: Floats  # mean over the runs; may be exactly 0
    sd: Floats  # spread over the runs
    runs: Floats  # at least 1, never NaN
    n_test: Floats  # examples that each run was scored on
    train_err: Floats
    se: Floats | None = None  # of err, from testing on so few examples
    model_size: Floats | None = None
    vote_correlation: Floats | None = None
    classes: int | None = None
    baseline: float | None = None  # the err of the best constant guess
    # Set when every point was measured on one sample of this many rows. That sample's luck
    # shifts the whole curve, and no number of runs averages it away.
    pilot_rows: float | None = None
    link: Link = Link(ERROR, 1.0)  # noqa: RUF009 (it is frozen)

    def columns(self) -> dict[str, Floats]:
        named = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: column for name, column in named if isinstance(column, np.ndarray)}

    def part(self, which: slice) -> Self:
        return self.with_columns({name: column[which] for name, column in self.columns().items()})

    def with_columns(self, columns: dict[str, Floats]) -> Self:
        return replace(self, **columns)  # type: ignore[arg-type]

    def sampling_variance(self) -> Floats:
        """Of err on `n_test` examples: as stated, or else binomial where err is a share."""
        binomial = self.err * (1 - self.err) / self.n_test
        if not self.link.metric.has_err:
            binomial = np.full(len(self.n), np.nan)
        return binomial if self.se is None else np.where(self.se > 0, self.se**2, binomial)

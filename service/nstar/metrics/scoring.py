"""What a measured metric is computed from, and what it gives.

A metric sees the test rows of several fits at once, and gives each fit's value. It also gives each
case's influence: how fast the value moves with that case's weight. Squared and summed over
independent rows or groups, influences are the value's sampling variance (the delta method).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nstar.arrays import Floats, Ints
from nstar.metrics.metric import Metric

Values = NDArray[Any]  # a number or a flag for each case

_TILT = 1e-10  # favours the earlier of two classes just enough that rounding decides no tie


class Estimate(NamedTuple):
    """NaN where a value is undefined."""

    value: Floats  # (fits,), or (fits, classes) where each class's value rests on its own rows
    influence: Floats  # (cases,)


@dataclass(frozen=True, kw_only=True, eq=False)
class Cases:
    """A case is a test row under one fit, or several rows that the fit cannot tell apart.

    In cross-validation a fit here stands for all the folds' models of one size.
    """

    n_fits: int
    fit: Ints  # (cases,)
    weight: Floats

    def total(self, values: Values | float = 1.0) -> Floats:
        return np.asarray(np.bincount(self.fit, self.weight * values, self.n_fits), np.float64)

    @cached_property
    def _weights(self) -> Floats:
        return self.total()

    def mean(self, values: Values) -> Estimate:
        mean = self.total(values) / self._weights
        return Estimate(mean, (values - mean[self.fit]) / self._weights[self.fit])


@dataclass(frozen=True, kw_only=True, eq=False)
class NumberCases(Cases):
    truth: Floats
    predicted: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassCases(Cases):
    truth: Ints
    scores: Floats  # (cases, classes)
    decided: Ints  # the class predicted where all mistakes count alike
    fold: Ints  # which of a fit's models gave the scores
    priors: Floats  # (folds, classes), proportional to the shares that the scores assume
    least_probability: float  # what a probability of 0 counts as
    positive: int | None
    required_precision: float
    costs: Floats | None  # [true, predicted]

    @property
    def n_classes(self) -> int:
        return int(self.scores.shape[1])

    @cached_property
    def cell(self) -> Ints:
        """Each case's place in a flattened table of (fits, true classes)."""
        return self.fit * self.n_classes + self.truth

    def class_totals(self, values: Values | float = 1.0, cell: Ints | None = None) -> Floats:
        """(fits, classes), by the true class unless another `cell` is given."""
        cell = self.cell if cell is None else cell
        totals = np.bincount(cell, self.weight * values, self.n_fits * self.n_classes)
        return np.asarray(totals, np.float64).reshape(self.n_fits, -1)

    @cached_property
    def class_weights(self) -> Floats:
        return self.class_totals()

    def class_means(self, values: Values) -> Estimate:
        means = self.class_totals(values) / self.class_weights
        influence = (values - means.take(self.cell)) / self.class_weights.take(self.cell)
        return Estimate(means, influence)


@dataclass(frozen=True, kw_only=True)
class NumberMetric(Metric):
    estimate: Callable[[NumberCases], Estimate]


@dataclass(frozen=True, kw_only=True)
class ClassMetric(Metric):
    estimate: Callable[[ClassCases], Estimate]
    decide: Callable[[ClassCases], Ints] | None = None  # where its best class is not the likeliest
    needs: Literal["probabilities", "positive_class", "error_costs"] | None = None
    evens_classes: bool = False  # whether each class counts alike, however few its rows

    @property
    def needs_probabilities(self) -> bool:
        """Whether scores that only rank rows will not do."""
        return self.needs == "probabilities" or self.decide is not None


def likeliest(scores: Floats) -> Ints:
    """For each line, the first class with the highest score."""
    return np.asarray(np.argmax(scores * (1 - _TILT * np.arange(scores.shape[1])), axis=1))


def cheapest(costs: Floats) -> Ints:
    """For each line, the first class with the lowest cost."""
    return np.asarray(np.argmin(costs * (1 + _TILT * np.arange(costs.shape[1])), axis=1))

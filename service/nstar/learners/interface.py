"""What a protocol asks of a learner."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.metrics.scoring import likeliest


@dataclass(frozen=True)
class Predictions:
    """What one fit for each size says of each test row.

    Rows to which a fit gives the same scores, such as those in a tree's leaf, may share a line of
    `scores`, which spares the metrics most of their work. Each fit's lines follow the last fit's.
    """

    scores: Floats  # (lines, classes), or (lines, 1) of predicted numbers
    line: Ints  # (sizes, test rows), into `scores`
    model_size: Floats  # (sizes,), nodes in the tree; NaN for a learner that is no single tree
    are_probabilities: bool = True  # else scores from 0 to 1 that only rank rows within a class
    decided: Ints | None = None  # (lines,), from a model that has a rule of its own for the class
    own_score: Floats | None = None  # (sizes,), from a user's `scoring`

    @classmethod
    def for_each_row(cls, scores: Floats, model_size: Floats) -> Self:
        """From scores of shape (sizes, test rows, classes or 1)."""
        sizes, rows, width = scores.shape
        line = np.arange(sizes * rows).reshape(sizes, rows)
        return cls(scores.reshape(-1, width), line, model_size)

    @cached_property
    def _likeliest(self) -> Ints:
        return likeliest(self.scores)

    def classes(self) -> Ints:
        """For each line, the class predicted where all mistakes count alike."""
        return self._likeliest if self.decided is None else self.decided

    def by_row(self) -> Floats:
        """(sizes, test rows, classes or 1)"""
        return self.scores[self.line]


class Learner(Protocol):
    """A learner bound to one set of examples, which it has encoded and sorted once."""

    def fit_prefixes(self, train: Ints, sizes: Ints, test: Ints, seed: int) -> Predictions:
        """Fit on train[:n] for each n in ascending `sizes`, and score the `test` rows.

        A fit depends on train[:n] and the seed alone, not on which other sizes are in the call.
        """
        ...


class BaggedLearner(Learner, Protocol):
    def fit_out_of_bag(self, rows: Ints, others: Ints, seed: int) -> Predictions:
        """Score each of `rows` as a model fitted on all the rest would, and then the `others`."""
        ...

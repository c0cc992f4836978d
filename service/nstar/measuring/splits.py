"""Which rows train and which test.

Every split is a function of the seed and its own coordinates, so any process can make any one.
A learner trains on prefixes of `train`, which therefore comes in the order that rows would be
bought in: at random, and by whole groups where there are enough of them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nstar.arrays import Ints
from nstar.errors import InputError
from nstar.examples import Examples

FEWEST_WHOLE_GROUPS = 10  # with fewer, a curve by whole groups would have too few sizes

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints


def generator(seed: int, *coordinates: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=coordinates))


class _Splits:
    def __init__(self, examples: Examples, seed: int, may_train: Mask, may_test: Mask) -> None:
        self._seed = seed
        self._units = _units(examples)
        self._grouped = examples.groups is not None
        self.pool = np.flatnonzero(may_train)  # the rows that train in any split
        self.tested = np.flatnonzero(may_test)
        self.n_groups = len(np.unique(self._units[self.pool])) if self._grouped else None
        self.by_whole_groups = (self.n_groups or 0) >= FEWEST_WHOLE_GROUPS

    def _in_order(self, rows: Ints, random: np.random.Generator) -> Ints:
        rows = random.permutation(rows)
        if not self.by_whole_groups:
            return rows
        places = random.permutation(self._units.max() + 1)
        return rows[np.argsort(places[self._units[rows]], kind="stable")]


class FixedTest(_Splits):
    """One test set for every run."""

    def capacity(self, folds: int, repeats: int) -> int:
        return len(self.pool)

    def split(self, folds: int, repeat: int, fold: int) -> Split:
        return Split(self._in_order(self.pool, generator(self._seed, repeat, fold)), self.tested)


class Folds(_Splits):
    """Cross-validation: in each repeat a row is tested once, with all of its group."""

    @property
    def most_folds(self) -> int:
        return int(self._units.max()) + 1

    def capacity(self, folds: int, repeats: int) -> int:
        """The most training rows that every fold of every repeat can supply."""
        distinct = range(repeats if self._grouped else 1)
        largest = max(np.bincount(self._fold_of(folds, r)[self.pool]).max() for r in distinct)
        return len(self.pool) - int(largest)

    def split(self, folds: int, repeat: int, fold: int) -> Split:
        inside = self._fold_of(folds, repeat) == fold
        random = generator(self._seed, folds, repeat, fold)
        train = self._in_order(self.pool[~inside[self.pool]], random)
        return Split(train, self.tested[inside[self.tested]])

    def _fold_of(self, folds: int, repeat: int) -> Ints:
        places = generator(self._seed, folds, repeat).permutation(self.most_folds)
        return (places % folds)[self._units]


class RotatingFolds(Folds):
    """Frey and Fisher's order: training starts with the fold that the run before tested."""

    def split(self, folds: int, repeat: int, fold: int) -> Split:
        split = super().split(folds, repeat, fold)
        if self._grouped and not self.by_whole_groups:  # a prefix would hold one group alone
            return split
        age = (fold - self._fold_of(folds, repeat)[split.train]) % folds
        return Split(split.train[np.argsort(age, kind="stable")], split.test)


def splits_for(
    examples: Examples, share: float, seed: int, folding: type[Folds] | None
) -> FixedTest | Folds:
    """The given test set; else the latest `share` of rows; else folds, or a random `share`."""
    units = _units(examples)
    may_train = may_test = np.ones(len(units), bool)
    if examples.fixed_test:
        may_test = np.arange(len(units)) >= len(units) - examples.fixed_test
    elif examples.times is not None:
        if examples.times.min() == examples.times.max():
            raise InputError("Every row has the same time, so none is later than another.", "time")
        may_test = _last_share(np.unique(examples.times, return_inverse=True)[1], share)
    if not may_test.all():
        may_train, apart = ~may_test, ~np.isin(units, units[may_test])
        if examples.fixed_test and not apart.any():
            raise InputError(
                "Every group of the dataset has rows in the test set too, so none is left to "
                "train on. If the model will meet these same groups, leave out `group`.",
                "group",
            )
        # Where most groups run on into the latest period, only some of them can be tested at once.
        if examples.fixed_test or apart.sum() >= may_train.sum() / 2:
            return FixedTest(examples, seed, apart, may_test)
    if folding is not None:
        return folding(examples, seed, may_train, may_test)
    ranks = generator(seed).permutation(units.max() + 1)[units]
    chosen = np.isin(ranks, ranks[may_test][_last_share(ranks[may_test], share)])
    return FixedTest(examples, seed, may_train & ~chosen, may_test & chosen)


def _units(examples: Examples) -> Ints:
    """For each row, the number of the unit that must stay on one side of a split."""
    if examples.groups is None:
        return np.arange(len(examples.labels))
    distinct, units = np.unique(examples.groups, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(
            "Every row is in the same group, so none is left to test on. "
            "Name a column with two or more groups.",
            "group",
        )
    return units


def _last_share(ranks: Ints, share: float) -> Mask:
    """The rows of highest rank, as near to `share` of all rows as whole ranks allow, and some."""
    later = len(ranks) - np.cumsum(np.bincount(ranks + 1))[:-1]
    lowest = np.argmin(np.abs(later - share * len(ranks)) + len(ranks) * (later == len(ranks)))
    return np.asarray(ranks >= lowest)

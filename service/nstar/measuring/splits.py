"""Which rows train and which test.

Every split is a function of the seed and its own coordinates, so any process can make any one.
A learner trains on prefixes of `train`, which is why that comes in random order.
"""

from dataclasses import dataclass

import numpy as np

from nstar.arrays import Ints
from nstar.errors import InputError
from nstar.examples import Examples


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints


def generator(seed: int, *coordinates: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=coordinates))


class FixedTest:
    """One test set for every run: the latest rows given times, else random rows or groups."""

    def __init__(self, examples: Examples, share: float, seed: int) -> None:
        self._seed = seed
        if examples.times is not None:
            tested, pooled = _latest(examples.times, examples.groups, share)
        else:
            units = _units(examples)
            tested = _last_share(generator(seed).permutation(units.max() + 1)[units], share)
            pooled = ~tested
        self.tested = np.flatnonzero(tested)
        self._pool = np.flatnonzero(pooled)

    def capacity(self, folds: int, repeats: int) -> int:
        return len(self._pool)

    def split(self, folds: int, repeat: int, fold: int) -> Split:
        order = generator(self._seed, repeat, fold).permutation(self._pool)
        return Split(order, self.tested)


class Folds:
    """Cross-validation: in each repeat every row is tested once, with all of its group."""

    def __init__(self, examples: Examples, seed: int) -> None:
        self._seed = seed
        self._units = _units(examples)
        self._grouped = examples.groups is not None
        self.most_folds = int(self._units.max()) + 1
        self.tested = np.arange(len(self._units))

    def capacity(self, folds: int, repeats: int) -> int:
        """The most training rows that every fold of every repeat can supply."""
        distinct = repeats if self._grouped else 1
        largest = max(np.bincount(self._fold_of(folds, r)).max() for r in range(distinct))
        return len(self._units) - int(largest)

    def split(self, folds: int, repeat: int, fold: int) -> Split:
        fold_of = self._fold_of(folds, repeat)
        train = generator(self._seed, folds, repeat, fold).permutation(
            np.flatnonzero(fold_of != fold)
        )
        return Split(train, np.flatnonzero(fold_of == fold))

    def _fold_of(self, folds: int, repeat: int) -> Ints:
        places = generator(self._seed, folds, repeat).permutation(self.most_folds)
        return (places % folds)[self._units]


class RotatingFolds(Folds):
    """Frey and Fisher's order: training starts with the fold that the run before tested."""

    def split(self, folds: int, repeat: int, fold: int) -> Split:
        split = super().split(folds, repeat, fold)
        if self._grouped:  # a small prefix would then hold one group alone
            return split
        age = (fold - self._fold_of(folds, repeat)[split.train]) % folds
        return Split(split.train[np.argsort(age, kind="stable")], split.test)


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


def _last_share(ranks: Ints, share: float) -> np.typing.NDArray[np.bool_]:
    """The rows of highest rank, as near to `share` of all rows as whole ranks allow."""
    later = len(ranks) - np.cumsum(np.bincount(ranks))[:-1]
    return np.asarray(ranks > np.argmin(np.abs(later - share * len(ranks))))


def _latest(
    times: Ints, groups: Ints | None, share: float
) -> tuple[np.typing.NDArray[np.bool_], np.typing.NDArray[np.bool_]]:
    """Masks of the test rows and of the earlier rows that share no group with them."""
    if times.min() == times.max():
        raise InputError("Every row has the same time, so none is later than another.", "time")
    tested = _last_share(np.unique(times, return_inverse=True)[1], share)
    if groups is None:
        return tested, ~tested
    pooled = ~np.isin(groups, groups[tested])
    if not pooled.any():
        raise InputError(
            "Every group has rows in the latest period, so no split can respect both group and "
            "time. Give only the one that matches how the model will be used.",
            "group",
        )
    return tested, pooled

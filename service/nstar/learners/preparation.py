"""Examples as the plain matrix that scikit-learn's models take: numbers, then one-hot columns.

Everything is fitted on the training rows alone. A ColumnTransformer would give the same matrix, but
spends milliseconds on each call, which is longer than many a fit takes.
"""

from collections.abc import Callable

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.examples import Examples
from nstar.learners.one_hot import category_limit

LARGEST_NUMBER = 1e30  # scikit-learn's trees sum a column in float32


def _bounded(numbers: Floats) -> Floats:
    return np.clip(numbers, -LARGEST_NUMBER, LARGEST_NUMBER)


class Preparation:
    """With `scale`, numbers are imputed with their mean and standardised; else NaN stays."""

    def __init__(self, examples: Examples, scale: bool) -> None:
        self._scale = scale
        self._limit = category_limit(examples)
        self.numeric = np.flatnonzero(examples.n_values == 0)
        self._nominal = np.flatnonzero(examples.n_values)
        self._numbers = np.ascontiguousarray(_bounded(examples.features[:, self.numeric]))

        # Every value of every nominal column has a slot, and a missing cell has its column's last.
        n_values = examples.n_values[self._nominal]
        self._starts = np.concatenate([[0], np.cumsum(n_values + 1)])
        self._slots = np.empty((len(examples.labels), len(n_values)), np.int32)
        for i, column in enumerate(self._nominal):
            codes = np.nan_to_num(examples.features[:, column], nan=n_values[i])
            self._slots[:, i] = codes + self._starts[i]

    def fit(self, train: Ints) -> Callable[[Ints], Floats]:
        """A function from rows to their matrix."""
        column_of_slot, n_one_hot = self._one_hot_columns(train)
        n_numeric = len(self.numeric)
        if self._scale:
            mean, spread = _mean_and_spread(self._numbers[train])

        def matrix(rows: Ints) -> Floats:
            numbers = self._numbers[rows]
            if self._scale:
                numbers = _bounded(np.nan_to_num((numbers - mean) / spread, copy=False))
            if not n_one_hot:
                return numbers
            cells = np.zeros((len(rows), n_numeric + n_one_hot))
            cells[:, :n_numeric] = numbers
            columns = column_of_slot[self._slots[rows]]
            row, nominal = np.nonzero(columns >= 0)
            cells[row, n_numeric + columns[row, nominal]] = 1
            return cells

        return matrix

    def _one_hot_columns(self, train: Ints) -> tuple[Ints, int]:
        """Each slot's column, or −1 for a value that has none; and the number of columns."""
        counts = np.bincount(self._slots[train].ravel(), minlength=self._starts[-1])
        column_of_slot = np.full(len(counts), -1)
        width = 0
        for start, end in zip(self._starts[:-1], self._starts[1:], strict=True):
            kept = start + np.flatnonzero(counts[start:end])
            crowded = len(kept) >= self._limit
            if crowded:
                kept = np.sort(kept[np.argsort(counts[kept], kind="stable")[1 - self._limit :]])
                column_of_slot[start:end] = width + len(kept)
            column_of_slot[kept] = width + np.arange(len(kept))
            width += len(kept) + crowded
        return column_of_slot, width


def _mean_and_spread(numbers: Floats) -> tuple[Floats, Floats]:
    """Of each column once its missing cells hold the mean. A constant column has spread 1."""
    known = np.maximum(np.count_nonzero(~np.isnan(numbers), axis=0), 1)
    mean = np.nansum(numbers, axis=0) / known
    spread = np.sqrt(np.nansum((numbers - mean) ** 2, axis=0) / len(numbers))
    rounding = len(numbers) * np.finfo(float).eps * np.abs(mean)
    return mean, np.where(spread > rounding, spread, 1.0)

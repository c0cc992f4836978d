"""How much each mistake counts: plain error, balanced error, or a cost for each pair of classes."""

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.errors import InputError
from nstar.examples import Examples
from nstar.schemas.measurement import Measurement


class Loss:
    """Weighted mean loss over test rows, from 0 to 1. Multiply by `scale` for the mean cost."""

    def __init__(self, examples: Examples, measurement: Measurement, tested: Ints) -> None:
        self._labels = examples.labels
        self._n_classes = len(examples.classes)
        self._balanced = measurement.metric == "balanced_error"
        self._tested_counts = self._counts(tested)
        self._weights = np.ones(self._n_classes)
        if self._balanced:
            self._weights /= np.maximum(self._tested_counts, 1)
        self._costs: Floats | None = None
        self.scale = 1.0
        if measurement.error_costs is not None:
            costs = _cost_matrix(measurement.error_costs, examples.classes)
            self.scale = float(costs.max())
            self._costs = costs / self.scale
        self.is_plain = not self._balanced and self._costs is None

    def for_learner(self, train: Ints) -> Floats | None:
        """The loss[true, predicted] that a learner should minimise, from training rows alone."""
        if self._balanced:
            return (1 - np.eye(self._n_classes)) / np.maximum(self._counts(train), 1)[:, None]
        return self._costs

    def row_weights(self, rows: Ints) -> Floats:
        return self._weights[self._labels[rows]]

    def total(self, rows: Ints, predictions: Ints) -> Floats:
        """The summed loss of each line of `predictions`."""
        truth = self._labels[rows]
        if self.is_plain:
            return np.asarray(np.count_nonzero(predictions != truth, axis=1), np.float64)
        losses = predictions != truth if self._costs is None else self._costs[truth, predictions]
        return np.array([np.sum(line * self._weights[truth]) for line in losses])

    def baseline(self) -> float:
        """The loss of always guessing the best single class."""
        shares = self._tested_counts * self._weights
        shares /= shares.sum()
        return float(1 - shares.max() if self._costs is None else (shares @ self._costs).min())

    def _counts(self, rows: Ints) -> Ints:
        return np.bincount(self._labels[rows], minlength=self._n_classes)


def _cost_matrix(given: dict[str, dict[str, float]], classes: tuple[str, ...]) -> Floats:
    def place(name: str) -> int:
        if name not in classes:
            known = ", ".join(repr(c) for c in classes[:20])
            raise InputError(
                f"error_costs names the class {name!r}, but the classes are {known}.", "error_costs"
            )
        return classes.index(name)

    costs = 1 - np.eye(len(classes))
    for true, row in given.items():
        for predicted, cost in row.items():
            costs[place(true), place(predicted)] = cost
    if costs.max() == 0:
        raise InputError("Every cost in error_costs is 0; make one positive.", "error_costs")
    return costs

"""The compiled trees as learners."""

import numpy as np

from nstar.arrays import Ints
from nstar.examples import Examples
from nstar.learners.interface import Predictions
from nstar.learners.trees.c45 import fit_c45
from nstar.learners.trees.encoding import encode
from nstar.learners.trees.forest import fit_forest
from nstar.learners.trees.network import fit_network
from nstar.learners.trees.tree import Scoring, Tree
from nstar.schemas.learners import C45Params, FastForestParams, InformationNetworkParams

TreeParams = C45Params | InformationNetworkParams


class _Compiled:
    def __init__(self, examples: Examples) -> None:
        self.encoded = encode(examples)

    def _checked(self, train: Ints, sizes: Ints, test: Ints) -> tuple[Ints, Ints, Ints]:
        """The kernels check no bounds, and are compiled for one type and layout of each array."""
        if len(test) and not 0 <= test.min() <= test.max() < len(self.encoded.labels):
            raise IndexError("rows must be indices into the examples")
        if not 1 <= sizes.min() <= sizes.max() <= len(train):
            raise ValueError(f"sizes must be from 1 to the {len(train)} training rows")
        return train[: sizes.max()], np.array(sizes, np.int64), np.array(test, np.int64)


class TreeLearner(_Compiled):
    def __init__(self, params: TreeParams, examples: Examples) -> None:
        super().__init__(examples)
        self._params = params

    def fit_prefixes(self, train: Ints, sizes: Ints, test: Ints, seed: int) -> Predictions:
        scoring, _ = self._fit(*self._checked(train, sizes, test))
        return Predictions(scoring.scores[: scoring.n_lines[0]], scoring.line, scoring.model_size)

    def tree(self, train: Ints) -> Tree:
        """The single tree grown from these rows."""
        return self._fit(*self._checked(train, np.array([len(train)]), train[:0]))[1]

    def _fit(self, train: Ints, sizes: Ints, test: Ints) -> tuple[Scoring, Tree]:
        scoring = Scoring(
            test,
            np.empty((len(sizes) * len(test), self.encoded.n_classes)),  # unwritten lines are free
            np.zeros(1, np.int64),
            np.empty((len(sizes), len(test)), np.int64),
            np.empty(len(sizes)),
        )
        if isinstance(self._params, C45Params):
            return scoring, fit_c45(self.encoded, self._params, train, sizes, scoring)
        return scoring, fit_network(self.encoded, self._params, train, sizes, scoring)


class ForestLearner(_Compiled):
    def __init__(self, params: FastForestParams, examples: Examples) -> None:
        super().__init__(examples)
        self._params = params
        self._targets = examples.targets

    def fit_prefixes(self, train: Ints, sizes: Ints, test: Ints, seed: int) -> Predictions:
        return self._fit(self._checked(train, sizes, test), seed, out_of_bag=False)

    def fit_out_of_bag(self, rows: Ints, others: Ints, seed: int) -> Predictions:
        checked = self._checked(rows, np.array([len(rows)]), np.concatenate([rows, others]))
        return self._fit(checked, seed, out_of_bag=True)

    def _fit(self, rows: tuple[Ints, Ints, Ints], seed: int, out_of_bag: bool) -> Predictions:
        scores = fit_forest(self.encoded, self._targets, self._params, *rows, int(seed), out_of_bag)
        return Predictions.for_each_row(scores, np.full(len(scores), np.nan))

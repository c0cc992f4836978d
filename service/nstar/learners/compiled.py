"""The compiled trees as learners."""

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.examples import Examples
from nstar.learners.interface import TRAIN_ERROR_ROWS, Fits
from nstar.learners.trees.c45 import fit_c45
from nstar.learners.trees.encoding import encode
from nstar.learners.trees.forest import fit_forest
from nstar.learners.trees.network import fit_network
from nstar.learners.trees.tree import Scoring, Tree
from nstar.schemas.learners import C45Params, FastForestParams, InformationNetworkParams

CompiledParams = C45Params | InformationNetworkParams | FastForestParams


class CompiledLearner:
    def __init__(self, params: CompiledParams, examples: Examples) -> None:
        self._params = params
        self.encoded = encode(examples)

    def fit_prefixes(
        self, train: Ints, sizes: Ints, test: Ints, loss: Floats | None, seed: int
    ) -> Fits:
        scoring = self._scoring(train, sizes, test, loss)
        if len(sizes):
            self._fit(train, sizes, scoring, seed)
        moments = scoring.vote_moments if isinstance(self._params, FastForestParams) else None
        return Fits(scoring.predictions, scoring.train_err, scoring.model_size, moments)

    def tree(self, train: Ints) -> Tree:
        """The single tree grown from these rows."""
        sizes = np.array([len(train)])
        tree = self._fit(train, sizes, self._scoring(train, sizes, train[:0], None), seed=0)
        if tree is None:
            raise TypeError("a forest is no single tree")
        return tree

    def _scoring(self, train: Ints, sizes: Ints, test: Ints, loss: Floats | None) -> Scoring:
        # The kernels check no bounds, and are compiled for one type and layout of each array.
        rows = np.concatenate([test, train[:TRAIN_ERROR_ROWS]]).astype(np.int64)
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self.encoded.labels):
            raise IndexError("rows must be indices into the examples")
        if len(sizes) and not 1 <= np.min(sizes) <= np.max(sizes) <= len(train):
            raise ValueError(f"sizes must be from 1 to the {len(train)} training rows")
        k = 0 if loss is None else self.encoded.n_classes
        return Scoring(
            rows,
            np.array([] if loss is None else loss, float, order="C").reshape(k, k),
            np.empty((len(sizes), len(test)), np.int32),
            np.empty(len(sizes)),
            np.empty(len(sizes)),
            np.zeros((len(sizes), 3)),
        )

    def _fit(self, train: Ints, sizes: Ints, scoring: Scoring, seed: int) -> Tree | None:
        sizes = np.array(sizes, np.int64)
        train = train[: sizes.max()]
        match self._params:
            case C45Params():
                return fit_c45(self.encoded, self._params, train, sizes, scoring)
            case InformationNetworkParams():
                return fit_network(self.encoded, self._params, train, sizes, scoring)
            case FastForestParams():
                fit_forest(self.encoded, self._params, train, sizes, scoring, int(seed))
                return None

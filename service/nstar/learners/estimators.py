"""C4.5 and the Information Network as scikit-learn classifiers.

They take a DataFrame or an array as it is. A column is nominal if it is categorical, holds anything
but numbers, or is named in `categorical_features`. None and NaN are missing cells.
"""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nstar.arrays import Floats
from nstar.errors import InputError
from nstar.examples import Examples
from nstar.learners.compiled import TreeLearner
from nstar.learners.trees.compiling import Array
from nstar.learners.trees.tree import probabilities
from nstar.metrics.scoring import likeliest
from nstar.schemas.learners import C45Params, InformationNetworkParams

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


def nominal_values(column: pd.Series, declared: bool = False) -> pd.Index | None:
    """The column's values in order, or None if it is numeric."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = list(column.cat.categories)
    elif column.dtype.kind in "mM":
        raise InputError(f"column {column.name!r} holds times: turn them into numbers first", "X")
    elif declared or pd.api.types.infer_dtype(column) not in _NUMBERS:
        values = sorted(column.dropna().unique(), key=str)
    else:
        return None
    return pd.Index(values, dtype=object)


def as_features(frame: pd.DataFrame, values: Sequence[pd.Index | None]) -> Floats:
    """As `Examples.features`, with −1 for a nominal value that is not among `values`."""
    features = np.empty(frame.shape, order="F")
    for i, (_, column) in enumerate(frame.items()):
        if (known := values[i]) is None:
            features[:, i] = pd.to_numeric(column).to_numpy(float, na_value=np.nan)
        else:
            features[:, i] = np.where(
                column.isna(), np.nan, known.get_indexer(column.astype(object))
            )
    if np.isinf(features).any():
        raise InputError("X contains infinity: use a finite number, or NaN for a missing one", "X")
    return features


def as_examples(frame: pd.DataFrame, values: Sequence[pd.Index | None], y: Array) -> Examples:
    classes, labels = np.unique(y, return_inverse=True)
    n_values = np.array([0 if known is None else max(len(known), 1) for known in values])
    return Examples(as_features(frame, values), n_values, labels, tuple(map(str, classes)))


class _TreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    _Params: type[C45Params | InformationNetworkParams]
    _closed_side: Literal["left", "right"]  # the branch that takes a number equal to a threshold
    categorical_features: Sequence[int | str] | None

    def fit(self, X: Any, y: Any) -> Self:
        """Sets `classes_`, `tree_size_`, `n_leaves_`, `depth_` and `root_feature_` (an index)."""
        settings = self.get_params()
        del settings["categorical_features"]
        params = self._Params(**settings)
        frame = self._frame(X, reset=True)
        y = column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise InputError("y contains NaN or infinity: leave those rows out", "y")
        check_classification_targets(y)

        declared = self._declared_nominal(frame)
        self.classes_ = np.unique(y)
        self.categories_ = [
            nominal_values(column, i in declared) for i, (_, column) in enumerate(frame.items())
        ]
        learner = TreeLearner(params, as_examples(frame, self.categories_, y))
        self.tree_ = learner.tree(np.arange(len(y)))
        self._n_codes = learner.encoded.n_codes
        self._numbers = [learner.encoded.distinct(i) for i in range(frame.shape[1])]
        self.tree_size_, self.n_leaves_ = self.tree_.size, self.tree_.n_leaves
        self.depth_ = _depth(self.tree_.nodes)
        self.root_feature_ = int(self.tree_.nodes[0]["column"]) if self.depth_ else None
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        features = as_features(self._frame(X, reset=False), self.categories_)
        codes = np.empty(features.shape, np.int32)
        for i, cells in enumerate(features.T):
            known = cells
            if self.categories_[i] is None:
                ranks = self._numbers[i].searchsorted(cells, self._closed_side)
                known = np.clip(ranks - (self._closed_side == "right"), 0, self._n_codes[i] - 1)
            codes[:, i] = np.where(np.isnan(cells), self._n_codes[i], known)
        return probabilities(self.tree_, codes, self._n_codes)

    def predict(self, X: Any) -> Array:
        indices = likeliest(self.predict_proba(X))
        return np.asarray(self.classes_[indices])

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and X.size:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        # As objects, the numbers in a list of mixed rows do not turn into text.
        dtype = object if isinstance(X, list) else None
        return pd.DataFrame(
            validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False)
        )

    def _declared_nominal(self, frame: pd.DataFrame) -> set[int]:
        index_of = {name: i for i, name in enumerate(frame.columns) if isinstance(name, str)}
        columns = () if self.categorical_features is None else self.categorical_features
        declared = set()
        for column in columns:
            index = index_of.get(column, -1) if isinstance(column, str) else column
            if isinstance(index, bool | np.bool_) or index not in range(frame.shape[1]):
                detail = f"categorical_features has {column!r}, which is no column's name or index"
                raise InputError(detail, "categorical_features")
            declared.add(index)
        return declared

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _depth(nodes: Array) -> int:
    first, count = nodes["first_child"], nodes["n_children"]
    depth, layer = 0, [0]
    while layer := [first[node] + i for node in layer for i in range(count[node])]:
        depth += 1
    return depth


class C45Classifier(_TreeClassifier):
    """Quinlan's C4.5, release 8. The defaults are his, and J48's."""

    _Params = C45Params
    _closed_side = "left"

    def __init__(
        self,
        confidence: float = 0.25,
        min_samples_leaf: int = 2,
        prune: bool = True,
        subtree_raising: bool = True,
        categorical_features: Sequence[int | str] | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.prune = prune
        self.subtree_raising = subtree_raising
        self.categorical_features = categorical_features


class InformationNetworkClassifier(_TreeClassifier):
    """Last and Maimon's Information Network. `alpha` is the significance level of a split."""

    _Params = InformationNetworkParams
    _closed_side = "right"

    def __init__(
        self, alpha: float = 0.001, categorical_features: Sequence[int | str] | None = None
    ) -> None:
        self.alpha = alpha
        self.categorical_features = categorical_features

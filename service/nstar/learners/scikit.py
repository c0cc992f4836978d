"""scikit-learn's models as learners: those that a job may name, and a user's own."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import ThreadpoolController

from nstar.arrays import Floats, Ints
from nstar.errors import InputError
from nstar.examples import Examples
from nstar.learners.interface import TRAIN_ERROR_ROWS, Fits
from nstar.learners.naive_bayes import MixedNaiveBayes
from nstar.learners.preparation import Preparation
from nstar.schemas.learners import LearnerSpec

BINNED_ROWS = 200_000  # the most rows from which scikit-learn's boosting finds its bins


class Boosting(HistGradientBoostingClassifier):  # type: ignore[misc]
    """Ignores a column that may have no value in the rows it bins, on which scikit-learn fails."""

    def fit(self, X: Floats, y: Ints) -> Any:
        bins_all = len(X) <= BINNED_ROWS and not self.early_stopping
        needed = 1 if bins_all else 20 * math.ceil(len(X) / BINNED_ROWS)
        missing = np.isnan(X).sum(axis=0)
        empty = (missing > 0) & (len(X) - missing < needed)
        return super().fit(np.where(empty, 0.0, X) if empty.any() else X, y)


MODELS = {
    "decision_tree": DecisionTreeClassifier,
    "random_forest": RandomForestClassifier,
    "gradient_boosting": Boosting,
    "logistic_regression": LogisticRegression,
    "knn": KNeighborsClassifier,
    "naive_bayes": MixedNaiveBayes,
    "svm": SVC,
    "mlp": MLPClassifier,
}
UNSCALED = {"decision_tree", "random_forest", "gradient_boosting"}
CALIBRATION_FOLDS = 3


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding the libraries takes milliseconds


def is_single_tree(model: BaseEstimator) -> bool:
    return isinstance(_last_step(model), DecisionTreeClassifier)


def _last_step(model: BaseEstimator) -> BaseEstimator:
    return model[-1] if isinstance(model, Pipeline) else model


class _ModelLearner(ABC):
    """Fits a new model for each size, on one thread."""

    def __init__(self, examples: Examples, targets: Any) -> None:
        self._labels = examples.labels
        self._targets = np.asarray(targets)  # the labels as the model sees them
        self._known_targets, first_rows = np.unique(self._targets, return_index=True)
        self._label_of_target = self._labels[first_rows]

    @abstractmethod
    def _model(self, train: Ints, seed: int) -> BaseEstimator: ...

    @abstractmethod
    def _inputs(self, train: Ints) -> Callable[[Ints], Any]:
        """A function from rows to what the model takes for them."""

    def fit_prefixes(
        self, train: Ints, sizes: Ints, test: Ints, loss: Floats | None, seed: int
    ) -> Fits:
        fits = Fits(
            np.empty((len(sizes), len(test)), np.int32), np.empty(len(sizes)), np.empty(len(sizes))
        )
        with _thread_pools().limit(limits=1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")  # in a small subset
            for i, n in enumerate(sizes):
                fits.predictions[i], fits.train_err[i], fits.model_size[i] = self._fit(
                    train[:n], test, loss, seed % 2**32
                )
        return fits

    def _fit(
        self, train: Ints, test: Ints, loss: Floats | None, seed: int
    ) -> tuple[Ints, float, float]:
        model = self._model(train, seed)
        is_tree = is_single_tree(model)
        counts = np.bincount(self._labels[train])
        present = np.flatnonzero(counts)
        if len(present) == 1:
            only = present[0] if loss is None else loss[present[0]].argmin()
            return np.full(len(test), only), 0.0, 1.0 if is_tree else math.nan

        folds = min(CALIBRATION_FOLDS, int(counts[present].min()))
        needs_probabilities = loss is not None and not hasattr(model, "predict_proba")
        if needs_probabilities and folds > 1 and hasattr(model, "decision_function"):
            model = CalibratedClassifierCV(model, cv=folds, ensemble=False)
        inputs = self._inputs(train)
        model.fit(inputs(train), self._targets[train])

        seen = train[:TRAIN_ERROR_ROWS]
        scored = inputs(np.concatenate([seen, test]))
        if loss is not None and hasattr(model, "predict_proba"):
            classes = self._as_labels(model.classes_)
            probabilities = model.predict_proba(scored)
            on_seen = classes[probabilities[: len(seen)].argmax(axis=1)]
            on_test = (probabilities[len(seen) :] @ loss[classes]).argmin(axis=1)
        else:
            on_seen, on_test = np.split(self._as_labels(model.predict(scored)), [len(seen)])
        size = _last_step(model).tree_.node_count if is_tree else math.nan
        return on_test, float(np.mean(on_seen != self._labels[seen])), size

    def _as_labels(self, targets: Any) -> Ints:
        places = np.searchsorted(self._known_targets, np.ravel(targets))
        return np.asarray(self._label_of_target[places])


class NamedLearner(_ModelLearner):
    """One of `MODELS`, on columns prepared for it."""

    def __init__(self, spec: LearnerSpec, examples: Examples) -> None:
        super().__init__(examples, examples.labels)
        self._name = spec.name
        self._params = spec.params.model_dump()
        self._preparation = Preparation(examples, scale=spec.name not in UNSCALED)

    def pipeline(self, train: Ints, seed: int) -> Pipeline:
        """The ordinary pipeline that makes the same fit on `Examples.features[train]`."""
        return make_pipeline(self._preparation.transformer(), self._model(train, seed))

    def fit_prefixes(
        self, train: Ints, sizes: Ints, test: Ints, loss: Floats | None, seed: int
    ) -> Fits:
        # Parameters and cells have been checked, and a small subset may make the models grumble.
        with (
            sklearn.config_context(skip_parameter_validation=True, assume_finite=True),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore", UserWarning)
            warnings.simplefilter("ignore", RuntimeWarning)
            try:
                return super().fit_prefixes(train, sizes, test, loss, seed)
            except ValueError as error:  # such as weights that diverge
                detail = f"{self._name} cannot be fitted with these parameters: {error}"
                raise InputError(detail, "learners") from error

    def _inputs(self, train: Ints) -> Callable[[Ints], Floats]:
        return self._preparation.fit(train)

    def _model(self, train: Ints, seed: int) -> BaseEstimator:
        params = dict(self._params)
        if self._name not in ("knn", "naive_bayes"):
            params["random_state"] = seed
        if params.get("early_stopping"):
            params["early_stopping"] = _can_stratify(
                self._labels[train], params["validation_fraction"]
            )
        match self._name:
            case "gradient_boosting":
                params["max_iter"] = params.pop("n_estimators") or params["max_iter"]
                # scikit-learn's 20 rows in a leaf allow no split at all under 40 rows.
                params["min_samples_leaf"] = params["min_samples_leaf"] or min(
                    max(len(train) // 20, 1), 20
                )
            case "logistic_regression":
                params["solver"] = params["solver"] or ("saga" if params["l1_ratio"] else "lbfgs")
                if "alpha" in LogisticRegression().get_params():  # from scikit-learn 1.10
                    params["alpha"] = 1 / params.pop("C")
            case "naive_bayes":
                params["n_numeric"] = len(self._preparation.numeric)
        return MODELS[self._name](**params)


def _can_stratify(labels: Ints, validation_fraction: float) -> bool:
    """Whether early stopping can set aside a validation set with room for every class."""
    counts = np.unique(labels, return_counts=True)[1]
    return bool(counts.min() >= 2 and len(labels) * validation_fraction >= len(counts))


class OwnLearner(_ModelLearner):
    """A user's estimator or pipeline, on rows of their own DataFrame, array or list.

    `targets` are the labels as the user has them, since `class_weight` may name them.
    """

    def __init__(
        self, estimator: BaseEstimator, frame: Any, examples: Examples, targets: Any
    ) -> None:
        super().__init__(examples, targets)
        self._estimator = estimator
        self._frame = frame

    def _inputs(self, train: Ints) -> Callable[[Ints], Any]:
        return lambda rows: sklearn.utils._safe_indexing(self._frame, rows)  # public, as documented

    def _model(self, train: Ints, seed: int) -> BaseEstimator:
        model = clone(self._estimator)
        unseeded = [
            name
            for name, value in model.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return model.set_params(**dict.fromkeys(unseeded, seed))

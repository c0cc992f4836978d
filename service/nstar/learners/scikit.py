"""scikit-learn's models as learners: those that a job may name, and a user's own."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree
from threadpoolctl import ThreadpoolController

from nstar.arrays import Floats, Ints
from nstar.errors import InputError
from nstar.examples import Examples
from nstar.learners.interface import Predictions
from nstar.learners.models import UNSCALED, make_model
from nstar.learners.preparation import Preparation
from nstar.schemas.learners import LearnerSpec

CALIBRATION_FOLDS = 3
TARGET_STEP = 2.0**-24  # of a standard deviation

Scorer = Callable[[Any, Any, Any], float]  # scikit-learn's: of a fitted model, inputs and truth


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding the libraries takes milliseconds


def is_single_tree(model: BaseEstimator) -> bool:
    return isinstance(_last_step(model), BaseDecisionTree)


def _last_step(model: BaseEstimator) -> BaseEstimator:
    return model[-1] if isinstance(model, Pipeline) else model


class _ModelLearner(ABC):
    """Fits a new model for each size, on one thread."""

    _has_own_rule: bool  # whether `predict` may differ from the likeliest class
    _scorer: Scorer | None = None

    def __init__(self, examples: Examples, targets: Any, calibrate: bool) -> None:
        self._labels = examples.labels
        self._n_classes = len(examples.classes)
        self._calibrate = calibrate
        self._targets = np.asarray(targets)  # as the model sees them
        if self._n_classes:
            self._known_targets, first_rows = np.unique(self._targets, return_index=True)
            self._label_of_target = self._labels[first_rows]

    @abstractmethod
    def model(self, train: Ints, seed: int) -> BaseEstimator: ...

    @abstractmethod
    def _inputs(self, train: Ints) -> Callable[[Ints], Any]:
        """A function from rows to what the model takes for them."""

    def fit_prefixes(self, train: Ints, sizes: Ints, test: Ints, seed: int) -> Predictions:
        scores = np.zeros((len(sizes), len(test), max(self._n_classes, 1)))
        decided = np.empty((len(sizes), len(test)), np.int64)
        model_size, own_score = np.full((2, len(sizes)), math.nan)
        with _thread_pools().limit(limits=1), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # small subsets make models grumble
            for i, n in enumerate(sizes):
                unfitted = self.model(train[:n], seed % 2**32)
                inputs = self._inputs(train[:n])
                scored = inputs(test)
                if self._n_classes:
                    model = self._classifier(unfitted, train[:n])
                    model.fit(inputs(train[:n]), self._targets[train[:n]])
                    decided[i] = self._classify(model, scored, scores[i])
                else:
                    model = unfitted
                    scores[i, :, 0] = self._regress(model, inputs(train[:n]), train[:n], scored)
                if is_single_tree(unfitted):
                    model_size[i] = _last_step(model).tree_.node_count if model is unfitted else 1
                if self._scorer:
                    own_score[i] = self._scorer(model, scored, self._targets[test])
        if not np.isfinite(scores).all():
            raise InputError(f"{_last_step(unfitted)} predicts NaN or infinity.", "learners")
        return replace(
            Predictions.for_each_row(scores, model_size),
            are_probabilities=self._calibrate or hasattr(unfitted, "predict_proba"),
            decided=decided.ravel() if self._n_classes else None,
            own_score=own_score if self._scorer else None,
        )

    def _regress(self, model: BaseEstimator, inputs: Any, train: Ints, scored: Any) -> Floats:
        model.fit(inputs, self._targets[train])
        return np.ravel(model.predict(scored))

    def _classifier(self, model: BaseEstimator, train: Ints) -> BaseEstimator:
        counts = np.unique(self._labels[train], return_counts=True)[1]
        if len(counts) == 1:
            return DummyClassifier()
        folds = min(CALIBRATION_FOLDS, int(counts.min()))
        has_margins = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
        if self._calibrate and has_margins and folds > 1:
            return CalibratedClassifierCV(model, cv=folds, ensemble=False)
        return model

    def _classify(self, model: BaseEstimator, inputs: Any, scores: Floats) -> Ints:
        """Fill in `scores`, and return the classes that the model predicts."""
        if hasattr(model, "predict_proba"):
            scores[:, self._as_labels(model.classes_)] = model.predict_proba(inputs)
            if not self._has_own_rule:
                return np.asarray(scores.argmax(axis=1))
            return self._as_labels(model.predict(inputs))
        decided = self._as_labels(model.predict(inputs))
        margins = None if self._calibrate else _margins(model, inputs)
        if margins is None:
            scores[np.arange(len(scores)), decided] = 1
        else:
            scores[:, self._as_labels(model.classes_)] = 0.5 + margins / (2 + 2 * np.abs(margins))
        return decided

    def _as_labels(self, targets: Any) -> Ints:
        places = np.searchsorted(self._known_targets, np.ravel(targets))
        return np.asarray(self._label_of_target[places])


def _margins(model: BaseEstimator, inputs: Any) -> Floats | None:
    """A column for each of the model's classes, if it has that."""
    if not hasattr(model, "decision_function"):
        return None
    margins = np.asarray(model.decision_function(inputs))
    margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return margins if margins.shape[1] == len(model.classes_) else None


class NamedLearner(_ModelLearner):
    """A model that a job may name, on columns prepared for it."""

    _has_own_rule = False

    def __init__(self, spec: LearnerSpec, examples: Examples, calibrate: bool = False) -> None:
        targets = examples.labels if examples.targets is None else examples.targets
        super().__init__(examples, targets, calibrate)
        self._spec = spec
        self._preparation = Preparation(examples, scale=spec.name not in UNSCALED)

    def model(self, train: Ints, seed: int) -> BaseEstimator:
        n_numeric = len(self._preparation.numeric)
        return make_model(self._spec, self._labels[train], not self._n_classes, n_numeric, seed)

    def fit_prefixes(self, train: Ints, sizes: Ints, test: Ints, seed: int) -> Predictions:
        # Parameters and cells have been checked.
        with (
            sklearn.config_context(skip_parameter_validation=True, assume_finite=True),
            warnings.catch_warnings(action="ignore", category=RuntimeWarning),
        ):
            try:
                return super().fit_prefixes(train, sizes, test, seed)
            except ValueError as error:  # such as weights that diverge
                detail = f"{self._spec.name} cannot be fitted with these parameters: {error}"
                raise InputError(detail, "learners") from error

    def _inputs(self, train: Ints) -> Callable[[Ints], Floats]:
        return self._preparation.fit(train)

    def _regress(self, model: BaseEstimator, inputs: Any, train: Ints, scored: Any) -> Floats:
        """The model sees standardised numbers, rounded so that units leave no trace in them."""
        targets = self._targets[train]
        mean, spread = targets.mean(), targets.std()
        if np.ptp(targets):
            model.fit(inputs, np.rint((targets - mean) / spread / TARGET_STEP) * TARGET_STEP)
        else:
            model.fit(inputs, np.zeros(len(train)))
        return np.asarray(mean + spread * model.predict(scored))


class OwnLearner(_ModelLearner):
    """A user's estimator or pipeline, on rows of their own DataFrame, array or list.

    `targets` are the labels as the user has them, since `class_weight` may name them.
    """

    _has_own_rule = True

    def __init__(
        self,
        estimator: BaseEstimator,
        frame: Any,
        examples: Examples,
        targets: Any,
        calibrate: bool = False,
        scorer: Scorer | None = None,
    ) -> None:
        super().__init__(examples, targets, calibrate)
        self._estimator = estimator
        self._frame = frame
        self._scorer = scorer

    def model(self, train: Ints, seed: int) -> BaseEstimator:
        model = clone(self._estimator)
        unseeded = [
            name
            for name, value in model.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return model.set_params(**dict.fromkeys(unseeded, seed))

    def _inputs(self, train: Ints) -> Callable[[Ints], Any]:
        return lambda rows: sklearn.utils._safe_indexing(self._frame, rows)  # public, as documented

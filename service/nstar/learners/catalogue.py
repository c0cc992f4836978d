"""From a learner's specification to a learner."""

from typing import Any

from sklearn.base import BaseEstimator

from nstar.examples import Examples
from nstar.learners.cost import estimated_seconds
from nstar.learners.interface import Learner
from nstar.learners.scikit import NamedLearner, OwnLearner
from nstar.schemas.learners import LearnerSpec

__all__ = ["bind", "bind_estimator", "estimated_seconds", "smallest_size", "warm_up"]


def bind(spec: LearnerSpec, examples: Examples) -> Learner:
    """Encode the examples once, for any number of fits."""
    return NamedLearner(spec, examples)


def bind_estimator(
    estimator: BaseEstimator, frame: Any, examples: Examples, targets: Any = None
) -> Learner:
    """A user's own classifier, cloned for each fit. `frame` has one row for each example.

    Give `targets`, the labels as the user has them, if the estimator may refer to classes by name,
    as `class_weight` does. Otherwise it sees class indices.
    """
    return OwnLearner(estimator, frame, examples, examples.labels if targets is None else targets)


def smallest_size(spec: LearnerSpec) -> tuple[int, str]:
    """The fewest training rows that the learner can fit, and why."""
    if spec.name == "knn" and (k := spec.params.n_neighbors) > 1:
        return k, f"{k} nearest neighbours need at least {k} training rows"
    return 1, "a learner needs at least one training row"


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache."""

"""From a learner's specification to a learner."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from nstar.examples import Examples
from nstar.learners.compiled import CompiledLearner, CompiledParams
from nstar.learners.cost import estimated_seconds
from nstar.learners.interface import Learner
from nstar.learners.scikit import NamedLearner, OwnLearner
from nstar.schemas.learners import (
    C45Params,
    FastForestParams,
    InformationNetworkParams,
    LearnerSpec,
)

__all__ = ["bind", "bind_estimator", "estimated_seconds", "smallest_size", "warm_up"]


def bind(spec: LearnerSpec, examples: Examples) -> Learner:
    """Encode the examples once, for any number of fits."""
    if isinstance(spec.params, CompiledParams):
        return CompiledLearner(spec.params, examples)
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
    """Compile every kernel that a job can call, or load it from numba's cache."""
    rows = np.arange(2)
    examples = Examples(np.eye(2), np.zeros(2, int), rows, ("a", "b"))
    for params in (FastForestParams(), C45Params(), InformationNetworkParams()):
        CompiledLearner(params, examples).fit_prefixes(rows, rows + 1, rows, None, seed=0)

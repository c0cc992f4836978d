"""A study of a user's own scikit-learn estimator, which gets its input exactly as they hold it."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing  # public, despite its name

from nstar.datasets.encoding import encode
from nstar.errors import InputError
from nstar.learners.scikit import OwnLearner, is_single_tree
from nstar.measuring.chunking import LONGEST_SECONDS
from nstar.measuring.study import Contender, Study
from nstar.reading.names import find_name
from nstar.reading.table import table_from_frame
from nstar.schemas.measurement import Measurement
from nstar.schemas.tables import Roles

_PLACEHOLDER = "features held by the estimator"


def study_of_estimator(
    estimator: Any, inputs: Any, given: Mapping[str, pd.Series], measurement: Measurement
) -> Study:
    """The label, group and time are each in `given` or a column of `inputs`."""
    if "learners" in measurement.model_fields_set:
        raise InputError("Give `estimator` or `learners`, not both.", "learners")
    parts = measurement.model_dump(include={"label", "group", "time"}, exclude_none=True)
    roles = pd.DataFrame(given)
    named = [(role, name) for role, name in parts.items() if name not in given]
    named += [("exclude", name) for name in measurement.exclude]
    columns = [str(name) for name in getattr(inputs, "columns", [])]
    found = {name: find_name(name, columns, role) for role, name in named}
    if found:
        roles = roles.assign(
            **{name: inputs[found[name]].array for name in parts.values() if name in found}
        )
        inputs = inputs.drop(columns=[found[n] for n in found if n not in measurement.keep])
    table = table_from_frame(roles.assign(**{_PLACEHOLDER: np.zeros(len(roles))}))
    encoded = encode(table, Roles(**parts))
    kept = encoded.kept_rows
    targets = roles[measurement.label].to_numpy()[kept]
    contender = Contender(
        type(estimator).__name__,
        cache(
            lambda: OwnLearner(estimator, _safe_indexing(inputs, kept), encoded.examples, targets)
        ),
        lambda n_train, n_test: LONGEST_SECONDS,
        is_single_tree(estimator),
    )
    return Study(encoded.examples, measurement, [contender], lambda: encoded.warnings)

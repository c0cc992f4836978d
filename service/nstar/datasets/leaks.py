"""Signs that test rows are not new to the learner, so that the measured error is too low."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nstar.arrays import Floats, Ints
from nstar.datasets.identifiers import is_named_as_identifier
from nstar.examples import Examples
from nstar.reading.phrases import listed
from nstar.schemas.base import Notice
from nstar.schemas.tables import Column

_SAMPLE_ROWS = 4000
_FEWEST_ROWS = 20
_NOTABLE_REPEATS = 0.01  # of the rows; fewer cannot move the error by more than that
_TELLTALE_ERROR = 0.02
_TELLTALE_SHARE = 0.1  # of the error of guessing the majority class
_FEWEST_GROUPS = 5


def repeated_rows(examples: Examples, kept_rows: Ints) -> list[Notice]:
    """Rows equal in every feature and in the label."""
    hashes = pd.util.hash_array(examples.labels)
    for feature in examples.features.T:
        hashes = pd.util.hash_array(hashes ^ (feature + 0.0).view(np.uint64), categorize=False)
    repeats = np.flatnonzero(pd.Index(hashes).duplicated())
    if len(repeats) < _NOTABLE_REPEATS * len(hashes):
        return []
    copies = kept_rows[hashes == hashes[repeats[0]]][:5] + 1
    message = (
        f"{len(repeats):,} of {len(hashes):,} rows repeat an earlier row, such as data rows "
        f"{', '.join(map(str, copies))}. If repeated rows are copies of one case, they leak from "
        "training into test and the error comes out too low: remove them, or name a `group`."
    )
    return [Notice(code="repeated_rows", message=message)]


def likely_groups(sources: Sequence[Column], rows: int) -> list[Notice]:
    names = dict.fromkeys(
        column.name
        for column in sources
        if _FEWEST_GROUPS <= column.distinct < rows - column.missing
        and (column.whole or column.type == "nominal")
        and is_named_as_identifier(column.name)
    )
    if not names:
        return []
    message = (
        f"Several rows share each value of {listed(names)}, which is named like an identifier. "
        "If the model will meet new values of it, name it as `group`; otherwise the error comes "
        "out too low."
    )
    return [Notice(code="likely_group", message=message)]


def telltale_columns(examples: Examples, sources: Sequence[Column]) -> list[Notice]:
    """Columns that alone predict the label of held-out rows almost perfectly."""
    rows = len(examples.labels)
    if rows < _FEWEST_ROWS:
        return []
    sample = np.random.default_rng(0).choice(rows, min(rows, _SAMPLE_ROWS), replace=False)
    labels = examples.labels[sample]
    guessing = 1 - np.bincount(labels).max() / len(labels)
    # One miss at each border between classes is the price of holding rows out.
    borders = (len(examples.classes) - 1) / (len(labels) // 2)
    tolerated = min(max(_TELLTALE_ERROR, borders), _TELLTALE_SHARE * guessing)
    names = dict.fromkeys(
        column.name
        for column, feature in zip(sources, examples.features.T, strict=True)
        if guessing and _held_out_error(feature[sample], labels) <= tolerated
    )
    if not names:
        return []
    message = (
        f"One column alone predicts the label almost perfectly: {listed(names)}. If it is not "
        "known at the time of prediction, or was made from the label, name it in `exclude`."
    )
    return [Notice(code="label_leak", message=message)]


def _held_out_error(feature: Floats, labels: Ints) -> float:
    """Of predicting odd rows by the commonest class at the nearest value among even rows."""
    feature = np.nan_to_num(np.arcsinh(feature), nan=1e6)  # arcsinh keeps order and stays small
    values, places = np.unique(feature[::2], return_inverse=True)
    classes = labels.max() + 1
    pairs, counts = np.unique(places * classes + labels[::2], return_counts=True)
    by_count = pairs[np.lexsort((-counts, pairs // classes))]
    commonest = by_count[np.searchsorted(by_count // classes, np.arange(len(values)))] % classes
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, feature[1::2])
    return float(np.mean(commonest[nearest] != labels[1::2]))

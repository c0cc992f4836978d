"""Signs that test rows are not new to the learner, so that the measured error is too low."""

from collections.abc import Sequence
from itertools import chain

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


def _row_hashes(examples: Examples) -> Ints:
    """Equal for rows that are equal in every feature and in the label."""
    outcome = examples.labels if examples.targets is None else examples.targets
    hashes = pd.util.hash_array(outcome + 0.0)
    texts = (pd.factorize(block.texts)[0] for block in examples.blocks if block.texts is not None)
    for feature in chain(examples.features.T, texts):
        hashes = pd.util.hash_array(hashes ^ (feature + 0.0).view(np.uint64), categorize=False)
    return np.asarray(hashes)


def seen_test_rows(examples: Examples) -> list[Notice]:
    """Rows of a fixed test set that the training rows hold too, or whose group they hold."""
    tested = examples.fixed_test
    checks = [(_row_hashes(examples), "also occur among the training rows")]
    if examples.groups is not None:
        checks.append((examples.groups, "belong to a group that has training rows"))
    for keys, finding in checks:
        if seen := np.count_nonzero(np.isin(keys[-tested:], keys[:-tested])):
            message = (
                f"{seen:,} of the {tested:,} test rows {finding}. If they are the same cases, the "
                "model looks better than it will be on new ones: take them out of one set."
            )
            return [Notice(code="test_rows_in_training", message=message)]
    return []


def repeated_rows(examples: Examples, kept_rows: Ints) -> list[Notice]:
    hashes = _row_hashes(examples)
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


def telltale_columns(examples: Examples) -> list[Notice]:
    """Columns that alone predict the label of held-out rows almost perfectly."""
    rows = len(examples.labels)
    if rows < _FEWEST_ROWS or examples.targets is not None:
        return []
    sample = np.random.default_rng(0).choice(rows, min(rows, _SAMPLE_ROWS), replace=False)
    labels = examples.labels[sample]
    guessing = 1 - np.bincount(labels).max() / len(labels)
    # One miss at each border between classes is the price of holding rows out.
    borders = (len(examples.classes) - 1) / (len(labels) // 2)
    tolerated = min(max(_TELLTALE_ERROR, borders), _TELLTALE_SHARE * guessing)
    names = dict.fromkeys(
        block.name
        for block in examples.blocks
        for feature in examples.features.T[block.columns]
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

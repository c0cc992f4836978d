"""Columns that only tell rows apart. In a file sorted by label they give the answer away."""

import numpy as np
import pandas as pd

from nstar.arrays import Floats
from nstar.reading.names import words
from nstar.schemas.tables import Column

_FEWEST_ROWS = 10
_NEARLY_ALL = 0.95
_MOST_STEPS = 0.75
_EXPECTED_TIES = 5
_ID_WORDS = {"id", "uuid", "guid", "identifier", "pk"}
_COUNTER_WORDS = {"row", "rownum", "rowid", "record", "serial", "index", "idx", "key", "unnamed"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "#", "0"}


def is_named_as_identifier(name: str) -> bool:
    parts = words(name)
    if not parts:
        return False
    return (
        parts[0] in _ID_WORDS
        or parts[-1] in _ID_WORDS
        or (len(parts) > 1 and parts[-1] in _NUMBER_WORDS - {"0", "num", "number"})
        or set(parts) <= _COUNTER_WORDS | _NUMBER_WORDS - {"0"}
        or parts == ["unnamed", "0"]
    )


def is_identifier(column: Column, values: pd.Series, label: pd.Series) -> bool:
    """Being all different is not enough for numbers: prices and counts often are."""
    filled = len(values) - column.missing
    if filled < _FEWEST_ROWS or column.distinct < _NEARLY_ALL * filled:
        return False
    if column.type == "nominal":
        return True
    if not column.whole:
        return False
    if is_named_as_identifier(column.name):
        return True
    if column.distinct < filled:
        return False
    numbers = values.dropna().to_numpy()
    steps = np.diff(numbers)
    if (steps > 0).all() or (steps < 0).all():  # a counter, perhaps with rows deleted since
        return _counts(np.abs(steps), label)
    return bool(numbers.min() in (0, 1) and np.ptp(numbers) == filled - 1)  # or shuffled since


def _counts(steps: Floats, label: pd.Series) -> bool:
    """Longer steps may be those of a time or a dose, so they matter only beside a sorted label."""
    if np.mean(steps == 1) >= _MOST_STEPS:
        return True
    usual = np.median(steps)
    # Sorted measurements that lay so close together would have ties.
    is_counter = np.mean(steps == usual) >= _MOST_STEPS or len(steps) > _EXPECTED_TIES * usual
    codes = pd.factorize(label.dropna())[0]
    in_runs = np.count_nonzero(np.diff(codes)) < min(2 * codes.max(initial=0) + 2, len(codes) / 4)
    return bool(is_counter and in_runs)

"""One column as features. A row's features never depend on what the other rows hold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nstar.arrays import Floats
from nstar.reading.categories import category_codes
from nstar.schemas.tables import Column

_MOST_TEXT_CELLS = 2**25


def text_width(rows: int, is_alone: bool) -> int:
    """Features for one column of text: few beside other columns, which they would drown."""
    return max(16, min(512 if is_alone else 64, _MOST_TEXT_CELLS // rows))


def count_features(column: Column, words: int) -> int:
    return {"datetime": 4, "text": words}.get(column.type, 1)


def as_features(column: Column, values: pd.Series, words: int) -> Iterator[Floats]:
    if column.type == "numeric":
        yield values.to_numpy()
    elif column.type == "nominal":
        codes = category_codes(values.array, column.markers)
        yield np.where(codes < 0, np.nan, codes)
    elif column.type == "datetime":
        yield (values.to_numpy() - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        for part in (values.dt.month, values.dt.day_of_week, values.dt.hour):
            yield part.to_numpy(np.float64, na_value=np.nan)
    else:
        yield from _hashed_words(values.array, column.markers, words)


def _hashed_words(values: pd.Categorical, markers: list[str], width: int) -> Iterator[Floats]:
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

    texts = ["" if text in markers else text for text in values.categories.tolist()]
    hasher = HashingVectorizer(n_features=width, alternate_sign=False, binary=True, norm=None)
    found = hasher.transform([*texts, ""]).tocsc()  # the last row serves code -1
    for j in range(width):
        yield found[:, [j]].toarray().ravel()[values.codes]

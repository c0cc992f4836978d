"""Columns of words, held as their distinct values and a code for each row."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nstar.arrays import Ints
from nstar.reading.cells import as_text, matches
from nstar.reading.names import tidy

_UNTIDY = r"[^ -~]|^ | $|  "


def categorical(texts: pa.Array, codes: Ints) -> pd.Categorical:
    """Categories in code-point order. `texts` may repeat or be null; code -1 is missing."""
    categories = texts.drop_null().unique().sort()
    places = np.append(pc.index_in(texts, categories).fill_null(-1).to_numpy(), -1)
    places = places.astype(np.min_scalar_type(-len(categories) - 1))
    index = pd.Index(pd.array(categories.cast(pa.large_string()), "str"))
    return pd.Categorical.from_codes(places.take(codes), index, validate=False)


def distinct_texts(column: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The different cells of a column as text, and each row's place among them or -1."""
    if not pa.types.is_dictionary(column.type):
        if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
            column = pa.chunked_array([[as_text(cell) for cell in column.to_pylist()]], pa.string())
        column = column.dictionary_encode()
    elif column.num_chunks > 1:
        column = column.unify_dictionaries()
    if not column.num_chunks:
        return pa.array([], pa.large_string()), np.empty(0, np.int32)
    texts = column.chunk(0).dictionary
    if not (pa.types.is_string(texts.type) or pa.types.is_large_string(texts.type)):
        texts = pa.array([as_text(value) for value in texts.to_pylist()], pa.string())
    codes = pa.chunked_array([chunk.indices for chunk in column.chunks])
    return texts, codes.cast(pa.int32()).fill_null(-1).to_numpy()


def tidied(texts: pa.Array) -> pa.Array:
    untidy = matches(texts, _UNTIDY)
    if not untidy.any():
        return texts
    mended = pa.array(map(tidy, texts.filter(untidy).to_pylist()), texts.type)
    return pc.replace_with_mask(texts, pa.array(untidy), mended)


def category_counts(values: pd.Categorical) -> dict[str, int]:
    counts = np.bincount(values.codes[values.codes >= 0], minlength=len(values.categories))
    return dict(zip(values.categories.tolist(), counts.tolist(), strict=True))


def category_codes(values: pd.Categorical, markers: list[str]) -> Ints:
    """Codes from 0 for the categories that are not `markers`, and -1 for a missing cell."""
    if not markers:
        return np.asarray(values.codes)
    return np.asarray(values.remove_categories(markers).codes)

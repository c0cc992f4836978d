"""Columns of equally long lists of numbers, such as embeddings."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nstar.arrays import Floats, Ints

_WRITTEN = r"^\s*\[\s*[-+.\d][^\[\]]*\]\s*$|^\s*(\[\s*\]\s*)?$"


def holds_lists(column: pa.ChunkedArray) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def number_lists(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The column if it holds lists of numbers, typed or written out as [1, 2] or [1 2]."""
    if holds_lists(column):
        kind = column.type.value_type
        return column if pa.types.is_integer(kind) or pa.types.is_floating(kind) else None
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind not in (pa.string(), pa.large_string()) or column.null_count == len(column):
        return None
    for part in (column[:8], column):
        texts = part.cast(kind)
        if not pc.all(pc.match_substring_regex(texts, _WRITTEN), min_count=0).as_py():
            return None
    texts = pc.ascii_trim(pc.replace_substring(texts, ",", " "), "[] \t\r\n")
    words = pc.ascii_split_whitespace(pc.if_else(pc.equal(texts, ""), None, texts))
    try:
        return words.cast(pa.list_(pa.float64()))
    except pa.ArrowInvalid:
        return None


def list_lengths(lists: pa.ChunkedArray) -> Ints:
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy())


def stacked(lists: pa.ChunkedArray, length: int) -> Floats:
    """A row for each list, NaN for one of another length. Single precision if that is exact."""
    fits = list_lengths(lists) == length
    numbers = pc.list_flatten(lists if fits.all() else lists.filter(fits)).to_numpy()
    with np.errstate(over="ignore"):
        is_single = np.array_equal(numbers.astype(np.float32, copy=False), numbers, equal_nan=True)
    matrix = np.full((len(lists), length), np.nan, np.float32 if is_single else np.float64)
    matrix[fits] = numbers.reshape(-1, length)
    return np.asarray(matrix)


def vector_column(matrix: Floats) -> Any:
    """The rows of a matrix as one column of a frame. A missing vector is a row of NaN."""
    lists = pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])
    return pd.arrays.ArrowExtensionArray(lists)


def vector_matrix(column: Any) -> Floats:
    lists = pa.array(column)
    return np.asarray(pc.list_flatten(lists).to_numpy()).reshape(len(lists), -1)

"""A DataFrame as cells, by way of Arrow, so that it reads the same here and once uploaded."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nstar.reading.cells import Cells, as_text
from nstar.reading.vectors import vector_column


def as_frame(data: Any) -> pd.DataFrame:
    """An array of embeddings becomes one column, `vector`, and any other array a table."""
    if isinstance(data, np.ndarray) and _holds_embeddings(data):
        return pd.DataFrame({"vector": vector_column(data)})
    return pd.DataFrame(data)


def _holds_embeddings(array: NDArray[Any]) -> bool:
    """As encoders give them: of length 1, or in single precision and of a usual width."""
    if array.ndim != 2 or array.dtype.kind != "f" or (width := array.shape[1]) < 32:
        return False
    first = array[:100].astype(float)
    is_usual = array.dtype.itemsize <= 4 and width >= 256 and width % 64 == 0
    is_dense = np.count_nonzero(first) > first.size / 2
    return bool(is_dense and (is_usual or np.allclose(np.linalg.norm(first, axis=1), 1, atol=0.01)))


def frame_cells(frame: pd.DataFrame) -> Cells:
    return arrow_cells(table := _to_arrow(frame), table.schema)


def frame_bytes(frame: pd.DataFrame) -> bytes:
    """A Parquet file that gives the table that `frame` gives."""
    pq.write_table(_to_arrow(frame), sink := pa.BufferOutputStream())
    return bytes(sink.getvalue().to_pybytes())


def arrow_cells(table: pa.Table, declared: pa.Schema) -> Cells:
    """Records become columns, and what is `declared` a dictionary is nominal."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    categories = {field.name for field in declared if pa.types.is_dictionary(field.type)}
    return Cells(
        headings=table.column_names,
        columns=table.columns,
        row_numbers=np.arange(1, len(table) + 1),
        declared={j: "nominal" for j, name in enumerate(table.column_names) if name in categories},
    )


def _to_arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.table([_array(column) for _, column in frame.items()], [*map(str, frame.columns)])


def _array(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    elif column.dtype == "category":
        column = column.cat.rename_categories(as_text)
    elif isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        column = column.astype("str")
    try:
        array = pa.array(column, from_pandas=True)
        if "struct<>" not in str(array.type):  # Parquet has no record without fields
            return array
    except (pa.ArrowException, OverflowError):  # values of several types
        pass
    return pa.array(map(as_text, column.astype(object).where(column.notna(), None)), pa.string())

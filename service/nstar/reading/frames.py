"""A DataFrame as cells, by way of Arrow, so that it reads the same here and once uploaded."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nstar.reading.cells import Cells, as_text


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
        nominal=frozenset(j for j, name in enumerate(table.column_names) if name in categories),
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

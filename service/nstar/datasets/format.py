"""The stored form of a table: Parquet, with a version and the summary in its metadata."""

import hashlib
import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nstar.errors import UnavailableError
from nstar.reading.categories import categorical, distinct_texts
from nstar.reading.table import Table
from nstar.reading.vectors import holds_lists, vector_matrix
from nstar.schemas.tables import TableSummary

FORMAT_VERSION = 2  # 2 added vectors


def content_hash(table: Table) -> str:
    """Of the values and the summary, and so the same whichever library wrote the file."""
    digest = hashlib.sha256(table.summary.model_dump_json(exclude_none=True).encode())
    for _, column in table.frame.items():
        if column.dtype == "category":
            digest.update(json.dumps(column.array.categories.tolist()).encode())
            digest.update(column.array.codes.astype("<i4"))
        else:
            is_vector = isinstance(column.dtype, pd.ArrowDtype)
            values = vector_matrix(column) if is_vector else column.to_numpy()
            gaps = np.isnan(values)  # NaN has many bit patterns
            digest.update(np.packbits(gaps).data)
            digest.update(values[~gaps].view(np.uint8).data)
    return digest.hexdigest()


def to_parquet(table: Table) -> bytes:
    arrow = pa.table(
        {name: pa.array(column, from_pandas=True) for name, column in table.frame.items()},
        metadata={
            "nstar.format": str(FORMAT_VERSION),
            "nstar.summary": table.summary.model_dump_json(),
        },
    )
    sink = pa.BufferOutputStream()
    repeating = [column.name for column in table.summary.columns if column.type != "vector"]
    pq.write_table(
        arrow, sink, use_dictionary=repeating, write_statistics=False, write_page_checksum=True
    )
    return bytes(sink.getvalue().to_pybytes())


def from_parquet(data: bytes) -> Table:
    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    metadata = file.schema_arrow.metadata
    if int(metadata[b"nstar.format"]) > FORMAT_VERSION:
        raise UnavailableError("A newer release of nstar stored this dataset. Upgrade this one.")
    # Decoding lists takes several times their room, so it is done a batch at a time.
    rows = 2**12 if any(map(pa.types.is_nested, file.schema_arrow.types)) else 2**30
    arrow = pa.Table.from_batches(file.iter_batches(rows, use_threads=False))
    columns = dict(zip(arrow.column_names, map(_values, arrow.columns), strict=True))
    summary = TableSummary.model_validate_json(metadata[b"nstar.summary"])
    return Table(pd.DataFrame(columns, copy=False), summary)


def _values(column: pa.ChunkedArray) -> Any:
    if pa.types.is_dictionary(column.type):
        return categorical(*distinct_texts(column))
    return pd.arrays.ArrowExtensionArray(column) if holds_lists(column) else column.to_numpy()

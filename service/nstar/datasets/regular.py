"""The quick way through delimited text, by Arrow, for UTF-8 with one full row to a line."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nstar.datasets.cells import Data
from nstar.datasets.limits import check_shape
from nstar.settings import Settings

_BLOCK = 2**20
_INTEGERS = re.compile(r"(?: *-?\d{1,15} *\n|\n)*+")
_DECIMALS = re.compile(r"(?: *-?(?:\d+\.\d*|\.\d+|\d{1,15})(?:[eE][-+]?\d+)? *\n|\n)*+")
_SURE_POINT = re.compile(r"\.(?!\d{3}\b)|\b0\.|\d{4}\.")  # one that cannot group thousands


def likely_type(cells: Sequence[str], delimiter: str) -> pa.DataType:
    """The type to parse a column as, from its first cells. Any doubt leaves it as text."""
    lines = "\n".join(cells) + "\n"
    if lines.isspace():
        return pa.string()
    if _INTEGERS.fullmatch(lines):
        return pa.int64()
    if _DECIMALS.fullmatch(lines) and (delimiter == "," or _SURE_POINT.search(lines)):
        return pa.float64()
    is_worded = 2 * len(set(cells)) < len(cells) and not any(map(str.isdigit, cells))
    return pa.dictionary(pa.int32(), pa.string()) if is_worded else pa.string()


def regular_columns(
    data: Data, start: int, delimiter: str, types: list[pa.DataType], settings: Settings
) -> list[pa.ChunkedArray] | None:
    """The columns from byte `start` on, or None if the text is not regular."""
    body = pa.py_buffer(data)[start:]
    codes = np.frombuffer(body, np.uint8)
    blocks = (codes[i : i + _BLOCK] for i in range(0, len(codes), _BLOCK))
    lines = sum(np.count_nonzero(block == ord("\n")) for block in blocks) + (data[-1:] != b"\n")
    if data.find(b'"', start) < 0:
        check_shape(lines, len(types), settings)

    for attempt in (types, [pa.string()] * len(types)):
        try:
            table = _parse(body, delimiter, attempt, lines, settings)
        except pa.ArrowInvalid as error:
            if "conversion error" not in str(error):
                return None
        else:  # Arrow lets an open quote swallow the lines after it.
            return table.columns if table.num_rows == lines else None
    return None


def _parse(
    body: pa.Buffer, delimiter: str, types: list[pa.DataType], lines: int, settings: Settings
) -> pa.Table:
    columns = {str(j): kind for j, kind in enumerate(types)}
    arguments = (
        pa.BufferReader(body),
        # A block holds enough rows to pay for a chunk in every column.
        csv.ReadOptions(column_names=list(columns), block_size=max(_BLOCK, 2**12 * len(types))),
        csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=columns, null_values=[""]),
    )
    if lines > settings.max_rows:  # quoted cells may span lines, so count rows and keep none
        rows = 0
        for batch in csv.open_csv(*arguments):
            rows += batch.num_rows
            check_shape(rows, len(types), settings)
        raise pa.ArrowInvalid("rows span lines")
    return csv.read_csv(*arguments)

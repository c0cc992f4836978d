"""The quick way through delimited text, by Arrow, for UTF-8 with one full row to a line."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nstar.reading.cells import Data
from nstar.reading.limits import check_shape
from nstar.settings import Settings

_PIECE_BYTES = 2**21
_PIECE_BYTES_PER_COLUMN = 2**12  # enough rows to pay for a chunk in every column
_MOST_THREADS = 8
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
    pieces = _pieces(data, start, max(_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN * len(types)))
    has_quotes = data.find(b'"', start) >= 0
    for attempt in (types, [pa.string()] * len(types)):
        pool = ThreadPoolExecutor(min(settings.cores, _MOST_THREADS))
        tables, rows = [], 0
        try:
            for table in pool.map(partial(_parse, delimiter, has_quotes, attempt), pieces):
                tables.append(table)
                rows += table.num_rows
                check_shape(rows, len(types), settings)
            return list(pa.concat_tables(tables).columns)
        except pa.ArrowInvalid as error:
            if "conversion error" not in str(error):
                break
        finally:
            pool.shutdown(cancel_futures=True)
    return None


def _pieces(data: Data, start: int, size: int) -> list[pa.Buffer]:
    whole, pieces = pa.py_buffer(data), []
    while start < len(data):
        end = data.find(b"\n", start + size) + 1 or len(data)
        pieces.append(whole[start:end])
        start = end
    return pieces


def _parse(
    delimiter: str, has_quotes: bool, types: list[pa.DataType], piece: pa.Buffer
) -> pa.Table:
    columns = {str(j): kind for j, kind in enumerate(types)}
    table = csv.read_csv(
        pa.BufferReader(piece),
        csv.ReadOptions(
            column_names=list(columns), use_threads=False, block_size=min(len(piece), 2**30)
        ),
        csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=columns, null_values=[""], check_utf8=False),
    )
    # One check of the whole piece is quicker than one for each cell.
    ends = pa.py_buffer(np.array([0, len(piece)], np.int64))
    pa.LargeStringArray.from_buffers(1, ends, piece).validate(full=True)
    if has_quotes:  # Arrow lets an open quote swallow line ends
        lines = np.count_nonzero(np.frombuffer(piece, np.uint8)[:-1] == ord("\n")) + 1
        if table.num_rows != lines or "\n" in str(table.columns[-1][-1].as_py()):
            raise pa.ArrowInvalid("a row spans lines")
    return table

"""An order as a file that labellers can use."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nstar.reading.cells import as_text
from nstar.reading.table import Table
from nstar.reading.vectors import vector_matrix
from nstar.schemas.rounds import ROW_COLUMN, OrderFormat
from nstar.schemas.tables import Column

_FORMULA = re.compile(r"'*[=+\-@]")
_NEGATIVE = re.compile(r"-\d+(\.\d+)?(e[-+]?\d+)?")


def order_file(pool: Table, rows: Sequence[int], label: str, form: OrderFormat) -> bytes:
    """Any labels that the pool holds are left out, so that they sway no labeller."""
    ours = {label.casefold(), ROW_COLUMN}
    columns = {
        column.name: _cells(column, pool.frame[column.name].iloc[list(rows)])
        for column in pool.summary.columns
        if column.name.casefold() not in ours
    } | {ROW_COLUMN: list(rows)}
    if form == "csv":
        return _csv(columns | {label: [None] * len(rows)})
    return _tasks(columns)


def escaped(text: str) -> str:
    """A spreadsheet shows what follows an apostrophe, where it would have run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cells(column: Column, values: pd.Series) -> list[Any]:
    """As JSON holds them."""
    if column.type == "vector":
        vectors = vector_matrix(values) if len(values) else ()
        # By way of text, so that single precision keeps its few digits.
        return [None if np.isnan(v).any() else [float(str(x)) for x in v] for v in vectors]
    if column.type == "datetime":
        dates = values.to_numpy()
        return [None if np.isnat(d) else str(np.datetime_as_string(d, "auto")) for d in dates]
    cells = [None if pd.isna(value) else value for value in values.tolist()]
    return [int(x) if column.whole and x is not None and abs(x) < 2**53 else x for x in cells]


def _csv(columns: dict[str, list[Any]]) -> bytes:
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(file := io.StringIO()).writerows(map(escaped, map(as_text, row)) for row in rows)
    text = file.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark


def _tasks(columns: dict[str, list[Any]]) -> bytes:
    """Label Studio refuses a task whose shown field is null."""
    tasks = [
        {"data": {name: "" if x is None else x for name, x in zip(columns, row, strict=True)}}
        for row in zip(*columns.values(), strict=True)
    ]
    return json.dumps(tasks, ensure_ascii=False).encode()

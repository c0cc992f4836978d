"""A pilot and its pool as one table, the pool's rows following the pilot's."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from nstar.arrays import Ints
from nstar.datasets.fixed_test import POOL, with_test_rows
from nstar.reading.categories import categorical
from nstar.reading.cells import as_text
from nstar.reading.table import Table
from nstar.schemas.rounds import Label
from nstar.schemas.tables import Column


def joined(
    pilot: Table,
    pool: Table,
    columns: Sequence[Column],
    label: Column,
    labels: Mapping[int, Label],
    stand_in: Label,
) -> Table:
    """A pool row without one of the `labels` gets the `stand_in`, so that it is encoded too."""
    frame, united = with_test_rows(pilot, pool, columns, POOL)
    given = [*pilot.frame[label.name].tolist(), *labels.values(), stand_in]
    places = np.minimum(np.arange(len(frame)), len(given) - 1)
    places[pilot.summary.rows :] = len(given) - 1
    known = pilot.summary.rows + np.array(list(labels), np.int64)
    places[known] = pilot.summary.rows + np.arange(len(labels))

    cells = pd.Series(given, dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if label.type == "numeric" and numbers.count() == cells.count():
        frame[label.name] = numbers.to_numpy()[places]
    else:
        texts = [None if pd.isna(cell) else as_text(cell) for cell in given]
        frame[label.name] = categorical(pa.array(texts, pa.large_string()), places)
        label = label.model_copy(update={"type": "nominal", "whole": False})
    return _with(pilot, frame, [*united.values(), _counted(label, frame[label.name])])


def some_rows(table: Table, rows: Ints) -> Table:
    frame = table.frame.iloc[rows].reset_index(drop=True)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return _with(table, frame, [_counted(c, frame[c.name]) for c in table.summary.columns])


def _counted(column: Column, values: pd.Series) -> Column:
    if column.type == "vector":
        return column
    markers = [word for word in column.markers if values.isin([word]).any()]
    present = values[~values.isin(markers)].dropna()
    counts = {"missing": len(values) - len(present), "distinct": present.nunique()}
    is_worded = column.type in ("nominal", "text")
    return column.model_copy(update=counts | {"markers": markers if is_worded else column.markers})


def _with(table: Table, frame: pd.DataFrame, columns: list[Column]) -> Table:
    described = {"rows": len(frame), "columns": columns, "preview": []}
    return Table(frame, table.summary.model_copy(update=described))

"""A sheet of points as headed series, whether its sizes run down or across."""

import re
from dataclasses import dataclass

from nstar.errors import InputError
from nstar.reading.categories import distinct_texts
from nstar.reading.cells import Cells
from nstar.reading.header import VALUE
from nstar.reading.names import tidy
from nstar.reading.phrases import quoted
from nstar.sheets.headings import Meaning, meaning_of, says_percent


@dataclass
class Series:
    """A column of the sheet, or a row if the sizes run across."""

    heading: str
    cells: list[str]  # empty for a missing cell
    meaning: Meaning

    @property
    def name(self) -> str:
        return quoted(self.heading) if self.heading else "a column with no heading"


def read_series(cells: Cells, gaps: frozenset[str]) -> list[Series]:
    units = cells.units or [""] * len(cells.headings)
    grid = []
    for heading, unit, column in zip(cells.headings, units, cells.columns, strict=True):
        texts, codes = distinct_texts(column)
        values = [*(tidy(text or "") for text in texts.to_pylist()), ""]
        heading = tidy(f"{heading} %" if says_percent(unit) else heading)
        grid.append([heading, *("" if values[code] in gaps else values[code] for code in codes)])
    if not grid or len(grid[0]) < 2:
        raise InputError("The sheet has no points.", "file")

    has_headings = any(column[0] for column in grid)
    rows = [list(row) for row in zip(*grid, strict=True)][0 if has_headings else 1 :]
    if _sizes_run_across(rows):
        grid = [["", *row] for row in rows] if VALUE.fullmatch(rows[0][0]) else rows
        grid[0] = ["n", *map(_without_n, grid[0][1:])]
    series = [Series(column[0], column[1:], meaning_of(column[0])) for column in grid]

    for one in list(series):
        if any("±" in cell for cell in one.cells):
            pairs = [cell.partition("±") for cell in one.cells]
            # In 20 ± 2% the one sign serves both numbers.
            one.cells = [m.strip(" %") + "%" * ("%" in m + sd) for m, _, sd in pairs]
            spreads = [sd.strip(" %") + "%" * ("%" in m + sd) if sd else "" for m, _, sd in pairs]
            if (meaning := meaning_of(re.split("±", one.heading)[0].strip())) != "train_err":
                series.append(Series(one.heading, spreads, "sd"))
            one.meaning = meaning
    return [one for one in series if any(one.cells)]


def _without_n(cell: str) -> str:
    return re.sub(r"^[nN] ?= ?", "", cell)


def _sizes_run_across(rows: list[list[str]]) -> bool:
    corner, *across = rows[0]
    if len(across) < 2 - bool(VALUE.fullmatch(corner)) or len(rows) < 2:
        return False
    if not all(VALUE.fullmatch(_without_n(cell)) for cell in across):
        return False
    down = [row[0] for row in rows[1:]]
    if VALUE.fullmatch(corner):  # no headings either way
        return all(map(_is_rate, down)) and not any(map(_is_rate, rows[0]))
    has_sizes_down = meaning_of(corner) == "n" and any(map(VALUE.fullmatch, down))
    return not has_sizes_down and not any(map(_is_rate, across))


def _is_rate(cell: str) -> bool:
    return bool(re.search(r"%|^0?[.,]\d", cell))

"""A sheet of points as headed series, whether its sizes run down or across."""

import re
from dataclasses import dataclass, replace

from nstar.errors import InputError
from nstar.metrics.metric import Metric
from nstar.reading.categories import distinct_texts
from nstar.reading.cells import Cells
from nstar.reading.header import VALUE
from nstar.reading.names import tidy
from nstar.reading.phrases import quoted
from nstar.sheets.headings import Heading, read_heading, says_percent


@dataclass(eq=False)
class Series:
    """A column of the sheet, or a row if the sizes run across."""

    heading: str
    cells: list[str]  # empty for a missing cell
    says: Heading

    @property
    def has_numbers(self) -> bool:
        return all(VALUE.fullmatch(cell) for cell in self.cells if cell)

    @property
    def name(self) -> str:
        return quoted(self.heading) if self.heading else "a column with no heading"


def read_series(cells: Cells, gaps: frozenset[str], wanted: Metric | None) -> list[Series]:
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
        grid[0] = [read_heading(grid[0][0]).size_unit or "n", *map(_without_n, grid[0][1:])]

    series = []
    headings = {column[0].casefold() for column in grid}
    for heading, *column in grid:
        says = read_heading(heading, wanted)
        numbered = re.fullmatch(r"([rf])\d+", heading.casefold())
        if numbered and {f"{numbered[1]}1", f"{numbered[1]}2"} <= headings:
            says = Heading("run")  # r2 beside r1 is a run, and f1 beside f2 a fold
        if not any("±" in cell for cell in column):
            series.append(Series(heading, column, says))
            continue
        pairs = [cell.partition("±") for cell in column]
        says = read_heading(heading.partition("±")[0].strip(), wanted)
        says = replace(says, in_percent=says_percent(heading))
        # In 20 ± 2% the one sign serves both numbers.
        means = [m.strip(" %") + "%" * ("%" in m + sd) for m, _, sd in pairs]
        spreads = [sd.strip(" %") + "%" * ("%" in m + sd) if sd else "" for m, _, sd in pairs]
        series.append(Series(heading, means, says))
        if says.meaning != "train_err":
            series.append(Series(heading, spreads, replace(says, meaning="sd")))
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
    has_sizes_down = read_heading(corner).meaning == "n" and any(map(VALUE.fullmatch, down))
    return not has_sizes_down and not any(map(_is_rate, across))


def _is_rate(cell: str) -> bool:
    return bool(re.search(r"%|^0?[.,]\d", cell))

"""Measured points from a sheet: sizes down a column or across a row, with one run or many."""

import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter, ValidationError

from nstar.arrays import Floats
from nstar.errors import InputError, TooLargeError
from nstar.reading import missing
from nstar.reading.cells import Cells
from nstar.reading.files import read_cells
from nstar.reading.names import find_name, unique_names
from nstar.reading.numbers import parse_numbers, shown_marks
from nstar.reading.phrases import counted, listed, quoted
from nstar.schemas.base import Notice
from nstar.schemas.points import MAX_POINTS, Point, Points
from nstar.schemas.tables import PointSheet, ReadOptions
from nstar.settings import Settings
from nstar.sheets.headings import Meaning, Metric, metric_of, says_percent
from nstar.sheets.series import Series, read_series

_MOST_CELLS = 20 * MAX_POINTS
_SCORE_ARRAYS = re.compile(rb'\s*(\[\s*\[|\{.*"test_scores"\s*:\s*\[\s*\[)', re.DOTALL)
_MULTIPLES = {"k": "e3", "K": "e3", "M": "e6"}
_DIGITS = 12  # hides the rounding of 1 − accuracy


def read_points(path: Path, filename: str, options: ReadOptions, settings: Settings) -> PointSheet:
    if path.stat().st_size <= settings.max_body_bytes and _SCORE_ARRAYS.match(
        data := path.read_bytes()
    ):
        return PointSheet(points=_from_score_arrays(data), warnings=[])
    cells = read_cells(path, filename, options, settings, verbatim=True)
    if (
        len(cells.row_numbers) > MAX_POINTS
        or len(cells.row_numbers) * len(cells.columns) > _MOST_CELLS
    ):
        raise _too_many()
    sheet = _Sheet(cells, options)
    return PointSheet(points=sheet.points(), warnings=sheet.warnings)


def _too_many() -> TooLargeError:
    return TooLargeError(f"A sheet holds up to {MAX_POINTS:,} points. Is this a dataset?", "file")


def _from_score_arrays(data: bytes) -> list[Point]:
    try:
        points: list[Point] = TypeAdapter(Points).validate_python(json.loads(data))
    except (ValueError, RecursionError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(f"These are not the arrays of learning_curve: {cause}.", "file") from None
    return [
        point.model_copy(
            update={"err": round(1 - (point.accuracy or 0), _DIGITS), "accuracy": None}
        )
        for point in points
    ]


class _Sheet:
    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.options = options
        self.is_workbook = cells.is_workbook
        self.decimal = options.decimal if cells.delimiter else None
        gaps = missing.AMONG_NUMBERS if options.missing is None else frozenset(options.missing)
        self.series = read_series(cells, gaps)
        self.warnings = [note for note in cells.warnings if note.code != "no_header"]

    def points(self) -> list[Point]:
        size = self._size_series()
        scores = self._score_series(size)
        sizes = self._counts(size)
        self._refuse_several_curves(size)

        is_percent = [self._is_percent(one, None) for one in scores]
        rates = np.array([self._rates(one, p) for one, p in zip(scores, is_percent, strict=True)])
        if np.count_nonzero(~np.isnan(rates)) > MAX_POINTS:
            raise _too_many()
        metric = self._metric(scores, sizes, rates)
        errors = 1 - rates if metric == "accuracy" else rates
        extras = self._extras(len(scores), is_percent[0])

        if (np.isnan(sizes) & ~np.isnan(errors).all(axis=0)).any():
            raise InputError(f"A row has a score but no size in {size.name}.", "file")
        if unscored := np.count_nonzero(~np.isnan(sizes) & np.isnan(errors).all(axis=0)):
            self._note(
                "sizes_without_score", f"Left out {counted(unscored, 'size')} with no score."
            )
        points = []
        for row in np.argsort(sizes, kind="stable"):
            for run in np.flatnonzero(~np.isnan(errors[:, row])):
                fields = {"n": sizes[row], "err": errors[run, row]}
                fields |= {name: values[run, row] for name, values in extras.items()}
                known = {k: round(float(v), _DIGITS) for k, v in fields.items() if not np.isnan(v)}
                try:
                    points.append(Point.model_validate(known))
                except ValidationError as error:
                    fault = error.errors()[0]
                    where = f"At size {size.cells[row]}, {fault['loc'][0]}"
                    raise InputError(f"{where} is not valid. {fault['msg']}.", "file") from None
        return points

    def _note(self, code: str, message: str) -> None:
        self.warnings.append(Notice(code=code, message=message))

    def _with(self, meaning: Meaning) -> list[Series]:
        return [one for one in self.series if one.meaning == meaning]

    def _named(self, name: str, field: str) -> Series:
        names = unique_names(one.heading for one in self.series)
        return self.series[names.index(find_name(name, names, field))]

    def _size_series(self) -> Series:
        if self.options.size_column is not None:
            found = [self._named(self.options.size_column, "size_column")]
        elif any(one.heading for one in self.series):
            found = self._with("n")
            found = [one for one in found if re.search("(?i)^n$|train", one.heading)] or found
        else:
            found = self.series[:1]
        if len(found) != 1:
            headings = listed(one.heading for one in found or self.series)
            raise InputError(
                f"Which of {headings} holds the training sizes? Head it n, size or samples, "
                "or name it in `size_column`.",
                "size_column",
            )
        found[0].meaning = "n"
        return found[0]

    def _score_series(self, size: Series) -> list[Series]:
        if self.options.score_column is not None:
            return [self._named(self.options.score_column, "score_column")]
        runs, scores = self._with("run"), self._with("score")
        if any(one.heading for one in self.series):  # then a column with none is an index
            runs = [one for one in runs if one.heading or (size.heading == "n" and not scores)]
        runs = [one for one in runs if metric_of(one.heading) == "error"] or runs
        if len({metric_of(one.heading) for one in scores}) == len(scores):
            scores = [one for one in scores if metric_of(one.heading) == "error"] or scores
        if len(scores) > 1 and len({one.heading for one in scores}) == 1:
            return scores
        found = runs if len(runs) > 1 or not scores else scores
        found = found or self._with("")
        if not found or (len(found) > 1 and found is not runs):
            headings = listed(one.heading for one in found or self.series)
            raise InputError(
                f"Which of {headings} holds the error rate? Head one column err or accuracy, "
                "number the runs (run 1, run 2), or name one column in `score_column`.",
                "score_column",
            )
        return found

    def _refuse_several_curves(self, size: Series) -> None:
        for one in self._with(""):
            is_model = re.search("(?i)model|learner|classifier|algorithm|method", one.heading)
            curves, pairs = set(one.cells), set(zip(one.cells, size.cells, strict=True))
            sizes = len(set(size.cells))
            is_crossed = len(pairs) >= len(curves) * max(2, 0.75 * sizes)
            if len(curves) > 1 and (is_crossed or (is_model and len(pairs) > sizes)):
                raise InputError(
                    f"The sheet holds several curves: {one.name} has {listed(sorted(curves))}. "
                    "Send one curve, or head that column `run` if these are runs of one.",
                    "file",
                )

    def _numbers(self, one: Series, cells: list[str], is_count: bool) -> Floats:
        def settle(mark: str, example: str) -> str:
            other = "." if mark == "," else ","
            if not is_count:
                return mark  # no rate reaches a thousand
            if not all(cell.endswith(f"{mark}000") for cell in cells if cell):
                return other  # no count has a fraction
            every = pa.array([cell for series in self.series for cell in series.cells])
            return mark if shown_marks(every) == {mark} else other

        numbers = parse_numbers(pa.array(cells, pa.string()), self.decimal, settle)
        for cell, number in zip(one.cells, numbers, strict=True):
            if cell and not np.isfinite(number):
                raise InputError(
                    f"{quoted(cell)} in {one.name} is not a number like the others.",
                    "file",
                )
        return numbers

    def _counts(self, one: Series) -> Floats:
        cells = [re.sub(r"(?<=\d) ?([kKM])$", lambda m: _MULTIPLES[m[1]], c) for c in one.cells]
        counts = self._numbers(one, cells, is_count=True)
        for cell, count in zip(one.cells, counts, strict=True):
            if cell and ("%" in cell or count < 1 or count != round(count)):
                raise InputError(
                    f"{quoted(cell)} in {one.name} is not a count. Sizes are whole numbers of "
                    "examples, not fractions of a dataset.",
                    "file",
                )
        return counts

    def _is_percent(self, one: Series, beside_percent: bool | None) -> bool:
        """The unit of the cells that carry no percent sign."""
        if self.options.unit is not None:
            return self.options.unit == "percent"
        if not says_percent(one.heading):
            return bool(beside_percent)
        bare = [cell if "%" not in cell else "" for cell in one.cells]
        if (
            beside_percent is None
            and any(bare)
            and not (self._numbers(one, one.cells, False) > 1).any()
        ):
            # A cell formatted as a percentage shows 20% and holds 0.2.
            doubt = f"{one.name} says percent, but no value is above 1"
            if self.is_workbook or metric_of(one.heading) == "accuracy":
                raise InputError(f"{doubt}. Set `unit` to fraction or percent.", "unit")
            self._note("small_percentages", f"{doubt}. If 0.2 means 20%, set `unit` to fraction.")
        return True

    def _rates(self, one: Series, is_percent: bool) -> Floats:
        rates = self._numbers(one, one.cells, is_count=False)
        is_bare = np.array(["%" not in cell for cell in one.cells])
        rates = np.where(is_bare & is_percent, rates / 100, rates)
        for cell, rate in zip(one.cells, rates, strict=True):
            if rate < 0 or rate > 1:
                may_be_percent = 1 < rate <= 100 and not is_percent and "%" not in cell
                raise InputError(
                    f"{quoted(cell)} in {one.name} is not a rate from 0 to 1."
                    + " If it is in percent, put % in the heading or set `unit` to percent."
                    * bool(may_be_percent),
                    "unit" if may_be_percent else "file",
                )
        return rates

    def _metric(self, scores: list[Series], sizes: Floats, rates: Floats) -> Metric:
        with np.errstate(invalid="ignore"):
            if not scores[0].heading and (rates[1:] < rates[0] / 2).all(axis=1).any():
                raise InputError(
                    "The columns after the sizes are too unlike to be runs. Add headings, "
                    "such as n, err and sd.",
                    "header",
                )
        stated = self.options.metric or metric_of(scores[0].heading)
        if stated is not None:
            if self.options.metric is None and not re.search(
                "(?i)err|acc|correct|miscl", scores[0].heading
            ):
                self._note("metric_assumed", f"Took {scores[0].name} for accuracy.")
            return stated
        x, y = np.broadcast_arrays(np.log(sizes), rates)
        known = ~np.isnan(x + y)
        if known.any() and np.dot(x[known] - x[known].mean(), y[known] - y[known].mean()) > 1e-12:
            raise InputError(
                "The scores rise with size, and no heading says what they are. Head them err "
                "or accuracy, or set `metric`.",
                "metric",
            )
        self._note("metric_assumed", "No heading names the scores, so they count as error rates.")
        return "error"

    def _extras(self, runs: int, is_percent: bool) -> dict[str, Floats]:
        """The optional fields, each as (runs, rows)."""
        extras = {}
        # A spread or a count of runs beside the runs themselves describes their mean.
        for meaning in (
            "n_test",
            "train_err",
            "model_size",
            "vote_correlation",
            *(("sd", "runs") if runs == 1 else ()),
        ):
            found = [one for one in self.series if one.meaning == meaning]
            if len(found) in (1, runs):
                values = np.array([self._extra(one, is_percent) for one in found])
                extras[meaning] = np.broadcast_to(values, (runs, values.shape[1]))
        return extras

    def _extra(self, one: Series, is_percent: bool) -> Floats:
        if one.meaning in ("n_test", "runs"):
            return self._counts(one)
        if one.meaning in ("model_size", "vote_correlation"):
            return self._numbers(one, one.cells, is_count=False)
        rates = self._rates(one, self._is_percent(one, is_percent))
        return (
            1 - rates
            if one.meaning == "train_err" and metric_of(one.heading) == "accuracy"
            else rates
        )

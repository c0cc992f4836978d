"""Measured points from a sheet: sizes down a column or across a row, with one run or many."""

import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from nstar.arrays import Floats
from nstar.errors import InputError, TooLargeError
from nstar.metrics.classes import ACCURACY, ERROR
from nstar.metrics.metric import Metric
from nstar.reading import missing
from nstar.reading.cells import Cells
from nstar.reading.files import read_cells, unpacked_bytes
from nstar.reading.numbers import parse_numbers, shown_marks
from nstar.reading.phrases import counted, listed, quoted
from nstar.schemas.base import Notice
from nstar.schemas.metrics import NamedMetric, OwnMetric, metric_of
from nstar.schemas.points import MAX_POINTS, MeasuredPoint, ScoreArrays
from nstar.schemas.tables import PointSheet, ReadOptions, SheetCurve
from nstar.settings import Settings
from nstar.sheets.headings import Meaning
from nstar.sheets.selection import curve_names, meaning, named, reported, score_series, size_series
from nstar.sheets.series import Series, read_series

_MOST_CELLS = 20 * MAX_POINTS
_SCORE_ARRAYS = re.compile(rb'\s*(\[\s*\[|\{.*"test_scores"\s*:\s*\[\s*\[)', re.DOTALL)
_MULTIPLES = {"k": "e3", "K": "e3", "M": "e6", "B": "e9"}


def read_points(path: Path, filename: str, options: ReadOptions, settings: Settings) -> PointSheet:
    if path.stat().st_size <= settings.max_body_bytes:
        data = unpacked_bytes(path, settings)
        if len(data) <= settings.max_body_bytes and _SCORE_ARRAYS.match(data):
            return _from_score_arrays(bytes(data), options.metric)
    cells = read_cells(path, filename, options, settings)
    if (
        len(cells.row_numbers) > MAX_POINTS
        or len(cells.row_numbers) * len(cells.columns) > _MOST_CELLS
    ):
        raise _too_many()
    return _Sheet(cells, options).read()


def _too_many() -> TooLargeError:
    return TooLargeError(f"A sheet holds up to {MAX_POINTS:,} points. Is this a dataset?", "file")


def _from_score_arrays(data: bytes, choice: NamedMetric | None) -> PointSheet:
    metric = ACCURACY if choice is None else metric_of(choice)
    try:
        arrays = json.loads(data, parse_constant=lambda _: None)
        if isinstance(arrays, list):
            arrays = dict(zip(ScoreArrays.model_fields, arrays, strict=False))
        given = ScoreArrays.model_validate(arrays).points(metric)
    except InputError as error:
        raise InputError(error.detail, "file") from None
    except (ValueError, RecursionError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(f"These are not the arrays of learning_curve: {cause}.", "file") from None
    points = []
    for point in given:
        fields = point.model_dump(exclude_none=True)
        if metric == ACCURACY:
            fields["value"] = _complement(point.value)
        points.append(_point(fields, metric))
    message = "The scores were read as accuracy. If `scoring` was another, name it in `metric`."
    warnings = [] if choice else [Notice(code="read_as_accuracy", message=message)]
    return _reply({"": points}, metric, choice, None, warnings)


def _complement(values: Any) -> Any:
    return np.round(1 - values, 12)  # hides the rounding of the subtraction


def _point(fields: dict[str, float], metric: Metric) -> MeasuredPoint:
    known = {name: float(f"{x:.15g}") for name, x in fields.items() if not math.isnan(x)}
    if reported(metric) == ERROR:
        known["err"] = known["value"]
    return MeasuredPoint.model_validate(known)


def _reply(
    curves: dict[str, list[MeasuredPoint]],
    metric: Metric,
    choice: NamedMetric | None,
    size_unit: str | None,
    warnings: list[Notice],
) -> PointSheet:
    name = (reported(metric) or metric).name
    found = [SheetCurve(name=key or name, points=points) for key, points in curves.items()]
    return PointSheet(
        points=found[0].points,
        curves=found,
        metric=choice if isinstance(choice, OwnMetric) else name,
        size_unit=size_unit,
        warnings=warnings,
    )


class _Sheet:
    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.options = options
        self.is_workbook, self.delimiter = cells.is_workbook, cells.delimiter
        self.decimal = options.decimal if cells.delimiter else None
        self.warnings = [note for note in cells.warnings if note.code != "no_header"]
        self.wanted = None if options.metric is None else metric_of(options.metric)
        gaps = missing.AMONG_NUMBERS if options.missing is None else frozenset(options.missing)
        self.series = series = read_series(cells, gaps, self.wanted)
        if options.size_column is None:
            self.size = size_series(series)
        else:
            self.size = named(series, options.size_column, "size_column")
        others = [one for one in series if one is not self.size]
        if options.score_column is None:
            self.scores = score_series(others, self.size, self.wanted)
        else:
            self.scores = [named(series, options.score_column, "score_column")]
        self.others = [one for one in others if one not in self.scores]

    def read(self) -> PointSheet:
        sizes = self._counts(self.size)
        stated = self._stated_metric()
        metric = stated or ERROR
        in_percent = [self._is_percent(one, metric) for one in self.scores]
        values = np.array(
            [self._values(one, metric, p) for one, p in zip(self.scores, in_percent, strict=True)]
        )
        is_scored = ~np.isnan(values)
        if np.count_nonzero(is_scored) > MAX_POINTS:
            raise _too_many()
        self._check_unnamed(sizes, values, stated)
        if (np.isnan(sizes) & is_scored.any(axis=0)).any():
            raise InputError(f"A row has a score but no size in {self.size.name}.", "file")
        if unscored := np.count_nonzero(~np.isnan(sizes) & ~is_scored.any(axis=0)):
            self._note(
                "sizes_without_score", f"Left out {counted(unscored, 'size')} with no score."
            )

        columns = {"value": values, **self._extras(metric, in_percent[0])}
        names = curve_names(self.others, self.size) or [""] * len(sizes)
        curves = defaultdict(list)
        for row, run in np.argwhere(is_scored.T):
            fields = {"n": sizes[row]} | {name: one[run, row] for name, one in columns.items()}
            try:
                curves[names[row]].append(_point(fields, metric))
            except ValidationError as error:
                fault = error.errors()[0]
                where = f"At size {self.size.cells[row]}, {fault['loc'][0]}"
                raise InputError(f"{where} is not valid. {fault['msg']}.", "file") from None
        for points in curves.values():
            points.sort(key=lambda point: point.n)
        if len(curves) > 1:
            message = (
                f"The sheet holds several curves: {listed(curves)}. If they are runs of one, head "
                "the column that names them `run`."
            )
            self._note("several_curves", message)
        return _reply(curves, metric, self.options.metric, self.size.says.size_unit, self.warnings)

    def _note(self, code: str, message: str) -> None:
        self.warnings.append(Notice(code=code, message=message))

    def _stated_metric(self) -> Metric | None:
        """What the scores' cells hold, by the option or a heading."""
        first = self.scores[0]
        metrics = [one.says.metric for one in meaning(self.others, "score") if one.says.metric]
        metric = first.says.metric
        if metric is None and first.says.meaning == "run" and len(set(metrics)) == 1:
            metric = metrics[0]  # that of the runs' mean
        if self.wanted is not None:
            return metric if reported(metric) == reported(self.wanted) else self.wanted
        if metric is None and first.says.says_score and first.says.meaning in ("score", "run"):
            metric = ACCURACY
            self._note("metric_assumed", f"Took {first.name} for accuracy. If not, set `metric`.")
        if metric is None and first.says.meaning != "run":
            raise InputError(f"Set `metric` to say what {first.name} measures.", "metric")
        others = sorted({other.name for other in metrics if reported(other) != reported(metric)})
        if others and self.options.score_column is None:
            self._note("other_metrics", f"Read {first.name}. Set `metric` for {listed(others)}.")
        return metric

    def _check_unnamed(self, sizes: Floats, values: Floats, stated: Metric | None) -> None:
        rates = 1 - values if stated == ACCURACY else values
        if not self.scores[0].heading and (rates[1:] < rates[0] / 2).all(axis=1).any():
            raise InputError(
                "The columns after the sizes are too unlike to be runs. Add headings, "
                "such as n, err and sd.",
                "header",
            )
        if stated is not None:
            return
        x, y = np.broadcast_arrays(np.log(sizes), values)
        known = ~np.isnan(x + y)
        if known.any() and np.dot(x[known] - x[known].mean(), y[known] - y[known].mean()) > 1e-12:
            raise InputError(
                "The scores rise with size, and no heading says what they are. Head them with a "
                "metric, such as accuracy or f1, or set `metric`.",
                "metric",
            )
        message = "No heading names the scores, so they count as error rates. If not, set `metric`."
        self._note("metric_assumed", message)

    def _numbers(self, one: Series, cells: list[str], most: float | None) -> Floats:
        """`most` bounds the values, and is None for counts."""

        def settle(mark: str, example: str) -> str:
            other = "." if mark == "," else ","
            if most is not None and most < 1000:
                return mark
            if most is None and not all(cell.endswith(f"{mark}000") for cell in cells if cell):
                return other  # no count has a fraction
            shown = shown_marks(pa.array([cell for s in self.series for cell in s.cells]))
            if most is None:
                return mark if shown == {mark} else other
            if len(shown) == 1:
                return shown.pop()
            if self.delimiter in (None, ",") or (mark == "." and self.delimiter != ";"):
                return "."
            raise InputError(
                f"In {one.name}, the {quoted(mark)} in {quoted(example)} could mark decimals or "
                "thousands. Set `decimal` to the decimal mark, '.' or ','.",
                "decimal",
            )

        numbers = parse_numbers(pa.array(cells, pa.string()), self.decimal, settle)
        for cell, number in zip(one.cells, numbers, strict=True):
            if cell and not np.isfinite(number):
                raise InputError(
                    f"{quoted(cell)} in {one.name} is not a number like the others.",
                    "file",
                )
        return numbers

    def _counts(self, one: Series) -> Floats:
        cells = [re.sub(r"(?<=\d) ?([kKMB])$", lambda m: _MULTIPLES[m[1]], c) for c in one.cells]
        counts = self._numbers(one, cells, None)
        for cell, count in zip(one.cells, counts, strict=True):
            if cell and ("%" in cell or count < 1 or count != round(count)):
                unit = one.says.size_unit
                rule = f"{unit}, or of a smaller unit" if unit else "examples, not fractions"
                raise InputError(
                    f"{quoted(cell)} in {one.name} is not a count. Sizes are whole numbers of "
                    f"{rule}{'' if unit else ' of a dataset'}.",
                    "file",
                )
        return counts

    def _is_percent(self, one: Series, metric: Metric) -> bool:
        """The unit of the scores that carry no percent sign."""
        if self.options.unit is not None:
            return self.options.unit == "percent"
        has_bare = any(cell and "%" not in cell for cell in one.cells)
        if one.says.in_percent and has_bare and not (self._numbers(one, one.cells, 100) > 1).any():
            # A cell formatted as a percentage shows 20% and holds 0.2.
            doubt = f"{one.name} says percent, but no value is above 1"
            if self.is_workbook or metric.higher_is_better != one.says.is_complement:
                raise InputError(f"{doubt}. Set `unit` to fraction or percent.", "unit")
            self._note("small_percentages", f"{doubt}. If 0.2 means 20%, set `unit` to fraction.")
        return one.says.in_percent

    def _fractions(self, one: Series, metric: Metric, in_percent: bool) -> Floats:
        numbers = self._numbers(one, one.cells, 100 if in_percent else metric.high)
        has_sign = np.array(["%" in cell for cell in one.cells])
        if metric.high == 100:  # its own unit is percent
            return np.where(has_sign, 100 * numbers, numbers)
        return np.where(~has_sign & in_percent, numbers / 100, numbers)

    def _values(self, one: Series, metric: Metric, in_percent: bool) -> Floats:
        """In the metric's own units and direction, but an accuracy as an error."""
        values = self._fractions(one, metric, in_percent)
        if not metric.higher_is_better and metric.low >= 0 and not (values > 0).any():
            values = np.abs(values)  # scikit-learn negates losses
        high = 100 if metric.also_out_of_100 and not in_percent else metric.high
        for cell, value in zip(one.cells, values, strict=True):
            if value < metric.low or value > high:
                may_be_percent = high == 1 < value <= 100 and not in_percent and "%" not in cell
                is_rate = (metric.low, high) == (0, 1)
                kind = "a rate from 0 to 1" if is_rate else f"from {metric.low:g} to {high:g}"
                cure = "percent, put % in the heading or set `unit` to percent"
                raise InputError(
                    f"{quoted(cell)} in {one.name} is not {kind}, as the {metric.title} is. If it "
                    f"is {f'in {cure}' if may_be_percent else 'another metric, set `metric`'}.",
                    "unit" if may_be_percent else "file",
                )
        return _complement(values) if one.says.is_complement != (metric == ACCURACY) else values

    def _extras(self, metric: Metric, in_percent: bool) -> dict[str, Floats]:
        """The optional fields, each as (runs, rows)."""
        fields: list[Meaning] = ["n_test", "model_size", "vote_correlation"]
        if reported(metric) == ERROR:
            fields.append("train_err")
        if len(self.scores) == 1:  # beside the runs themselves, these describe their mean
            fields += ["sd", "runs"]
            if meaning(self.others, "n_test"):  # without it, `se` is that of the runs' mean
                fields.append("se")
        extras: dict[str, Floats] = {}
        for field in fields:
            found = [one for one in meaning(self.others, field) if self._is_about(one, metric)]
            if len(found) in (1, len(self.scores)):
                values = np.array([self._extra(one, metric, in_percent) for one in found])
                extras[field] = np.broadcast_to(values, (len(self.scores), values.shape[1]))
        return extras

    def _is_about(self, one: Series, metric: Metric) -> bool:
        if one.says.metric is not None:
            return reported(one.says.metric) == reported(metric)
        if one.says.meaning not in ("sd", "se"):
            return True
        # A spread that names no metric is that of the scores before it.
        before = meaning(self.series[: self.series.index(one)], "score")[-1:]
        return all(s in self.scores or reported(s.says.metric) == reported(metric) for s in before)

    def _extra(self, one: Series, metric: Metric, in_percent: bool) -> Floats:
        if one.says.meaning in ("n_test", "runs"):
            return self._counts(one)
        if one.says.meaning in ("model_size", "vote_correlation"):
            return self._numbers(one, one.cells, 100)
        in_percent |= one.says.in_percent and self.options.unit is None
        if one.says.meaning == "train_err":
            return self._values(one, one.says.metric or metric, in_percent)
        return self._fractions(one, metric, in_percent)

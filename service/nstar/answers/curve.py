"""From a request's points or power law to a curve that can be asked questions."""

from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from nstar.answers import warnings
from nstar.arrays import Floats
from nstar.curves.bands import ExactForecast
from nstar.curves.forecast import Forecast
from nstar.curves.formulas import Fits, power_law
from nstar.curves.lines import Line
from nstar.curves.merging import COLUMNS, merge_sizes
from nstar.curves.methods import forecast_by
from nstar.curves.model_size import fit_growth
from nstar.curves.observations import Observations
from nstar.curves.stability import CLEAR_FALL, REACH, shows_a_fall
from nstar.errors import InputError
from nstar.schemas.base import Notice
from nstar.schemas.points import CurveOptions, CurveRequest, Method, Pilot, Point

_ROWS = {name: row for row, name in enumerate((*COLUMNS, "accuracy"))}
_RATES = [_ROWS[name] for name in ("err", "sd", "train_err", "accuracy")]
_RESOLUTION = 1e-12  # of the largest test set that can be stated


@dataclass
class Curve:
    a: float
    b: float
    method: Method
    falls: bool  # whether anything shows that more examples help
    fits: Fits | None = None  # None for a power law that was given
    growth: Line | None = None
    warnings: list[Notice] = field(default_factory=list)

    @cached_property
    def forecast(self) -> Forecast:
        if self.fits is None:
            return ExactForecast(power_law(self.a, self.b))
        return forecast_by(self.method, self.fits)

    @property
    def measured(self) -> tuple[int, int] | None:
        """The smallest and the largest size."""
        if self.fits is None:
            return None
        n = self.fits.observations.n
        return int(n.item(0)), int(n.item(-1))

    def header(self) -> dict[str, Any]:
        """The fields of every reply."""
        return {"a": self.a, "b": self.b, "method": self.method, "warnings": self.warnings}


def read_curve(request: CurveRequest) -> Curve:
    if request.points is not None:
        return curve_from(read_points(request.points, request.percent), request)
    if request.power_law is None:
        raise InputError("A `job_id` needs a running service: give the job's `points`.", "job_id")
    curve = Curve(request.power_law.a, request.power_law.b, "power", request.power_law.b > 0)
    if not curve.falls:
        curve.warnings.append(warnings.no_fall(curve.b, None))
    return curve


def read_points(points: list[Point], percent: bool, name: str = "points") -> Floats:
    """A (COLUMNS, sizes) table of fractions, with an entry for each distinct size."""
    table = np.full((len(_ROWS), len(points)), np.nan)
    given = set().union(*[point.__pydantic_fields_set__ for point in points])
    for column in given:
        table[_ROWS[column]] = list(map(attrgetter(column), points))  # None becomes NaN
    table[_ROWS["runs"]] = np.fmax(table[_ROWS["runs"]], 1)
    rates = table.take(_RATES, axis=0)
    if percent:
        if rates[-1].max() <= 1:
            raise InputError(
                "`percent` is true, but every accuracy is at most 1. Leave `percent` out.",
                "percent",
            )
        table[_RATES] = rates / 100
    elif (largest := np.fmax.reduce(rates, axis=None)) > 1:
        raise InputError(
            f"Rates are fractions from 0 to 1, but the points have {largest:g}. "
            "If they are in percent, set `percent` to true.",
            name,
        )
    if "accuracy" in given:
        table[1] = np.where(np.isnan(table[1]), 1 - table[-1], table[1])
    table = merge_sizes(table[:-1])
    err = table[1]
    err[err < _RESOLUTION], err[err > 1 - _RESOLUTION] = 0, 1
    return table


def curve_from(table: Floats, options: CurveOptions, name: str = "points") -> Curve:
    return fitted_curve(
        observations_from(table, options.pilot, name),
        options.method,
        fit_growth(table[0], table[6]),
    )


def fitted_curve(observations: Observations, method: Method, growth: Line | None = None) -> Curve:
    fits = Fits(observations)
    if abs(fits.power.line.intercept) > 700:
        raise InputError(
            f"The error changes too sharply between sizes {observations.n[0]:,.0f} and "
            f"{observations.n[-1]:,.0f} to be a learning curve. Measure sizes further apart.",
            "points",
        )
    params = fits.power.params
    curve = Curve(params["a"], params["b"], method, shows_a_fall(fits), fits, growth)
    if method == "auto" and not curve.falls:
        # The learned forecast knows curves that rise before they fall, or are too noisy to tell.
        last, later = curve.forecast.expected(observations.n[-1] * np.array([1.0, REACH])).tolist()
        curve.falls = later < (1 - CLEAR_FALL) * last
    curve.warnings += warnings.about_points(fits, curve.falls)
    return curve


def observations_from(table: Floats, pilot: Pilot | None, name: str) -> Observations:
    if table.shape[1] < 2:
        raise InputError(
            f"Every point is at n = {table[0, 0]:,.0f}, but a curve needs two or more sizes.", name
        )
    known = (pilot.classes, pilot.majority_share, pilot.rows, table[7]) if pilot else ()
    return Observations(table[0], table[1], table[2], table[3], table[4], table[5], *known)

"""The formulas for a learning curve, numbered as in Last (2007).

    power        err = a·n^-b        (2)     least squares on ln n and ln err
    linear       err = a·n + b       (9)     on n and err
    logarithmic  err = a·ln n + b    (10)    on ln n and err
    exponential  err = a·b^n         (11)    on n and ln err
    power_floor  err = a·n^-b + c            see floor.py

Each r² is measured on the axis of its fit, as in the papers. That of power_floor is measured on
ln err, so that it compares with the power law's.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import fdtrc

from nstar.arrays import Floats
from nstar.curves.floor import FloorFit, fit_floor
from nstar.curves.lines import Line, fit_line
from nstar.curves.observations import Observations

FORMULAS = {
    "power": "a·n^-b",
    "linear": "a·n + b",
    "logarithmic": "a·ln(n) + b",
    "exponential": "a·b^n",
    "power_floor": "a·n^-b + c",
}

# Unclipped projections are squared and summed, so they are held far below the largest float.
_LARGEST_LOG = 230.0
# Whether each straight-line fit takes the logarithm of n, and of err.
_AXES = {
    "power": (True, True),
    "linear": (False, False),
    "logarithmic": (True, False),
    "exponential": (False, True),
}


def bounded_exp(value: float) -> float:
    return math.exp(min(value, 700.0))


def held(values: Floats, ceiling: float) -> Floats:
    return np.minimum(np.maximum(values, 0.0), ceiling)


class Formula(Protocol):
    def params(self, unit: float = 1.0) -> dict[str, float]:
        """Of the formula for unit · err."""
        ...

    @property
    def r2(self) -> float: ...

    def at(self, n: Floats) -> Floats:
        """The formula's value, which may leave the range of err."""
        ...

    def t_test(self) -> tuple[float | None, float | None]: ...


@dataclass(slots=True)
class Straightened:
    """A formula that is a straight line once n, err or both are replaced by their logarithms."""

    line: Line
    log_n: bool
    log_err: bool

    def params(self, unit: float = 1.0) -> dict[str, float]:
        slope, intercept = self.line.slope, self.line.intercept
        if not self.log_err:
            return {"a": unit * slope, "b": unit * intercept}
        a = bounded_exp(intercept + math.log(unit))
        return {"a": a, "b": 0 - slope if self.log_n else bounded_exp(slope)}

    @property
    def r2(self) -> float:
        return self.line.r2

    def at(self, n: Floats) -> Floats:
        y = self.line.at(np.log(n) if self.log_n else n)
        return np.exp(np.minimum(y, _LARGEST_LOG)) if self.log_err else y

    def t_test(self) -> tuple[float | None, float | None]:
        return self.line.t_test()


@dataclass
class Floored:
    fit: FloorFit
    n: Floats
    log_err: Floats

    def params(self, unit: float = 1.0) -> dict[str, float]:
        return {"a": unit * self.fit.a, "b": self.fit.b, "c": unit * self.fit.c}

    @cached_property
    def r2(self) -> float:
        if self.fit.height == 0:
            return 0.0
        residuals = self.log_err - np.log(self.fit.at(self.n) + 1e-300)
        spread = self.log_err - self.log_err.sum() / len(self.n)
        return max(1 - float(residuals.dot(residuals)) / max(float(spread.dot(spread)), 1e-200), 0)

    def at(self, n: Floats) -> Floats:
        return self.fit.at(n)

    def t_test(self) -> tuple[None, None]:
        return None, None


def power_law(a: float, b: float) -> Straightened:
    return Straightened(Line(math.log(a), -b), log_n=True, log_err=True)


def resolve_zeros(observations: Observations) -> Floats:
    """The errors, with each zero replaced by half of the least error that could have been seen.

    That is one wrong answer in the test set, or the least other error if that is smaller.
    With nothing to go by, the test set is taken to be as large as the largest size.
    """
    err = observations.err
    if np.count_nonzero(err) == len(err):
        return err
    least = np.fmin(1 / observations.n_test, err[err > 0].min(initial=np.inf))
    if not err.any():
        least = np.nan_to_num(least, posinf=1 / observations.n[-1]).min()
    return np.where(err > 0, err, np.maximum(least / 2, 1e-300))


class FormulaFits:
    """Every formula's fit to one curve. Each is worked out when it is asked for."""

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        self.log_n = np.log(observations.n)
        self._log_err = np.log(resolve_zeros(observations))
        self.power = self._straightened("power")

    def __getitem__(self, name: str) -> Formula:
        if name == "power_floor":
            n = self.observations.n
            return Floored(fit_floor(n, self.observations.err), n, self._log_err)
        return self.power if name == "power" else self._straightened(name)

    def power_of_first(self, points: int) -> Line:
        return fit_line(self.log_n[:points], self._log_err[:points])

    def _straightened(self, name: str) -> Straightened:
        log_n, log_err = _AXES[name]
        x = self.log_n if log_n else self.observations.n
        y = self._log_err if log_err else self.observations.err
        return Straightened(fit_line(x, y), log_n, log_err)


def best_formula(formulas: dict[str, Formula], points: int) -> str:
    """The highest r², the power law winning ties. The floor must pass an F-test at the 1% level."""
    best = max(_AXES, key=lambda name: round(formulas[name].r2, 12))
    left, left_by_floor = 1 - formulas[best].r2, 1 - formulas["power_floor"].r2
    if points > 3 and left > left_by_floor + 1e-9:
        f = (points - 3) * (left - left_by_floor) / max(left_by_floor, 1e-15)
        if fdtrc(1, points - 3, f) < 0.01:
            return "power_floor"
    return best

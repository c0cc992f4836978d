"""Forecasts from a formula: an exact one, and a fitted one with a band.

The band is normal in √err, where the noise of a rate is nearly constant and an error of zero
still has room above it. Its variance is the sum of

    level   s² · (1 + 1/m)              the scatter of the m points around the formula
    tilt    s² · (ln n − mean)² / Sxx   the doubt about the slope
    drift   (DRIFT · √err_last · d)²    the formula ceasing to hold, d = |ln n| past the points

Without the drift a good fit would claim to know the error at any size.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from nstar.arrays import Floats
from nstar.curves.formulas import Fits, Formula

HORIZON = 10  # times the largest size; the papers project to about 7
DRIFT = 0.1
_PRIOR_SCATTER = 0.03  # of √err; counts as one more point, so an exact fit still has a band
_LEAST_ROOT = 0.03  # an error of about 0.001


def _normal_pairs(count: int = 89, stride: int = 55) -> Floats:
    """Rows (1, z₁, z₂) that cover two independent normals evenly: a Fibonacci lattice."""
    ranks = np.arange(count)
    z = ndtri((ranks + 0.5) / count)
    return np.column_stack([np.ones(count), z[(ranks * stride + count // 3) % count], z])


_DRAWS = _normal_pairs()


def _rate(values: Floats) -> Floats:
    return np.minimum(np.maximum(values, 0.0), 1.0)


@dataclass
class ExactForecast:
    formula: Formula
    horizon: float = math.inf

    def expected(self, n: Floats) -> Floats:
        return _rate(self.formula.at(n))

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        return np.tile(self.expected(n), (len(levels), 1))

    def paths(self, n: Floats) -> Floats:
        return self.expected(n)[None]


@dataclass
class FittedForecast:
    formula: Formula
    fits: Fits

    @property
    def horizon(self) -> float:
        return HORIZON * self.fits.observations.n.item(-1)

    def expected(self, n: Floats) -> Floats:
        return _rate(self.formula.at(n))

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        root, level, slope = self._components(n)
        return _rate(root + ndtri(levels)[:, None] * np.hypot(level, slope)) ** 2

    def paths(self, n: Floats) -> Floats:
        return _rate(_DRAWS.dot(self._components(n))) ** 2

    @cached_property
    def _variances(self) -> tuple[float, float, float]:
        """Of the level, and of the tilt and the drift for each unit of ln n."""
        observations, count = self.fits.observations, len(self.fits.log_n)
        roots = np.sqrt(observations.err)
        residuals = roots - np.sqrt(self.expected(observations.n))
        scale = max(roots.item(-1), roots.item(-2) / 2, _LEAST_ROOT)
        spare = max(count - len(self.formula.params), 0)
        scatter = (float(residuals.dot(residuals)) + (_PRIOR_SCATTER * scale) ** 2) / (spare + 1)
        x = self.fits.log_n - self.fits.power.line.x_mean
        return scatter * (1 + 1 / count), scatter / float(x.dot(x)), (DRIFT * scale) ** 2

    def _components(self, n: Floats) -> Floats:
        """Rows: √err, and how far one standard deviation of level and of slope moves it."""
        level, tilt, drift = self._variances
        log_n, measured = np.log(n), self.fits.log_n
        x = log_n - self.fits.power.line.x_mean
        beyond = log_n - np.minimum(np.maximum(log_n, measured.item(0)), measured.item(-1))
        rows = np.empty((3, len(n)))
        rows[0] = np.sqrt(self.expected(n))
        rows[1] = math.sqrt(level)
        rows[2] = np.copysign(np.sqrt(tilt * x * x + drift * beyond * beyond), x)
        return rows

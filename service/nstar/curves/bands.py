"""Forecasts from a formula: an exact one, and a fitted one with a band.

The band is normal in √err, where the noise of a rate is nearly constant and an error of zero
still has room above it. Its variance is the sum of

    level   s² · (1 + 1/m)              the scatter of the m points around the formula
    tilt    s² · (ln n − mean)² / Sxx   the doubt about the slope
    drift   (DRIFT · √err_last · d)²    the formula ceasing to hold, d = |ln n| past the points
    gain    (GAIN · g)²                 g = the change in √err that it promises past the points

Without the last two, a good fit would claim to know the error at any size. Their constants make
the 90% bands of power and power_floor cover about 90% of the LCDB training curves.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from nstar.arrays import Floats
from nstar.curves.formulas import Formula, FormulaFits, held

HORIZON = 10  # times the largest size; the papers project to about 7
DRIFT, GAIN = 0.035, 0.5
_PRIOR_SCATTER = 0.03  # of √err; counts as one more point, so an exact fit still has a band
_LEAST_ROOT = 0.03  # an error of about 0.001


def _normal_pairs(count: int = 89, stride: int = 55) -> Floats:
    """Rows (1, z₁, z₂) that cover two independent normals evenly: a Fibonacci lattice."""
    ranks = np.arange(count)
    z = ndtri((ranks + 0.5) / count)
    return np.column_stack([np.ones(count), z[(ranks * stride + count // 3) % count], z])


_DRAWS = _normal_pairs()


def _excess(values: Floats, low: float, high: float) -> Floats:
    return values - np.minimum(np.maximum(values, low), high)


class _Spreads(NamedTuple):
    level: float
    weights: Floats  # the factors of the tilt, drift and gain terms
    least_root: float  # of the formula over the measured sizes
    largest_root: float


class CertainForecast(ABC):
    """A forecast without doubt: its mean, every quantile and its one path are `expected`."""

    @abstractmethod
    def expected(self, n: Floats) -> Floats: ...

    def mean(self, n: Floats) -> Floats:
        return self.expected(n)

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        return np.tile(self.expected(n), (len(levels), 1))

    def paths(self, n: Floats) -> Floats:
        return self.expected(n)[None]


@dataclass
class ExactForecast(CertainForecast):
    formula: Formula
    ceiling: float = 1.0
    horizon: float = math.inf

    def expected(self, n: Floats) -> Floats:
        return held(self.formula.at(n), self.ceiling)


@dataclass
class FittedForecast:
    formula: Formula
    fits: FormulaFits

    @property
    def horizon(self) -> float:
        return HORIZON * self.fits.observations.n.item(-1)

    @cached_property
    def _ceiling(self) -> float:
        return self.fits.observations.link.ceiling

    def expected(self, n: Floats) -> Floats:
        return held(self.formula.at(n), self._ceiling)

    def mean(self, n: Floats) -> Floats:
        return self.expected(n)

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        root, level, slope = self._components(n)
        roots = root + ndtri(levels)[:, None] * np.hypot(level, slope)
        return held(roots, math.sqrt(self._ceiling)) ** 2

    def paths(self, n: Floats) -> Floats:
        return held(_DRAWS.dot(self._components(n)), math.sqrt(self._ceiling)) ** 2

    @cached_property
    def _spreads(self) -> _Spreads:
        observations, log_n = self.fits.observations, self.fits.log_n
        roots, fitted = np.sqrt(observations.err), np.sqrt(self.expected(observations.n))
        residuals, count = roots - fitted, len(roots)
        scale = max(roots.item(-1), roots.item(-2) / 2, _LEAST_ROOT)
        spare = max(count - len(self.formula.params()), 0)
        scatter = (float(residuals.dot(residuals)) + (_PRIOR_SCATTER * scale) ** 2) / (spare + 1)
        x = log_n - self.fits.power.line.x_mean
        weights = np.array([scatter / float(x.dot(x)), (DRIFT * scale) ** 2, GAIN**2])
        ends = sorted([fitted.item(0), fitted.item(-1)])
        return _Spreads(math.sqrt(scatter * (1 + 1 / count)), weights, *ends)

    def _components(self, n: Floats) -> Floats:
        """Rows: √err, and how far one standard deviation of level and of slope moves it."""
        level, weights, least_root, largest_root = self._spreads
        log_n, measured = np.log(n), self.fits.log_n
        root, x = np.sqrt(self.expected(n)), log_n - self.fits.power.line.x_mean
        distance = _excess(log_n, measured.item(0), measured.item(-1))
        gain = _excess(root, least_root, largest_root)  # every formula is monotone
        rows = np.empty((3, len(n)))
        rows[0], rows[1] = root, level
        rows[2] = np.copysign(np.sqrt(weights.dot(np.square([x, distance, gain]))), x)
        return rows

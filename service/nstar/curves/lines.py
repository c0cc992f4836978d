"""Straight lines by weighted least squares, with the t-test of their correlation."""

import math
from typing import NamedTuple

from scipy.special import stdtr

from nstar.arrays import Floats


class Line(NamedTuple):
    """y = intercept + slope · x."""

    intercept: float
    slope: float
    x_mean: float = 0.0
    r2: float = 1.0  # 0 where y is constant
    points: int = 2
    misfit: float = 0.0  # root mean square residual
    x_variance: float = 0.0  # with the ridge

    def at(self, x: Floats) -> Floats:
        return self.intercept + self.slope * x

    def t_test(self) -> tuple[float | None, float | None]:
        """t and its two-sided p-value. t is None if infinite, and both are for two points."""
        df = self.points - 2
        if df == 0:
            return None, None
        if self.r2 > 1 - 1e-14:
            return None, 0.0
        t = math.copysign(math.sqrt(df * self.r2 / (1 - self.r2)), self.slope)
        return t, 2 * float(stdtr(df, -abs(t)))


def fit_line(x: Floats, y: Floats, weights: Floats | None = None, ridge: float = 0.0) -> Line:
    """`weights` add up to 1. A `ridge` flattens the line where x has no more variance than it."""

    def mean(values: Floats) -> float:
        return float(values.sum()) / len(x) if weights is None else float(weights.dot(values))

    # Measuring from the last point keeps the sums small, and a constant exactly constant.
    dx, dy = x - x[-1], y - y[-1]
    dx_mean, dy_mean = mean(dx), mean(dy)
    dx, dy = dx - dx_mean, dy - dy_mean
    xx, xy, yy = math.hypot(mean(dx * dx), ridge), mean(dx * dy), mean(dy * dy)
    slope, x_mean = xy / xx, x.item(-1) + dx_mean
    r2 = min(slope * xy / yy, 1.0) if yy > 0 else 0.0
    misfit = math.sqrt(abs(yy - slope * xy))
    return Line(y.item(-1) + dy_mean - slope * x_mean, slope, x_mean, r2, len(x), misfit, xx)

"""Straight lines by least squares, with the t-test of their correlation."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from nstar.arrays import Floats


class Line(NamedTuple):
    """y = intercept + slope · x."""

    intercept: float
    slope: float
    x_mean: float
    r2: float  # 0 where y is constant
    points: int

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


class Regressions:
    """The line of any variable on any other, from one pass over the data."""

    def __init__(self, *variables: Floats) -> None:
        # Measuring from the first point keeps the sums small, and a constant exactly constant.
        table = np.array([variables[0], *variables])
        self._origin: list[float] = table[:, 0].tolist()
        self._table = table - table[:, :1]
        self._table[0] = 1
        self._sums: list[list[float]] = self._table.dot(self._table.T).tolist()

    def line(self, x: int, y: int, first: int | None = None) -> Line:
        """Variable y on variable x, over all points or only the `first` ones."""
        sums, x, y = self._sums, x + 1, y + 1
        if first is not None:
            start = self._table[:, :first]
            sums = start.dot(start.T).tolist()
        count, sum_x, sum_y = sums[0][0], sums[0][x], sums[0][y]
        xx = sums[x][x] - sum_x * sum_x / count
        xy = sums[x][y] - sum_x * sum_y / count
        yy = sums[y][y] - sum_y * sum_y / count
        slope, x_mean = xy / xx, self._origin[x] + sum_x / count
        intercept = self._origin[y] + sum_y / count - slope * x_mean
        r2 = min(slope * xy / yy, 1.0) if yy > 0 else 0.0
        return Line(intercept, slope, x_mean, r2, int(count))

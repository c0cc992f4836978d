"""The measured part of a curve, with its noise taken out.

u = ln(n / largest size) and y = ln(err / (1 − err)), in which a power law is nearly a line.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from nstar.arrays import Floats
from nstar.curves.learned.grid import past_nodes
from nstar.curves.lines import Line, fit_line
from nstar.curves.merging import pool
from nstar.curves.observations import Observations

MOST_POINTS = 48
_WINDOW_RATES = np.array([[0.0], [0.5], [1.2], [2.5]])  # a point weighs (n / largest size)^rate
_RIDGE = 0.003  # added to the variance of u: sizes a few percent apart say little about slope
_BEND_VARIANCE, _BEND_LENGTH = 0.15, 2.5  # the Matérn 3/2 prior on departures from a line
_UNKNOWN_NOISE = 0.005  # variance of y, where two points leave nothing to estimate it from
_LEAST_NOISE = 1e-6
_NEARLY_ZERO = 1e-12


class Trend(NamedTuple):
    line: Line  # whose intercept is y at the largest size
    slope_se: float


class Smoothed(NamedTuple):
    u: Floats  # of the points
    y: Floats
    stated_noise: Floats  # variance of y according to sd and runs; NaN without them
    roughness: float  # variance of y at the largest size, according to the scatter
    end_noise: float  # standard deviation of the last y
    trends: list[Trend]  # the first through all points, the rest ever closer to the end
    nodes: Floats
    curve: Floats  # y at the nodes


def condense(points: Observations) -> Observations:
    """Pool neighbouring sizes until at most MOST_POINTS are left. The two ends stay as they are."""
    if len(points.n) <= MOST_POINTS:
        return points
    log_n = np.log(points.n)
    bins = np.ceil((log_n - log_n[0]) / (log_n[-1] - log_n[0]) * (MOST_POINTS - 2))
    bins[-1] += 1
    group = np.unique(bins, return_inverse=True)[1]
    pooled = pool(points.columns() | {"n": log_n}, group)
    n = np.exp(pooled["n"])
    n[0], n[-1] = points.n[0], points.n[-1]
    return points.with_columns(pooled | {"n": n})


def smooth(points: Observations) -> Smoothed:
    """A line through the points, plus a Gaussian process for what the line misses."""
    err = _resolved(points)
    binomial = err * (1 - err)
    u, y = np.log(points.n / points.n[-1]), logit(err)
    stated = (points.sd / binomial) ** 2 / np.where(points.runs > 1, points.runs, np.nan)
    precision = np.sqrt(points.n * binomial) * points.runs
    relative = precision[-1] / precision
    roughness = _roughness(u, y, relative)
    # Runs share part of their luck across sizes, so sd overstates the scatter of smooth curves.
    scatter = roughness * relative
    noise = np.fmin(np.where(stated > 0, stated, scatter), 4 * scatter) + _LEAST_NOISE
    trends = _trends(u, y, points.runs, noise)

    end, slope = trends[0].line[:2]
    nodes = past_nodes(u[0])
    distance = np.abs(np.concatenate([u, nodes])[:, None] - u) / -_BEND_LENGTH
    kernel = (1 - distance) * np.exp(distance)
    among_points = kernel[: len(u)]
    among_points.flat[:: len(u) + 1] += noise / _BEND_VARIANCE
    bend = kernel[len(u) :] @ np.linalg.solve(among_points, y - (end + slope * u))
    curve = end + slope * nodes + bend
    return Smoothed(u, y, stated, roughness, math.sqrt(noise[-1]), trends, nodes, curve)


def _resolved(points: Observations) -> Floats:
    """An error of 0 is below what the test resolves, so it counts as half of one mistake.

    Where the test's size is not known, the least error seen shows roughly what it resolves.
    """
    err = points.err
    if err.min() > _NEARLY_ZERO and err.max() < 1 - _NEARLY_ZERO:
        return err
    margins = np.minimum(err, 1 - err)
    tested = points.n_test[-1] * math.sqrt(points.runs[-1])
    least = margins.min(where=margins > _NEARLY_ZERO, initial=1)
    if tested > 0:
        margin = min(1 / tested, least, 0.5) / 2
    else:
        margin = least / 5 if least < 1 else 0.5 / points.n[-1]
    margin = max(margin, _NEARLY_ZERO)
    return np.clip(err, margin, 1 - margin)


def _roughness(u: Floats, y: Floats, relative: Floats) -> float:
    """From each point's distance to the chord of its neighbours (Gasser et al. 1986)."""
    if len(u) < 3:
        return _UNKNOWN_NOISE
    share = (u[1:-1] - u[:-2]) / np.maximum(u[2:] - u[:-2], 1e-12)
    off_chord = y[1:-1] - y[:-2] - share * (y[2:] - y[:-2])
    weight = 1 / relative[1:-1]
    return float((off_chord * weight) @ (off_chord * weight) / weight.sum()) / 1.5


def _trends(u: Floats, y: Floats, runs: Floats, noise: Floats) -> list[Trend]:
    # The tail on the weights keeps a second point in view however far back it is.
    windows = (np.exp(_WINDOW_RATES * u) + 0.01 / (1 + u * u)) * np.sqrt(runs)
    trends = []
    for weights in windows / windows.sum(axis=1, keepdims=True):
        line = fit_line(u, y, weights, _RIDGE)
        leverage = weights * (u - line.x_mean) / line.x_variance
        trends.append(Trend(line, math.sqrt(noise.dot(leverage * leverage))))
    return trends

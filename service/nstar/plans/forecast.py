"""The curve of labels from a finite pool, from the curve of random ones.

q labels from a pool of P rows do as much as P · (1 − (1 − q/P)^k) random ones. The first are each
worth k, and the whole pool is worth itself however it is ordered. k = 1 is buying at random.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from nstar.arrays import Floats
from nstar.curves.forecast import Forecast
from nstar.plans.worth import SPREAD

_NODES = 257
_WORTHS = 8  # draws of k for each path of the random curve
_FREEDOM = 4  # of the t distribution by which a measurement may miss a path


class Bought(NamedTuple):
    """Chosen labels of one earlier round."""

    share: float  # of the pool that was left
    worth: float


class Held(NamedTuple):
    random: int  # labelled rows
    chosen: int
    left: int  # in the pool
    bought: Sequence[Bought] = ()
    measured: tuple[float, float] | None = None  # err with every label, and its standard error

    @property
    def owned(self) -> int:
        return self.random + self.chosen


@dataclass(frozen=True, eq=False)
class PoolForecast:
    """n counts every label held. Past the end of the pool nothing changes."""

    horizon: float
    log_sizes: Floats  # (nodes,)
    centres: Floats  # (2, nodes): the expected curve, and the mean
    table: Floats  # (paths, nodes)

    def expected(self, n: Floats) -> Floats:
        return np.asarray(np.interp(np.log(n), self.log_sizes, self.centres[0]))

    def mean(self, n: Floats) -> Floats:
        return np.asarray(np.interp(np.log(n), self.log_sizes, self.centres[1]))

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        return np.asarray(np.quantile(self.paths(n), levels, axis=0))

    def paths(self, n: Floats) -> Floats:
        position = np.interp(np.log(n), self.log_sizes, np.arange(_NODES))
        node = np.minimum(position.astype(np.intp), _NODES - 2)
        left = self.table[:, node]
        return np.asarray(left + (position - node) * (self.table[:, node + 1] - left))


def pool_forecast(
    random: Forecast, held: Held, worth: float | None, ceiling: float
) -> PoolForecast:
    """With no `worth`, the further rows are drawn at random."""
    left = max(held.left, 1)
    sizes = np.geomspace(held.owned, held.owned + left, _NODES)
    unbought = np.clip(1 - (sizes - held.owned) / left, 0, 1)
    luck = np.exp(SPREAD * _scores(_WORTHS))[:, None]
    power = np.ones_like(luck) if worth is None else worth * luck
    untapped = unbought**power
    for share, earlier in held.bought:
        untapped *= (1 - share) ** (earlier * luck)
    like_random = held.random + (held.chosen + held.left) * (1 - untapped)  # (worths, nodes)

    table = random.paths(like_random.ravel()).reshape(-1, _NODES)  # a path's worths are adjacent
    centres = np.array([curve(like_random.ravel()) for curve in (random.expected, random.mean)])
    centres = centres.reshape(2, _WORTHS, _NODES)
    if held.measured is None:
        return PoolForecast(random.horizon, np.log(sizes), centres.mean(axis=1), table)

    # Keep the paths and worths that would have given the measured gain, and start them from it.
    (err, noise), start = held.measured, np.array([float(held.random)])
    before = np.maximum(np.repeat(random.paths(start)[:, 0], _WORTHS), 1e-9)
    misses = (table[:, 0] / before * random.expected(start) - err) / noise
    weights = np.cumsum((1 + misses**2 / _FREEDOM) ** (-(_FREEDOM + 1) / 2))
    kept = weights.searchsorted((np.arange(len(table)) + 0.5) / len(table) * weights[-1])
    levels = err_at(err, noise, np.random.default_rng(0).permutation(_scores(len(table))), ceiling)
    paths = np.minimum(levels[:, None] * _relative(table[kept]), ceiling)
    # Where the kept paths have less left to gain than the others, so have the central curves.
    every, likely = (1 - _relative(each)[:, -1].mean() for each in (table, table[kept]))
    share = np.clip(likely / every, 0, 1) if every > 0 else 1
    centres = err * _relative(centres)[:, kept % _WORTHS].mean(axis=1) ** share
    return PoolForecast(random.horizon, np.log(sizes), centres, paths)


def err_at(err: float, noise: float, z: Floats, ceiling: float) -> Floats:
    """z standard errors from a measured err, on the scale of √err, where noise is nearly even."""
    root = np.sqrt(err) + z * noise / (2 * np.sqrt(max(err, noise)))
    return np.asarray(np.minimum(np.maximum(root, 0) ** 2, ceiling))


def _relative(curves: Floats) -> Floats:
    return np.asarray((curves + 1e-9) / (curves[..., :1] + 1e-9))


def _scores(count: int) -> Floats:
    """Evenly likely normal scores."""
    z = ndtri((np.arange(count) + 0.5) / count)
    return np.asarray(z / z.std())

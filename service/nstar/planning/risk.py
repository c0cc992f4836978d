"""What could come of an order: the same costs, worked out on each of the forecast's curves."""

import math
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.planning.optimum import Optimum, Purchase
from nstar.planning.prices import Band

_RESOLUTION = 0.1  # in ln n: the range of n* is wide, and each size is costed on every curve


class Risk(NamedTuple):
    chance_of_loss: float
    saving: tuple[float, float]
    n_star: tuple[int, int]
    best_orders: Floats  # one for each curve, ascending
    regret: float  # what knowing the curve beforehand would save, on average


def central(ascending: Floats, level: float) -> tuple[float, float]:
    """The ends of the middle share `level` of equally likely values."""
    outside = int(len(ascending) * (1 - level) / 2)
    return ascending.item(outside), ascending.item(-1 - outside)


def _sample(band: Band, owned: int, n_star: int, step: int) -> Floats:
    """Orders across a band that raise the size in even ratios, leaving out those far below n*."""
    last = owned + band.last
    first = min(max(owned + band.first, n_star / 32), last)
    span = math.log(last / first)
    gaps = max(math.ceil(span / _RESOLUTION), 16)
    sizes = first * np.exp(np.arange(gaps + 1.0) * (span / gaps))
    orders: Floats = np.rint((sizes - owned) / step) * step
    return np.minimum(orders, band.last)


def assess(purchase: Purchase, optimum: Optimum, level: float) -> Risk:
    best, owned = optimum.best, purchase.owned
    # Columns: buying nothing, the advised order, then the other orders.
    orders, prices = [np.array([0.0, best.additional])], [np.array([0.0, best.data_cost])]
    for band, _, _ in optimum.surveys:
        q = _sample(band, owned, best.n, purchase.prices.batch_size)
        orders.append(q)
        prices.append(band.unit * q + band.fixed)
    q = np.concatenate(orders)
    n = q + owned
    errors = purchase.forecast.paths(n if owned else np.maximum(n, 1))
    if not owned:
        errors = np.where(n > 0, errors, purchase.untrained_err)
    totals = purchase.weight * errors + (np.concatenate(prices) + purchase.node_cost(n))

    count = len(totals)
    choices = totals.argmin(axis=1)
    regret = float((totals[:, 1] - totals[np.arange(count), choices]).sum()) / count
    savings, best_orders = totals[:, 0] - totals[:, 1], q[choices]
    savings.sort()
    best_orders.sort()
    low, high = central(best_orders, level)
    saving, (least, most) = purchase.now.total_cost - best.total_cost, central(savings, level)
    return Risk(
        chance_of_loss=int(savings.searchsorted(0)) / count,
        saving=(min(least, saving), max(most, saving)) if count > 1 else (saving, saving),
        n_star=(min(owned + int(low), best.n), max(owned + int(high), best.n)),
        best_orders=best_orders,
        regret=regret,
    )

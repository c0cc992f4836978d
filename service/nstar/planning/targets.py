"""The size that reaches a target, and the chance of reaching it at a size."""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.curves.forecast import Forecast
from nstar.planning.prices import PriceList
from nstar.planning.search import Function, edge, grid, least

_LEVELS = np.concatenate([[0.001, 0.005], np.arange(1, 100) / 100, [0.995, 0.999]])


class Best(NamedTuple):
    n: int
    err: float


def errors_at(forecast: Forecast, confidence: float | None) -> Function:
    """The err that is expected, or that is not exceeded with that confidence."""
    if confidence is None:
        return forecast.expected
    return lambda n: forecast.quantiles(n, np.array([confidence]))[0]


def best_within(errors: Function, first: int, last: int) -> Best:
    n = grid(first, last)
    size, err = least(errors, n, errors(n))
    return Best(int(size), err)


def cheapest_order(
    errors: Function, target: float, prices: PriceList, owned: int, sizes: tuple[int, int]
) -> int | None:
    """Of those that meet the target and leave a size in that range. Nothing, if it is met."""
    limit = target * (1 + 1e-12)  # so that 2·6400^-0.5 meets 0.025
    if owned >= sizes[0] and errors(np.array([float(owned)])).item() <= limit:
        return 0
    step, orders = prices.batch_size, []
    for band in prices.bands(sizes[1] - owned):
        if (first := max(band.first, prices.round_up(sizes[0] - owned))) <= band.last:
            q = grid(first, band.last, step)
            met = errors(q + owned) <= limit
            if met[i := int(met.argmax())]:
                found = edge(
                    lambda q: errors(q + owned), limit, q.item(i), q.item(max(i - 1, 0)), step
                )
                orders.append(int(found))
    return min(orders, key=prices.price, default=None)


def chances_below(forecast: Forecast, n: Floats, errors: Floats) -> list[float]:
    """For each size, the chance that the error is at most the one given. It inverts the band."""
    quantiles = forecast.quantiles(n, _LEVELS).T
    return [
        float(np.interp(err * (1 + 1e-12), column, _LEVELS, left=0, right=1))
        for err, column in zip(errors.tolist(), quantiles, strict=True)
    ]

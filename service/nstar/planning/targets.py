"""The size that reaches an error rate, and the chance of reaching it at a size."""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.curves.forecast import Forecast
from nstar.planning.search import edge, grid

_LEVELS = np.concatenate([[0.001, 0.005], np.arange(1, 100) / 100, [0.995, 0.999]])


class Reach(NamedTuple):
    n: int | None
    least_err: float


def size_for(
    forecast: Forecast, target: float, confidence: float | None, first: int, last: int
) -> Reach:
    """The least size in [first, last] whose error, expected or at that confidence, meets it."""
    levels = np.array([confidence or 0.5])

    def errors(n: Floats) -> Floats:
        return forecast.expected(n) if confidence is None else forecast.quantiles(n, levels)[0]

    n = grid(first, last)
    values = errors(n)
    limit = target * (1 + 1e-12)  # so that 2·6400^-0.5 meets 0.025
    met = values <= limit
    i = int(met.argmax())
    if not met[i]:
        return Reach(None, float(values.min()))
    size = edge(errors, limit, n.item(i), n.item(max(i - 1, 0)))
    return Reach(int(size), float(values.min()))


def chances_below(forecast: Forecast, n: Floats, errors: Floats) -> list[float]:
    """For each size, the chance that the error is at most the one given. It inverts the band."""
    quantiles = forecast.quantiles(n, _LEVELS).T
    return [
        float(np.interp(err * (1 + 1e-12), column, _LEVELS, left=0, right=1))
        for err, column in zip(errors.tolist(), quantiles, strict=True)
    ]

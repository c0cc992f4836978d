"""Ways of choosing a size, replayed on a curve that has been measured to its end."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.curves.bands import CertainForecast
from nstar.planning.optimum import Outcome, Purchase


@dataclass
class TrueCurve(CertainForecast):
    """The measured errors as a forecast without doubt, joined by straight lines."""

    n: Floats
    err: Floats

    @property
    def horizon(self) -> float:
        return self.n.item(-1)

    def expected(self, n: Floats) -> Floats:
        return np.interp(n, self.n, self.err)


class CostDifferences(NamedTuple):
    optimal_n: Floats  # (ratios,)
    projected_n: Floats  # (methods, ratios), NaN where ignored
    differences: Floats  # the same


def cost_differences(
    truth: TrueCurve, start_n: float, weights: Floats, optima: Floats
) -> CostDifferences:
    """Last's Table 4, by the rules of his section 3.3.3, with an example costing 1.

    `optima` holds each method's projected optimum for each weight |S| · C_err. One inside the
    start is ignored, and one past the data is judged at the largest size.
    """
    totals = truth.n + weights[:, None] * truth.err
    n = np.where(optima < start_n, np.nan, np.minimum(np.rint(optima), truth.horizon))
    differences = (n + weights * truth.expected(n)) / totals.min(axis=1) - 1
    return CostDifferences(truth.n[totals.argmin(axis=1)], n, np.maximum(differences, 0))


class Replay(NamedTuple):
    steps: list[Outcome]
    stop: Outcome
    rose: bool


def replay(purchase: Purchase, schedule: list[int]) -> Replay:
    """Progressive sampling (Weiss and Tian 2006): an order for each size, until the total rises.

    The examples of the last round stay paid for, and the better of the last two models is kept.
    Orders are rounded up to what the price list allows. The first must fit within max_n.
    """
    sizes, paid = [0], [0.0]
    for size in schedule:
        q = purchase.prices.round_up(size - sizes[-1])
        if q and sizes[-1] + q <= purchase.max_n:
            sizes.append(sizes[-1] + q)
            paid.append(paid[-1] + purchase.prices.price(q))
    steps: list[Outcome] = []
    for step in purchase.outcomes(sizes[1:], paid[1:]):
        steps.append(step)
        if len(steps) > 1 and step.total_cost > steps[-2].total_cost:
            kept = min(steps[-2:], key=lambda model: model.error_cost + model.model_cost)
            total = step.data_cost + kept.error_cost + kept.model_cost
            stop = kept._replace(n=step.n, data_cost=step.data_cost, total_cost=total)
            return Replay(steps, stop, rose=True)
    return Replay(steps, steps[-1], rose=False)

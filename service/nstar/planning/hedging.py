"""The order that does best when the worth of the metric is known only to lie in a range.

An order's regret at a weight is how much more it costs than the best order there. That is convex
in the weight, so it is largest at an end of the range. The hedge has the least such regret.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from nstar.planning.optimum import Purchase, find_optimum

_PRECISION = 1e-4  # of the weight


class End(NamedTuple):
    weight: float
    additional: int  # the best order at this weight
    saving: float  # of the hedge
    regret: float


class Hedge(NamedTuple):
    purchase: Purchase  # at a weight for which the hedge is the best order
    low: End
    high: End


def hedge(purchase: Purchase, low: float, high: float) -> Hedge:
    ends = [replace(purchase, weight=weight) for weight in (low, high)]
    optima = [find_optimum(end).best for end in ends]

    def at(weight: float) -> Hedge:
        assumed = replace(purchase, weight=weight)
        order = find_optimum(assumed).best.additional
        judged = []
        for end, best in zip(ends, optima, strict=True):
            total = end.outcome(order).total_cost
            saving, regret = end.now.total_cost - total, max(total - best.total_cost, 0)
            judged.append(End(end.weight, best.additional, saving, regret))
        return Hedge(assumed, *judged)

    # A larger weight orders more, which moves regret from the high end to the low one.
    tried = [at(math.sqrt(low) * math.sqrt(high))]
    while high > low * (1 + _PRECISION) > 0 and tried[-1].low.regret != tried[-1].high.regret:
        last = tried[-1]
        if last.low.regret < last.high.regret:
            low = last.purchase.weight
        else:
            high = last.purchase.weight
        tried.append(at(math.sqrt(low) * math.sqrt(high)))
    return min(tried, key=lambda found: max(found.low.regret, found.high.regret))

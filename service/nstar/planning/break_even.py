"""The `per_example` at which buying stops paying, with the rest of the price list as it is.

An order's price is that with free examples, plus per_example for each that no tier prices.
"""

from dataclasses import replace

import numpy as np

from nstar.arrays import Floats
from nstar.planning.optimum import Outcome, Purchase
from nstar.planning.prices import Band
from nstar.planning.search import grid, least


def order_break_even_price(purchase: Purchase, order: Outcome) -> float | None:
    """At which this order saves nothing. None where no part of it has that price."""
    if not (count := purchase.prices.at_base_price(np.array([float(order.additional)])).item()):
        return None
    return purchase.prices.per_example + (purchase.now.total_cost - order.total_cost) / count


def break_even_price(purchase: Purchase) -> float | None:
    """Above which no allowed order both pays and fits the budget. None where advice never flips."""
    free, now = replace(purchase.prices, per_example=0), purchase.now.total_cost
    affordable = now if purchase.budget is None else min(now, purchase.budget)

    def dearest_in(band: Band) -> float:
        def negated(q: Floats) -> Floats:
            room = np.minimum(now * (1 - 1e-12) - purchase.running_cost(q), affordable)
            return (band.fixed + band.unit * q - room) / np.maximum(free.at_base_price(q), 1e-200)

        q = grid(band.first, band.last, free.batch_size)
        return -least(negated, q, negated(q), free.batch_size)[1]

    bands = free.bands(purchase.max_n - purchase.owned, affordable)
    price = max(map(dearest_in, bands), default=0)
    return price if 0 < price < 1e100 else None

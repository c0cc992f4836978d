"""Whether to place a smaller order first, measure again, and only then decide on the rest.

A first batch should be data that we would want on most of the forecast's curves, and enough of
it to learn something. benchmarks/staging.py tries the rule on real curves.
"""

from nstar.planning.optimum import Optimum, Outcome, Purchase
from nstar.planning.risk import Risk

WANTED_ON = 0.65  # share of the curves on which the best order is at least the first batch
LEAST_GROWTH = 2  # times what has been measured: a smaller step teaches too little
LARGEST_SHARE = 0.75  # of the whole order: past this, little is left to decide
RECOVERED = 0.25  # share of the regret that measuring again is taken to remove


def first_batch(purchase: Purchase, optimum: Optimum, risk: Risk, measured: int) -> Outcome | None:
    """`measured` is the largest size on the curve so far."""
    best, prices, owned = optimum.best, purchase.prices, purchase.owned
    wanted = risk.best_orders.item(int(len(risk.best_orders) * (1 - WANTED_ON)))
    informative = LEAST_GROWTH * max(measured, owned) - owned
    q = prices.round_up(int(max(min(wanted, purchase.forecast.horizon - owned), informative, 1)))
    if q > LARGEST_SHARE * best.additional:
        return None
    rest = prices.round_up(best.additional - q)
    in_two = prices.price(q) + prices.price(rest)
    if owned + q + rest > purchase.max_n:
        return None
    if purchase.budget is not None and in_two > purchase.budget * (1 + 1e-12):
        return None
    return purchase.outcome(q) if in_two - best.data_cost < RECOVERED * risk.regret else None

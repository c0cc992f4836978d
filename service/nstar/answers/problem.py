"""From a request's costs and limits to the problem that planning solves."""

import numpy as np

from nstar.answers.curve import Curve
from nstar.errors import InputError
from nstar.planning.optimum import Problem
from nstar.planning.prices import PriceList
from nstar.schemas.costs import Costs
from nstar.schemas.points import MAX_SIZE, Pilot
from nstar.schemas.questions import Limits


def price_list(costs: Costs) -> PriceList:
    return PriceList(
        costs.per_example,
        costs.setup,
        costs.min_order,
        costs.batch_size,
        tuple((tier.from_quantity, tier.per_example) for tier in costs.tiers),
        all_units=costs.tier_pricing == "all_units",
    )


def error_weight(costs: Costs, pilot: Pilot | None) -> float:
    """The cost of an error rate of 1."""
    return costs.per_error * costs.score_set_size * (pilot.error_scale if pilot else 1)


def size_limits(limits: Limits, pilot: Pilot | None) -> tuple[int, int]:
    """Examples owned, and the most that may be held."""
    owned = limits.owned if limits.owned is not None else pilot.rows if pilot else 0
    if limits.max_n is not None and limits.max_n < owned:
        raise InputError(
            f"`max_n` is {limits.max_n:,}, but {owned:,} examples are owned already. It counts "
            "those too, so it must be at least `owned`.",
            "max_n",
        )
    return owned, limits.max_n or MAX_SIZE


def require_model_size(curve: Curve, costs: Costs) -> None:
    if costs.per_node and curve.growth is None:
        raise InputError(
            "`per_node` needs the `model_size` of points at two or more sizes. "
            "Give them, or leave `per_node` out.",
            "costs.per_node",
        )


def require_an_end(costs: Costs, max_n: int | None) -> None:
    last_price = costs.tiers[-1].per_example if costs.tiers else costs.per_example
    if last_price == 0 and max_n is None and not costs.per_node:
        raise InputError(
            "With free examples, more is always better. Give a price above 0, or give `max_n`, "
            "the most that can be had.",
            "costs.per_example",
        )


def purchase_problem(curve: Curve, costs: Costs, limits: Limits, pilot: Pilot | None) -> Problem:
    """A curve that has not been seen to fall allows no purchase, whatever a forecast may hope."""
    owned, max_n = size_limits(limits, pilot)
    if curve.falls:
        require_an_end(costs, limits.max_n)
    return Problem(
        curve.forecast,
        price_list(costs),
        error_weight(costs, pilot),
        owned,
        max_n if curve.falls else owned,
        limits.budget,
        curve.growth,
        costs.per_node,
        1.0 if owned else _untrained_err(curve, pilot),
    )


def _untrained_err(curve: Curve, pilot: Pilot | None) -> float:
    """The error with no examples. A falling power law says 1, and a known majority says less."""
    if curve.falls and not (pilot and pilot.majority_share):
        return 1.0
    first = curve.measured[0] if curve.measured else 1
    start = float(curve.forecast.expected(np.array([1.0, first])).max())
    return max(start, 1 - pilot.majority_share) if pilot and pilot.majority_share else start

"""The total cost over a range of sizes, at the given costs and at other cost ratios."""

from dataclasses import replace
from typing import Any

from nstar.answers.curve import Curve
from nstar.answers.purchase import error_weight
from nstar.errors import InputError
from nstar.planning.optimum import Outcome, Purchase, find_optimum, power_law_optimum
from nstar.schemas.points import MAX_SIZE
from nstar.schemas.questions import PurchaseTerms

_ROWS = 16


def curve_sizes(
    curve: Curve, purchase: Purchase, best: Outcome, request: PurchaseTerms
) -> list[int]:
    """The sizes asked for, or allowed sizes up to well past n*, which is one of them."""
    owned, prices = purchase.owned, purchase.prices
    if request.sizes is not None:
        if min(request.sizes) < owned:
            raise InputError(
                f"The cost curve starts at the {owned:,} examples owned, but `sizes` has "
                f"{min(request.sizes):,}. Leave that size out, or lower `owned`.",
                "sizes",
            )
        return sorted(set(request.sizes))
    smallest, largest = curve.measured or (1, 1)
    cap = request.max_n or MAX_SIZE
    last = min(max(4 * best.n, largest, owned + 4 * prices.round_up(1), 100), cap)
    first = max(owned or min(max(smallest, best.n / 10), (best.n or last) / 2), 1)
    growth = (last / first) ** (1 / (_ROWS - 1))
    orders = {round(first * growth**row) - owned for row in range(_ROWS)}
    if prices.round_up(1) > 1:
        orders = set(map(prices.round_up, orders))
    return sorted(owned + q for q in orders | {best.additional} if owned + q <= cap)


def cost_rows(curve: Curve, purchase: Purchase, sizes: list[int]) -> list[dict[str, Any]]:
    rows = purchase.outcomes(sizes)
    largest = max(row.total_cost for row in rows)
    return [
        curve.outcome(row) | {"normalised_cost": row.total_cost / largest if largest else 1}
        for row in rows
    ]


def sweep(
    curve: Curve, purchase: Purchase, request: PurchaseTerms, sizes: list[int]
) -> list[dict[str, Any]]:
    """The answer again for each cost ratio, with only `per_error` or `per_point` changed."""
    per_example, rows = purchase.prices.per_example, []
    if request.cost_ratios and per_example == 0:
        raise InputError("A cost ratio needs `per_example` above 0.", "cost_ratios")
    worth = "per_error" if request.costs.per_point is None else "per_point"
    for ratio in request.cost_ratios:
        costs = request.costs.model_copy(update={worth: ratio * per_example})
        varied = replace(purchase, weight=error_weight(costs, curve.link))
        best = find_optimum(varied).best
        rows.append(
            {
                "cost_ratio": ratio,
                "n_star": best.n,
                "power_law_n_star": power_law_optimum(
                    **curve.power.params(), weight=varied.weight, per_example=per_example
                ),
                **curve.valued(best.err),
                "total_cost": best.total_cost,
                "normalised_costs": [
                    row["normalised_cost"] for row in cost_rows(curve, varied, sizes)
                ],
            }
        )
    return rows

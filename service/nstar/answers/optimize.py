"""How many more examples should we buy?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from nstar.answers import doubts
from nstar.answers.advice import purchase_advice
from nstar.answers.curve import Curve, read_curve
from nstar.answers.problem import purchase_problem, require_model_size
from nstar.answers.project import band
from nstar.errors import InputError
from nstar.planning.optimum import (
    Outcome,
    Problem,
    break_even_price,
    find_optimum,
    most_accurate,
    near_optimal,
    power_law_optimum,
)
from nstar.planning.risk import assess
from nstar.planning.staging import first_batch
from nstar.schemas.points import MAX_SIZE
from nstar.schemas.questions import OptimizeReply, OptimizeRequest

_CURVE_ROWS = 16


def optimize(request: OptimizeRequest) -> OptimizeReply:
    return advise(read_curve(request), request)


def advise(curve: Curve, request: OptimizeRequest) -> OptimizeReply:
    """The answer for a curve that has been read already."""
    require_model_size(curve, request.costs)
    problem = purchase_problem(curve, request.costs, request, request.pilot)
    optimum = find_optimum(problem)
    best, now, measured = optimum.best, problem.now, curve.measured
    risk = assess(problem, optimum, request.level)
    first = first_batch(problem, optimum, risk, measured[1]) if measured else None
    saving = now.total_cost - best.total_cost
    rows = problem.outcomes(_curve_sizes(curve, problem, best, request))
    err_range = (
        band(curve.forecast, np.array([float(best.n)]), request.level)[0][1:] if best.n else None
    )
    curve.warnings += doubts.about_sizes(curve.forecast, measured, best.n, best.n)
    reply = OptimizeReply.model_validate(
        curve.header()
        | best._asdict()
        | {
            "summary": [],
            "n_star": best.n,
            "owned": problem.owned,
            "err_range": _range(err_range or (best.err, best.err)),
            "err_now": now.err,
            "total_cost_now": now.total_cost,
            "expected_saving": saving,
            "saving_range": _range(risk.saving),
            "chance_of_loss": risk.chance_of_loss,
            "n_star_range": _range(risk.n_star if measured else (best.n, best.n)),
            "near_optimal": _range(near_optimal(problem, optimum)),
            "break_even_price": break_even_price(problem, optimum),
            "order_break_even_price": (
                (saving + best.data_cost - problem.prices.setup) / best.additional
                if best.additional
                else None
            ),
            "limited_by": _binding_limit(problem, best) if curve.falls else None,
            "budget_buys": None if request.budget is None else most_accurate(problem)._asdict(),
            "first_batch": first and first._asdict(),
            "power_law_n_star": power_law_optimum(
                curve.a, curve.b, problem.weight, problem.prices.per_example
            ),
            "cost_curve": [
                {
                    "n": row.n,
                    "err": row.err,
                    "data_cost": row.data_cost,
                    "error_cost": row.error_cost,
                    "total_cost": row.total_cost,
                    "normalised_cost": normalised,
                }
                for row, normalised in zip(rows, _normalised(rows), strict=True)
            ],
            "sweep": [
                _at_ratio(curve, problem, request, ratio, [row.n for row in rows])
                for ratio in request.cost_ratios
            ],
        }
    )
    reply.summary = purchase_advice(reply, request, curve)
    return reply


def _range(ends: tuple[float, ...]) -> dict[str, float]:
    return {"low": ends[0], "high": ends[1]}


def _normalised(rows: list[Outcome]) -> list[float]:
    totals = [row.total_cost for row in rows]
    largest = max(totals)
    return [total / largest if largest else 1.0 for total in totals]


def _curve_sizes(
    curve: Curve, problem: Problem, best: Outcome, request: OptimizeRequest
) -> list[int]:
    """Allowed sizes from what is owned to well past n*, which is one of them."""
    owned, prices = problem.owned, problem.prices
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
    growth = math.exp(math.log(last / first) / (_CURVE_ROWS - 1))
    orders = {round(first * growth**row) - owned for row in range(_CURVE_ROWS)}
    if prices.round_up(1) > 1:
        orders = set(map(prices.round_up, orders))
    return sorted(owned + q for q in orders | {best.additional} if owned + q <= cap)


def _binding_limit(problem: Problem, best: Outcome) -> str | None:
    if problem.budget is not None:
        problem, allowed = replace(problem, budget=None), best
        best = find_optimum(problem).best
        if best.total_cost < allowed.total_cost:
            return "budget"
    next_order = problem.prices.round_up(best.additional + 1)
    if problem.owned + next_order > problem.max_n and problem.max_n < MAX_SIZE:
        return "max_n" if problem.outcome(next_order).total_cost < best.total_cost else None
    return None


def _at_ratio(
    curve: Curve, problem: Problem, request: OptimizeRequest, ratio: float, sizes: list[int]
) -> dict[str, Any]:
    per_example, scale = (
        problem.prices.per_example,
        request.pilot.error_scale if request.pilot else 1,
    )
    if per_example == 0:
        raise InputError("A cost ratio needs `per_example` above 0.", "cost_ratios")
    problem = replace(problem, weight=ratio * per_example * request.costs.score_set_size * scale)
    best = find_optimum(problem).best
    return {
        "cost_ratio": ratio,
        "n_star": best.n,
        "power_law_n_star": power_law_optimum(curve.a, curve.b, problem.weight, per_example),
        "err": best.err,
        "total_cost": best.total_cost,
        "normalised_costs": _normalised(problem.outcomes(sizes)),
    }

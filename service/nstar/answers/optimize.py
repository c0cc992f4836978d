"""How many more examples should we buy?"""

from dataclasses import replace

import numpy as np

from nstar.answers import warnings
from nstar.answers.advice import purchase_advice
from nstar.answers.cost_curve import cost_rows, curve_sizes, sweep
from nstar.answers.curve import Curve, read_curve
from nstar.answers.problem import purchase_problem, require_model_size
from nstar.answers.project import band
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
    sizes = curve_sizes(curve, problem, best, request)
    curve.warnings += warnings.about_sizes(curve.forecast, measured, best.n, best.n)
    reply = OptimizeReply.model_validate(
        curve.header()
        | best._asdict()
        | {
            "summary": [],
            "n_star": best.n,
            "owned": problem.owned,
            "err_range": _range(_err_range(curve, best, request.level)),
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
            "cost_curve": cost_rows(problem, sizes),
            "sweep": sweep(curve, problem, request, sizes),
        }
    )
    reply.summary = purchase_advice(reply, request, curve)
    return reply


def _range(ends: tuple[float, float]) -> dict[str, float]:
    return {"low": ends[0], "high": ends[1]}


def _err_range(curve: Curve, best: Outcome, level: float) -> tuple[float, float]:
    if not best.n:
        return best.err, best.err
    _, low, high = band(curve.forecast, np.array([float(best.n)]), level, [best.err])[0]
    return low, high


def _binding_limit(problem: Problem, best: Outcome) -> str | None:
    """The limit, if any, without which another order would cost less in all."""
    if problem.budget is not None:
        problem, allowed = replace(problem, budget=None), best
        best = find_optimum(problem).best
        if best.total_cost < allowed.total_cost:
            return "budget"
    next_order = problem.prices.round_up(best.additional + 1)
    if problem.owned + next_order > problem.max_n and problem.max_n < MAX_SIZE:
        return "max_n" if problem.outcome(next_order).total_cost < best.total_cost else None
    return None

"""A better model, or more data?"""

from typing import Any

from nstar.answers import warnings
from nstar.answers.advice import comparison_advice
from nstar.answers.curve import Curve, curve_from, read_points
from nstar.answers.problem import purchase_problem, size_limits
from nstar.errors import InputError
from nstar.planning.crossings import crossings
from nstar.planning.optimum import Optimum, find_optimum
from nstar.planning.risk import assess
from nstar.schemas.base import Notice
from nstar.schemas.points import MAX_SIZE
from nstar.schemas.questions import CompareReply, CompareRequest, NamedCurve


def compare(request: CompareRequest) -> CompareReply:
    if request.curves is None:
        raise InputError("A `job_id` needs a running service: give the job's `curves`.", "job_id")
    curves = {named.learner: _read(named, i, request) for i, named in enumerate(request.curves)}
    ranking = sorted(
        (_assess(learner, curve, request) for learner, curve in curves.items()),
        key=lambda row: row["total_cost"],
    )
    notices = [
        Notice(code=notice.code, message=f"{learner}: {notice.message}")
        for learner, curve in curves.items()
        for notice in curve.warnings
    ]
    reply = CompareReply.model_validate(
        curves[ranking[0]["learner"]].header()
        | {
            "summary": [],
            "warnings": notices,
            "best": ranking[0]["learner"],
            "best_now": min(ranking, key=lambda row: row["total_cost_now"])["learner"],
            "owned": size_limits(request, request.pilot)[0],
            "ranking": ranking,
            "crossings": _crossings(curves, max(row["n_star"] for row in ranking)),
        }
    )
    reply.summary = comparison_advice(reply)
    return reply


def _read(named: NamedCurve, index: int, request: CompareRequest) -> Curve:
    field = f"curves.{index}.points"
    try:
        return curve_from(read_points(named.points, request.percent), request)
    except InputError as error:
        raise InputError(f"{named.learner}: {error.detail}", field) from error


def _assess(learner: str, curve: Curve, request: CompareRequest) -> dict[str, Any]:
    problem = purchase_problem(curve, request.costs, request, request.pilot)
    if not problem.owned:
        # With no examples all learners are alike. One whose curve is flat must not win by
        # being credited with its error for free, so it may buy what it was measured on.
        problem.untrained_err = 1.0
        if not curve.falls and curve.measured:
            problem.max_n = min(curve.measured[0], request.max_n or MAX_SIZE)
            problem.prices.min_order = max(problem.prices.min_order, problem.max_n)
    best = find_optimum(problem).best
    curve.warnings += warnings.about_sizes(curve.forecast, curve.measured, best.n, best.n)
    if request.costs.per_node and curve.growth is None:
        curve.warnings.append(
            Notice(code="no_model_size", message="With no `model_size`, it pays nothing for nodes.")
        )
    return best._asdict() | {
        "learner": learner,
        "a": curve.a,
        "b": curve.b,
        "n_star": best.n,
        "err_now": problem.now.err,
        "total_cost_now": problem.now.total_cost,
        "chance_of_loss": assess(problem, Optimum(best, surveys=[]), 0.9).chance_of_loss,
    }


def _crossings(curves: dict[str, Curve], largest_optimum: int) -> list[dict[str, Any]]:
    """From where every curve has begun, to where the forecasts or the optima end."""
    spans = {learner: curve.measured or (1, 1) for learner, curve in curves.items()}
    forecasts = {learner: curve.forecast for learner, curve in curves.items()}
    first = max(smallest for smallest, _ in spans.values())
    horizon = max(forecast.horizon for forecast in forecasts.values())
    last = int(min(max(horizon, largest_optimum), MAX_SIZE))
    return [
        found._asdict()
        | {"measured": found.n <= min(spans[found.before][1], spans[found.after][1])}
        for found in crossings(forecasts, first, last)
    ]

"""Fit the start of a measured curve, and judge each method on the rest."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from nstar.answers import warnings
from nstar.answers.curve import Curve, fitted_curve
from nstar.answers.points import metric_asked, observations_from, read_columns
from nstar.arrays import Floats
from nstar.curves.backtest import Judgement, judge, start_length
from nstar.curves.formulas import FORMULAS, Formula, held
from nstar.errors import InputError
from nstar.planning.hindsight import TrueCurve, cost_differences
from nstar.planning.optimum import power_law_optimum
from nstar.planning.search import grid
from nstar.schemas.fits import BacktestReply, BacktestRequest


def backtest(request: BacktestRequest) -> BacktestReply:
    if request.points is None:
        raise InputError("A backtest needs a measured curve: give `points`.", "points")
    whole = observations_from(
        read_columns(request.points, request), metric_asked(request), request.pilot
    )
    length = _start_length(whole.n, request)
    start, rest = whole.part(slice(length)), whole.part(slice(length, None))
    curve, start_n = fitted_curve(start, request), start.n.item(-1)
    fits = curve.fits
    assert fits is not None
    names: Sequence[str] = request.methods or (request.method, *FORMULAS)
    formulas = {name: None if name == "auto" else fits[name] for name in names}

    # One evaluation serves both tests: the sizes to judge, then sizes to choose an optimum from.
    choices = grid(max(start_n - 1, 1), whole.n.item(-1))
    n = np.concatenate([rest.n, choices])
    values = np.array(
        [f.at(n) if f else curve.forecast_by("auto").expected(n) for f in formulas.values()]
    )
    counts = [len(f.params()) if f else 0 for f in formulas.values()]
    judgements = judge(rest, values[:, : len(rest.n)], counts, request.alpha)
    if not any(judgement.chi_square for judgement in judgements):
        curve.warnings.append(warnings.NO_CHI_SQUARE)

    weights = np.array(request.cost_ratios) * request.score_set_size * abs(whole.link.span)
    optima = _optima(curve, list(formulas), choices, values[:, len(rest.n) :], weights)
    costs = cost_differences(TrueCurve(whole.n, whole.err), start_n, weights, optima)
    rows = map(
        partial(_describe, whole.link.formula_unit),
        formulas.values(),
        judgements,
        costs.projected_n.tolist(),
        costs.differences.tolist(),
    )
    methods = dict(zip(formulas, rows, strict=True))
    return BacktestReply.model_validate(
        curve.header()
        | {
            "fit_points": length,
            "fit_up_to": start_n,
            "judged_points": len(rest.n),
            "cost_ratios": request.cost_ratios,
            "optimal_n": costs.optimal_n.tolist(),
            "methods": methods,
            "best": min(
                methods,
                key=lambda name: round(methods[name]["mean_abs_diff"] / whole.link.formula_unit, 9),
            ),
        }
    )


def _start_length(n: Floats, request: BacktestRequest) -> int:
    length = request.fit_points or min(start_length(n, request.fraction), len(n) - 1)
    if not 2 <= length < len(n):
        raise InputError(
            f"A backtest needs {max(length, 2)} sizes to fit and one or more to judge, "
            f"but the curve has {len(n)}.",
            "fit_points" if request.fit_points else "points",
        )
    return length


def _optima(curve: Curve, names: list[str], n: Floats, errors: Floats, weights: Floats) -> Floats:
    """(methods, weights): Equation 8 for the power law, and the cheapest of n for the others."""
    optima: Floats = n[
        (n + weights[:, None] * held(errors, curve.link.ceiling)[:, None]).argmin(axis=2)
    ]
    if "power" in names:
        optima[names.index("power")] = [
            power_law_optimum(**curve.power.params(), weight=weight, per_example=1) or 0
            for weight in weights.tolist()
        ]
    return optima


def _describe(
    unit: float,
    formula: Formula | None,
    judgement: Judgement,
    sizes: list[float],
    differences: list[float],
) -> dict[str, Any]:
    counted = [value for value in differences if not math.isnan(value)]
    return judgement._asdict() | {
        "mean_abs_diff": unit * judgement.mean_abs_diff,
        "sd_abs_diff": judgement.sd_abs_diff and unit * judgement.sd_abs_diff,
        "params": formula and formula.params(unit),
        "r2": formula and formula.r2,
        "chi_square": judgement.chi_square and judgement.chi_square._asdict(),
        "projected_n": [None if math.isnan(n) else n for n in sizes],
        "cost_differences": [None if math.isnan(value) else value for value in differences],
        "cost_difference": sum(counted) / len(counted) if counted else None,
    }

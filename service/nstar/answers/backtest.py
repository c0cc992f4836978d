"""Fit the start of a measured curve, and judge each method on the rest."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nstar.answers.curve import fitted_curve, read_curve
from nstar.arrays import Floats
from nstar.curves.backtest import judge, part, start_length
from nstar.curves.formulas import FORMULAS, Fits
from nstar.curves.methods import forecast_by
from nstar.errors import InputError
from nstar.planning.hindsight import MeasuredCurve, cost_differences
from nstar.planning.optimum import power_law_optimum
from nstar.planning.search import grid
from nstar.schemas.base import Notice
from nstar.schemas.fits import BacktestReply, BacktestRequest


def backtest(request: BacktestRequest) -> BacktestReply:
    curve = read_curve(request)
    if curve.fits is None:
        raise InputError(
            "A backtest needs a measured curve: give `points` or `job_id`.", "power_law"
        )
    whole = curve.fits.observations
    length = request.fit_points or min(start_length(whole.n, request.fraction), len(whole.n) - 1)
    if not 2 <= length < len(whole.n):
        raise InputError(
            f"A backtest needs {max(length, 2)} sizes to fit and one or more to judge, "
            f"but the curve has {len(whole.n)}.",
            "fit_points" if request.fit_points else "points",
        )
    start, rest = part(whole, slice(length)), part(whole, slice(length, None))
    fitted = fitted_curve(start, request.method)
    assert fitted.fits is not None
    asked: Sequence[str] = request.methods or (request.method, *FORMULAS)
    names = list(dict.fromkeys(asked))
    formulas = {name: fitted.fits[name] for name in names if name != "auto"}
    params = {name: formula.params for name, formula in formulas.items()}

    # One evaluation serves both tests: the sizes to judge, then sizes to choose an optimum from.
    choices = grid(max(start.n.item(-1) - 1, 1), whole.n.item(-1))
    sizes = np.concatenate([rest.n, choices])
    values = np.array(
        [
            formulas[name].at(sizes) if name in formulas else _auto(fitted.fits, sizes)
            for name in names
        ]
    )
    counts = [len(params.get(name, ())) for name in names]
    judgements = judge(rest, values[:, : len(rest.n)], counts, request.alpha)

    weights = np.array(request.cost_ratios) * request.score_set_size
    errors = np.minimum(np.maximum(values[:, None, len(rest.n) :], 0), 1)
    optima = choices[(choices + weights[:, None] * errors).argmin(axis=2)]
    if "power" in names:
        optima[names.index("power")] = [
            power_law_optimum(fitted.a, fitted.b, weight, 1) or 0 for weight in weights.tolist()
        ]
    costs = cost_differences(MeasuredCurve(whole.n, whole.err), start.n.item(-1), weights, optima)

    methods: dict[str, dict[str, Any]] = {}
    for name, judgement, projected_n, differences in zip(
        names, judgements, costs.projected_n.tolist(), costs.differences.tolist(), strict=True
    ):
        counted = [difference for difference in differences if not math.isnan(difference)]
        methods[name] = judgement._asdict() | {
            "params": params.get(name),
            "r2": formulas[name].r2 if name in formulas else None,
            "chi_square": judgement.chi_square and judgement.chi_square._asdict(),
            "projected_n": _nan_as_none(projected_n),
            "cost_differences": _nan_as_none(differences),
            "cost_difference": sum(counted) / len(counted) if counted else None,
        }
    if not any(judgement.chi_square for judgement in judgements):
        fitted.warnings.append(
            Notice(
                code="no_chi_square",
                message="The chi-square test needs `sd` or `n_test` at three or more of the "
                "sizes judged.",
            )
        )
    return BacktestReply.model_validate(
        fitted.header()
        | {
            "fit_points": length,
            "fit_up_to": start.n.item(-1),
            "judged_points": len(rest.n),
            "cost_ratios": request.cost_ratios,
            "optimal_n": costs.optimal_n.tolist(),
            "methods": methods,
            "best": min(names, key=lambda name: round(methods[name]["mean_abs_diff"], 9)),
        }
    )


def _auto(fits: Fits, n: Floats) -> Floats:
    return forecast_by("auto", fits).expected(n)


def _nan_as_none(values: list[float]) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values]

"""How many examples does it take to reach an error rate?"""

from typing import Any

import numpy as np

from nstar.answers import warnings
from nstar.answers.advice import target_advice
from nstar.answers.curve import Curve, read_curve
from nstar.answers.problem import price_list, size_limits
from nstar.planning.prices import PriceList
from nstar.planning.targets import Reach, chances_below, size_for
from nstar.schemas.questions import TargetReply, TargetRequest


def target(request: TargetRequest) -> TargetReply:
    curve = read_curve(request)
    owned, max_n = size_limits(request, request.pilot)
    prices = price_list(request.costs) if request.costs else PriceList(request.per_example or 0)
    priced = request.costs is not None or request.per_example is not None
    n, least_err = _reach(curve, request, owned, max_n)
    reply: dict[str, Any] = curve.header() | {
        "summary": [],
        "reachable": n is not None,
        "n": n,
        "owned": owned,
        "target_err": request.target_err,
        "confidence": request.confidence,
        "least_err": least_err,
    }
    reply |= dict.fromkeys(("additional", "data_cost", "chance", "within_limits"))
    if n is not None:
        curve.warnings += warnings.about_sizes(curve.forecast, curve.measured, n, n)
        reply["additional"] = n - owned
        reply["data_cost"] = prices.price(prices.round_up(n - owned)) if priced else None
        reply["chance"] = _chance(curve, n, request.target_err)
    if request.budget is not None or request.max_n is not None:
        bands = prices.bands(max_n - owned, request.budget)
        most = owned + (bands[-1].last if bands else 0)
        reply["within_limits"] = {
            "n": most,
            "err": curve.forecast.expected(np.array([float(most)])).item() if most else 1,
            "chance": _chance(curve, most, request.target_err) if most else 0,
            "enough": n is not None and n <= most,
        }
    answer = TargetReply.model_validate(reply)
    answer.summary = target_advice(answer, request, curve)
    return answer


def _reach(curve: Curve, request: TargetRequest, owned: int, max_n: int) -> Reach:
    first, last = max(owned, 1), max_n
    if not curve.falls:
        # Such a curve promises nothing by extrapolation, in either direction.
        smallest, largest = curve.measured or (1, 1)
        first = min(max(first, smallest), max_n)
        last = min(max(first, largest), max_n)
    reach = size_for(curve.forecast, request.target_err, request.confidence, first, last)
    # Only rounding, or a formula leaving [0, 1], brings a forecast to exactly zero.
    return reach._replace(n=None) if request.target_err == 0 and curve.falls else reach


def _chance(curve: Curve, n: int, err: float) -> float:
    return chances_below(curve.forecast, np.array([float(n)]), np.array([err]))[0]

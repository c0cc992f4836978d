"""Did the last forecast come true, and what now?"""

import numpy as np
from scipy.special import bdtrc

from nstar.answers import warnings
from nstar.answers.advice import review_advice
from nstar.answers.curve import curve_from, read_curve, read_points
from nstar.answers.optimize import advise
from nstar.answers.project import band
from nstar.arrays import Floats
from nstar.curves.merging import merge_sizes
from nstar.planning.targets import chances_below
from nstar.schemas.questions import OptimizeReply, OptimizeRequest, ReviewReply, ReviewRequest


def review(request: ReviewRequest) -> ReviewReply:
    curve = read_curve(request)
    new = read_points(request.new_points, request.percent, "new_points")
    n, errors = new[0], new[1]
    points = [
        {
            "n": size,
            "err": err,
            "expected": expected,
            "low": low,
            "high": high,
            "quantile": quantile,
            "position": "below"
            if err < low - 1e-12
            else "above"
            if err > high + 1e-12
            else "inside",
        }
        for size, err, (expected, low, high), quantile in zip(
            n.tolist(),
            errors.tolist(),
            band(curve.forecast, n, request.level),
            chances_below(curve.forecast, n, errors),
            strict=True,
        )
    ]
    outside = sum(point["position"] != "inside" for point in points)
    curve.warnings += warnings.about_sizes(curve.forecast, curve.measured, int(n[0]), int(n[-1]))
    reply = ReviewReply.model_validate(
        curve.header()
        | {
            "summary": [],
            "came_true": points[-1]["position"] == "inside"
            and _within_chance(outside, len(points), request.level),
            "share_inside": 1 - outside / len(points),
            "level": request.level,
            "points": points,
            "advice": _fresh_advice(new, request),
        }
    )
    reply.summary = review_advice(reply)
    return reply


def _within_chance(outside: int, count: int, level: float) -> bool:
    """True unless so many misses are as rare as one miss of a single point, or rarer."""
    return outside == 0 or bool(bdtrc(outside - 1, count, 1 - level) > (1 - level) * (1 + 1e-9))


def _fresh_advice(new: Floats, request: ReviewRequest) -> OptimizeReply | None:
    if request.costs is None:
        return None
    if request.points is not None:
        new = merge_sizes(np.hstack([read_points(request.points, request.percent), new]))
    pilot, held = request.pilot, int(new[0, -1])
    if pilot is not None:
        held = max(held, pilot.rows)
        pilot = pilot.model_copy(update={"rows": held})
    question = OptimizeRequest.model_construct(
        method=request.method,
        pilot=pilot,
        costs=request.costs,
        level=request.level,
        owned=held if request.owned is None else request.owned,
        max_n=request.max_n,
        budget=request.budget,
    )
    return advise(curve_from(new, question, "new_points"), question)

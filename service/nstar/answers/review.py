"""Did the last forecast come true, and what now?"""

import numpy as np
from scipy.special import bdtrc

from nstar.answers.curve import Curve, curve_from, read_curve
from nstar.answers.optimize import advise
from nstar.answers.points import check_range, metric_asked, read_columns
from nstar.answers.summaries.review import review_summary
from nstar.curves.merging import Columns, merge_sizes
from nstar.planning.targets import chances_below
from nstar.schemas.questions import OptimizeReply, PurchaseTerms, ReviewReply, ReviewRequest


def review(request: ReviewRequest) -> ReviewReply:
    curve = read_curve(request)
    new = read_columns(request.new_points, request, "new_points")
    check_range(metric_asked(request, curve.link), new["value"], "new_points")
    points = _reviewed(curve, new, request.level)
    outside = sum(point["position"] != "inside" for point in points)
    reply = ReviewReply.model_validate(
        curve.header(*map(int, new["n"]))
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
    reply.summary = review_summary(reply, curve)
    return reply


def _reviewed(curve: Curve, new: Columns, level: float) -> list[dict[str, object]]:
    link, n, errors = curve.link, new["n"], curve.link.err(new["value"])
    better, worse = ("above", "below") if link.metric.higher_is_better else ("below", "above")
    points = []
    for size, err, (expected, least, most), lower in zip(
        n.tolist(),
        errors.tolist(),
        curve.band(n, level),
        chances_below(curve.forecast, n, errors),
        strict=True,
    ):
        low, high = link.values_between(least, most)
        position = better if err < least - 1e-12 else worse if err > most + 1e-12 else "inside"
        quantile = 1 - lower if link.metric.higher_is_better else lower
        points.append(
            curve.valued(err)
            | {"n": size, "expected": link.value(expected), "low": low, "high": high}
            | {"quantile": quantile, "position": position}
        )
    return points


def _within_chance(outside: int, count: int, level: float) -> bool:
    """True unless so many misses are as rare as one miss of a single point, or rarer."""
    return outside == 0 or bool(bdtrc(outside - 1, count, 1 - level) > (1 - level) * (1 + 1e-9))


def _fresh_advice(new: Columns, request: ReviewRequest) -> OptimizeReply | None:
    if request.costs is None:
        return None
    if request.points is not None:
        old = read_columns(request.points, request)
        new = merge_sizes({name: np.concatenate([old[name], new[name]]) for name in new})
    pilot, held = request.pilot, int(new["n"][-1])
    if pilot is not None:
        held = max(held, pilot.rows)
        groups = pilot.groups and round(pilot.groups * held / pilot.rows)
        request = request.model_copy(
            update={"pilot": pilot.model_copy(update={"rows": held, "groups": groups})}
        )
    wanted = PurchaseTerms(
        costs=request.costs,
        level=request.level,
        owned=held if request.owned is None else request.owned,
        max_n=request.max_n,
        budget=request.budget,
    )
    return advise(curve_from(new, request, "new_points"), wanted)

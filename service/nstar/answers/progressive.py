"""Progressive sampling replayed on a curve, beside the true and the projected optimum."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from nstar.answers.curve import Curve, fitted_curve, read_curve
from nstar.answers.purchase import error_weight, price_list, require_model_size
from nstar.curves.backtest import start_length
from nstar.errors import InputError
from nstar.planning.hindsight import TrueCurve, replay
from nstar.planning.optimum import Outcome, Purchase, find_optimum
from nstar.schemas.points import MAX_SIZE
from nstar.schemas.questions import ProgressiveReply, ProgressiveRequest, Schedule

MAX_ROUNDS = 10_000
_POWER_LAW_START = 10


def progressive(request: ProgressiveRequest) -> ProgressiveReply:
    curve, costs = read_curve(request), request.costs
    require_model_size(curve, costs)
    smallest, largest = curve.measured or (1, MAX_SIZE)
    truth = curve.forecast if curve.fits is None else _measured(curve)
    purchase = Purchase(
        truth,
        price_list(costs),
        error_weight(costs, curve.link),
        owned=0,
        max_n=min(request.max_n or largest, largest),
        growth=curve.growth,
        per_node=costs.per_node,
        untrained_err=curve.link.ceiling,
    )
    sizes = _sizes(request.schedule, smallest if curve.fits else _POWER_LAW_START, purchase.max_n)
    if not sizes or sizes[0] < smallest or purchase.prices.round_up(sizes[0]) > purchase.max_n:
        raise InputError(
            f"The schedule's first order must lie between {smallest:,} and {purchase.max_n:,} "
            "examples, where the curve is known and `max_n` allows.",
            "schedule",
        )
    rounds = replay(purchase, sizes)
    # Below the first measured size the curve is unknown, so no optimum is sought there.
    known = replace(
        purchase, prices=replace(purchase.prices, min_order=max(costs.min_order, smallest))
    )
    best = _true_optimum(curve, known)
    projected = (
        best if curve.fits is None else _projected_optimum(curve, purchase, request.fraction)
    )

    def describe(outcome: Outcome) -> dict[str, Any]:
        least = best.total_cost
        excess = outcome.total_cost / least - 1 if least > 1e-200 else None
        return curve.outcome(outcome) | {"excess": excess}

    return ProgressiveReply.model_validate(
        curve.header()
        | {
            "steps": [describe(step) for step in rounds.steps],
            "stop": describe(rounds.stop),
            "stopped_by": "rise" if rounds.rose else "end",
            "true_optimum": describe(best),
            "projected_optimum": describe(projected),
        }
    )


def _measured(curve: Curve) -> TrueCurve:
    assert curve.fits is not None
    return TrueCurve(curve.fits.observations.n, curve.fits.observations.err)


def _sizes(schedule: Schedule, default_start: int, last: int) -> list[int]:
    """A schedule that would pass the last size ends with a round that takes what is left."""
    if schedule.sizes is not None:
        return sorted({min(size, last) for size in schedule.sizes})
    start = schedule.start or min(default_start, last)
    if start > last:
        return []
    if schedule.kind == "arithmetic" or schedule.step is not None:
        sizes = range(start, last, schedule.step or start)
        return [*sizes, last] if len(sizes) < MAX_ROUNDS else list(sizes[:MAX_ROUNDS])
    factor = schedule.factor or 2
    rounds = math.ceil(math.log(last / start) / math.log(factor))
    return sorted({min(round(start * factor**i), last) for i in range(rounds)} | {last})


def _true_optimum(curve: Curve, purchase: Purchase) -> Outcome:
    """Between measured sizes the cost is straight, so it is least beside one or at a band's end."""
    if curve.fits is None:
        return find_optimum(purchase).best
    step, candidates = purchase.prices.batch_size, []
    batches = curve.fits.observations.n / step
    beside = np.concatenate([[0], np.floor(batches), np.ceil(batches), [MAX_SIZE]]) * step
    for band in purchase.bands:
        q = np.minimum(np.maximum(beside, band.first), band.last)
        totals = purchase.total_in(band)(q)
        i = int(totals.argmin())
        candidates.append((totals.item(i), int(q.item(i))))
    return purchase.outcome(min(candidates)[1])


def _projected_optimum(curve: Curve, purchase: Purchase, fraction: float) -> Outcome:
    assert curve.fits is not None
    whole = curve.fits.observations
    start = whole.part(slice(start_length(whole.n, fraction)))
    seen = fitted_curve(start, curve.options)
    owned = min(purchase.prices.round_up(int(start.n.item(-1))), purchase.bands[-1].last)
    more = find_optimum(replace(purchase, forecast=seen.planned, owned=owned)).best.additional
    paid = purchase.prices.price(owned) + purchase.prices.price(more)
    return purchase.outcomes([owned + more], [paid])[0]

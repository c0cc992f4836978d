"""Did the last order bring what was promised?"""

import numpy as np
from scipy.special import ndtri

from nstar.answers.purchase import price_list, worth_in_the_middle
from nstar.metrics.link import Link
from nstar.plans.forecast import err_at
from nstar.plans.testing import Tests
from nstar.schemas.costs import Costs
from nstar.schemas.plans import LEVEL, Conclusion, Prospect, Review


def measured_err(tests: Tests, link: Link) -> tuple[float, float]:
    """The err, and a standard error of at least one row's worth."""
    err = max(link.err(tests.value), 0)
    return err, max(
        float(np.nan_to_num(tests.noise)) / abs(link.span), 1 / tests.rows * (not err), 1e-9
    )


def review_of(
    tests: Tests, last: Conclusion, added: int, link: Link, costs: Costs | None
) -> Review:
    z = ndtri(np.array([1 - LEVEL, 1 + LEVEL]) / 2)
    low, high = link.values_between(*err_at(*measured_err(tests, link), z, link.ceiling).tolist())
    start, forecast = _promised(last, 0), _promised(last, added)
    paid = promised = realised = None
    if costs is not None:
        prices = price_list(costs)
        paid = prices.price(prices.round_up(added))
    if costs is not None and paid is not None and costs.has_worth:
        worth = np.sign(link.span) * worth_in_the_middle(costs, link.metric)
        promised = worth * (start.value - forecast.value) - paid
        realised = worth * (tests.before - tests.value) - paid
    return Review(
        value=tests.value,
        low=low,
        high=high,
        came_true=forecast.low <= tests.value <= forecast.high,
        forecast=forecast,
        value_before=tests.before,
        test_rows=tests.rows,
        paid=paid,
        promised_saving=promised,
        realised_saving=realised,
        label_quality=tests.quality,
    )


def _promised(last: Conclusion, added: int) -> Prospect:
    """By the order, or by the round's curve where more came back than it held."""
    curve = last.chosen_curve if last.strategy == "chosen" else last.random_curve
    if last.order and added <= last.order.size:
        curve = last.order.promise
    sizes = np.log([last.labelled + step.additional for step in curve])
    at = np.log(last.labelled + added)
    value, low, high = (
        float(np.interp(at, sizes, [getattr(step, name) for step in curve]))
        for name in ("value", "low", "high")
    )
    return Prospect(additional=added, value=value, low=low, high=high)

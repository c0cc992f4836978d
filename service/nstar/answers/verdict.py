"""Buy, hold, or find out first? And what to order today."""

import math
from typing import Literal, NamedTuple

from nstar.answers.curve import Curve
from nstar.curves.trend import scatter
from nstar.planning.optimum import Outcome, Purchase
from nstar.planning.risk import Risk
from nstar.schemas.questions import Verdict

# Caveats under which the points prove nothing.
DOUBTS = ("label_leak", "not_a_random_sample", "labels_look_worse")
LARGER_TEST = 4  # times the test set, which halves its standard error
ENOUGH_RUNS = 5
_FINEST = 0.01  # of err: a smaller change is not worth resolving


class Decision(NamedTuple):
    verdict: Verdict
    order_now: int
    find_out_by: Literal["more_runs", "larger_test_set", "trial_order"] | None = None


def decide(
    curve: Curve, purchase: Purchase, best: Outcome, risk: Risk, first: Outcome | None = None
) -> Decision:
    pilot = curve.options.pilot
    if pilot and any(caveat.code in DOUBTS for caveat in pilot.caveats):
        return Decision("unclear", 0)
    largest = curve.measured[1] if curve.measured else 0
    is_measured_gain = best.n <= largest and curve.shape in ("stopped", "turned")
    if best.additional and (curve.falls or is_measured_gain):
        return Decision("buy", (first or best).additional)
    could_pay = risk.n_star[1] > purchase.owned
    is_settled = curve.falls or curve.is_flat
    if not best.additional and (is_settled or not could_pay):
        return Decision("hold", 0)
    return _find_out(curve, purchase, risk)


def _find_out(curve: Curve, purchase: Purchase, risk: Risk) -> Decision:
    """The cheapest step that could settle it. Runs cost no labels, and a test set only a few."""
    assert curve.fits is not None
    points, held = curve.fits.observations, max(purchase.owned, 1)
    # A job has repeated its runs already and tests on every row, and chance hides any slope.
    if not points.pilot_rows and curve.shape != "at_chance":
        doubling_pays_at = purchase.prices.price(held) / max(purchase.weight, 1e-300)
        to_resolve = max(doubling_pays_at, _FINEST * points.err.item(-1))
        noise, test_noise = scatter(points), math.sqrt(points.sampling_variance().item(-1))
        is_cheaper = (LARGER_TEST - 1) * points.n_test.item(-1) < held
        shows_no_mistake = points.err.item(-1) == 0 and points.n_test.item(-1) > 0
        if shows_no_mistake or (test_noise > max(noise / 2, to_resolve) and is_cheaper):
            return Decision("unclear", 0, "larger_test_set")
        if noise > to_resolve / 2 and points.runs.item(-1) < ENOUGH_RUNS:
            return Decision("unclear", 0, "more_runs")
    most = min(
        held,
        purchase.max_n - purchase.owned,
        purchase.prices.round_up(risk.n_star[1] - purchase.owned),
    )
    bands = purchase.prices.bands(most, purchase.budget)
    return Decision("unclear", bands[-1].last if bands else 0, "trial_order")

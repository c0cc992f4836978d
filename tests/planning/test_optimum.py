"""n* and its companions against trying every order, on random curves and price lists."""

from dataclasses import replace

import numpy as np
import pytest

from nstar.curves.bands import ExactForecast, FittedForecast
from nstar.curves.formulas import FormulaFits, power_law
from nstar.curves.learned.forecast import LearnedForecast, learned_forecast
from nstar.curves.lines import Line
from nstar.curves.observations import Observations
from nstar.planning.break_even import break_even_price
from nstar.planning.optimum import (
    Purchase,
    find_optimum,
    most_accurate,
    near_optimal,
    power_law_optimum,
)
from nstar.planning.prices import PriceList
from nstar.planning.risk import assess
from nstar.planning.targets import cheapest_order, errors_at

METHODS = ("auto", "auto", "power", "linear", "logarithmic", "exponential", "power_floor", "exact")


def random_forecast(rng):
    a, b, method = rng.uniform(0.3, 4), rng.uniform(0.1, 0.9), rng.choice(METHODS)
    if method == "exact":
        return ExactForecast(power_law(a, b))
    n = np.unique(np.geomspace(20, rng.integers(100, 5000), rng.integers(3, 20)).round())
    err = (a * n**-b + rng.uniform(0, 0.1)) * np.exp(rng.normal(0, 0.05, len(n)))
    unknown = np.full(len(n), np.nan)
    observations = Observations(n, np.minimum(err, 1), unknown, np.ones(len(n)), unknown, unknown)
    fits = FormulaFits(observations)
    return (
        learned_forecast(observations) if method == "auto" else FittedForecast(fits[method], fits)
    )


def random_problem(seed):
    rng = np.random.default_rng(seed)

    def sometimes(value, otherwise):
        return value if rng.random() < 0.4 else otherwise

    unit = 10 ** rng.uniform(-1, 1)
    starts = sorted({int(10 ** rng.uniform(1, 4)) for _ in range(rng.integers(1, 5))})
    prices = PriceList(
        unit,
        setup=sometimes(10 ** rng.uniform(0, 3.5), 0),
        min_order=sometimes(int(10 ** rng.uniform(0, 3.5)), 1),
        batch_size=sometimes(int(10 ** rng.uniform(0, 3)), 1),
        tiers=sometimes(tuple((start, unit * rng.uniform(0.2, 1.3)) for start in starts), ()),
        all_units=rng.random() < 0.5,
    )
    owned = sometimes(0, int(10 ** rng.uniform(1, 3.5)))
    return Purchase(
        random_forecast(rng),
        prices,
        weight=10 ** rng.uniform(3, 7),
        owned=owned,
        max_n=owned + int(10 ** rng.uniform(2, 4.7)),
        budget=sometimes(10 ** rng.uniform(1, 4.5), None),
        growth=Line(3, 0.05, x_mean=0, r2=1, points=2),
        per_node=sometimes(rng.uniform(0, 20), 0),
    )


def every_order(purchase, budget):
    """Orders from 0 up, with their prices, errors and other costs, priced example by example."""
    prices = purchase.prices
    q = np.arange(purchase.max_n - purchase.owned + 1)
    unit = np.full(len(q), prices.per_example)
    for start, per_example in prices.tiers:
        unit[start:] = per_example
    price = (unit * q if prices.all_units else np.cumsum(unit * (q > 0))) + prices.setup * (q > 0)
    allowed = (q % prices.batch_size == 0) & ((q >= prices.min_order) | (q == 0))
    if budget is not None:
        allowed &= price <= budget
    n = purchase.owned + q[allowed]
    err = np.where(n > 0, purchase.forecast.expected(np.maximum(n, 1.0)), 1)
    mean = np.where(n > 0, purchase.forecast.mean(np.maximum(n, 1.0)), 1)
    running = purchase.weight * mean + purchase.per_node * (3 + 0.05 * n) * (n > 0)
    return n, price[allowed], err, running


@pytest.mark.parametrize("block", range(10))
def test_against_brute_force(block):
    for seed in range(60 * block, 60 * (block + 1)):
        purchase = random_problem(seed)
        n, price, err, running = every_order(purchase, purchase.budget)
        totals = price + running
        best = totals.argmin()
        optimum = find_optimum(purchase)
        # The learned curve joins its nodes by straight lines, which leaves dips of equal depth.
        assert optimum.best.n == n[best] or isinstance(purchase.forecast, LearnedForecast), seed
        assert optimum.best.total_cost == pytest.approx(totals[best], rel=1e-5), seed
        assert most_accurate(purchase).err == pytest.approx(err.min()), seed

        too_dear = np.flatnonzero(totals > 1.01 * totals[best])
        low = too_dear[too_dear < best].max(initial=-1) + 1
        high = too_dear[too_dear > best].min(initial=len(n)) - 1
        assert near_optimal(purchase, optimum) == (n[low], n[high]), seed

        def buys_at(per_example, purchase=purchase):
            priced = replace(purchase, prices=replace(purchase.prices, per_example=per_example))
            _, price, _, running = every_order(priced, purchase.budget)
            return (price + running).min() < running[0] * (1 - 1e-12)

        if flip := break_even_price(purchase):
            assert (buys_at(flip * 0.9999), buys_at(flip * 1.0001)) == (True, False), seed
        else:
            assert buys_at(0.0) == buys_at(1e12), seed


def test_large_optima_follow_equation_7():
    rng = np.random.default_rng(0)
    for _ in range(100):
        a, b, weight = rng.uniform(0.3, 4), rng.uniform(0.1, 0.9), 10 ** rng.uniform(6, 12)
        purchase = Purchase(ExactForecast(power_law(a, b)), PriceList(1), weight, 0, 10**12)
        exact = (weight * a * b) ** (1 / (1 + b))
        assert power_law_optimum(a, b, weight, 1) == pytest.approx(exact)
        assert find_optimum(purchase).best.n == pytest.approx(exact, rel=1e-6, abs=1)


def test_a_budget_is_not_short_by_rounding():
    assert PriceList(0.1).bands(100, budget=0.3)[-1].last == 3


def test_targets_against_brute_force():
    rng, n = np.random.default_rng(0), np.arange(50, 20_001, dtype=float)
    for _ in range(100):
        forecast, confidence = random_forecast(rng), rng.choice([None, 0.8])
        errors = forecast.quantiles(n, np.array([0.8]))[0] if confidence else forecast.expected(n)
        target = errors.min() * rng.uniform(0.9, 2)
        met = n[errors <= target]
        assert cheapest_order(
            errors_at(forecast, confidence), target, PriceList(1), 0, (50, 20_000)
        ) == (met[0] if len(met) else None)


class TwoFutures:
    """The error halves past 100 examples on three curves in four, and stays put on the other."""

    horizon = 1e6

    def paths(self, n):
        return np.array([np.where(n > 100, gain, 0.2) for gain in (0.1, 0.1, 0.1, 0.2)])

    def expected(self, n):
        return self.paths(n).mean(axis=0)

    mean = expected


def test_risk_counts_the_curves_on_which_the_order_loses():
    purchase = Purchase(TwoFutures(), PriceList(1, min_order=50), 1000, owned=100, max_n=10_000)
    risk = assess(purchase, find_optimum(purchase), level=0.9)
    assert (risk.chance_of_loss, risk.n_star) == (0.25, (100, 150))
    assert (*risk.saving, risk.regret) == pytest.approx((-50, 50, 12.5))

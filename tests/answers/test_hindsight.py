"""Backtests and progressive sampling, against the papers' procedures written out longhand."""

import numpy as np
import pytest
from scipy import stats

from nstar.errors import InputError
from tests.answers.asking import COSTS, HALVING, ask, codes, law, points

N = 24 * np.arange(1, 100)  # Last's 1% to 99%
ERR = (2.5 * N**-0.7 + 0.01) * np.exp(np.random.default_rng(0).normal(0, 0.04, 99))
SD = 0.1 * ERR
CURVE = [point | {"sd": sd, "runs": 10} for point, sd in zip(points(N, ERR), SD, strict=True)]
STRAIGHTENED = {
    "power": (np.log, np.log, np.exp),
    "linear": (np.array, np.array, np.array),
    "logarithmic": (np.log10, np.array, np.array),
    "exponential": (np.array, np.log10, lambda y: 10**y),
}


@pytest.mark.parametrize("method", STRAIGHTENED)
def test_frey_and_fishers_tables(method):
    x, y, back = STRAIGHTENED[method]
    line = stats.linregress(x(N[:15]), y(ERR[:15]))
    differences = ERR[15:] - back(line.intercept + line.slope * x(N[15:]))
    reply = ask("backtest", points=CURVE)
    row, chi_square = reply["methods"][method], np.sum((differences / SD[15:]) ** 2)
    assert (reply["fit_points"], reply["judged_points"]) == (15, 84)
    assert row["r2"] == pytest.approx(line.rvalue**2)
    assert row["mean_abs_diff"] == pytest.approx(abs(differences).mean())
    assert row["sd_abs_diff"] == pytest.approx(abs(differences).std(ddof=1))
    assert row["chi_square"] == pytest.approx(
        {
            "statistic": chi_square,
            "df": 82,
            "critical_value": stats.chi2.isf(0.001, 82),
            "p_value": stats.chi2.sf(chi_square, 82),
            "rejected": bool(chi_square > stats.chi2.isf(0.001, 82)),
        }
    )


def test_projections_are_not_clipped():
    assert ask("backtest", points=CURVE)["methods"]["linear"]["mean_abs_diff"] > ERR[15:].max()


@pytest.mark.parametrize(("count", "df"), [(100, 83), (51, 41)])
def test_degrees_of_freedom_are_frey_and_fishers(count, df):
    reply = ask("backtest", points=law(range(10, 10 * count + 1, 10), sd=0.01), method="power")
    assert reply["methods"]["power"]["chi_square"]["df"] == df


def test_lasts_table_4():
    ratios = [1, 100, 1000, 50_000]
    reply = ask("backtest", points=CURVE, cost_ratios=ratios)
    a, b, expected = reply["a"], reply["b"], []
    for ratio in ratios:
        n = min((100 * ratio * a * b) ** (1 / (1 + b)), N[-1])
        cost = round(n) + 100 * ratio * np.interp(round(n), N, ERR)
        expected.append(None if n < N[14] else cost / min(N + 100 * ratio * ERR) - 1)
    row = reply["methods"]["power"]
    assert (row["projected_n"][0], row["projected_n"][-1]) == (None, N[-1])
    assert row["cost_differences"] == pytest.approx(expected)
    assert row["cost_difference"] == pytest.approx(np.mean([e for e in expected if e is not None]))
    assert row["pearson_p_value"] == pytest.approx(1)  # as on every row of his Table 3


def test_a_backtest_says_what_it_lacks():
    assert "no_chi_square" in codes(ask("backtest", points=points(N, ERR)))
    with pytest.raises(InputError, match="one or more to judge"):
        ask("backtest", points=HALVING[:2])
    with pytest.raises(InputError, match="measured curve"):
        ask("backtest", power_law={"a": 1, "b": 1})


BUMPY = points(range(100, 900, 100), [0.3, 0.2, 0.15, 0.16, 0.1, 0.08, 0.079, 0.0785])
CHEAP = COSTS | {"per_error": 100}


@pytest.mark.parametrize(
    ("schedule", "sizes", "stopped_by", "total"),
    [
        ({"kind": "arithmetic"}, [100, 200, 300, 400], "rise", 400 + 1500),  # keeps the 0.15
        ({"start": 200, "step": 400}, [200, 600, 800], "rise", 800 + 785),
        ({}, [100, 200, 400, 800], "end", 800 + 785),
        ({"sizes": [150, 550]}, [150, 550], "end", 550 + 900),
    ],
)
def test_progressive_sampling_stops_at_the_first_rise(schedule, sizes, stopped_by, total):
    reply = ask("progressive", points=BUMPY, costs=CHEAP, schedule=schedule)
    assert ([step["n"] for step in reply["steps"]], reply["stopped_by"]) == (sizes, stopped_by)
    assert (reply["stop"]["n"], reply["stop"]["total_cost"]) == pytest.approx((sizes[-1], total))
    assert (reply["true_optimum"]["n"], reply["true_optimum"]["total_cost"]) == (600, 1400)
    assert reply["stop"]["excess"] == pytest.approx(total / 1400 - 1)


def test_each_round_pays_the_set_up_cost():
    reply = ask("progressive", points=BUMPY, costs=CHEAP | {"setup": 10})
    assert (reply["stop"]["data_cost"], reply["true_optimum"]["data_cost"]) == (840, 610)


def test_the_projected_optimum_comes_from_the_start_alone():
    start = ask("optimize", points=CURVE[:15], method="power", costs=COSTS, owned=360)
    reply = ask("progressive", points=CURVE, method="power", costs=COSTS)["projected_optimum"]
    assert reply["n"] == start["n_star"]
    assert reply["total_cost"] == pytest.approx(reply["n"] + 1e5 * np.interp(reply["n"], N, ERR))


def test_progressive_sampling_on_a_power_law():
    reply = ask("progressive", power_law={"a": 2, "b": 0.5}, costs=COSTS)
    assert (reply["stop"]["n"], reply["true_optimum"]["n"]) == (5120, 2154)


def test_a_schedule_outside_the_curve_is_refused():
    with pytest.raises(InputError, match="between 100 and 800"):
        ask("progressive", points=BUMPY, costs=CHEAP, schedule={"start": 10})

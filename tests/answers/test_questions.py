"""Fit, project, target, review and compare."""

import pytest
from pydantic import ValidationError

from tests.answers.asking import COSTS, HALVING, METHODS, REALISTIC, ask, codes, law, points

LAW = {"a": 2, "b": 0.5}
SIZES = range(100, 1600, 100)


def test_an_exact_power_law_is_best_and_stable():
    reply = ask("fit", points=law(SIZES))
    assert (reply["a"], reply["b"], reply["r2"]) == pytest.approx((2, 0.5, 1))
    assert (reply["best"], reply["stability"]["stable"]) == ("power", True)
    projections = [step["projected_err"] for step in reply["stability"]["steps"]]
    assert projections == pytest.approx([2 / 6000**0.5] * len(projections))


def test_a_curve_that_is_still_bending_is_not_stable():
    soybean = points([5, 10, 20, 40, 80, 160], [0.9, 0.88, 0.82, 0.7, 0.45, 0.2])
    assert not ask("fit", points=soybean)["stability"]["stable"]


def test_tree_size_is_fitted_and_projected():
    errors = [0.3, 0.2, 0.14, 0.112, 0.106, 0.104, 0.101, 0.1]
    trees = [p | {"model_size": 3 + p["n"] / 20} for p in points(range(100, 900, 100), errors)]
    reply = ask("fit", points=trees)
    assert reply["stopping_size"] == 500
    assert reply["model_size"] == pytest.approx(
        {"intercept": 3, "slope": 0.05, "r2": 1, "at_stopping_size": 28}
    )
    (row,) = ask("project", points=trees, sizes=[2000])["projections"]
    assert row["model_size"] == pytest.approx(103)


@pytest.mark.parametrize("method", METHODS)
def test_a_higher_level_has_a_wider_band(method):
    narrow, wide = (
        ask("project", points=REALISTIC, method=method, sizes=[1700], level=level)["projections"][0]
        for level in (0.5, 0.95)
    )
    assert wide["low"] < narrow["low"] < narrow["err"] < narrow["high"] < wide["high"]


@pytest.mark.parametrize("source", [{"power_law": LAW}, {"points": HALVING, "method": "power"}])
def test_the_target_inverts_the_power_law(source):
    reply = ask("target", target_err=0.025, owned=1600, per_example=2, **source)
    assert (reply["n"], reply["additional"], reply["data_cost"]) == (6400, 4800, 9600)
    assert not ask("target", target_err=0.025, max_n=6399, **source)["reachable"]
    assert not ask("target", target_err=0, **source)["reachable"]
    assert ask("target", target_err=0.1, owned=1600, **source)["additional"] == 0


@pytest.mark.parametrize("method", ["auto", "power", "power_floor"])
def test_a_confident_target_is_where_the_band_meets_it(method):
    curve = {"points": REALISTIC, "method": method}
    reply = ask("target", target_err=0.088, confidence=0.9, **curve)
    before, at = ask("project", sizes=[reply["n"] - 1, reply["n"]], level=0.8, **curve)[
        "projections"
    ]
    assert before["high"] > 0.088 >= at["high"]
    assert reply["chance"] == pytest.approx(0.9, abs=0.002)
    assert reply["n"] > ask("target", target_err=0.088, **curve)["n"]


def test_the_chance_within_a_budget_grows_with_it():
    small, large = (
        ask("target", points=REALISTIC, target_err=0.08, owned=1600, per_example=2, budget=budget)
        for budget in (1000, 20_000)
    )
    assert (small["within_limits"]["n"], large["within_limits"]["n"]) == (2100, 11_600)
    assert (small["within_limits"]["enough"], large["within_limits"]["enough"]) == (False, True)
    assert small["within_limits"]["chance"] < 0.5 < large["within_limits"]["chance"]
    with pytest.raises(ValidationError, match="needs a price"):
        ask("target", points=REALISTIC, target_err=0.08, budget=1000)


@pytest.mark.parametrize(
    ("err", "position", "verdict"),
    [
        (0.079, "inside", "came true"),
        (0.13, "above", "too hopeful"),
        (0.03, "below", "too cautious"),
    ],
)
def test_a_review_places_new_points_in_the_old_band(err, position, verdict):
    reply = ask("review", points=REALISTIC, new_points=[{"n": 3200, "err": err}])
    (point,), (row,) = (
        reply["points"],
        ask("project", points=REALISTIC, sizes=[3200])["projections"],
    )
    assert (point["expected"], point["low"], point["high"]) == (row["err"], row["low"], row["high"])
    assert (point["position"], reply["came_true"]) == (position, position == "inside")
    assert (0.05 < point["quantile"] < 0.95) == (position == "inside")
    assert verdict in reply["summary"][0]


def test_a_review_advises_again_from_all_the_points():
    new = [{"n": 3200, "err": 0.081}]
    reply = ask("review", points=REALISTIC, new_points=new, costs=COSTS)
    assert reply["advice"] == ask("optimize", points=REALISTIC + new, costs=COSTS, owned=3200)


def test_a_miss_at_the_largest_size_is_a_failure():
    new = points([3200, 6400], [0.035, 0.06])
    reply = ask("review", points=HALVING, method="power", new_points=new)
    assert (reply["share_inside"], reply["came_true"]) == (0.5, False)


def test_one_miss_among_many_new_points_is_no_failure():
    new = law(range(2000, 4000, 100))
    new[3]["err"] = 0.2
    reply = ask("review", points=HALVING, method="power", new_points=new)
    assert (reply["share_inside"], reply["came_true"]) == (0.95, True)


RIVALS = [
    {"learner": "simple", "points": law([50, 100, 200], 0.5, 0.25)},
    {"learner": "hungry", "points": law([50, 100, 200], 2.1, 0.5)},
]


def test_learners_are_ranked_by_their_own_optima():
    reply = ask("compare", curves=RIVALS, method="power", costs=COSTS, owned=200)
    assert (reply["best"], reply["best_now"]) == ("hungry", "simple")
    for row, curve in zip(reply["ranking"], RIVALS[::-1], strict=True):
        alone = ask("optimize", points=curve["points"], method="power", costs=COSTS, owned=200)
        assert (row["n_star"], row["total_cost"]) == (alone["n_star"], alone["total_cost"])
    crossing = {"n": 312, "before": "simple", "after": "hungry", "measured": False}  # 4.2⁴ = 311.2
    assert reply["crossings"] == [crossing]
    assert reply["summary"][0].startswith("Use hungry and buy")


def test_a_flat_learner_pays_for_the_examples_that_it_was_measured_on():
    flat = {"learner": "flat", "points": law([50, 100, 200], 0.01, 0)}
    reply = ask("compare", curves=[*RIVALS, flat], method="power", owned=0, costs=COSTS)
    assert (reply["best"], reply["ranking"][0]["n_star"]) == ("flat", 50)
    assert reply["ranking"][0]["total_cost"] == pytest.approx(1050)
    assert "flat_curve" in codes(reply)

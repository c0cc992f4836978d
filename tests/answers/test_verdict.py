"""Advice that knows when it cannot tell, and figures that hold when asked again."""

import numpy as np
import pytest

from nstar.errors import InputError
from tests.answers.asking import METHODS, ask, codes, law, points

DOUBLINGS = [100, 200, 400, 800, 1600]
COSTS = {"per_example": 0.5, "per_error": 4, "score_set_size": 500_000}
DEAR = {"per_example": 0.5, "per_error": 2, "score_set_size": 10**6}
FIVE = points([500, 1000, 2000, 4000, 8000], [0.218, 0.171, 0.136, 0.111, 0.092])
FIVE_COSTS = COSTS | {"per_example": 0.75}
PRICE_LISTS = [
    {},
    {"setup": 500, "batch_size": 1000},
    {"setup": 500, "batch_size": 1000, "tiers": [{"from_quantity": 5000, "per_example": 0.6}]},
    {"min_order": 3000, "tiers": [{"from_quantity": 90_000, "per_example": 0.74}]},
    {"tiers": [{"from_quantity": 400_000, "per_example": 0.4}], "tier_pricing": "all_units"},
]


def advice(errors, sizes=DOUBLINGS, costs=COSTS, **fields):
    return ask("optimize", points=points(sizes, errors), costs=costs, **fields)


def noisy_curves(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        truth = rng.uniform(0.05, 0.3) * (1 + (np.array(DOUBLINGS) / 100) ** -rng.uniform(0, 0.8))
        yield truth + rng.uniform(0.001, 0.012) * rng.normal(size=5)


@pytest.mark.parametrize("method", ["auto", "power"])
@pytest.mark.parametrize(
    "errors", [[0.047, 0.041, 0.061, 0.052, 0.047], [0.5, 0.497, 0.501, 0.486, 0.485]]
)
def test_noise_is_not_taken_for_learning(errors, method):
    reply = advice(errors, method=method)
    assert reply["verdict"] == "unclear"
    assert reply["summary"][0].startswith("The points cannot tell yet")
    assert reply["order_now"] <= 1600


def test_few_constant_curves_are_bought_at_any_stakes():
    rng = np.random.default_rng(1)
    curves = rng.uniform(0.05, 0.6, (300, 1)) + rng.uniform(0.005, 0.015, (300, 1)) * rng.normal(
        size=(300, 5)
    )
    verdicts = [advice(errors, costs=COSTS | {"per_error": 1e4})["verdict"] for errors in curves]
    assert verdicts.count("buy") <= 15


@pytest.mark.parametrize(
    ("sizes", "errors", "why"),
    [
        (DOUBLINGS, [0.3, 0.15, 0.18, 0.22, 0.26], "has since got worse"),
        ([50, 100, 150, 200, 250], [0.22, 0.19, 0.19, 0.19, 0.19], "has since levelled off"),
    ],
)
def test_a_fall_that_has_stopped_or_turned_is_not_bought(sizes, errors, why):
    reply = advice(errors, sizes)
    assert reply["verdict"] != "buy"
    assert why in " ".join(reply["summary"])


def test_a_plateau_at_chance_may_take_off():
    curve = {"points": [{"n": n, "value": 0.47} for n in (16, 32, 64, 128)], "metric": "f1"}
    reply = ask("optimize", **curve, costs={"per_example": 0.5, "per_point": 20_000})
    assert (reply["verdict"], reply["order_now"]) == ("unclear", 128)
    assert ask("project", **curve, sizes=[1024])["projections"][0]["high"] > 0.83


def test_the_cheapest_way_to_find_out_depends_on_the_noise():
    def way(**known):
        curve = points([2000, 4000, 8000, 16_000, 32_000], [0.2, 0.215, 0.19, 0.212, 0.2], **known)
        reply = ask("optimize", points=curve, costs=COSTS | {"per_error": 400})
        return reply["find_out_by"], reply["order_now"]

    assert way() == ("more_runs", 0)
    assert way(n_test=500) == ("larger_test_set", 0)
    assert way(runs=10, sd=0.03) == ("trial_order", 32_000)


def test_a_clear_fall_is_bought_or_held_by_its_price():
    cheap, dear = (
        ask("optimize", points=FIVE, costs=COSTS | {"per_example": p}) for p in (0.5, 90)
    )
    assert (cheap["verdict"], dear["verdict"]) == ("buy", "hold")
    assert cheap["order_now"] == (cheap["first_batch"] or cheap)["additional"]
    assert dear["order_now"] == dear["additional"] == 0


def test_advice_has_no_cliff():
    below, above = (
        advice([0.296, 0.294, x, 0.293, 0.287], costs=DEAR) for x in (0.3001111, 0.3001113)
    )
    assert below["n_star"] == pytest.approx(above["n_star"], rel=0.01)
    for errors in noisy_curves(12):
        sizes = [advice(np.add(errors, [0, 0, 0, 0, d]))["n_star"] for d in np.arange(12) * 2e-5]
        assert np.abs(np.diff(np.log(sizes))).max() < 0.05


def test_rounding_moves_advice_little():
    exact = 0.6 * np.array(DOUBLINGS) ** -0.12
    assert advice(exact.round(3))["n_star"] == pytest.approx(
        advice(exact.round(4))["n_star"], rel=0.1
    )
    moved = [advice(e.round(3))["n_star"] / advice(e)["n_star"] for e in noisy_curves(60)]
    assert np.quantile(np.abs(np.log(moved)), 0.9) < 0.1


@pytest.mark.parametrize("method", METHODS)
def test_points_pasted_again_change_nothing(method):
    for errors in noisy_curves(4):
        runs = points([*DOUBLINGS, 400, 400], [*errors, errors[2], errors[2] + 0.01])
        once, *again = (
            ask("optimize", points=runs * k, costs=DEAR, method=method) for k in (1, 2, 3)
        )
        assert again == [once, once]


def test_the_unit_of_n_does_not_matter():
    for errors in noisy_curves(10):
        one, other = (
            ask("project", points=points(unit * np.array(DOUBLINGS), errors), sizes=[unit * 9000])
            for unit in (1, 1000)
        )
        for field in ("value", "low", "high"):
            assert one["projections"][0][field] == pytest.approx(
                other["projections"][0][field], rel=1e-4
            )


def test_the_forecast_does_not_contradict_a_run_of_zeros():
    errors = [
        0.5,
        0.55,
        0.45,
        0.5,
        0.48,
        0.53,
        0.5,
        0.46,
        0.52,
        0.5,
        0.47,
        0.5,
        0.2,
        0.03,
        *[0] * 6,
    ]
    reply = ask("optimize", points=points(range(5, 101, 5), errors, n_test=2000), costs=COSTS)
    assert reply["err_now"] <= 0.0015
    assert "zero_error" in codes(reply)


def test_what_was_measured_is_owned_unless_it_is_said_not_to_be():
    question = {
        "points": FIVE,
        "costs": {"per_example": 0.5, "per_error": 1, "score_set_size": 50_000},
    }
    assert (ask("optimize", **question)["owned"], ask("optimize", **question)["verdict"]) == (
        8000,
        "hold",
    )
    assert ask("optimize", **question, owned=0)["additional"] > 1000
    assert ask("target", points=FIVE, target_err=0.1)["additional"] == 0


@pytest.mark.parametrize("budget", [None, 3000, 50_000])
@pytest.mark.parametrize("prices", PRICE_LISTS)
def test_advice_flips_at_the_break_even_price(prices, budget):
    def at(price):
        return ask(
            "optimize",
            points=FIVE,
            costs=FIVE_COSTS | prices | {"per_example": price},
            budget=budget,
        )

    flip = at(0.75)["break_even_price"]
    assert at(flip * 0.999)["additional"] > 0
    assert at(flip * 1.001)["additional"] == 0


@pytest.mark.parametrize("prices", PRICE_LISTS)
def test_an_order_saves_nothing_at_its_own_break_even_price(prices):
    reply = ask("optimize", points=FIVE, costs=FIVE_COSTS | prices)
    costs = FIVE_COSTS | prices | {"per_example": reply["order_break_even_price"]}
    (row,) = ask("optimize", points=FIVE, costs=costs, sizes=[reply["n_star"]])["cost_curve"]
    assert row["total_cost"] == pytest.approx(reply["total_cost_now"])


@pytest.mark.parametrize(
    ("prices", "orders", "price"),
    [
        ({"batch_size": 10_000}, np.arange(10_000, 500_000, 10_000), lambda q: 0.75 * q),
        (
            {"tiers": [{"from_quantity": 15_000, "per_example": 0.4}], "tier_pricing": "all_units"},
            np.arange(10, 100_000, 10),
            lambda q: np.where(q < 15_000, 0.75, 0.4) * q,
        ),
    ],
)
@pytest.mark.parametrize("goal", [0.08, 0.075, 0.07])
def test_a_target_is_priced_as_the_cheapest_order_that_reaches_it(prices, orders, price, goal):
    reply = ask("target", points=FIVE, target_err=goal, costs=FIVE_COSTS | prices)
    rows = ask("project", points=FIVE, sizes=(8000 + orders).tolist())["projections"]
    reaching = orders[np.array([row["err"] for row in rows]) <= goal]
    assert reply["data_cost"] == pytest.approx(price(reaching).min(), abs=7.5)
    assert reply["data_cost"] == pytest.approx(price(reply["additional"]))


def test_a_target_past_all_evidence_gets_the_best_within_the_horizon():
    reply = ask("target", points=FIVE, target_err=0.02, confidence=0.8)
    assert not reply["reachable"]
    assert reply["best_n"] <= 64 * 8000
    assert f"{reply['best_n']:,}" in reply["summary"][0]
    again = ask("target", points=FIVE, target_err=reply["least_err"] * 1.0001, confidence=0.8)
    assert again["n"] == pytest.approx(reply["best_n"], rel=0.02)


def test_a_review_counts_only_new_sizes_and_sets_the_saving_beside_the_promise():
    def job(rows):
        return law(np.round(0.9 * rows / np.sqrt(2) ** np.arange(12, -1, -1)), n_test=rows)

    earlier = {"points": job(800), "pilot": {"rows": 800}, "method": "power", "costs": COSTS}
    reply = ask("review", **earlier, new_points=job(3200))
    assert [point["n"] for point in reply["points"]] == [1018, 1440, 2036, 2880]
    assert reply["advice"]["owned"] == 3200
    saving = 2e6 * 2 * (800**-0.5 - 3200**-0.5) - 0.5 * 2400
    assert reply["promised_saving"] == pytest.approx(saving)
    assert reply["realised_saving"] == pytest.approx(saving, rel=0.02)
    worse = ask("review", **earlier, new_points=points([3200], [0.08]))
    assert worse["realised_saving"] < 0 < worse["promised_saving"]
    assert "has lost" in " ".join(worse["summary"])
    with pytest.raises(InputError, match="no new point"):
        ask("review", **earlier, new_points=job(400))


def test_learners_whose_points_never_cross_do_not_cross():
    sizes = [14, 20, 29, 41, 58, 81, 115]
    curves = [
        {"learner": "tree", "points": points(sizes, [0.52, 0.53, 0.55, 0.58, 0.6, 0.62, 0.64])},
        {"learner": "forest", "points": points(sizes, [0.55, 0.58, 0.61, 0.69, 0.78, 0.9, 0.99])},
    ]
    for method in ("auto", "power", "linear"):
        assert ask("compare", curves=curves, costs=COSTS, method=method)["crossings"] == []

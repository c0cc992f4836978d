"""A curve must measure what will really be bought, and what it will be tested on."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import load_digits, make_friedman1

import nstar
from nstar.learners.catalogue import bind
from nstar.measuring.protocols import design_for
from nstar.schemas.learners import DEFAULT_LEARNER
from nstar.schemas.measurement import AutoProtocol
from tests.learners.tables import examples_of

ONCE = {"name": "auto", "repeats": 1}
KNN = [{"name": "knn", "params": {"n_neighbors": 1}}]


def codes(result):
    return [notice.code for notice in result.warnings]


@pytest.mark.parametrize("dates", [None, "of the customer", "of the row"])
def test_customers_repeated_give_the_curve_of_the_customers(dates):
    x, y = load_digits(return_X_y=True)
    rng = np.random.default_rng(0)
    customers = pd.DataFrame(x).assign(y=y).sample(400, random_state=0, ignore_index=True)
    frame = customers.reset_index(names="customer").iloc[np.repeat(np.arange(400), 5)]
    job = {"learners": KNN, "group": "customer", "task": "classification"}
    if dates:
        day = rng.random(2000) if dates == "of the row" else np.repeat(rng.random(400), 5)
        frame, job = frame.assign(day=day), job | {"time": "day"}
    rows_each = 4 if dates == "of the row" else 5
    sizes = {"name": "auto", "sizes": [rows_each * 40, rows_each * 300]}
    grouped = nstar.measure(frame, "y", protocol=sizes, **job)
    single = nstar.measure(customers, "y", learners=KNN, protocol=sizes | {"sizes": [40, 300]})
    for ours, theirs in zip(grouped.curves[0].points, single.curves[0].points, strict=True):
        assert ours.err == pytest.approx(theirs.err, abs=2.5 * ours.se)
    assert (grouped.pilot.groups, grouped.pilot.group) == (400, "customer")


def test_folds_with_no_row_in_the_latest_period_are_passed_over():
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=90), "g": np.arange(90) % 10, "t": np.arange(90)}
    frame = pd.DataFrame(columns).query("t < 60 or g < 7").assign(y=lambda rows: 2 * rows.x)
    learners = [{"name": "linear_regression", "params": {"alpha": 1e-9}}]
    result = nstar.measure(frame, "y", group="g", time="t", learners=learners, protocol=ONCE)
    assert result.curves[0].points[-1].value < 1e-6


def test_very_few_groups_forecast_more_rows_from_the_same_groups():
    x = np.random.default_rng(0).normal(size=200)
    frame = pd.DataFrame({"x": x, "site": np.arange(200) // 40, "y": x > 0})
    result = nstar.measure(frame, "y", group="site", protocol=ONCE)
    assert "few_groups" in codes(result)
    assert result.pilot.groups is None


def test_an_enriched_pilot_is_judged_at_the_real_shares():
    rng = np.random.default_rng(0)
    fraud = np.arange(6000) % 2 == 0
    frame = pd.DataFrame(
        {"x": rng.normal(size=6000) + 3 * fraud, "y": np.where(fraud, "fraud", "ok")}
    )
    job = {"learners": [{"name": "logistic_regression"}], "protocol": ONCE}
    result = nstar.measure(frame, "y", class_shares={"fraud": 0.03}, **job)
    threshold = 1.5 + np.log(0.97 / 0.03) / 3
    bayes = 0.03 * norm.cdf(threshold - 3) + 0.97 * norm.sf(threshold)
    assert result.curves[0].points[-1].err == pytest.approx(bayes, abs=0.002)
    assert result.pilot.baseline == pytest.approx(0.03)
    assert "class_shares_assumed" in codes(result)


def test_a_test_set_comes_from_a_frame_or_a_file(tmp_path):
    x = np.random.default_rng(0).choice([-1, 1], 150)
    frame = pd.DataFrame({"x": x, "g": np.arange(150) // 3, "y": (x > 0) ^ (np.arange(150) >= 100)})
    frame[100:].to_csv(tmp_path / "test.csv", index=False)
    first, second = (
        nstar.measure(frame[:100], "y", test_dataset=test, group="g", protocol=ONCE)
        for test in (frame[100:], tmp_path / "test.csv")
    )
    last = first.curves[0].points[-1]
    assert first.curves == second.curves
    assert (last.n, last.n_test, last.err, first.pilot.rows) == (99, 50, 1, 100)
    assert "groups_in_test" in codes(first)
    with pytest.raises(nstar.InputError, match="Every group of the dataset"):
        nstar.measure(frame, "y", test_dataset=frame, group="g")


def test_cents_and_dollars_give_the_same_curve():
    x, y = make_friedman1(150, noise=1, random_state=0)
    dollars, cents = (nstar.measure(x, y * unit).curves[0].points for unit in (1, 100))
    assert [p.runs for p in cents] == [p.runs for p in dollars]
    assert [p.value for p in cents] == pytest.approx([100 * p.value for p in dollars], rel=1e-9)


def test_out_of_bag_votes_are_as_good_as_votes_on_new_rows():
    """A vote that leaked its own label would be far better, and one of too few trees worse."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 6000))
    y = (x[0] + rng.normal(size=6000) > 0).astype(int)
    forest, (own, new) = (
        bind(DEFAULT_LEARNER, examples_of(list(x), y)),
        np.split(np.arange(6000), 2),
    )
    out_of_bag = forest.fit_out_of_bag(own, new, 0).scores[:, 1]
    usual = forest.fit_prefixes(own, np.array([3000]), new, 1).scores[:, 1]
    briers = np.mean((out_of_bag[own] - y[own]) ** 2), np.mean((usual - y[new]) ** 2)
    assert briers[0] == pytest.approx(briers[1], abs=0.012)
    assert len(np.unique(out_of_bag[own])) > 1000  # as about 100 votes give, and 37 do not


@pytest.mark.parametrize(
    ("rows", "rare", "bagged", "largest", "fewest_tested"),
    [
        (10_000, 2, True, 9_999, 10_000),
        (100_000, 2, True, 99_999, 25_000),
        (100_000, 2, False, 80_000, 33_333),
        (100_000, 200, True, 99_999, 100_000),
        (1_000_000, 2, True, 900_000, 200_000),
    ],
)
def test_large_tables_stop_testing_once_enough_rows_tell(
    rows, rare, bagged, largest, fewest_tested
):
    examples = examples_of([np.zeros(rows)], np.arange(rows) % rare == 0)
    design = design_for(AutoProtocol(), examples, 0, bagged)
    tested = [
        rows if n == design.out_of_bag else rows * design.fits(n) // k
        for n, k in design.folds.items()
    ]
    assert (len(design.folds), max(design.folds), min(tested)) == (13, largest, fewest_tested)
    assert all(n <= rows - rows / k for n, k in design.folds.items())


def test_a_large_tables_largest_size_lies_on_its_curve():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(10_000, 2))
    y = x[:, 0] ^ (rng.random(10_000) < 0.2)
    last = nstar.measure(x, y, protocol=ONCE).curves[0].points[-1]
    assert (last.n, last.n_test) == (9_999, 10_000)
    assert last.err == pytest.approx(np.mean(y != x[:, 0]))

"""A rare class keeps a small pilot at the majority's error, whether or not it can be learned."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import nstar

ROWS = 150
COSTS = {"per_example": 1, "per_error": 2, "score_set_size": 50_000}


def rare_class(seed, rows=ROWS):
    x = np.random.default_rng(seed).normal(size=(rows, 25))
    return x, x[:, 0] + x[:, 1] > 1.6


def no_better(result):
    (notice,) = (w for w in result.warnings if w.code == "no_better_than_majority")
    return notice.message


@pytest.mark.parametrize("seed", [0, 5, 6])  # pilots that have not yet beaten guessing
def test_a_rare_class_that_is_being_learned_is_worth_more_rows(seed):
    result = nstar.measure(*rare_class(seed), costs=COSTS)
    advice = result.curves[0].advice
    assert "more examples may change that" in no_better(result)
    assert advice.additional > ROWS

    x, y = rare_class(100 + seed, advice.n_star + 4000)
    now, then = (
        1 - RandomForestClassifier(30, random_state=0).fit(x[:n], y[:n]).score(x[-4000:], y[-4000:])
        for n in (ROWS, advice.n_star)
    )
    assert (now - then) * COSTS["per_error"] * COSTS["score_set_size"] > advice.data_cost


@pytest.mark.parametrize("seed", range(3))
def test_the_same_labels_shuffled_buy_nothing(seed):
    x, y = rare_class(seed)
    shuffled = np.random.default_rng(seed).permutation(y)
    result = nstar.measure(x, shuffled, costs=COSTS | {"score_set_size": 1e9})
    assert "Better features" in no_better(result)
    assert result.curves[0].advice.verdict != "buy"
    assert result.curves[0].advice.order_now <= ROWS


def test_a_jobs_points_and_pilot_give_its_advice_again():
    result = nstar.measure(*rare_class(0), costs=COSTS)
    curve = result.curves[0]
    assert nstar.optimize(points=curve.points, pilot=result.pilot, costs=COSTS) == curve.advice


@pytest.mark.parametrize(
    "options", [{"group": "site"}, {"metric": "auc"}, {"learners": [{"name": "naive_bayes"}]}]
)
def test_every_learners_scores_are_compared_with_the_labels(options):
    x, y = rare_class(0)
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "site": np.arange(ROWS) // 5, "y": y})
    assert nstar.measure(table, "y", **options).curves[0].points[-1].vote_correlation > 0.6

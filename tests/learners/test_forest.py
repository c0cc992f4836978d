from dataclasses import replace

import numpy as np
import pytest
from sklearn import datasets

from tests.learners.tables import errors, examples_of, fit, mixed_table


@pytest.mark.parametrize("name", ["wine", "breast_cancer", "digits"])
def test_as_accurate_as_scikit_learns_forest(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    examples, gaps = examples_of(list(x.T), y), []
    for seed in range(3):
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
        ours, theirs = (errors(n, examples, train, test) for n in ("fast_forest", "random_forest"))
        gaps.append(ours - theirs)
    assert np.mean(gaps) < 0.012


def test_a_prediction_does_not_depend_on_the_other_test_rows():
    examples = mixed_table(0)
    together = fit("fast_forest", examples, range(200), range(200, 300), n_estimators=3)
    apart = fit("fast_forest", examples, range(200), range(200, 220), n_estimators=3)
    np.testing.assert_array_equal(apart.by_row(), together.by_row()[:, :20])


def test_a_tree_sees_a_bootstrap_sample():
    """It leaves out 1/e of the rows, and guesses half of those right."""
    rng = np.random.default_rng(0)
    examples = examples_of([rng.normal(size=4000)], rng.integers(2, size=4000))
    error = errors("fast_forest", examples, range(4000), range(4000), n_estimators=1)
    assert error == pytest.approx(0.5 / np.e, abs=0.02)


@pytest.mark.parametrize("missing_like", [-1, 1])
def test_missing_numbers_go_to_the_side_that_they_resemble(missing_like):
    x = np.tile([-2.0, -1, 1, 2, np.nan], 40)
    examples = examples_of([x], np.nan_to_num(x, nan=missing_like) > 0)
    assert errors("fast_forest", examples, range(150), range(150, 200), max_depth=1) == 0


def test_more_distinct_numbers_than_bins():
    x = np.random.default_rng(0).lognormal(sigma=5, size=30_000)
    examples = examples_of([x], x > 7)
    assert errors("fast_forest", examples, range(20_000), range(20_000, 30_000)) < 5e-4


def test_limits_on_growth():
    a, b = np.random.default_rng(0).integers(2, size=(2, 400))
    examples, rows = examples_of([a, b], a ^ b), range(400)
    assert errors("fast_forest", examples, rows, rows, max_depth=2) == 0
    assert errors("fast_forest", examples, rows, rows, max_depth=1) > 0.2
    assert errors("fast_forest", examples, rows, rows, min_samples_leaf=150) > 0.2


@pytest.mark.parametrize(("rule", "finds"), [(None, True), (1.0, True), (99, True), (1, False)])
def test_columns_tried(rule, finds):
    """One stump finds the one useful column of 50 only if it tries it."""
    x = np.random.default_rng(0).integers(2, size=(50, 200))
    params = {"n_estimators": 1, "max_depth": 1, "max_features": rule}
    error = errors("fast_forest", examples_of(list(x), x[7]), range(200), range(200), **params)
    assert (error == 0) == finds


def mean_errors(examples, names=("fast_forest", "random_forest"), **params):
    train, test = np.array_split(np.random.default_rng(0).permutation(len(examples.labels)), 2)
    fits = (fit(name, examples, train, test, **params) for name in names)
    return [np.abs(each.scores[:, 0] - examples.targets[test]).mean() for each in fits]


def regression_of(columns, targets, n_values=None):
    examples = examples_of(columns, np.zeros(len(targets)), n_values)
    return replace(examples, classes=(), targets=np.asarray(targets, float))


@pytest.mark.parametrize("noise", [0, 2])
def test_predicts_numbers_as_well_as_scikit_learns_forest(noise):
    x, y = datasets.make_friedman1(1200, noise=noise, random_state=0)
    ours, theirs = mean_errors(regression_of(list(x.T), y), n_estimators=40)
    assert ours < 1.03 * theirs


def test_one_split_finds_the_best_set_of_nominal_values():
    codes = np.arange(1200) % 12
    examples = regression_of([codes], np.isin(codes, [0, 3, 4, 9, 11]), [12])
    assert mean_errors(examples, ["fast_forest"], max_depth=1) == [0]


def test_one_huge_number_does_not_blur_the_rest():
    x = np.random.default_rng(0).random(2000)
    examples = regression_of([x], np.where(x == x.max(), 1e7, x))
    predicted = fit("fast_forest", examples, range(2000), range(2000)).scores[:, 0]
    assert np.abs(predicted - x)[x < 0.99].max() < 0.01

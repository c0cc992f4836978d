"""The curves that training measures for itself."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.dummy import DummyClassifier

from training import learners
from training.pilots import measure_random_pilot, read_pilots
from training.problems import random_problem
from training.tables import read_simulated


@pytest.mark.parametrize("seed", range(12))
def test_a_problem_is_a_finite_table_with_two_or_more_classes(seed):
    x, y = random_problem(np.random.default_rng(seed))
    assert len(x) == len(y)
    assert np.isfinite(x).all()
    assert np.bincount(y).all()
    assert y.max() >= 1


def test_the_plain_discriminant_equals_scikit_learns_where_that_fits():
    x, y = load_iris(return_X_y=True)
    anywhere = np.random.default_rng(0).uniform(x.min(axis=0), x.max(axis=0), (500, 4))
    ours, theirs = (
        make().fit(x, y).predict(anywhere)
        for make in (learners.PlainQuadraticDiscriminant, QuadraticDiscriminantAnalysis)
    )
    assert (ours == theirs).mean() > 0.98  # the two may divide by n or by n − 1


def test_guessing_the_majority_errs_on_the_minority():
    y = (np.arange(4000) % 5 == 0).astype(int)
    errors = learners.measure(DummyClassifier, y[:, None], y, [100], 1000, np.random.default_rng(0))
    assert errors.mean(axis=(1, 2)) == pytest.approx([0.2, 0.2], abs=0.025)


def test_a_seed_gives_the_same_curves_again(tmp_path):
    for name in ("first", "again"):
        learners.simulate_curves(2340, tmp_path / f"{name}.npz")
    curves = read_simulated(tmp_path)
    assert len(curves) == 2 * learners.LEARNERS_EACH
    for one, other in zip(curves, curves[learners.LEARNERS_EACH :], strict=False):
        np.testing.assert_array_equal(one.err, other.err)


def test_a_pilot_is_read_back_with_the_truth_around_it(tmp_path):
    measure_random_pilot(3, tmp_path / "pilot.json")
    pilots = {pilot.kind: pilot for pilot in read_pilots(tmp_path)}
    assert pilots.keys() >= {"random, error", "random, auc", "random, log_loss"}
    pilot = pilots["random, error"]
    points = pilot.case.points
    assert pilot.case.true_n[-1] >= 8 * points.pilot_rows
    binomial = np.sqrt(0.25 / points.pilot_rows)
    assert points.err[-1] == pytest.approx(pilot.case.truth(points.n[-1]), abs=3 * binomial)

"""Measured curves against scikit-learn's own functions and against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import learning_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nstar
from nstar.datasets.encoding import encode
from nstar.measuring.protocols import AUTO_MOST_REPEATS, AUTO_TOLERANCE, design_for
from nstar.reading.table import table_from_frame
from nstar.report.document import render_report
from nstar.schemas.measurement import Measurement
from nstar.schemas.reports import ReportRequest

LOGISTIC = [{"name": "logistic_regression"}]
COSTS = {"per_example": 1, "per_error": 2, "score_set_size": 1e5}


@pytest.fixture(scope="module")
def wine():
    return load_wine(as_frame=True).frame


@pytest.fixture(scope="module")
def gaussians():
    """Unit normals 1.5 apart, one row in ten being `sick`."""
    rng = np.random.default_rng(0)
    sick = rng.random(20_000) < 0.1
    x = rng.normal(size=len(sick)) + 1.5 * sick
    return pd.DataFrame({"x": x, "y": np.where(sick, "sick", "well")})


@pytest.mark.parametrize(
    "protocol", [{"name": "holdout", "repeats": 5}, {"name": "incremental_cv"}]
)
def test_points_equal_learning_curves_on_the_same_splits(wine, protocol):
    protocol = protocol | {"sizes": [30, 60, 100]}
    result = nstar.measure(wine, "target", estimator=GaussianNB(), protocol=protocol, seed=3)

    measurement = Measurement(label="target", protocol=protocol)
    design = design_for(
        measurement.protocol, encode(table_from_frame(wine), measurement).examples, 3
    )
    trials = [t for repeat in range(design.repeats) for t in design.trials(0, repeat, [30])]
    splits = [design.splits.split(t.folds, t.repeat, fold) for t in trials for fold in t.splits]
    _, train, test = learning_curve(
        GaussianNB(),
        wine.drop(columns="target"),
        wine.target,
        train_sizes=protocol["sizes"],
        cv=[(split.train, split.test) for split in splits],
    )
    points, tested = result.curves[0].points, [len(split.test) for split in splits]
    assert [p.err for p in points] == pytest.approx(1 - np.average(test, 1, tested))
    assert [p.sd for p in points] == pytest.approx(test.std(1, ddof=1), abs=1e-4)
    assert [p.train_err for p in points] == pytest.approx(1 - train.mean(1))
    assert {p.runs for p in points} == {len(splits)}


def test_auto_repeats_until_more_would_not_matter(wine):
    result = nstar.measure(wine, "target", learners=[{"name": "c45"}, {"name": "naive_bayes"}])
    first, second = (curve.points for curve in result.curves)
    assert [p.runs for p in first] == [p.runs for p in second]
    assert len({p.runs for p in first}) > 1
    for p in first + second:
        tolerance = AUTO_TOLERANCE * np.sqrt(max(p.err * (1 - p.err), 1 / p.n) / p.n)
        assert p.n_test == len(wine)
        assert p.runs == AUTO_MOST_REPEATS or p.sd / np.sqrt(p.runs) <= tolerance


def test_a_curve_depends_on_its_seed_alone(wine, monkeypatch):
    def points(learners, seed):
        protocol = {"name": "auto", "repeats": 2}
        return (
            nstar.measure(wine, "target", learners=learners, protocol=protocol, seed=seed)
            .curves[-1]
            .points
        )

    forest = [{"name": "fast_forest"}]
    alone = points(forest, 5)
    assert points(forest, 6) != alone
    monkeypatch.setenv("NSTAR_CORES", "5")
    assert points([{"name": "naive_bayes"}, *forest], 5) == alone


def test_balanced_error_reaches_its_bayes_rate(gaussians):
    result = nstar.measure(gaussians, "y", learners=LOGISTIC, metric="balanced_error")
    assert result.baseline_err == pytest.approx(0.5)
    assert result.curves[0].points[-1].err == pytest.approx(norm.cdf(-0.75), abs=0.01)


def test_unequal_costs_reach_their_bayes_risk_and_price_the_advice(gaussians):
    costly = {"sick": {"well": 20}}
    result = nstar.measure(gaussians, "y", learners=LOGISTIC, error_costs=costly, costs=COSTS)
    threshold = 0.75 + np.log(0.9 / (0.1 * 20)) / 1.5
    risk = np.where(
        gaussians.y == "sick", 20 * (gaussians.x < threshold), gaussians.x > threshold
    ).mean()
    curve = result.curves[0]
    assert result.pilot.error_scale == 20
    assert 20 * curve.points[-1].err == pytest.approx(risk, rel=0.02)
    assert curve.advice.total_cost_now == pytest.approx(risk * 2 * 1e5, rel=0.05)


def test_unknown_class_in_the_costs_is_named(gaussians):
    with pytest.raises(nstar.InputError, match=r"'ill'.*'sick', 'well'"):
        nstar.measure(gaussians, "y", error_costs={"ill": {"well": 20}})


def test_majority_guess_scores_the_baseline(gaussians):
    result = nstar.measure(gaussians, "y", estimator=DummyClassifier())
    assert result.curves[0].points[-1].err == pytest.approx((gaussians.y == "sick").mean())
    assert result.curves[0].points[-1].err == pytest.approx(result.baseline_err)
    assert [notice.code for notice in result.warnings] == ["no_better_than_majority"]


def test_own_pipeline_takes_a_frame_or_arrays_alike(wine):
    columns = ["alcohol", "hue"]
    by_name = make_pipeline(make_column_transformer((StandardScaler(), columns)), GaussianNB())
    shuffled = wine.set_axis(np.arange(len(wine))[::-1])
    first = nstar.measure(shuffled, "target", estimator=by_name, costs=COSTS)
    second = nstar.measure(wine[columns].to_numpy(), wine.target.to_numpy(), estimator=GaussianNB())
    assert [p.err for p in first.curves[0].points] == [p.err for p in second.curves[0].points]
    assert first.curves[0].advice.owned == len(wine)
    assert "GaussianNB" in render_report(ReportRequest(points=first.curves[0].points), first)


def test_own_pipeline_on_raw_text():
    texts = [f"{word} film number {i}" for i, word in enumerate(["fine", "dull"] * 40)]
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))
    result = nstar.measure(texts, ["good", "bad"] * 40, estimator=pipeline)
    assert result.curves[0].points[-1].err == 0


def test_too_few_rows_for_a_curve():
    with pytest.raises(nstar.InputError, match="needs two sizes"):
        nstar.measure(pd.DataFrame({"x": [0.5, 0.25], "y": ["a", "b"]}), "y")

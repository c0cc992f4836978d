import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline

from nstar.errors import InputError
from nstar.learners.models import CLASSIFIERS
from nstar.learners.preparation import Preparation
from nstar.learners.scikit import OwnLearner
from tests.learners.pipelines import ordinary_pipeline, ordinary_transformer
from tests.learners.tables import errors, examples_of, fit, mixed_table, predicted, spec_of

TRAIN, TEST = np.arange(200), np.arange(200, 300)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_agrees_with_the_ordinary_pipeline(name):
    examples = mixed_table(4)
    params = {"max_iter": 15} if name in ("mlp", "gradient_boosting") else {}
    fits = fit(name, examples, TRAIN, TEST, seed=7, **params)
    pipeline = ordinary_pipeline(spec_of(name, **params), examples, TRAIN, 7)
    pipeline.fit(examples.features[TRAIN], examples.labels[TRAIN])
    np.testing.assert_array_equal(predicted(fits)[0], pipeline.predict(examples.features[TEST]))
    assert fits.are_probabilities == (name != "svm")
    if fits.are_probabilities:
        expected = pipeline.predict_proba(examples.features[TEST])
        np.testing.assert_allclose(fits.by_row()[0], expected, atol=1e-6)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("n_train", [5, 300, 1500])
def test_prepares_the_same_matrix_as_scikit_learn(scale, n_train):
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=2000), np.full(2000, 0.1), *rng.integers([3, 600], size=(2000, 2)).T]
    columns = np.where(rng.random((4, 2000)) < 0.1, np.nan, columns)
    examples = examples_of(list(columns), np.arange(2000) % 2, [0, 0, 3, 600])
    preparation, rows = Preparation(examples, scale), np.arange(2000)
    expected = (
        ordinary_transformer(examples, scale)
        .fit(examples.features[:n_train])
        .transform(examples.features)
    )
    np.testing.assert_allclose(preparation.fit(rows[:n_train])(rows), expected, atol=1e-12)


def test_thousands_of_categories_take_little_memory():
    rows = np.arange(10_000)
    examples = examples_of([rows, rows % 2], rows % 2, [10_000, 2])
    tracemalloc.start()
    error = errors("logistic_regression", examples, rows[:9000], rows[9000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert error == 0
    assert peak < 100e6  # a column for each value would take 650 MB


@pytest.mark.parametrize("name", ["gradient_boosting", "mlp"])
@pytest.mark.parametrize("n_rare", [1, 2, 30])
def test_early_stopping_survives_rare_classes(name, n_rare):
    labels = np.arange(100) < n_rare
    examples = examples_of([labels], labels)
    options = {"sizes": [3, 12, 40, 100], "early_stopping": True, "max_iter": 5}
    assert np.isfinite(fit(name, examples, range(100), range(9), **options).scores).all()


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("decision_tree", {"max_features": 99, "min_samples_split": 0.5, "criterion": "entropy"}),
        ("random_forest", {"max_samples": 0.01, "n_estimators": 2, "class_weight": "balanced"}),
        ("gradient_boosting", {"n_estimators": 2, "max_features": 0.1, "max_leaf_nodes": None}),
        ("logistic_regression", {"l1_ratio": 1, "max_iter": 1}),
        ("logistic_regression", {"solver": "newton-cholesky", "C": 1e12}),
        ("knn", {"metric": "cosine", "weights": "distance", "n_neighbors": 3}),
        ("svm", {"kernel": "poly", "max_iter": 1}),
        ("mlp", {"solver": "lbfgs", "hidden_layer_sizes": [2, 2], "max_iter": 2}),
        ("mlp", {"batch_size": 999, "max_iter": 2}),
    ],
)
def test_accepted_parameters_fit(name, params):
    fits = fit(name, mixed_table(0), TRAIN, TEST, sizes=[3, 50], **params)
    assert np.isin(predicted(fits), [0, 1, 2]).all()


def test_a_fit_that_diverges_blames_the_parameters():
    params = {"solver": "sgd", "learning_rate_init": 1, "alpha": 1e12}
    with pytest.raises(InputError, match="mlp cannot be fitted with these parameters"):
        fit("mlp", mixed_table(0), TRAIN, TEST, n_iter_no_change=200, **params)


def test_naive_bayes_is_scikit_learns_on_one_kind_of_column():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=(300, 4))
    y = x.sum(axis=1) + rng.normal(size=300) > 4
    for n_values, peer in [(0, GaussianNB()), (3, CategoricalNB())]:
        fits = fit("naive_bayes", examples_of(list(x.T), y, [n_values] * 4), TRAIN, TEST)
        expected = peer.fit(x[TRAIN], y[TRAIN]).predict(x[TEST])
        np.testing.assert_array_equal(predicted(fits)[0], expected)


def test_a_users_pipeline_gets_their_own_rows_and_labels():
    spam = np.arange(60) % 3 == 0
    frame = pd.DataFrame({"text": np.where(spam, "buy now", "see you")}, index=np.arange(60)[::-1])
    pipeline = make_pipeline(
        make_column_transformer((CountVectorizer(), "text")),
        LogisticRegression(class_weight={10: 2, 9: 1}),
    )
    examples = examples_of([np.zeros(60)], ~spam)  # as text, "10" sorts before "9"
    learner = OwnLearner(pipeline, frame, examples, np.where(spam, 10, 9))
    fits = learner.fit_prefixes(np.arange(40), np.array([40]), np.arange(40, 60), 0)
    np.testing.assert_array_equal(predicted(fits)[0], examples.labels[40:])
    np.testing.assert_array_equal(fits.scores.argmax(axis=1), examples.labels[40:])
    assert not hasattr(pipeline[-1], "coef_")


@pytest.mark.parametrize("own_seed", [None, 1])
def test_a_users_estimator_is_seeded_unless_it_has_a_seed(own_seed):
    examples = mixed_table(0)
    model = make_pipeline(RandomForestClassifier(2, random_state=own_seed))
    learner = OwnLearner(model, examples.features, examples, examples.labels)
    first, again, other = (
        learner.fit_prefixes(TRAIN, np.array([200]), TEST, seed).scores for seed in (0, 0, 5)
    )
    np.testing.assert_array_equal(first, again)
    assert np.array_equal(first, other) == (own_seed is not None)

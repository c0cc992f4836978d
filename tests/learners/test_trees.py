"""The compiled trees against brute force and worked examples."""

import numpy as np
import pandas as pd
import pytest

from nstar.learners.estimators import C45Classifier, InformationNetworkClassifier
from tests.learners.naive_trees import NaiveC45, NaiveNetwork
from tests.learners.tables import errors, examples_of, fit, mixed_table

TRAIN, TEST = np.arange(220), np.arange(220, 300)


def assert_same_tree(fits, naive, size):
    expected = np.array([naive.probabilities(naive.root, row) for row in TEST])
    assert fits.model_size[0] == size
    np.testing.assert_allclose(fits.by_row()[0], expected / expected.sum(1, keepdims=True))


def test_c45_agrees_with_brute_force():
    n_raised = 0
    for seed in range(12):
        examples = mixed_table(seed, missing=seed % 3 * 0.1, classes=2 + seed % 2)
        naive = NaiveC45(examples, TRAIN)
        assert_same_tree(fit("c45", examples, TRAIN, TEST), naive, naive.size(naive.root))
        n_raised += naive.n_raised
    assert n_raised >= 5


@pytest.mark.parametrize(
    ("params", "naive_params"),
    [
        ({"prune": False}, {"prune": False}),
        ({"subtree_raising": False}, {"raising": False}),
        ({"confidence": 0.01}, {"confidence": 0.01}),
        ({"min_samples_leaf": 7}, {"min_leaf": 7}),
    ],
)
def test_c45_parameters(params, naive_params):
    examples = mixed_table(1)
    naive = NaiveC45(examples, TRAIN, **naive_params)
    fits = fit("c45", examples, TRAIN, TEST, **params)
    assert_same_tree(fits, naive, naive.size(naive.root))


@pytest.mark.parametrize("seed", range(8))
def test_network_agrees_with_brute_force(seed):
    examples, alpha = mixed_table(seed, classes=2 + seed % 2), [0.001, 0.02][seed // 4]
    naive = NaiveNetwork(examples, TRAIN, alpha)
    fits = fit("information_network", examples, TRAIN, TEST, alpha=alpha)
    assert naive.size > 1
    assert_same_tree(fits, naive, naive.size)


def test_c45_grows_quinlans_golf_tree():
    golf = pd.DataFrame(
        {
            "outlook": [{"s": "sunny", "o": "overcast", "r": "rain"}[c] for c in "ssorrrossrsoor"],
            "temperature": [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71],
            "humidity": [85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80],
            "windy": [c == "t" for c in "ftfffttfffttft"],
        }
    )
    model = C45Classifier().fit(golf, list("nnyyynynyyyyyn"))
    assert (model.root_feature_, model.tree_size_, model.n_leaves_) == (0, 8, 5)
    sunny = golf.iloc[[0, 0]].assign(humidity=[75, 76])  # 75 is a training value, 77.5 the midpoint
    assert list(model.predict(sunny)) == ["y", "n"]
    unknown = golf.iloc[[0]].assign(humidity=np.nan)  # three sunny days of five had no play
    np.testing.assert_allclose(model.predict_proba(unknown), [[0.6, 0.4]])


@pytest.mark.parametrize(("n", "size"), [(6, 1), (8, 3)])
def test_network_splits_only_when_significant(n, size):
    """A perfect even split has G = 2n·ln 2, which passes 10.83 from n = 8."""
    x = np.arange(n) % 2
    assert InformationNetworkClassifier().fit(x[:, None], x).tree_size_ == size


@pytest.mark.parametrize("name", ["c45", "information_network", "fast_forest"])
@pytest.mark.parametrize("scale", [1e-300, 1e305])
def test_units_do_not_matter(name, scale):
    examples = mixed_table(0)
    expected = fit(name, examples, TRAIN, TEST).by_row()
    examples.features[:, 0] *= scale
    np.testing.assert_array_equal(fit(name, examples, TRAIN, TEST).by_row(), expected)


def test_a_tree_a_thousand_nodes_deep():
    """Stripes of 30 rows can only be peeled off one at a time."""
    x = np.arange(36_000)
    model = C45Classifier().fit(x[:, None], x // 30 % 2)
    assert model.depth_ > 1000
    assert model.score(x[::97, None], x[::97] // 30 % 2) == 1


@pytest.mark.parametrize("name", ["c45", "information_network", "fast_forest"])
def test_thousands_of_informative_categories(name):
    rng = np.random.default_rng(0)
    codes = np.concatenate([rng.integers(20, size=20_000) * 250, np.arange(5000), [0] * 10])
    examples = examples_of([codes], codes // 250 % 2, [5000])
    params = {"n_estimators": 3} if name == "fast_forest" else {}
    assert errors(name, examples, range(500, len(codes)), range(500), **params) == 0

"""Costs that cannot be advised on are refused before the first fit."""

import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import nstar
from nstar.errors import InputError
from nstar.schemas.learners import SINGLE_TREES

X, Y = load_iris(return_X_y=True)
COSTS = {"per_example": 1, "per_error": 2, "score_set_size": 10_000}
PER_NODE = COSTS | {"per_node": 5}


class NeverFitted(GaussianNB):
    def fit(self, X, y):
        pytest.fail("measuring began")


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"costs": PER_NODE}, "NeverFitted has none"),
        ({"costs": COSTS | {"per_example": 0}}, "free examples"),
        ({"costs": COSTS | {"tiers": [{"from_quantity": 9, "per_example": 0}]}}, "free examples"),
        ({"costs": COSTS, "max_n": 149}, "150 examples you own"),
    ],
)
def test_hopeless_terms_cost_no_fit(terms, cause):
    with pytest.raises(InputError, match=cause):
        nstar.measure(X, Y, estimator=NeverFitted(), progress=False, **terms)


@pytest.mark.parametrize(
    "model",
    [
        {"learners": [{"name": name} for name in SINGLE_TREES]},
        {"estimator": make_pipeline(StandardScaler(), DecisionTreeClassifier())},
    ],
)
def test_single_trees_may_be_priced_by_the_node(model):
    protocol = {"name": "auto", "repeats": 1}
    result = nstar.measure(X, Y, costs=PER_NODE, protocol=protocol, progress=False, **model)
    assert all(curve.advice.model_cost >= 5 for curve in result.curves)

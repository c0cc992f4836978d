import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from nstar.learners.estimators import C45Classifier, InformationNetworkClassifier
from tests.learners.tables import fit, mixed_table, predicted

ESTIMATORS = {"c45": C45Classifier, "information_network": InformationNetworkClassifier}


@parametrize_with_checks([C45Classifier(), InformationNetworkClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("seed", range(3))
def test_predicts_as_the_learner_in_a_job_does(name, seed):
    examples = mixed_table(seed, rows=600)
    frame = pd.DataFrame(examples.features)
    for column in np.flatnonzero(examples.n_values):
        codes = frame[column].fillna(-1).astype(int)
        frame[column] = pd.Categorical.from_codes(codes, range(examples.n_values[column]))
    model = ESTIMATORS[name]().fit(frame[:400], examples.labels[:400])
    fits = fit(name, examples, range(400), range(400, 600))
    np.testing.assert_array_equal(model.predict(frame[400:]), predicted(fits)[0])
    assert model.tree_size_ == fits.model_size[0]


@pytest.mark.parametrize("estimator", ESTIMATORS.values())
@pytest.mark.parametrize("form", [pd.DataFrame, pd.DataFrame.convert_dtypes, np.array, "rows"])
def test_text_and_missing_cells_need_no_preparation(estimator, form):
    def given(colours):
        frame = pd.DataFrame({"size": ([1.5, None] * 30)[: len(colours)], "colour": colours})
        return frame.to_numpy().tolist() if form == "rows" else form(frame)

    model = estimator().fit(given(["red", "red", "blue"] * 20), ["hot", "hot", "cold"] * 20)
    assert model.categories_[0] is None
    np.testing.assert_allclose(
        model.predict_proba(given(["blue", "red", "green", None])),
        [[1, 0], [0, 1], [1 / 3, 2 / 3], [1 / 3, 2 / 3]],
    )


@pytest.mark.parametrize("column", [0, "code"])
def test_numbers_can_be_declared_nominal(column):
    frame = pd.DataFrame({"code": np.arange(60) % 4})
    model = C45Classifier(categorical_features=[column]).fit(frame, frame["code"] % 2)
    assert (model.depth_, model.n_leaves_) == (1, 4)
    assert list(model.predict(pd.DataFrame({"code": [3.0, 2.0]}))) == [1, 0]


@pytest.mark.parametrize(
    ("model", "column", "named"),
    [
        (C45Classifier(confidence=2), [1, 2], "confidence"),
        (C45Classifier(categorical_features=["y"]), [1, 2], "no column's name"),
        (C45Classifier(), [1, np.inf], "infinity"),
        (C45Classifier(), pd.date_range("2020", periods=2), "holds times"),
    ],
)
def test_bad_input_is_named(model, column, named):
    with pytest.raises(ValueError, match=named):
        model.fit(pd.DataFrame({"x": column}), [0, 1])

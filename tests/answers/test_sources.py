import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.datasets import load_iris
from sklearn.model_selection import learning_curve
from sklearn.naive_bayes import GaussianNB

from nstar.answers.catalogue import QUESTIONS
from nstar.answers.fit import fit
from nstar.errors import InputError
from nstar.schemas.fits import FitRequest
from nstar.schemas.points import MAX_POINTS, Point
from tests.answers.asking import COSTS, HALVING, REALISTIC, ask, points


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_documented_example_is_answered(name):
    (example,) = QUESTIONS[name].request.model_json_schema()["examples"]
    reply = ask(name, **example)
    assert reply["b"] > 0
    assert (reply["method"], reply["warnings"]) == ("auto", [])


@pytest.mark.parametrize("sources", [{}, {"points": HALVING, "power_law": {"a": 1, "b": 1}}])
def test_a_request_has_exactly_one_source(sources):
    with pytest.raises(ValidationError, match="exactly one of"):
        ask("fit", **sources)


def test_a_job_needs_a_service():
    with pytest.raises(InputError, match="running service"):
        ask("fit", job_id="abc")


def test_order_does_not_matter():
    assert ask("optimize", points=REALISTIC[::-1], costs=COSTS) == ask(
        "optimize", points=REALISTIC, costs=COSTS
    )


def test_repeated_sizes_are_averaged():
    reply = ask("fit", points=points([400, 100, 1600, 100, 400], [0.12, 0.19, 0.05, 0.21, 0.08]))
    assert (reply["a"], reply["b"]) == pytest.approx((2, 0.5))


def test_dumped_points_post_back():
    dumped = [Point(**point).model_dump() for point in REALISTIC]
    assert dumped[0]["accuracy"] is None
    assert ask("project", points=dumped, sizes=[5000]) == ask(
        "project", points=REALISTIC, sizes=[5000]
    )


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"n": 5}, "needs `value`, `err` or `accuracy`"),
        ({"n": 5, "err": 0.1, "accuracy": 0.1}, "add up"),
    ],
)
def test_a_point_has_one_error(point, message):
    with pytest.raises(ValidationError, match=message):
        ask("fit", points=[*HALVING, point])


def test_scikit_learn_arrays_are_taken_as_they_are():
    arrays = learning_curve(
        GaussianNB(), *load_iris(return_X_y=True), shuffle=True, random_state=0, return_times=True
    )
    sizes, train, test = arrays[:3]
    lists = [array.tolist() for array in arrays[:3]]
    named = dict(zip(("train_sizes", "train_scores", "test_scores"), lists, strict=True))
    for given in (arrays, arrays[:3], lists, named):
        read = FitRequest(points=given).points.points()
        assert [point.n for point in read] == sizes.tolist()
        assert [point.accuracy for point in read] == pytest.approx(test.mean(axis=1))
        assert [point.sd for point in read] == pytest.approx(test.std(axis=1, ddof=1))
        assert [point.train_err for point in read] == pytest.approx(1 - train.mean(axis=1))
    assert ask("fit", points=lists)["b"] == fit(FitRequest(points=arrays)).b


def test_failed_fits_in_the_arrays_are_left_out():
    scores = np.array([[np.nan, np.nan], [0.8, np.nan], [0.9, 0.9]])
    read = FitRequest(points=(np.array([5, 100, 400]), scores, scores)).points.points()
    assert [(point.n, point.runs) for point in read] == [(100, 1), (400, 2)]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([[10, 20], [[-0.3], [-0.2]], [[-0.6], [-0.5]]], "not accuracies"),
        ([[10, 20], [[0.9]], [[0.8]]], "one row for each"),
        ([[100, 0.2], [400, 0.1]], "Give points as"),
        ([[100, 0.2], [400, 0.1], [1600, 0.05]], "Give points as"),
    ],
)
def test_other_arrays_are_refused(arrays, message):
    with pytest.raises((ValidationError, InputError), match=message):
        ask("fit", points=arrays)


def test_too_many_points_are_refused():
    with pytest.raises(ValidationError, match="at most 100000"):
        FitRequest(points=[Point(n=1, err=0.1)] * (MAX_POINTS + 1))


def test_sizes_too_close_for_their_errors_are_refused():
    with pytest.raises(InputError, match="further apart"):
        ask("fit", points=points([1_000_000, 1_000_001], [0.5, 0.1]))

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_digits
from sklearn.neighbors import KNeighborsClassifier

import nstar
from nstar.datasets.sources.builtin import load_builtin
from nstar.measuring.lineup import line_up
from nstar.reading.table import table_from_frame
from nstar.schemas.measurement import Measurement

RANDOM = np.random.default_rng(0)
WHO = RANDOM.permutation(np.repeat(np.arange(150), 6))
TRAITS, NOISE = RANDOM.normal(size=(150, 4)), RANDOM.normal(size=(900, 4))
NUMBERS = TRAITS[:, 0] + RANDOM.normal(size=150)
CLASSES = NUMBERS > 0
NAMES = np.char.add("p", WHO.astype(str))


def group_of(frame, **job):
    return line_up(table_from_frame(frame), Measurement(label="y", **job)).measurement.group


def visits(y=CLASSES[WHO], spread=0.1, **columns):
    return pd.DataFrame(TRAITS[WHO] + spread * NOISE).assign(y=y, **columns)


@pytest.mark.parametrize(
    "frame",
    [
        visits(who=NAMES),
        visits(who=WHO * 7),
        visits(NUMBERS[WHO], who=NAMES),
        visits(spread=0, who=WHO),
        visits(spread=100, who=NAMES),
        visits(CLASSES[WHO] ^ (NOISE[:, 0] > 1.5), who=NAMES),
    ],
    ids=["words", "numbers", "regression", "copies", "only the name", "noisy labels"],
)
def test_groups_are_found_under_any_name(frame):
    assert group_of(frame) == "who"


def test_a_job_measures_by_the_groups_unless_told_not_to():
    frame, protocol = visits(who=NAMES), {"name": "auto", "sizes": [200, 600], "repeats": 1}
    found, named, refused = (
        nstar.measure(frame, "y", protocol=protocol, progress=False, **job)
        for job in ({}, {"group": "who"}, {"keep": ["who"]})
    )
    assert found.curves[0].points == named.curves[0].points
    assert found.curves[0].points[-1].err > 3 * refused.curves[0].points[-1].err
    assert (found.pilot.group, refused.pilot.group) == ("who", None)
    assert "groups_found" in [notice.code for notice in found.warnings]


def test_an_own_estimator_is_measured_by_the_groups_too():
    result = nstar.measure(
        visits(np.where(CLASSES[WHO], RANDOM.choice(["Yes", "yes"], 900), "no"), who=NAMES),
        "y",
        estimator=KNeighborsClassifier(1),
        exclude=["who"],
        protocol={"name": "auto", "sizes": [200, 600], "repeats": 1},
        progress=False,
    )
    assert (result.pilot.group, result.pilot.classes) == ("who", 2)
    assert 0.25 < result.curves[0].points[-1].err < 0.5


def test_an_excluded_column_still_gives_the_groups():
    assert group_of(visits(who=NAMES), exclude=["who"]) == "who"


def innocent_tables():
    x, digit = load_digits(return_X_y=True)
    kind = np.char.add("k", digit.astype(str))
    yield pd.DataFrame(x).assign(y=digit % 2, kind=kind)  # a finer form of the label
    yield pd.DataFrame(x).assign(y=2 * digit + (x[:, 20] > 7), kind=kind)  # a coarser one
    yield visits(NOISE[:, 0] + TRAITS[WHO, 0] > 0, spread=1, patient_id=NAMES)  # no flattery
    yield pd.DataFrame(NOISE).assign(
        y=2 * NUMBERS[WHO % 40] + NOISE[:, 0], town=np.char.add("t", (WHO % 40).astype(str))
    )
    yield load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": "y"})
    for name in ("iris", "wine", "digits"):
        yield load_builtin(name).frame.rename(columns={"class": "y"})


def test_ordinary_features_are_no_groups():
    assert [group_of(frame) for frame in innocent_tables()] == [None] * 8

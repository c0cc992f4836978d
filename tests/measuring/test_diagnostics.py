import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import nstar
from nstar.datasets.encoding import encode
from nstar.datasets.sources.builtin import load_builtin
from nstar.learners.catalogue import bind
from nstar.measuring.diagnostics import diagnose
from nstar.measuring.splits import Folds, splits_for
from nstar.reading.table import table_from_frame
from nstar.schemas.learners import DEFAULT_LEARNER
from nstar.schemas.tables import Roles

ROWS = 1500
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(ROWS, 3))
NOISE = RANDOM.normal(size=ROWS)
NUMBERS = X[:, 0] + X[:, 1] + 0.5 * NOISE
CLASSES = (NUMBERS > 0).astype(int)
WEAK = (X[:, 0] + 3 * NOISE > 0).astype(int)
IS_LATE = np.arange(ROWS) >= ROWS / 3
SOME = RANDOM.random(ROWS)


def found(table, label="y", **roles):
    examples = encode(table, Roles(label=label, **roles)).examples
    splits = splits_for(examples, 0.2, 0, Folds)
    keep = roles.get("keep", [])
    notices = diagnose(examples, splits, lambda: bind(DEFAULT_LEARNER, examples), keep, 0)
    return {notice.code: notice.message for notice in notices}


def table(y, x=X, **columns):
    return table_from_frame(pd.DataFrame(x).assign(y=y, **columns))


@pytest.mark.parametrize(
    ("y", "leak"),
    [
        (CLASSES, np.where(CLASSES, "closed", "open")),
        (CLASSES, np.where(CLASSES, SOME, np.nan)),
        (WEAK, np.where(WEAK & (SOME < 0.9), RANDOM.choice([*"ABCDEF"], ROWS), None)),
        (WEAK, WEAK ^ (SOME < 0.08)),
        (NUMBERS, np.exp(NUMBERS)),
        (NOISE, NOISE + 0.1 * SOME),
    ],
    ids=["copy", "blank", "mostly blank", "noisy copy", "function", "noisy number"],
)
def test_a_leak_is_named_until_it_is_kept_or_excluded(y, leak):
    data = table(y, refund=leak)
    assert found(data)["label_leak"].startswith("'refund' may")
    assert found(data, exclude=["refund"]) == found(data, keep=["refund"]) == {}


def test_a_job_gives_the_error_with_and_without_leaks_that_stand_in_for_each_other():
    frame = pd.DataFrame({"x": X[:, 2], "y": WEAK, "code": WEAK * 7, "name": WEAK == 1})[:300]
    result = nstar.measure(
        frame, "y", protocol={"name": "auto", "sizes": [20, 40], "repeats": 1}, progress=False
    )
    [message] = [notice.message for notice in result.warnings if notice.code == "label_leak"]
    assert message.startswith("'code', 'name' may")
    without = float(message.split("0% with them and ")[1].partition("%")[0])
    assert without == pytest.approx(50, abs=8)


@pytest.mark.parametrize("y", [WEAK, NOISE], ids=["classes", "numbers"])
def test_imperfect_leaks_that_stand_in_for_each_other_are_named_together(y):
    noisy = (y ^ (some < 0.05) if y is WEAK else y + 0.2 * some for some in (SOME, SOME[::-1]))
    message = found(table(y, refund=next(noisy), closed=next(noisy)))["label_leak"]
    assert "'refund'" in message
    assert "'closed'" in message


def test_the_check_for_leaks_keeps_groups_whole():
    group = np.arange(ROWS) // 15
    data = table(WEAK[group], X[group, :1], g=group)
    assert "label_leak" in found(data, exclude=["g"])
    assert found(data, group="g") == {}


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits", "tic-tac-toe"])
def test_the_built_in_tables_raise_no_alarm(name):
    assert found(load_builtin(name), "class") == {}


@pytest.mark.parametrize(
    "y",
    [
        CLASSES,
        NUMBERS,
        2 * X[:, 0] + 0.5 * NOISE,
        (3 * X[:, 0] + NOISE > 0).astype(int),
        np.arange(ROWS) < 3,
    ],
    ids=["classes", "numbers", "one strong number", "one strong feature", "rare class"],
)
def test_random_rows_raise_no_alarm_however_they_are_sorted(y):
    for order in (np.arange(ROWS), np.argsort(y, kind="stable"), np.argsort(X[:, 0])):
        assert found(table(y[order], X[order])) == {}


@pytest.mark.parametrize(
    "y",
    [
        CLASSES ^ (IS_LATE & (SOME < 0.2)),
        CLASSES ^ (~IS_LATE & (SOME < 0.2)),
        NUMBERS + IS_LATE * RANDOM.normal(size=ROWS),
    ],
    ids=["later labels", "earlier labels", "later numbers"],
)
def test_a_stretch_of_bad_labels_is_found(y):
    message = found(table(y))["not_a_random_sample"]
    assert int(message.split("on the first ")[1].partition("%")[0]) == pytest.approx(33, abs=10)
    assert found(table(y[order := RANDOM.permutation(ROWS)], X[order])) == {}


def test_rows_that_a_model_chose_are_found():
    frame = load_builtin("digits").frame.sample(frac=1, random_state=0)
    x, y = frame.drop(columns="class"), frame["class"]
    votes = np.sort(
        RandomForestClassifier(30, random_state=0).fit(x[:300], y[:300]).predict_proba(x)
    )
    hardest = 300 + np.argsort((votes[:, -1] - votes[:, -2])[300:])[:500]
    rows = np.append(np.arange(300), np.sort(hardest))
    assert "not_a_random_sample" in found(table_from_frame(frame.iloc[rows]), "class")

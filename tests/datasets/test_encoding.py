import numpy as np
import pandas as pd
import pytest

from nstar.datasets.encoding import encode, examine
from nstar.datasets.roles import resolve_roles
from nstar.errors import InputError
from nstar.reading.table import table_from_frame
from nstar.schemas.tables import Roles
from tests.datasets.files import codes

ROWS = 200
NOISE = np.random.default_rng(0).normal(size=ROWS)
SORTED_LABELS = np.repeat(["no", "yes"], ROWS // 2)
SHUFFLED = np.random.default_rng(1).permutation(ROWS)


def table(**columns):
    return table_from_frame(pd.DataFrame({"y": SORTED_LABELS, "noise": NOISE} | columns))


def encoded(columns, **roles):
    return encode(table(**columns), Roles(label="y", **roles))


def examined(columns, **roles):
    data, roles = table(**columns), Roles(label="y", **roles)
    return {note.code: note.message for note in examine(data.summary, roles, encode(data, roles))}


def feature_names(result):
    return [block.name for block in result.examples.blocks]


@pytest.mark.parametrize(
    ("columns", "roles", "field", "cause"),
    [
        ({"outcome": SORTED_LABELS}, {"label": "outcom"}, "label", "Did you mean 'outcome'"),
        ({}, {"label": "noise", "task": "classification"}, "label", "is a measurement"),
        ({}, {"task": "regression"}, "label", "'y' holds classes"),
        ({"y": pd.date_range("2020", periods=ROWS)}, {}, "label", "holds dates"),
        ({"y": [f"p{i}" for i in range(ROWS)]}, {}, "label", "identifier"),
        ({"y": "a"}, {}, "label", "one class"),
        ({}, {"group": "nose"}, "group", "Did you mean 'noise'"),
        ({}, {"group": "y"}, "group", "is the label"),
        ({"site": "a"}, {"group": "site"}, "group", "two or more"),
        ({"season": SORTED_LABELS}, {"time": "season"}, "time", "no order"),
        ({}, {"exclude": ["zzz"]}, "exclude", "The columns are 'y', 'noise'"),
        ({}, {"exclude": ["noise"]}, "label", "No column is left"),
    ],
)
def test_roles_that_cannot_work_are_refused(columns, roles, field, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        resolve_roles(table(**columns).summary, Roles(**{"label": "y"} | roles))
    assert refusal.value.field == field


def test_numbered_classes_are_named_without_a_point_in_code_point_order():
    examples = encoded({"y": np.tile([10.0, 2.0], ROWS // 2)}).examples
    assert examples.classes == ("10", "2")
    assert examples.labels[:2].tolist() == [0, 1]


def test_rows_with_no_label_are_left_out_and_counted():
    result = encoded({"y": [None, "", *SORTED_LABELS[2:]]})
    assert result.kept_rows.tolist() == list(range(2, ROWS))
    np.testing.assert_array_equal(result.examples.features[:, 0], NOISE[2:])
    assert result.examples.features.flags.f_contiguous
    assert "2 rows" in result.warnings[0].message


@pytest.mark.parametrize("word", ["NA", "None"])
@pytest.mark.parametrize("header", ["x,region,other", "x,class,other"])
def test_a_class_that_looks_like_a_gap_stays_a_class(read, word, header):
    rows = f"1,{word},a\n{word},EU,b\n" * 10
    result = encode(read(f"{header}\n{rows}"), Roles(label=header.split(",")[1]))
    assert result.examples.classes == ("EU", word)
    assert (len(result.kept_rows), codes(result)) == (20, ["class_like_missing"])


@pytest.mark.parametrize("label", ["class", "region"])
@pytest.mark.parametrize(("cell", "classes"), [("NA", ("a", "b")), ("3", ("NA", "a", "b"))])
def test_a_rare_na_is_no_label_only_where_the_file_uses_it_for_gaps(read, label, cell, classes):
    data = read(f"{label},x\n" + "a,1\nb,2\n" * 10 + f"NA,1\na,{cell}\n")
    assert encode(data, Roles(label=label)).examples.classes == classes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.arange(1, ROWS + 1)),
        ("x", np.arange(5000, 5000 - ROWS, -1)),
        ("x", np.delete(np.arange(ROWS + 20), np.arange(0, 200, 10))),
        ("x", SHUFFLED),
        ("x", 70_000 + 50 * np.arange(ROWS)),
        ("x", 313 + np.cumsum(2 + SHUFFLED % 9)),
        ("PassengerId", SHUFFLED * 37 + 1000),
        ("order_no", np.arange(ROWS) * 10),
        ("x", [f"A-{i}" for i in SHUFFLED]),
    ],
)
def test_identifiers_are_left_out_unless_kept(name, values):
    result = encoded({name: values})
    assert (feature_names(result), codes(result)) == (["noise"], ["identifier_columns"])
    assert feature_names(encoded({name: values}, keep=[name])) == ["noise", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", SHUFFLED * 37 + 1000),
        ("paid", np.cumsum(SHUFFLED + 1)),
        ("depth", np.arange(ROWS) / 10),
        ("age", SHUFFLED % 60),
        ("price index", SHUFFLED * 3),
        ("id_ratio", NOISE**2),
    ],
)
def test_real_features_stay(name, values):
    result = encoded({name: values})
    assert (feature_names(result), codes(result)) == (["noise", name], [])


def test_a_table_of_identifiers_alone_is_refused():
    with pytest.raises(InputError, match=r"Left out 'noise'.*`keep`"):
        encoded({"noise": np.arange(ROWS)})


def test_thousands_of_categories_are_one_feature():
    frame = pd.DataFrame(
        {"town": [f"t{i % 5000}" for i in range(20_000)], "y": ["a", "b"] * 10_000}
    )
    examples = encode(table_from_frame(frame), Roles(label="y")).examples
    assert (examples.features.shape, examples.n_values.tolist()) == ((20_000, 1), [5000])


def test_dates_and_text_become_features_of_their_own_row_alone():
    columns = {
        "when": pd.date_range("1970-01-02 06:00", periods=ROWS, freq="25h"),
        "review": [f"the {y} thing number {i}" for i, y in enumerate(SORTED_LABELS)],
    }
    result = encoded(columns)
    assert codes(result) == ["date_features", "text_features"]
    assert result.examples.features[0, 1:5].tolist() == [1.25, 1, 4, 6]  # a Friday

    some = pd.DataFrame({"y": SORTED_LABELS, "noise": NOISE} | columns)[::3]
    alone = encode(table_from_frame(some), Roles(label="y"))
    np.testing.assert_array_equal(alone.examples.features, result.examples.features[::3])


def test_groups_and_times_are_no_features():
    site = [None, None, *np.tile(["b", "a"], ROWS // 2 - 1)]
    day = [30, 10, 30, None, *[20] * (ROWS - 4)]
    result = encoded(
        {"site": site, "day": day, "late": 1}, group="site", time="Day", exclude=["late"]
    )
    assert feature_names(result) == ["noise"]
    assert result.examples.groups[:5].tolist() == [0, 0, 2, 2, 1]
    assert result.examples.times[:4].tolist() == [2, 0, 2, 1]
    assert codes(result) == ["missing_times", "missing_groups"]


def test_repeated_rows_are_named_unless_a_group_is_given():
    columns = {"noise": np.repeat(NOISE[:40], 5), "case": np.repeat(SHUFFLED[:40], 5)}
    assert "160 of 200 rows" in examined(columns)["repeated_rows"]
    assert "rows 1, 2, 3, 4, 5" in examined(columns)["repeated_rows"]
    assert examined(columns, group="case") == {}


def test_a_repeating_identifier_is_offered_as_the_group():
    assert "'patient_id'" in examined({"patient_id": SHUFFLED // 4})["likely_group"]

"""Vectors and texts, from a file or a frame to the blocks of the examples."""

import json

import numpy as np
import pandas as pd
import pytest

from nstar.datasets.encoding import encode
from nstar.datasets.format import content_hash, from_parquet, to_parquet
from nstar.errors import InputError, TooLargeError
from nstar.reading.frames import frame_bytes
from nstar.reading.table import table_from_frame
from nstar.schemas.tables import Roles
from tests.datasets.files import codes

ROWS = 40
MATRIX = np.random.default_rng(0).normal(size=(ROWS, 5)).round(4)
LABELS = np.resize(["a", "b"], ROWS)
FRAME = pd.DataFrame({"v": list(MATRIX), "y": LABELS})
ROLES = Roles(label="y")


def lines(vectors):
    return "".join(json.dumps({"v": v, "y": "ab"[i % 2]}) + "\n" for i, v in enumerate(vectors))


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_parquet(),
        lines(MATRIX.tolist()),
        FRAME.to_csv(index=False),
        FRAME.assign(v=MATRIX.tolist()).to_csv(index=False),
    ],
    ids=["Parquet", "JSON", "arrays in CSV", "lists in CSV"],
)
def test_a_vector_gives_the_features_of_separate_columns(read, content):
    table = read(content)
    assert content_hash(table) == content_hash(table_from_frame(FRAME))
    assert (table.summary.columns[0].type, table.summary.columns[0].length) == ("vector", 5)
    examples = encode(table, ROLES).examples
    np.testing.assert_array_equal(examples.features, MATRIX)
    assert not examples.n_values.any()


def test_vectors_are_stored_at_their_own_precision_and_come_back_whole():
    matrix = np.random.default_rng(0).normal(size=(5000, 64)).astype(np.float32)
    table = table_from_frame(pd.DataFrame({"v": [None, *matrix], "y": [*"ab" * 2500, "a"]}))
    stored = from_parquet(data := to_parquet(table))
    assert len(data) < 1.1 * matrix.nbytes
    assert (content_hash(stored), stored.summary) == (content_hash(table), table.summary)
    np.testing.assert_array_equal(encode(stored, ROLES).examples.features[1:], matrix)


def test_missing_vectors_are_missing_numbers(read):
    table = read(lines([None, [], [1, None, 2], *[[1, 2, 3]] * 3]))
    result = encode(table, ROLES)
    assert np.isnan(result.examples.features).sum(axis=1).tolist() == [3, 3, 1, 0, 0, 0]
    assert [row[0] for row in table.summary.preview[1:4]] == [None, "[1, nan, 2]", "[1, 2, 3]"]
    assert "no vector in 2 rows" in result.warnings[0].message


def test_lists_of_unequal_length_are_never_taken_in_silence(read):
    one_short = lines([*MATRIX.tolist(), [1, 2]])
    with pytest.raises(InputError, match="vectors of 5 numbers, but for 1 row such as row 41"):
        read(one_short)
    assert read(one_short, types={"v": "vector"}).summary.columns[0].missing == 1
    ragged = read(lines([[1], [1, 2], [1, 2, 3]])).summary
    assert (ragged.columns[0].type, codes(ragged)) == ("nominal", ["ragged_lists"])


def test_vectors_are_no_label_and_count_toward_the_limits(read):
    with pytest.raises(InputError, match="'v' holds lists"):
        encode(table_from_frame(FRAME), Roles(label="v"))
    with pytest.raises(TooLargeError, match="NSTAR_MAX_COLUMNS"):
        read(FRAME.to_parquet(), {"max_columns": 4})


def test_blocks_say_what_each_column_became():
    texts = [None, *(f"the thing number {i}" for i in range(1, ROWS))]
    table = table_from_frame(FRAME.assign(note=texts, kind=LABELS, x=MATRIX[:, 0]))
    hashed, plain = (encode(table, ROLES, table, hash_words=w).examples for w in (True, False))
    assert [(b.name, b.type, b.columns.start, b.columns.stop) for b in plain.blocks] == [
        *(("v", "vector", 0, 5), ("note", "text", 5, 5)),
        *(("kind", "nominal", 5, 6), ("x", "numeric", 6, 7)),
    ]
    assert plain.blocks[1].texts.tolist() == ["", *texts[1:]] * 2
    assert plain.blocks[2].categories == ("a", "b")
    words = hashed.blocks[1].columns
    np.testing.assert_array_equal(np.delete(hashed.features, words, axis=1), plain.features)
    assert hashed.features[:2, words].any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize(
    ("words", "space", "count", "kind"),
    [
        ("card lost where is my new pin fee", " ", 2, "text"),
        ("карта где моя новая потерял пин код сбор", " ", 3, "text"),
        ("我的 卡片 丢失 哪里 密码 费用 怎么 取消", "", 3, "text"),
        ("カード を なくし ました どこ です 暗証 番号", "", 4, "text"),
        ("บัตร ของฉัน หาย อยู่ ที่ไหน รหัส ใหม่ ยกเลิก", "", 4, "text"),
        ("Ann Bo Lee Kim Diaz Roy Eva Max", " ", 2, "nominal"),
        ("北京 上海 朝阳 海淀 浦东 天河 南山 西湖", "", 2, "nominal"),
    ],
)
def test_short_texts_are_text_in_any_script(read, words, space, count, kind):
    chosen = np.random.default_rng(0).choice(words.split(), (60, count))
    rows = "".join(f"{space.join(row)},{'ab'[i % 2]}\n" for i, row in enumerate(chosen))
    assert read(f"text,y\n{rows}").summary.columns[0].type == kind


def test_an_uploaded_frame_is_the_table_that_it_is_here(read):
    frame = pd.DataFrame(
        {
            0: pd.array([1, None], "Int64"),
            "code": pd.Categorical([7, 3], [3, 5, 7], ordered=True),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "band": pd.cut([1, 9], [0, 5, 10]),
            "sparse": pd.arrays.SparseArray([0, 2.5]),
            "mixed": [1, "a"],
            "record": [{"a": 1}, {"a": 2}],
            "hollow": [{}, {}],
            "v": [np.ones(3, np.float32), np.zeros(3)],
            "written": ["1,5", "2"],
            "nothing": None,
        }
    ).rename(columns={"written": "mixed"})
    here, there = table_from_frame(frame), read(frame_bytes(frame))
    assert there.summary == here.summary
    assert content_hash(there) == content_hash(here)
    assert [here.summary.columns[j].type for j in (1, 8)] == ["nominal", "vector"]


def test_long_codes_in_json_stay_distinct_beside_a_gap(read):
    column = read(lines([2**53, 2**53 + 1, None])).summary.columns[0]
    assert (column.type, column.distinct) == ("nominal", 2)

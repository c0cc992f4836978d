"""What a file leaves open, and how an option settles it."""

import csv
import gzip
import io
import random

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nstar.errors import InputError, TooLargeError
from nstar.reading import delimited
from nstar.reading.files import read_cells
from nstar.reading.names import find_name
from nstar.reading.table import table_from_frame
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings
from tests.datasets.files import codes, workbook, zipped

TWO_SHEETS = workbook(Train=[["x", "y"], [1, "a"]], Test=[["x", "y"], [2, "b"]])
COUNTS = "x,y\n" + "".join(f"{i * i},a\n" for i in range(20))


def names(table):
    return [column.name for column in table.summary.columns]


def types(table):
    return [column.type for column in table.summary.columns]


@pytest.mark.parametrize(
    ("content", "option", "value", "first_row"),
    [
        ("a;b|c\nx;y|z\nx;y|w\n", "delimiter", "pipe", ["x;y", "z"]),
        ("x;y\n1,234;a\n850;b\n", "decimal", ",", [1.234, "a"]),
        ("x;y\n1,234;a\n850;b\n", "decimal", ".", [1234, "a"]),
        ("x;y\n1.234;a\n850;b\n", "decimal", ",", [1234, "a"]),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", "date_order", "dmy", ["2024-02-01", "a"]),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", "date_order", "mdy", ["2024-01-02", "a"]),
        ("Model,forest\nwidth,height\n1,2\n3,4\n5,6\n", "header", "2", [1, 2]),
        ("2020,1990,kind\n" + "5,1,a\n7,2,a\n" * 3, "header", "1", [5, 1, "a"]),
        ("2020,1990,kind\n" + "5,1,a\n7,2,a\n" * 3, "header", "none", [2020, 1990, "kind"]),
        (TWO_SHEETS, "sheet", "test", [2, "b"]),
        (TWO_SHEETS, "sheet", "1", [1, "a"]),
        (COUNTS.replace("\n0,", "\nabout 3,"), "types", '{"x": "numeric"}', [None, "a"]),
        (COUNTS.replace("\n0,", "\nabout 3,"), "types", '{"x": "nominal"}', ["about 3", "a"]),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(read, content, option, value, first_row):
    with pytest.raises(InputError, match=f"`{option}`") as refusal:
        read(content)
    assert refusal.value.field == option
    assert read(content, **{option: value}).summary.preview[0] == first_row


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,a\n2,5,b\n3,c\n", "Row 3 has 3 cells"),
        ("x,y\n1,5,a\n2,5,b\n", "Row 2 has 3 cells"),
        (COUNTS * 9 + '1,"a\n2,b\n3,c\n', "Row 190 has a quote"),
        ("x;y\n1.5;a\n2,5;b\n", "mixes decimal"),
        ("x,y\n31/01/2024,a\n01/31/2024,b\n", "order of day and month"),
        ('{"x": 1}\n{"x": \n', "JSON is not valid.*line 3"),
        ("@relation r\n@attribute x {a}\n@data\n5%\n", "ARFF"),
        ("<!DOCTYPE html><p>Sign in, please</p>\n<p>a, b</p>", "not a table"),
        (random.Random(0).randbytes(3000), "not a table"),
        (gzip.compress(COUNTS.encode())[:-12], "cut short"),
        (TWO_SHEETS[:900], "cut short"),
        (pd.DataFrame({"x": [1]}).to_parquet()[:-9], "cut short"),
        (zipped({"a.csv": COUNTS, "b.csv": COUNTS}), "'a.csv', 'b.csv'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_broken_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"types": {"xx": "text"}}, "Did you mean 'x'"),
        ({"types": {"y": "numeric"}}, "holds no numbers"),
        ({"encoding": "klingon"}, "klingon"),
        ({"header": 10**30}, "is empty"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(read, options, cause):
    with pytest.raises(InputError, match=cause):
        read(COUNTS, **options)


def test_another_encoding_is_read_when_named(read):
    table = read("x,y\n1,Да\n2,Нет\n".encode("cp1251"), encoding="cp1251")
    assert table.frame["y"].tolist() == ["Да", "Нет"]


def test_other_columns_settle_the_decimal_mark(read):
    table = read("count;share;y\n1.234;0,5;a\n850;1,250;b\n")
    assert table.summary.preview == [[1234, 0.5, "a"], [850, 1.25, "b"]]


@pytest.mark.parametrize(
    "rows", ["5.1,3.5,a\n4.9,3.0,b\n4.7,3.2,a\n", "t,f,won\nf,t,lost\nt,t,won\nf,f,lost\n"]
)
def test_a_table_with_no_header_keeps_its_first_row(read, rows):
    table = read(rows + rows.replace("a", "b").replace("won", "lost"))
    assert names(table) == ["column_1", "column_2", "column_3"]
    assert (table.summary.rows, codes(table.summary)) == (2 * rows.count("\n"), ["no_header"])


@pytest.mark.parametrize("header", ["0,1,2,3", "400,402,404,class", "0,1,2,class"])
def test_headings_may_be_numbers(read, header):
    assert names(read(f"{header}\n" + "7,1,8,a\n2,9,4,b\n" * 4)) == header.split(",")


def test_columns_with_no_name_or_the_same_name_are_numbered(read):
    table = read(",x,x,x_2\n0,1,2,3\n1,4,5,6\n")
    assert names(table) == ["column_1", "x", "x_3", "x_2"]
    assert codes(table.summary) == ["repeated_names"]


def test_short_rows_are_reported(read):
    table = read("x,y,z\n1,2,a\n3,4,a\n5,6\n")
    assert table.summary.preview[2] == [5, 6, None]
    assert "row 4" in table.summary.warnings[0].message


def test_a_last_row_that_only_looks_like_a_total_stays(read):
    assert read("grade,y\nAverage,a\nGood,b\nPoor,a\nAverage,b\n").summary.rows == 4


def test_a_quoted_cell_may_span_lines(read):
    assert read('x,y\n"a\r\nb",1\nc,2\n').summary.preview == [["a b", 1], ["c", 2]]


def test_tab_separated_text_may_begin_with_a_quotation(read):
    table = read('text\ty\n"Great" film\ta\n"so ""so"""\tb\n')
    assert table.frame["text"].tolist() == ['"Great" film', 'so "so"']


@pytest.mark.parametrize("delimiter", ",;\t")
def test_cells_are_those_that_the_csv_module_wrote(tmp_path, monkeypatch, delimiter):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 256)
    rng = random.Random(0)

    def row():
        cells = ["".join(rng.choices('aé1 ,;\t"\n', k=rng.randrange(5))) for _ in range(3)]
        return [*rng.choice([cells[:1], cells[:2], cells, [*cells, "", ""]])]

    rows = [["7", "8", "9", "0"]] * 3 + [[str(i), *row()] for i in range(400)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([[*"wxyz"], *rows])
    (path := tmp_path / "table").write_bytes(text.getvalue().encode())
    cells = read_cells(path, "", ReadOptions(delimiter=delimiter), Settings())
    read_back = zip(*(column.fill_null("").to_pylist() for column in cells.columns), strict=True)
    assert list(map(list, read_back)) == [[*row, "", ""][:4] for row in rows]


def test_an_endless_row_is_refused(read, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 256)
    with pytest.raises(TooLargeError, match="A row is longer"):
        read(f"{COUNTS}1,{'a' * 1000}\n")


def test_an_open_quote_in_tab_separated_text_swallows_no_row(read):
    table = read('text\ty\n"so it began\ta\na 5" nail\tb\nsaid "no" twice\ta\n')
    assert table.frame["text"].tolist() == ['"so it began', 'a 5" nail', 'said "no" twice']


def test_a_change_of_type_far_down_is_noticed(read):
    table = read("x,y\n" + "1,2\n" * 300_000 + "b,NA\n")
    assert [(c.type, c.missing) for c in table.summary.columns] == [("nominal", 0), ("numeric", 1)]


def test_codes_too_long_for_a_float_stay_distinct(read):
    column = read("x,y\n9007199254740992,a\n9007199254740993,b\n").summary.columns[0]
    assert (column.type, column.distinct) == ("nominal", 2)


def test_ranges_versions_and_mixed_units_are_categories(read):
    table = read("a,b,c,d\n10-14,1.2.3,5 kg,2WD\n5-9,1.10.0,7 lb,4WD\n")
    assert types(table) == ["nominal"] * 4


def test_numbers_declared_as_dates_are_read_as_dates(read):
    table = read(
        "a,b\n45322.5,20240131\n45323,20240201\n", types={"a": "datetime", "b": "datetime"}
    )
    assert table.summary.preview[0] == ["2024-01-31T12:00", "2024-01-31"]


def test_infinite_numbers_count_as_missing(read):
    table = read("x,y\n1,a\n-inf,b\n")
    assert (table.summary.columns[0].missing, codes(table.summary)) == (1, ["infinite_values"])


def test_given_markers_replace_the_usual_ones(read):
    table = read("x,region,y\n-999.0,NA,a\n2,??,b\n", missing='["-999", "??"]')
    assert table.summary.preview == [[None, "NA", "a"], [2, None, "b"]]


def test_declared_categories_stay_categories(read):
    arff = "@relation r\n@attribute x numeric\n@attribute y {0,1}\n@data\n{0 2.5}\n{1 1}\n"
    assert read(arff).summary.preview == [[2.5, "0"], [0, "1"]]
    frame = pd.DataFrame({"x": [1, 2], "y": pd.Categorical(["7", "3"])})
    assert (
        types(read(frame.to_parquet())) == types(table_from_frame(frame)) == ["numeric", "nominal"]
    )


def test_nested_records_become_columns(read):
    frame = pd.DataFrame({"user": [{"age": 3}, {"age": 4}], "tags": [["a"], []]})
    for content in (frame.to_parquet(), frame.to_json(orient="records", lines=True)):
        table = read(content)
        assert (names(table), table.summary.preview[0]) == (["user.age", "tags"], [3, "['a']"])


def test_a_frame_may_hold_any_type():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None], "Int64"),
            "mixed": [1, "a"],
            "zoned": pd.to_datetime(["2024-01-01 12:00+02:00", None]),
            "nothing": [None, None],
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "band": pd.cut([1, 9], [0, 5, 10]),
            "wait": pd.to_timedelta([90, None], unit="s"),
        }
    )
    assert table_from_frame(frame).summary.preview[0] == [
        *(1, "1", "2024-01-01T10:00", None, "2024-01-01", "(0, 5]", 90)
    ]


def test_damaged_files_are_read_or_refused_and_never_crash(read):
    rng = random.Random(0)
    frame = pd.DataFrame({"x": [1.5, 2, None], "day": "2024-01-31", "y": ["a, b", "c", "c"]})
    sources = [
        frame.to_csv().encode(),
        frame.to_json(orient="records").encode(),
        frame.to_parquet(),
    ]
    refused = 0
    for _ in range(150):
        data = bytearray(rng.choice(sources))
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(len(data))] = rng.choice(b',;"\n 0.-e\xff')
        try:
            assert "NaN" not in read(bytes(data)).summary.model_dump_json()
        except InputError:
            refused += 1
    assert 0 < refused < 150


def _far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _constant_parquet(rows, columns):
    table = pa.table({f"x{j}": np.zeros(rows) for j in range(columns)})
    pq.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("make", "limits", "cause"),
    [
        (lambda: COUNTS, {"max_upload_bytes": 50}, "has more.*NSTAR_MAX_UPLOAD_BYTES"),
        (lambda: gzip.compress(b"1,2\n" * 10**5), {"max_upload_bytes": 10**4}, "unpacks"),
        (lambda: zipped({"a": b"1,2\n" * 10**5}), {"max_upload_bytes": 10**4}, "unpacks"),
        (lambda: workbook(A=[["x" * 30_000]]), {"max_upload_bytes": 20_000}, "unpacks"),
        (lambda: _constant_parquet(10**5, 2), {"max_upload_bytes": 10**5}, "unpacks"),
        (lambda: COUNTS, {"max_rows": 19}, "NSTAR_MAX_ROWS"),
        (lambda: COUNTS.replace("a", '"a"'), {"max_rows": 19}, "NSTAR_MAX_ROWS"),
        (lambda: '{"x": 1}\n' * 20, {"max_rows": 19}, "NSTAR_MAX_ROWS"),
        (lambda: _constant_parquet(20, 2), {"max_rows": 19}, "NSTAR_MAX_ROWS"),
        (lambda: COUNTS, {"max_columns": 1}, "NSTAR_MAX_COLUMNS"),
        (lambda: COUNTS, {"max_memory_bytes": 100}, "NSTAR_MAX_MEMORY_BYTES"),
        (_far_cell, {}, "stray cell"),
    ],
)
def test_a_file_past_a_limit_is_refused(read, make, limits, cause):
    with pytest.raises(TooLargeError, match=cause):
        read(make(), limits)


def test_a_file_at_the_limits_is_read(read):
    limits = {"max_upload_bytes": len(COUNTS), "max_rows": 20, "max_columns": 2}
    assert read(COUNTS, limits).summary.rows == 20


def test_huge_names_are_cut_short_and_still_found_by_their_whole(read):
    first, second = "q" * 100_000 + "a", "q" * 100_000 + "b"
    summary = read(f"{first},{second},y\n1,2,a\n3,4,b\n").summary
    names = [column.name for column in summary.columns]
    assert len(summary.model_dump_json()) < 2000
    assert [find_name(name, names, "label") for name in (first, second, "y")] == names

"""One table, saved in every way, is read as the same table."""

import bz2
import csv
import gzip
import io
import json
import lzma
import unicodedata
from datetime import date

import numpy as np
import pandas as pd
import pytest

from nstar.datasets.encoding import encode
from nstar.reading.table import table_from_frame
from nstar.schemas.tables import Roles
from tests.datasets.files import codes, workbook, zipped

NAMES = ["age", "income", "city", "joined", "member", "class"]
ROWS = [
    [31, 1234.5, "Zürich", date(2024, 1, 31), True, "None"],
    [None, -20.25, 'Bad "Ems", Lahn', date(2024, 2, 1), False, "Mild"],
    [45, 88000.75, None, date(2023, 12, 5), True, "None"],
    [27, 0.5, "Zürich", None, False, "Severe"],
    [52, 999, "São Paulo", date(2024, 3, 4), True, "Mild"],
    [38, 15000, "Zürich", date(2024, 2, 1), False, "Severe"],
]
FRAME = pd.DataFrame(ROWS, columns=NAMES)


def as_csv(number=str, day=str, gap="", flag=str, **dialect):
    def spell(name, cell):
        return (
            gap
            if cell is None
            else {"income": number, "joined": day, "member": flag}.get(name, str)(cell)
        )

    writer = csv.writer(buffer := io.StringIO(), lineterminator="\n", **dialect)
    writer.writerows([NAMES, *(map(spell, NAMES, row) for row in ROWS)])
    return buffer.getvalue()


def grouped(thousands, decimal):
    return lambda number: f"{number:,}".translate({ord(","): thousands, ord("."): decimal})


CLEAN = as_csv()
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
ARFF = """% A comment
@RELATION people
@attribute age integer
@attribute 'income' REAL
@attribute city string
@attribute joined date "yyyy-MM-dd"
@attribute member {true,false}
@attribute class {Severe,None,Mild}
@data
""" + as_csv(gap="?", flag=json.dumps, quotechar="'").partition("\n")[2].replace(
    "São Paulo", "'São Paulo'"
)

FORMS = {
    "clean": CLEAN,
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "pipes": as_csv(delimiter="|"),
    "runs of spaces": as_csv(delimiter=" ", gap="?").replace(" 2024", "   2024"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "spaces around cells": as_csv(delimiter=";").replace(";", " , "),
    "separator line": "sep=;\n" + as_csv(delimiter=";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + BODY.replace("\n", ",\n"),
    "decimal comma": as_csv(grouped("", ","), delimiter=";"),
    "quoted decimal comma": as_csv(grouped("", ",")),
    "thousands commas": as_csv(grouped(",", ".")),
    "thousands points": as_csv(grouped(".", ","), delimiter=";"),
    "thousands spaces": as_csv(grouped("\u202f", ","), delimiter="\t"),
    "thousands apostrophes": as_csv(grouped("’", ".")),
    "accounting": as_csv(lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}"),
    "units in cells": as_csv(lambda x: f"{x} EUR".replace("-", "−")),
    "exponents": as_csv(lambda x: f"{x:.8E}"),
    "percent": as_csv(lambda x: f"{x * 100}%"),
    "day first": as_csv(day=lambda d: f"{d:%d/%m/%Y}"),
    "month first": as_csv(day=lambda d: f"{d.month}/{d.day}/{d:%y} 12:00 AM"),
    "dates with points": as_csv(day=lambda d: f"{d:%d.%m.%Y}"),
    "month names": as_csv(day=lambda d: f"{d:%B} {d.day}, {d.year}"),
    "offsets": as_csv(day=lambda d: f"{d}T{d.month:02}:00:00+{d.month:02}:00"),
    "capital booleans": as_csv(flag=lambda flag: str(flag).upper()),
    **{f"missing as {gap}": as_csv(gap=gap) for gap in ("NA", "?", "null", "#N/A", "-", "None")},
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": as_csv(delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": f"\n{HEADER}\n  \n{BODY},,,,,\n\n",
    "title": f"Members, by city\nExported,2024-04-01\n\n{CLEAN}",
    "padded title": f"Members,,,,,\n,,,,,\n{CLEAN}",
    "group names above": f"Person,,,Account,,\n{CLEAN}",
    "units row": f"{HEADER}years,EUR,,,,\n{BODY}",
    "totals and a note": f"{CLEAN}Total,105214.5,,,,\n\nSource: the register\n",
    "header repeated": HEADER + "".join(LINES[:3]) + HEADER + "".join(LINES[3:]),
    "code fence": f"```csv\n{CLEAN}```\n",
    "Markdown": (
        "".join(
            "| " + " | ".join("" if cell is None else str(cell) for cell in row) + " |\n"
            for row in [NAMES, ["---"] * 6, *ROWS]
        )
    ),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"people.csv": CLEAN, "__MACOSX/._people.csv": "x"}),
    "Excel": workbook(People=[NAMES, *ROWS]),
    "Excel with a title and notes": workbook(
        Notes=[["Read me"]], People=[[], ["Members"], [], *([None, *r] for r in [NAMES, *ROWS])]
    ),
    "Parquet": FRAME.set_axis(list("abcdef")).to_parquet(),
    "JSON Lines": "".join(json.dumps(record, default=str) + "\n" for record in RECORDS),
    "JSON with keys left out": json.dumps(
        [{k: v for k, v in record.items() if v is not None} for record in RECORDS], default=str
    ),
    "JSON columns": json.dumps(FRAME.to_dict("list"), default=str),
    "ARFF": ARFF,
}


def assert_is_the_table(table):
    assert table.summary.rows == 6
    assert [(c.name, c.type, c.missing) for c in table.summary.columns] == [
        ("age", "numeric", 1),
        ("income", "numeric", 0),
        ("city", "nominal", 1),
        ("joined", "datetime", 1),
        ("member", "nominal", 0),
        ("class", "nominal", 0),
    ]
    assert table.summary.preview[1] == [
        None,
        -20.25,
        'Bad "Ems", Lahn',
        "2024-02-01",
        "false",
        "Mild",
    ]
    examples = encode(table, Roles(label="class")).examples
    np.testing.assert_array_equal(
        examples.features.T[[0, 1, 2, 3, 7]],
        [
            [31, np.nan, 45, 27, 52, 38],
            [1234.5, -20.25, 88000.75, 0.5, 999, 15000],
            [2, 0, np.nan, 2, 1, 2],
            [19753, 19754, 19696, np.nan, 19786, 19754],
            [1, 0, 1, 0, 1, 0],
        ],
    )
    assert [examples.classes[i] for i in examples.labels] == [row[-1] for row in ROWS]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, form):
    assert_is_the_table(read(FORMS[form]))


def test_a_data_frame_gives_the_same_table():
    assert_is_the_table(table_from_frame(FRAME))


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("clean", []),
        ("empty rows", []),
        ("title", ["title_skipped"]),
        ("units row", ["units_skipped"]),
        ("totals and a note", ["footer_skipped"] * 2),
        ("header repeated", ["header_repeated"]),
        ("missing as NA", ["missing_markers"]),
        ("Excel with a title and notes", ["title_skipped", "sheet_chosen"]),
    ],
)
def test_whatever_is_left_out_is_reported(read, form, expected):
    assert codes(read(FORMS[form]).summary) == expected

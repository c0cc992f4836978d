"""Any table, written in any supported form, reads back equal or is refused with its cause."""

import csv
import random
from datetime import datetime, timedelta

import pandas as pd
import pytest

from nstar.errors import InputError
from nstar.reading.frames import frame_bytes
from tests.datasets.files import workbook

SEEDS = range(8)
WORDS = ["red", "Zürich", "a, b", 'say "hi"', '"so', 'so"', "it's", "x;y", "p|q", "5 %a", "東京"]
WORDS += ["two\nlines", "tab\there", "{z}", "back\\slash", "#tag", "total cost"]
NAMES = ["age", "net pay", "a,b", "who's", "Größe", "x1", "class", "when", "q;r", 'a "b"']
CELLS = [
    lambda rng: rng.randint(-5, 5000),
    lambda rng: rng.randrange(2),
    lambda rng: round(rng.gauss(0, 10 ** rng.randint(0, 5)), rng.randint(1, 4)),
    lambda rng: rng.random() * 1e-7 // 1e-12 / 1e12,
    lambda rng: rng.choice(WORDS),
    lambda rng: rng.choice(WORDS[:3]),
    lambda rng: datetime(1950, 1, 1) + timedelta(hours=rng.randrange(700_000)),
]


def random_table(rng):
    rows, columns = rng.choice([3, 8, 40]), {}
    for name in rng.sample(NAMES, rng.randint(2, 5)):
        cell, gaps = rng.choice(CELLS), rng.choice([0, 0.2]) if columns else 0
        columns[name] = [
            None if 0 < i < rows - 1 and rng.random() < gaps else cell(rng) for i in range(rows)
        ]
    return pd.DataFrame(columns)


def rows_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def as_arff(frame):
    def quote(cell):
        escaped = str(cell).replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
        return "?" if cell is None else f"'{escaped}'"

    kinds = {"O": "string", "M": "date 'yyyy-MM-dd HH:mm:ss'"}
    head = [f"@attribute {quote(n)} {kinds.get(c.dtype.kind, 'real')}" for n, c in frame.items()]
    rows = [",".join(map(quote, row)) for row in rows_of(frame)]
    return "\n".join(["@relation r", *head, "@data", *rows])


def delimited(**how):
    return lambda frame: frame.to_csv(index=False, **how)


def as_json(orient, **how):
    return lambda frame: frame.to_json(orient=orient, date_format="iso", double_precision=15, **how)


WRITERS = {
    "commas": delimited(),
    "tabs": delimited(sep="\t", na_rep="NA"),
    "pipes": delimited(sep="|", lineterminator="\r\n"),
    "spaces": delimited(sep=" ", na_rep="?", quoting=csv.QUOTE_NONNUMERIC),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "German": delimited(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
    "American": delimited(date_format="%m/%d/%Y %I:%M %p"),
    "JSON Lines": as_json("records", lines=True),
    **{f"JSON {orient}": as_json(orient) for orient in ("records", "columns", "index", "split")},
    "Parquet": frame_bytes,
    "ARFF": as_arff,
    "Excel": lambda frame: workbook(A=[list(frame), *rows_of(frame)]),
}


def plain(cell):
    if isinstance(cell, str):
        return " ".join(cell.split())
    return pytest.approx(cell, rel=1e-12) if isinstance(cell, float) else cell


@pytest.mark.parametrize("form", WRITERS)
def test_any_table_reads_back_equal_or_is_refused_with_an_option(read, form):
    refused = 0
    for seed in SEEDS:
        frame = random_table(random.Random(f"{form} {seed}"))
        try:
            table = read(WRITERS[form](frame))
        except InputError as error:
            assert f"`{error.field}`" in error.detail, seed
            refused += 1
            continue
        assert list(table.frame) == list(frame), seed
        marked = pd.DataFrame(
            {c.name: table.frame[c.name].isin(c.markers) for c in table.summary.columns}
        )
        for found, written in zip(rows_of(table.frame.mask(marked)), rows_of(frame), strict=True):
            assert found == list(map(plain, written)), seed
    assert refused <= len(SEEDS) / 4

"""CSV and its relatives. Arrow parses regular files, and the csv module the rest."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from nstar.datasets.body import table_body
from nstar.datasets.cells import Cells, gather
from nstar.datasets.header import HEAD_ROWS, find_header
from nstar.datasets.limits import check_shape
from nstar.datasets.phrases import counted, listed
from nstar.errors import InputError
from nstar.schemas.base import Notice
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings

_SEP_LINE = re.compile(r'"?sep=([\t!#-~])"?[,;\t]*(?=\n)', re.IGNORECASE)
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 2**20

csv.field_size_limit(2**31 - 1)


class _Lines:
    """The lines of a text, with no copy of the whole."""

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.position = start

    def __iter__(self) -> Iterator[str]:
        while (start := self.position) < len(self.text):
            self.position = self.text.find("\n", start) + 1 or len(self.text)
            yield self.text[start : self.position]


def read_delimited(text: str, options: ReadOptions, settings: Settings) -> Cells:
    """`text` has Unix line ends."""
    declared = _SEP_LINE.match(text)
    if declared:
        text = text[declared.end() :]
    delimiter = options.delimiter or (declared[1] if declared else _find_delimiter(text))
    # Arrow takes a quote after a space for an ordinary character.
    padded = delimiter == " " or ('"' in text and f'{delimiter} "' in text)

    lines = _Lines(text)
    head, ends = [], [0]
    wanted = HEAD_ROWS + (options.header if isinstance(options.header, int) else 0)
    for row in islice(_rows(lines, delimiter, 1), min(wanted, settings.max_rows + HEAD_ROWS)):
        check_shape(0, len(row), settings)
        head.append(row)
        ends.append(lines.position)
    header = find_header(head, options)

    start = ends[header.body]
    width = max(map(len, head[header.body :]), default=0)
    columns = None if padded else _regular_columns(text, start, delimiter, width, settings)
    short: list[int] = []
    if columns is None:
        rows = _rows(_Lines(text, start), delimiter, header.body + 1)
        usual = len(header.headings) or _usual_width(head[header.body :])[0]
        columns = gather(_of_width(rows, usual, header.body + 1, short), settings)
    elif header.headings and width > len(header.headings):
        rows = _rows(_Lines(text, start), delimiter, header.body + 1)
        columns = gather(_of_width(rows, len(header.headings), header.body + 1, short), settings)
    elif width < len(header.headings) and any(header.headings[width:]):
        short.extend(range(header.body + 1, header.body + 1 + len(columns[0])))

    cells = table_body(header, columns, delimiter)
    if short := sorted(set(short).intersection(cells.row_numbers.tolist() if short else ())):
        message = (
            f"Too few cells in {counted(len(short), 'row')}, first in row {short[0]}. "
            "The last cells of such a row count as missing."
        )
        cells.warnings.append(Notice(code="short_rows", message=message))
    return cells


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _find_delimiter(text: str) -> str:
    """The delimiter that cuts the most rows into the same number of cells."""
    lines = list(islice(filter(str.strip, _Lines(text[:_SAMPLE_CHARACTERS])), _SAMPLE_LINES))
    lines = [line for line in lines if not line.startswith(("# ", "```"))] or lines
    agreeing = {}
    for delimiter in ",;\t|":
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        width, count = _usual_width([row for row in rows if len(row) > 1])
        if width and 3 * count >= min(len(rows), 3 * sum(len(row) == 1 for row in rows)):
            agreeing[delimiter] = count
    if not agreeing:
        width, count = _usual_width([line.split() for line in lines])
        return " " if width > 1 and 2 * count > len(lines) else ","

    best = max(agreeing.values())
    rivals = [delimiter for delimiter, count in agreeing.items() if count >= 0.75 * best]
    later = "".join(lines[len(lines) // 2 :])
    if len(rivals) > 1 and not re.search(r"(?<!\d),|,(?!\d)", later):
        agreeing.pop(",", None)  # these commas are inside numbers
    if len(rivals) > 1 and not re.search(r"[^,;]\t|^\t", later, re.MULTILINE):
        agreeing.pop("\t", None)  # these tabs are padding
    winners = [d for d, count in agreeing.items() if count == max(agreeing.values())]
    if len(winners) > 1:
        raise InputError(
            f"The cells could be separated by any of {listed(winners)}. Set `delimiter`.",
            "delimiter",
        )
    return winners[0]


def _rows(lines: _Lines, delimiter: str, number: int) -> Iterator[list[str]]:
    """Rows from the one numbered `number` on."""
    after_quote = re.compile(rf'" +(?={re.escape(delimiter)}|$)')
    if delimiter == " ":
        trimmed = (line.strip() + "\n" for line in lines)
    else:
        trimmed = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
    try:
        for row in csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield row
            number += 1
    except csv.Error:
        raise InputError(
            f"Row {number} has a quote that does not close at the end of its cell. "
            'Put such a cell in quotes, and double each quote inside it: "a ""b"" c".',
            "file",
        ) from None


def _of_width(
    rows: Iterator[list[str]], width: int, first: int, short: list[int]
) -> Iterator[list[str]]:
    """Refuses a row with too many cells, and notes in `short` those with too few."""
    for number, row in enumerate(rows, first):
        if len(row) < width:
            short.append(number)
        elif len(row) > width and any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Row {number} has {len(row)} cells where the table has {width} columns: "
                f"{listed(row)}. Quote any cell that holds the delimiter, "
                "or set `delimiter` or `header`.",
                "file",
            )
        yield row[:width]


def _regular_columns(
    text: str, start: int, delimiter: str, width: int, settings: Settings
) -> list[pa.ChunkedArray] | None:
    """The columns, if every line from `start` on is one row of `width` cells."""
    if not width:
        return None
    names = [str(j) for j in range(width)]
    data = memoryview(text.encode())[len(text[:start].encode()) :]
    batches, rows = [], 0
    with suppress(pa.ArrowInvalid):
        for batch in arrow_csv.open_csv(
            pa.BufferReader(pa.py_buffer(data)),
            # A block holds enough rows to pay for a chunk in every column.
            arrow_csv.ReadOptions(
                column_names=names, use_threads=False, block_size=max(2**20, 2**12 * width)
            ),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ):
            batches.append(batch)
            rows += batch.num_rows
            check_shape(rows, width, settings)
        # Arrow lets an open quote swallow the lines after it.
        if '"' not in text or rows == text.count("\n", start) + (not text.endswith("\n")):
            return list(pa.Table.from_batches(batches).columns)
    return None

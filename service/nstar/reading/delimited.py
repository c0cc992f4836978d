"""CSV and its relatives, as UTF-8. Arrow parses regular files, and the csv module the rest."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa

from nstar.errors import InputError
from nstar.reading.cells import Cells, Data, gather
from nstar.reading.data_rows import table_body
from nstar.reading.header import find_header, take_head
from nstar.reading.phrases import counted, listed
from nstar.reading.regular import likely_type, regular_columns
from nstar.schemas.base import Notice
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings

_SEP_LINE = re.compile(rb'(?:\xef\xbb\xbf)?(?:"?sep=([\t!#-~])"?[,;\t]*(?=\r?\n))?', re.IGNORECASE)
# Tab-separated text often has no quoting, so a cell may merely begin with a quotation.
_BARE_QUOTES = re.compile(r'(?<![^\t])"(?:[^"\t]|"")*+" *[^\s][^\t\r\n]*')
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 200_000

csv.field_size_limit(2**31 - 1)


class _Lines:
    """Lines from a position on, remembering where each ends."""

    def __init__(self, data: Data, start: int) -> None:
        self.data = data
        self.position = start

    def __iter__(self) -> Iterator[str]:
        while (start := self.position) < len(self.data):
            self.position = self.data.find(b"\n", start) + 1 or len(self.data)
            yield self.data[start : self.position].decode()


class Delimited:
    """Finds the delimiter and the header from the first rows."""

    def __init__(self, data: Data, options: ReadOptions, settings: Settings) -> None:
        self._data, self._options, self._settings = data, options, settings
        opening = _SEP_LINE.match(data)
        start, declared = (opening.end(), opening[1]) if opening else (0, None)
        self._delimiter: str = options.delimiter or (
            declared.decode() if declared else _find_delimiter(_Lines(data, start))
        )
        lines, starts = _Lines(data, start), [start]

        def rows() -> Iterator[list[str]]:
            for row in self._rows(lines, 1):
                starts.append(lines.position)
                yield row

        head = take_head(rows(), options, settings)
        self._header = find_header(head, options)
        self._start = starts[self._header.body]
        self._first_rows = [row for row in head[self._header.body :] if row]
        self._width = len(self._header.headings) or _usual_width(self._first_rows)[0]
        # Arrow misreads a quote after a space, and one that encloses part of a cell.
        text = data[start : starts[-1]].decode()
        self._suits_arrow = not (
            self._delimiter == " "
            or f'{self._delimiter} "' in text
            or (self._delimiter == "\t" and any(map(_BARE_QUOTES.search, text.split("\n"))))
        )

    def read_quickly(self) -> Cells | None:
        """With plain numbers parsed already, or None if the file is not regular."""
        widths = set(map(len, self._first_rows))
        if not self._suits_arrow or widths != {self._width}:
            return None
        types = [
            likely_type(cells, self._delimiter) for cells in zip(*self._first_rows, strict=True)
        ]
        if self._options.types or self._options.decimal == ",":
            types = [pa.string()] * self._width
        columns = regular_columns(self._data, self._start, self._delimiter, types, self._settings)
        return table_body(self._header, columns, self._delimiter) if columns else None

    def read(self) -> Cells:
        """As text, refusing a row with too many cells and noting those with too few."""
        first, width, short = self._header.body + 1, self._width, set()

        def rows() -> Iterator[list[str]]:
            for number, row in enumerate(self._rows(_Lines(self._data, self._start), first), first):
                if len(row) < width:
                    short.add(number)
                elif len(row) > width and any(cell.strip() for cell in row[width:]):
                    raise InputError(
                        f"Row {number} has {len(row)} cells where the table has {width} columns: "
                        f"{listed(row)}. Quote any cell that holds the delimiter, "
                        "or set `delimiter` or `header`.",
                        "file",
                    )
                yield row[:width]

        cells = table_body(self._header, gather(rows(), self._settings), self._delimiter)
        if short and (kept := short.intersection(cells.row_numbers.tolist())):
            message = (
                f"Too few cells in {counted(len(kept), 'row')}, first in row {min(kept)}. "
                "The last cells of such a row count as missing."
            )
            cells.warnings.append(Notice(code="short_rows", message=message))
        return cells

    def _rows(self, lines: Iterable[str], number: int) -> Iterator[list[str]]:
        """Rows from the one numbered `number` on."""
        after_quote = re.compile(rf'" +(?={re.escape(self._delimiter)}|\r?$)')
        if self._delimiter == " ":
            lines = (line.strip() + "\n" for line in lines)
        else:
            lines = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
        if self._delimiter == "\t":
            lines = (_BARE_QUOTES.sub(_in_quotes, line) if '"' in line else line for line in lines)
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                yield row
                number += 1
        except csv.Error:
            raise InputError(
                f"Row {number} has a quote that does not close at the end of its cell. "
                'Put such a cell in quotes, and double each quote inside it: "a ""b"" c".',
                "file",
            ) from None


def _in_quotes(cell: re.Match[str]) -> str:
    return '"' + cell[0].replace('"', '""') + '"'


def _usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _find_delimiter(text: Iterable[str]) -> str:
    """The delimiter that cuts the most rows into the same number of cells."""
    lines = list(islice(filter(str.strip, text), _SAMPLE_LINES))
    lines = [line for line in lines if not line.startswith(("# ", "```"))] or lines
    if sum(map(len, lines)) > _SAMPLE_CHARACTERS:
        lines = lines[: _SAMPLE_LINES // 4]
    later = "".join(lines[len(lines) // 2 :])
    agreeing = {}
    for delimiter in filter(later.__contains__, ",;\t|"):
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        count = _usual_width(row for row in rows if len(row) > 1)[1]
        if count and 3 * count >= min(len(rows), 3 * sum(len(row) == 1 for row in rows)):
            agreeing[delimiter] = count

    # Commas may be inside numbers, and tabs may be padding.
    weak = set() if re.search(r"(?<!\d),|,(?!\d)", later) else {","}
    weak |= set() if re.search(r"(?<![,;])\t", later) else {"\t"}
    if " " in later and agreeing.keys() <= weak:
        width, count = _usual_width(line.split() for line in lines)
        if width > 1 and count > max(len(lines) / 2, *agreeing.values(), 0):
            return " "
    best = max(agreeing.values(), default=0)
    rivals = {d: count for d, count in agreeing.items() if count >= 0.75 * best}
    rivals = {d: count for d, count in rivals.items() if d not in weak} or rivals
    winners = [d for d, count in rivals.items() if count == max(rivals.values())]
    if len(winners) > 1:
        raise InputError(
            f"The cells could be separated by any of {listed(winners)}. Set `delimiter`.",
            "delimiter",
        )
    return winners[0] if winners else ","

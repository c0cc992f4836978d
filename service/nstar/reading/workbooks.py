"""Excel and OpenDocument workbooks, by calamine."""

import io
from itertools import chain

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nstar.errors import InputError, TooLargeError
from nstar.reading.cells import Cells, as_text, gather
from nstar.reading.data_rows import table_body
from nstar.reading.header import find_header, take_head
from nstar.reading.phrases import listed, quoted
from nstar.schemas.base import Notice
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings


def read_workbook(data: bytes, options: ReadOptions, settings: Settings) -> Cells:
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        sheet = _named_sheet(book, options.sheet) if options.sheet else _only_table(book)
        others = [name for name in book.sheet_names if name != sheet.name]
    rows = ([as_text(cell) for cell in row] for row in (sheet.iter_rows() if sheet.height else ()))
    head = take_head(rows, options, settings)
    header = find_header(head, options)
    cells = table_body(header, gather(chain(head[header.body :], rows), settings), None)
    cells.is_workbook = True
    if others and not options.sheet:
        message = f"Read the sheet {quoted(sheet.name)}. Set `sheet` to read {listed(others)}."
        cells.warnings.append(Notice(code="sheet_chosen", message=message))
    return cells


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "limit" not in str(error):
            raise
        raise TooLargeError(
            f"The sheet {quoted(name)} spans too many cells ({error}). Delete any stray cell far "
            "from the table, or save the sheet as CSV.",
            "file",
        ) from None


def _named_sheet(book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    names = book.sheet_names
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.casefold(): name for name in names}
    if wanted.casefold() not in known:
        raise InputError(
            f"There is no sheet {quoted(wanted)}. The sheets are {listed(names, 30)}.", "sheet"
        )
    return _load(book, known[wanted.casefold()])


def _only_table(book: CalamineWorkbook) -> CalamineSheet:
    sheets = [
        _load(book, about.name)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        names = listed((sheet.name for sheet in tables), 30)
        raise InputError(f"Several sheets hold a table: {names}. Set `sheet` to one.", "sheet")
    if not sheets:
        raise InputError("The workbook has no visible sheet. Set `sheet`.", "sheet")
    return tables[0] if tables else max(sheets, key=lambda sheet: sheet.height)

import io

import openpyxl
import pytest
from openpyxl.styles import Font

from nstar.errors import TooLargeError
from nstar.reading import workbooks


def workbook(change):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Clean")):
        for row in (["x", "y"], [1, "a"], [2, "b"]):
            sheet.append(row)
    change(book.active)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_stray_cell_is_refused_with_its_place_but_spoils_no_other_sheet(read):
    data = workbook(lambda sheet: sheet.cell(999_999, 100, "oops"))
    with pytest.raises(TooLargeError, match="row 999,999 and column 100"):
        read(data, sheet="Sheet")
    assert read(data, sheet="Clean").summary.rows == 2


def test_the_span_is_known_before_the_sheet_is_loaded():
    data = workbook(lambda sheet: sheet.cell(999_999, 100, "oops"))
    with pytest.raises(TooLargeError, match="stray cell"):
        workbooks._load(None, data, "Sheet")


def test_a_far_cell_that_is_only_formatted_is_no_stray(read):
    data = workbook(lambda sheet: setattr(sheet["CV999999"], "font", Font(bold=True)))
    assert read(data, sheet="Sheet").summary.rows == 2

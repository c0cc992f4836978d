"""Has LibreOffice save one table in three formats, beside this file.

python tests/datasets/workbooks/make.py
"""

import subprocess
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

ROWS = [
    ["Members"],
    [],
    ["joined", "seen", "share", "fee", "twice", "member", "topic"],
    [date(1940, 3, 1), datetime(2024, 1, 31, 9, 30), 0.25, 1234.5, "=D4*2", True, "1.1"],
    [date(2024, 2, 29), datetime(2024, 2, 1, 0, 0), 0.5, -20.25, "=D5*2", False, "1.10"],
    [None, datetime(2024, 12, 5, 23, 59, 59), 0.125, 91.496, "=1/0", True, "1.1"],
    [date(2001, 2, 3), None, 1, 0, "=D7*2", False, "1.10"],
    ["Total", None, None, "=SUM(D4:D7)"],
]
FORMATS = {"A": "dd/mm/yy", "B": "m/d/yyyy h:mm AM/PM", "C": "0%", "D": "#,##0.00 [$€-407]"}

if __name__ == "__main__":
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active.merge_cells("A1:G1")
    for column, form in FORMATS.items():
        for cell in book.active[column][3:]:
            cell.number_format = form
    with TemporaryDirectory() as folder:
        book.save(source := Path(folder, "members.xlsx"))
        for kind in ("xlsx", "xls", "ods"):
            convert = ["soffice", "--headless", "--convert-to", kind, source]
            subprocess.run([*convert, "--outdir", Path(__file__).parent], check=True)

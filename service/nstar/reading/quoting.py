"""Mends the quotes of delimited text, or refuses them.

Arrow takes a quote after a space for text, and lets a quote that never closes swallow the rows
after it. It is therefore given only text in which each quoted cell is quoted from end to end.
"""

import csv
import io
import re

from nstar.errors import InputError
from nstar.reading.cells import Data

_QUOTED = rb'(?:"[^"]*+")++'  # a doubled quote closes one run and opens the next
_TO_NEXT_TAB = re.compile(rb"[^\t\n]*")


def well_quoted(data: Data, delimiter: str) -> Data:
    if data.find(b'"') < 0:
        return data
    ends = delimiter.encode() + b"\n"
    within = b"[^%s]" % re.escape(ends)
    sound = re.compile(rb'(?:[^"]*+(?<!%s)%s(?!%s))*+[^"]*+' % (within, _QUOTED, within))
    padded = re.compile(rb"(%s) *(?!%s)" % (_QUOTED, within))
    mended, copied, at = bytearray(), 0, 0
    while (found := sound.match(data, at)) and (quote := found.end()) < len(data):
        start = quote
        while start and data[start - 1] == ord(" ") != ends[0]:
            start -= 1
        if start and data[start - 1] not in ends:
            at = quote + 1  # a quotation in the middle of a cell
            continue
        mended += data[copied:start]
        if cell := padded.match(data, quote):
            mended += cell[1]
        elif delimiter == "\t" and (cell := _TO_NEXT_TAB.match(data, quote)):
            # Tab-separated text often has no quoting, so a cell may merely begin with a quotation.
            mended += b'"%s"' % cell[0].replace(b'"', b'""')
        else:
            rows = csv.reader(io.StringIO(mended.decode() + "."), delimiter=delimiter)
            raise InputError(
                f"Row {sum(1 for _ in rows)} has a quote that does not close at the end of its "
                'cell. Put such a cell in quotes, and double each quote inside it: "a ""b"" c".',
                "file",
            )
        copied = at = cell.end()
    return bytes(mended + data[copied:]) if copied else data

"""Which spellings of a category are one word, and which numbers are really codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from nstar.arrays import Floats
from nstar.reading.cells import matches

_SHORT_WORDS = {"no", "ok", "ja", "si", "sí"}
_EXACT_INTEGERS = 2**53  # larger ones are codes, which floats would run together
_MOST_CODES = 100
_CODE = re.compile(r"\d+|[1-9]\d*[.,]\d+")


def case_variants(values: Iterable[str]) -> dict[str, str]:
    """Each value that is an earlier one in other letter case, and that earlier one.

    Case may matter in one or two letters (a and A, Co and CO), and in a mix such as AaBb.
    """
    alike = defaultdict(list)
    for value in dict.fromkeys(values):
        alike[value.casefold()].append(value)
    return {
        other: same[0]
        for word, same in alike.items()
        if len(word) > 2 or word in _SHORT_WORDS
        if all(one in (one.lower(), one.upper(), one.title(), one.capitalize()) for one in same)
        for other in same[1:]
    }


def are_long_codes(numbers: Floats, column: pa.ChunkedArray) -> bool:
    if pa.types.is_floating(column.type) or pa.types.is_duration(column.type):
        return False
    if not ((numbers >= _EXACT_INTEGERS) | (numbers <= -_EXACT_INTEGERS)).any():
        return False
    is_whole = pc.match_substring_regex(column.cast(pa.string()), r"^\D*\d*\D*$")
    has_digits = pc.match_substring_regex(column.cast(pa.string()), r"\d{16}")
    return bool(pc.all(is_whole).as_py() and pc.any(has_digits).as_py())


def codes_of_one_number(column: pa.ChunkedArray) -> list[str]:
    """Spellings such as 1.1 and 1.10, or 7 and 007, in a column of a few recurring codes.

    A whole number that is written both as 1 and as 1.0 shows mere differences of format.
    """
    if pa.types.is_primitive(column.type):
        return []
    first = column[: 2 * _MOST_CODES].cast(pa.string()).unique()
    if len(first) > _MOST_CODES or not matches(first, r"[.,]|^0\d").any():
        return []
    counted = column.cast(pa.string()).drop_null().value_counts()
    if len(counted) > min(_MOST_CODES, len(column) / 2):
        return []
    counts = Counter[str]()
    for text, count in zip(*(part.to_pylist() for part in counted.flatten()), strict=True):
        if re.search(r"\d", text):
            counts[text.strip()] += count
    if not all(map(_CODE.fullmatch, counts)):
        return []
    alike = defaultdict(list)
    for text in counts:
        alike[float(text.replace(",", "."))].append(text)
    clashes = [same for same in alike.values() if len(same) > 1]
    if any(len({text.isdigit() for text in same}) > 1 for same in clashes):
        return []
    # Among many values, one odd spelling is a slip of the hand.
    least = 1 if len(counts) <= _MOST_CODES // 5 else 2
    return next((same for same in clashes if min(map(counts.__getitem__, same)) >= least), [])

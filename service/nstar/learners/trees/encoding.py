"""Examples as whole numbers, which is all that a tree needs.

A cell's code is a nominal value's index, or a number's rank among its column's distinct values.
A missing cell has the code `n_codes[column]`, after all the others. Ranks only say which of two
numbers is larger, so ranking every row at once tells a fit nothing about the rows held out.
"""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.examples import Examples
from nstar.learners.trees.compiling import Array, loop

# An entry of a sorted list is code << CODE_SHIFT | row, so that entries sort by code.
CODE_SHIFT = 32
ROW_MASK = 2**CODE_SHIFT - 1
FEW_CODES = 64


class Encoded(NamedTuple):
    codes: Array  # (rows, columns), int32
    n_codes: Array  # (columns,)
    nominal: Array  # (columns,), bool
    values: Floats  # the distinct values of each numeric column in turn, ascending
    value_starts: Array  # (columns + 1,), into `values`
    labels: Array  # (rows,), uint32
    n_classes: int

    def distinct(self, column: int) -> Floats:
        return self.values[self.value_starts[column] : self.value_starts[column + 1]]


class Sample(NamedTuple):
    """The training rows of one call, renumbered from 0 so that each fit takes the first n.

    A column with few codes is tabulated: each code has a slot in a table of class weights. Any
    other is listed: its rows are kept sorted by code.
    """

    codes: Array  # (rows, columns)
    n_codes: Array
    nominal: Array
    labels: Array
    n_classes: int
    tabulated: Array  # (columns,), bool
    place: Array  # (columns,), a tabulated column's first slot, or a listed column's list
    slots: Array  # (rows, tabulated columns), uint32
    n_slots: int
    lists: Array  # (listed columns, rows), int64 entries
    xlogx: Floats  # x·log2(x) for x from 0 to rows


def encode(examples: Examples) -> Encoded:
    n_rows, n_columns = examples.features.shape
    codes = np.empty((n_columns, n_rows), np.int32)
    n_codes = examples.n_values.astype(np.int64)
    nominal = n_codes > 0
    values = np.empty(n_rows * np.count_nonzero(~nominal))  # what is never written takes no memory
    starts = np.zeros(n_columns + 1, np.int64)
    for column, cells in enumerate(examples.features.T):
        distinct = np.empty(0)
        if nominal[column]:
            codes[column] = np.nan_to_num(cells, nan=n_codes[column])
        else:
            distinct, codes[column] = np.unique(cells, return_inverse=True)
            distinct = distinct[:-1] if np.isnan(distinct[-1]) else distinct
            n_codes[column] = len(distinct)
        starts[column + 1] = starts[column] + len(distinct)
        values[starts[column] : starts[column + 1]] = distinct
    return Encoded(
        np.ascontiguousarray(codes.T),
        n_codes,
        nominal,
        values[: starts[-1]],
        starts,
        examples.labels.astype(np.uint32),
        len(examples.classes),
    )


def sorted_lists(codes: Array) -> Array:
    """For each column of `codes`, its entries in order."""
    lists = codes.T.astype(np.int64, order="C")
    lists <<= CODE_SHIFT
    lists |= np.arange(len(codes))
    lists.sort(axis=1)
    return lists


def _columns(codes: Array, wanted: Array) -> Array:
    return codes if wanted.all() else codes.compress(wanted, axis=1)


def take_sample(encoded: Encoded, train: Ints, tabulated: Array) -> Sample:
    codes = encoded.codes.take(train, axis=0)
    widths = np.where(tabulated, encoded.n_codes + 1, 0)
    place = np.where(tabulated, np.cumsum(widths) - widths, np.cumsum(~tabulated) - 1)
    slots = _columns(codes, tabulated) + place[tabulated].astype(np.int32)
    counts = np.arange(len(train) + 1.0)
    return Sample(
        codes,
        encoded.n_codes,
        encoded.nominal,
        encoded.labels[train],
        encoded.n_classes,
        tabulated,
        place,
        slots.view(np.uint32),
        int(widths.sum()),
        sorted_lists(_columns(codes, ~tabulated)),
        counts * np.log2(np.maximum(counts, 1)),
    )


@loop
def keep_first_rows(entries: Array, n: int, kept: Array) -> None:
    """Copy the entries of rows below n to `kept`, which has room for n + 1."""
    length = 0
    for i in range(len(entries)):
        kept[np.uint64(length)] = entries[i]
        length += (entries[i] & ROW_MASK) < n


@loop
def count_known(entries: Array, missing: int) -> int:
    """How many sorted entries come before the first with the code `missing`."""
    known = len(entries)
    while known and entries[known - 1] >> CODE_SHIFT == missing:
        known -= 1
    return known

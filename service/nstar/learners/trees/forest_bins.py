"""A forest's training values as bins, in order, bin 0 being a missing cell."""

from typing import NamedTuple

import numpy as np

from nstar.learners.trees.compiling import Array, loop, step
from nstar.learners.trees.encoding import (
    CODE_SHIFT,
    ROW_MASK,
    Encoded,
    count_known,
    keep_first_rows,
)

MOST_BINS = 64 * 64  # a word of bits for each of 64 words of bits
UNSEEN = MOST_BINS  # the bin of a nominal value that no training row has


class Binned(NamedTuple):
    train: Array  # (columns, training rows), uint16
    scored: Array  # (columns, rows to predict)
    n_bins: Array
    nominal: Array


@loop
def _find_runs(entries: Array, starts: Array) -> int:
    """Note where each distinct code starts, then the end. Returns how many there are."""
    n_runs, previous = 0, -1
    for i in range(len(entries)):
        starts[np.uint64(n_runs)] = i
        n_runs += entries[i] >> CODE_SHIFT != previous
        previous = entries[i] >> CODE_SHIFT
    starts[n_runs] = len(entries)
    return n_runs


@loop
def _bin_runs(starts: Array, nominal: bool, bin_of_run: Array) -> None:
    """Give each distinct value a bin. If there are too many, neighbours or rare values share."""
    n_runs, room = len(bin_of_run), MOST_BINS - 2
    if n_runs <= room or not nominal:
        for run in range(n_runs):
            bin_of_run[run] = 1 + (run if n_runs <= room else run * room // n_runs)
        return
    rare, n_common = 0, n_runs
    while n_common > room:
        rare, n_common = rare + 1 + rare // 8, 0
        for run in range(n_runs):
            common = starts[run + 1] - starts[run] > rare
            n_common += common
            bin_of_run[run] = 1 + common * n_common


@step
def bin_columns(encoded: Encoded, train_lists: Array, scored_lists: Array, n: int) -> Binned:
    """Bins from the first n training rows. Any other number joins the nearest training value."""
    n_columns = len(train_lists)
    binned = Binned(
        np.zeros((n_columns, n), np.uint16),
        np.zeros(scored_lists.shape, np.uint16),
        np.zeros(n_columns, np.int64),
        encoded.nominal,
    )
    kept, starts = np.empty(n + 1, np.int64), np.empty(n + 1, np.int64)
    bin_of_run, code_of_run = np.empty(n, np.int64), np.empty(n, np.int64)
    for column in range(n_columns):
        nominal, missing = encoded.nominal[column], encoded.n_codes[column]
        keep_first_rows(train_lists[column], n, kept)
        n_runs = _find_runs(kept[: count_known(kept[:n], missing)], starts)
        _bin_runs(starts, nominal, bin_of_run[:n_runs])
        for run in range(n_runs):
            code_of_run[run] = kept[starts[run]] >> CODE_SHIFT
            binned.n_bins[column] = max(binned.n_bins[column], bin_of_run[run] + 1)
            for i in range(starts[run], starts[run + 1]):
                binned.train[column, kept[i] & ROW_MASK] = bin_of_run[run]

        scored, values = scored_lists[column], encoded.values[encoded.value_starts[column] :]
        run = 0
        for i in range(count_known(scored, missing) if n_runs else 0):
            code = scored[i] >> CODE_SHIFT
            while run + 1 < n_runs and code_of_run[run + 1] <= code:
                run += 1
            nearest = bin_of_run[run]
            if nominal and code != code_of_run[run]:
                nearest = UNSEEN
            elif code > code_of_run[run] and run + 1 < n_runs:
                middle = values[code_of_run[run]] / 2 + values[code_of_run[run + 1]] / 2
                nearest = bin_of_run[run + (values[code] > middle)]
            binned.scored[column, scored[i] & ROW_MASK] = nearest
    return binned

"""The best test at one node of a forest's tree.

A test asks whether a bin lies in a range: one nominal value against the rest, or the numbers up to
a threshold with or without the missing. A regression may also test a set of nominal values.
Classes are split by Gini impurity, and numbers by squared error.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from nstar.learners.trees.compiling import Array, loop
from nstar.learners.trees.encoding import (
    CODE_SHIFT,
    ROW_MASK,
)
from nstar.learners.trees.forest_bins import MOST_BINS, Binned

trailing_zeros: Any = numbers.trailing_zeros  # one machine instruction each
leading_zeros: Any = numbers.leading_zeros

FEW_BINS = 63  # a bit for each in one word
MERGED_BELOW = 2048  # rows in a node; in larger ones, coarse thresholds cost accuracy
ROWS_TO_RANK_A_VALUE = 5  # with fewer for each nominal value, the order of their means is luck
A_SET = -1  # as a test's `low`: its `high` has a bit for each bin that goes left

# A draw is row << CODE_SHIFT | class << CLASS_SHIFT | times drawn.
CLASS_SHIFT = 8
TIMES_MASK = 2**CLASS_SHIFT - 1


class Growth(NamedTuple):
    n_trees: int
    n_tried: int
    max_depth: int
    min_leaf: int
    seed: int
    out_of_bag: bool  # whether the rows to predict start with the training rows


class Workspace(NamedTuple):
    counts: Array  # (bins × classes,), zero between uses
    sums: Array  # (bins,), of packed numbers, zero between uses
    packed: Array  # for each draw at the node, its packed number times how often it was drawn
    cells: Array  # for each draw at the node, its bin in one column
    occupied: Array  # a bit for each bin, zero between uses
    bins: Array  # those occupied, ascending
    classes: Array  # those at the node
    totals: Array  # (all classes,)
    left: Array
    columns: Array  # in order between uses
    swaps: Array


@loop
def next_random(state: int) -> int:
    """SplitMix64's mixing function, used as a generator: 63 random bits."""
    z = np.uint64(state) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@loop
def below(random: int, limit: int) -> int:
    return (random >> 32) * limit >> 31


@loop
def _add_draw(work: Workspace, draws: Array, i: int, b: int, k: int) -> None:
    if k:
        cell = b * len(work.totals) + ((draws[i] & ROW_MASK) >> CLASS_SHIFT)
        work.counts[np.uint64(cell)] += draws[i] & TIMES_MASK
    else:
        work.sums[np.uint64(b)] += work.packed[i]


@loop
def _list_bins(work: Workspace, bits: int, first: int, n_listed: int) -> int:
    while bits:
        work.bins[np.uint64(n_listed)] = first + trailing_zeros(bits)
        n_listed += 1
        bits &= bits - 1
    return n_listed


@loop
def _count(work: Workspace, draws: Array, bin_of_row: Array, n_bins: int, k: int) -> int:
    """Tally the draws by bin, and list the bins that have any. Returns how many do.

    A bit for each bin finds those in order, without a sort.
    """
    bits = 0
    if n_bins <= FEW_BINS:
        for i in range(len(draws)):
            b = bin_of_row[np.uint64(draws[i] >> CODE_SHIFT)]
            _add_draw(work, draws, i, b, k)
            bits |= 1 << b
        return _list_bins(work, bits, 0, 0)
    for i in range(len(draws)):
        b = bin_of_row[np.uint64(draws[i] >> CODE_SHIFT)]
        _add_draw(work, draws, i, b, k)
        work.occupied[b >> 6] |= 1 << (b & 63)
        bits |= 1 << (b >> 6)
    n_listed = 0
    while bits:
        word = trailing_zeros(bits)
        n_listed = _list_bins(work, work.occupied[word], word * 64, n_listed)
        work.occupied[word] = 0
        bits &= bits - 1
    return n_listed


@loop
def _count_merged(work: Workspace, draws: Array, bin_of_row: Array, k: int) -> tuple[int, int, int]:
    """As `_count`, once the node's range of bins is merged into at most FEW_BINS.

    Also returns `base` and `shift`: bin b above 0 becomes (b − base) >> shift. Ranges narrow on the
    way down a tree, so a threshold can end up as exact as without merging.
    """
    before, most = np.uint16(MOST_BINS), np.uint16(0)
    for i in range(len(draws)):
        b = work.cells[i] = bin_of_row[np.uint64(draws[i] >> CODE_SHIFT)]
        before, most = min(before, np.uint16(b - 1)), max(most, b)  # a missing cell wraps around
    shift = 64 - leading_zeros(max(np.int64(most) - before - 1, 0) // (FEW_BINS - 1))
    base, bits = np.int64(before) + 1 - (1 << shift), 0
    for i in range(len(draws)):
        merged = (work.cells[i] - base) >> shift if work.cells[i] else 0
        _add_draw(work, draws, i, merged, k)
        bits |= 1 << merged
    return _list_bins(work, bits, 0, 0), base, shift


@loop
def _sort_by_mean(work: Workspace, bins: Array, count_bits: int) -> None:
    """The best division of nominal values into two sets is a cut in this order (Fisher 1958)."""
    mask = (1 << count_bits) - 1
    for i in range(1, len(bins)):
        for j in range(i, 0, -1):
            one, other = work.sums[bins[j - 1]], work.sums[bins[j]]
            if (one >> count_bits) * (other & mask) <= (other >> count_bits) * (one & mask):
                break
            bins[j - 1], bins[j] = bins[j], bins[j - 1]


@loop
def _best_range_of_numbers(
    work: Workspace, bins: Array, node: int, count_bits: int, cumulative: bool, min_leaf: int
) -> tuple[float, int, int]:
    """As `_best_range`, by the squared error removed. `node` is the sum of its packed numbers."""
    mask = (1 << count_bits) - 1
    total, left = node & mask, 0
    best, at, best_left = -1.0, 0, 0
    for i in range(len(bins)):
        left = left * cumulative + work.sums[bins[i]]
        n_left = left & mask
        n_right = total - n_left
        gap = float((left >> count_bits) * total - (node >> count_bits) * n_left)
        removed = gap * gap / (n_left * n_right)
        removed = removed if min(n_left, n_right) >= min_leaf else -1.0
        at, best_left = (i, n_left) if removed > best else (at, best_left)
        best = removed if removed > best else best
    return best, at, best_left


@loop
def _best_range(
    work: Workspace, bins: Array, k: int, total: int, cumulative: bool, min_leaf: int
) -> tuple[float, int, int]:
    """The purest division: each bin, or with `cumulative` each first few, against all other draws.

    Returns Σ count² / side's size over both sides (−1 if none is allowed), the index of the last
    bin on the left, and the draws on the left.
    """
    n_classes = len(work.totals)
    for j in range(k):
        work.left[j] = 0
    best, at, best_left = -1.0, 0, 0
    for i in range(len(bins)):
        n_left = left_squares = right_squares = 0
        for j in range(k):
            c = work.classes[j]
            left = work.left[j] * cumulative + work.counts[np.uint64(bins[i] * n_classes + c)]
            right = work.totals[c] - left
            work.left[j] = left
            n_left += left
            left_squares += left * left
            right_squares += right * right
        n_right = total - n_left
        purity = left_squares / n_left + right_squares / n_right
        better = (purity > best) & (n_left >= min_leaf) & (n_right >= min_leaf)
        best, at, best_left = (purity, i, n_left) if better else (best, at, best_left)
    return best, at, best_left


@loop
def choose_test(
    binned: Binned,
    work: Workspace,
    draws: Array,
    k: int,
    total: int,
    count_bits: int,
    growth: Growth,
    random: int,
    constant: int,
) -> tuple[int, int, int, int]:
    """A column, or −1, and the lowest and highest bins that go left; then `constant`.

    In a regression k is 0, and `total` is the sum of the packed numbers. `constant` has a bit for
    each of the first columns that is known to have one value at the node.
    """
    columns, n_classes = work.columns, len(work.totals)
    n_drawn = total if k else total & ((1 << count_bits) - 1)
    n_tried = growth.n_tried if len(draws) > 2 else 1  # two rows can be divided in one way only
    merges = (not k or binned.train.shape[1] > MOST_BINS) and len(draws) < MERGED_BELOW
    best, best_column, low, high = -1.0, -1, 0, 0
    tried = 0
    while tried < len(columns) and (tried < n_tried or best_column < 0):
        random = next_random(random)
        pick = work.swaps[tried] = tried + below(random, len(columns) - tried)
        column = columns[pick]
        columns[pick], columns[tried] = columns[tried], column
        tried += 1
        if column < 63 and constant >> column & 1:
            continue

        cells, n_bins = binned.train[column], binned.n_bins[column]
        nominal = binned.nominal[column]
        if merges and n_bins > FEW_BINS and not nominal:
            n_listed, base, shift = _count_merged(work, draws, cells, k)
        else:
            n_listed, base, shift = _count(work, draws, cells, n_bins, k), 0, 0
        bins = work.bins[:n_listed]
        constant |= np.int64(n_listed < 2 and not shift and column < 63) << (column & 63)
        ranks = nominal and not k and n_bins <= FEW_BINS
        ranks &= 2 < n_listed <= len(draws) // ROWS_TO_RANK_A_VALUE
        if ranks:
            _sort_by_mean(work, bins, count_bits)
        # A number's missing cells go left in the first pass, and right in a second.
        n_passes = 0 if len(bins) < 2 else 2 if bins[0] == 0 and not nominal else 1
        for first in range(n_passes):
            if k:
                purity, at, n_left = _best_range(
                    work, bins[first:], k, total, not nominal, growth.min_leaf
                )
            else:
                purity, at, n_left = _best_range_of_numbers(
                    work, bins[first:], total, count_bits, ranks or not nominal, growth.min_leaf
                )
            if purity <= best:
                continue
            best, best_column, at = purity, column, at + first
            if ranks:
                low, high = A_SET, 0
                for i in range(at + 1):
                    high |= 1 << bins[i]
                continue
            if nominal:
                low = high = bins[at]
                continue
            missing_left = first == 0 if bins[0] == 0 else 2 * n_left >= n_drawn
            low = 0 if missing_left else 1
            between = 2 * base + ((bins[at] + 1 + bins[at + 1]) << shift) - 1
            high = 0 if bins[at] == 0 else (between - (random & 1)) >> 1
        for i in range(0 if k else len(bins)):
            work.sums[bins[i]] = 0
        for j in range(k):
            for i in range(len(bins)):
                work.counts[np.uint64(bins[i] * n_classes + work.classes[j])] = 0
    for i in range(tried - 1, -1, -1):
        columns[i], columns[work.swaps[i]] = columns[work.swaps[i]], columns[i]
    return best_column, low, high, constant

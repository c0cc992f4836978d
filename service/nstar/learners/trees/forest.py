"""A random forest (Breiman 2001): bootstrap samples, random columns at each node.

Classes are split by Gini impurity, and numbers by squared error.

Each fit turns its training values into bins, bin 0 being a missing cell, and every test asks
whether a bin lies in a range: one nominal value against the rest, or the numbers up to a threshold
with or without the missing.

No tree is stored. The rows to predict go down with the training rows, and a branch that none of
them takes is not grown. Each node has a random stream of its own, so that changes no prediction.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from nstar.arrays import Floats, Ints
from nstar.learners.trees.cases import copy, fill
from nstar.learners.trees.compiling import Array, kernel, loop, step
from nstar.learners.trees.encoding import (
    CODE_SHIFT,
    ROW_MASK,
    Encoded,
    count_known,
    keep_first_rows,
    sorted_lists,
)
from nstar.schemas.learners import FastForestParams

trailing_zeros: Any = numbers.trailing_zeros  # one machine instruction

MOST_BINS = 64 * 64  # a word of bits for each of 64 words of bits
UNSEEN = MOST_BINS  # the bin of a nominal value that no training row has

# A draw is row << CODE_SHIFT | class << CLASS_SHIFT | times drawn.
CLASS_SHIFT = 8
TIMES_MASK = 2**CLASS_SHIFT - 1


class Growth(NamedTuple):
    n_trees: int
    n_tried: int
    max_depth: int
    min_leaf: int
    seed: int


class Outcomes(NamedTuple):
    """What the training rows of one fit are to predict."""

    labels: Array
    n_classes: int  # 0 in a regression
    targets: Floats
    # A number is also kept as whole steps above the least, so that sums are exact and rounding,
    # which would depend on the units, decides no tie. A packed number is steps << count_bits | 1,
    # so one addition both sums and counts.
    packed: Array
    count_bits: int


class Binned(NamedTuple):
    train: Array  # (columns, training rows), uint16
    scored: Array  # (columns, rows to predict)
    n_bins: Array
    nominal: Array


class Workspace(NamedTuple):
    counts: Array  # (bins × classes,), zero between uses
    sums: Array  # (bins,), of packed numbers, zero between uses
    packed: Array  # for each draw at the node, its packed number times how often it was drawn
    occupied: Array  # a bit for each bin, zero between uses
    bins: Array  # those occupied, ascending
    classes: Array  # those at the node
    totals: Array  # (all classes,)
    left: Array
    columns: Array  # in order between uses
    swaps: Array


def fit_forest(
    encoded: Encoded,
    targets: Floats | None,
    params: FastForestParams,
    train: Ints,
    sizes: Ints,
    test: Ints,
    seed: int,
) -> Floats:
    """Fit a forest for each size. Returns (sizes, test rows, classes or 1)."""
    growth = Growth(
        params.n_estimators,
        params.columns_tried(len(encoded.n_codes), targets is not None),
        params.max_depth or len(train),
        params.min_samples_leaf,
        seed % 2**63,
    )
    train_lists = sorted_lists(encoded.codes.take(train, axis=0))
    scored_lists = sorted_lists(encoded.codes.take(test, axis=0))
    votes = np.zeros((len(sizes), len(test), max(encoded.n_classes, 1)))
    for fit, n in enumerate(sizes):
        outcomes = _outcomes(encoded, targets, train[:n])
        _fit(encoded, outcomes, train_lists, scored_lists, growth, votes[fit])
    votes /= growth.n_trees
    return votes


def _outcomes(encoded: Encoded, targets: Floats | None, train: Ints) -> Outcomes:
    labels = encoded.labels[train]
    if targets is None:
        return Outcomes(labels, encoded.n_classes, np.empty(0), np.empty(0, np.int64), 0)
    numbers, count_bits = targets[train], len(train).bit_length()
    most_steps = 2 ** min(63 - 2 * count_bits, 32) - 1
    steps = np.rint((numbers - numbers.min()) / (np.ptp(numbers) or 1) * most_steps)
    return Outcomes(labels, 0, numbers, steps.astype(np.int64) << count_bits | 1, count_bits)


@loop
def _next_random(state: int) -> int:
    """SplitMix64's mixing function, used as a generator: 63 random bits."""
    z = np.uint64(state) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@loop
def _below(random: int, limit: int) -> int:
    return (random >> 32) * limit >> 31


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
def _bin(encoded: Encoded, train_lists: Array, scored_lists: Array, n: int) -> Binned:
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


@loop
def _count(work: Workspace, draws: Array, bin_of_row: Array, n_bins: int, k: int) -> int:
    """Count the draws by bin and class, and list the bins that have any. Returns how many do."""
    counts, n_classes, n_occupied = work.counts, len(work.totals), 0
    if n_bins * k <= len(draws):
        for i in range(len(draws)):
            b, c = (
                bin_of_row[np.uint64(draws[i] >> CODE_SHIFT)],
                (draws[i] & ROW_MASK) >> CLASS_SHIFT,
            )
            counts[np.uint64(b * n_classes + c)] += draws[i] & TIMES_MASK
        for b in range(n_bins):
            held = 0
            for j in range(k):
                held |= counts[np.uint64(b * n_classes + work.classes[j])]
            work.bins[np.uint64(n_occupied)] = b
            n_occupied += held != 0
        return n_occupied

    words = 0
    for i in range(len(draws)):
        b, c = bin_of_row[np.uint64(draws[i] >> CODE_SHIFT)], (draws[i] & ROW_MASK) >> CLASS_SHIFT
        counts[np.uint64(b * n_classes + c)] += draws[i] & TIMES_MASK
        words |= _occupy(work, b)
    return _list_occupied(work, words)


@loop
def _sum(work: Workspace, draws: Array, bin_of_row: Array, n_bins: int) -> int:
    """As `_count`, for numbers."""
    if n_bins <= 2 * len(draws):
        for i in range(len(draws)):
            work.sums[bin_of_row[np.uint64(draws[i] >> CODE_SHIFT)]] += work.packed[i]
        n_occupied = 0
        for b in range(n_bins):
            work.bins[np.uint64(n_occupied)] = b
            n_occupied += work.sums[b] != 0
        return n_occupied

    words = 0
    for i in range(len(draws)):
        b = bin_of_row[np.uint64(draws[i] >> CODE_SHIFT)]
        work.sums[b] += work.packed[i]
        words |= _occupy(work, b)
    return _list_occupied(work, words)


@loop
def _occupy(work: Workspace, b: int) -> int:
    """With few draws among many bins, bits find the occupied in order, without a sort."""
    work.occupied[np.uint64(b >> 6)] |= 1 << (b & 63)
    return 1 << (b >> 6)


@loop
def _list_occupied(work: Workspace, words: int) -> int:
    n_occupied = 0
    while words:
        word = np.uint64(trailing_zeros(words))
        bits = work.occupied[word]
        work.bins[np.uint64(n_occupied)] = np.int64(word) * 64 + trailing_zeros(bits)
        n_occupied += 1
        work.occupied[word] = bits = bits & (bits - 1)
        words ^= np.int64(bits == 0) << np.int64(word)
    return n_occupied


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
        better = (removed > best) & (n_left >= min_leaf) & (n_right >= min_leaf)
        best, at, best_left = (removed, i, n_left) if better else (best, at, best_left)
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
def _choose_test(
    binned: Binned,
    work: Workspace,
    draws: Array,
    k: int,
    total: int,
    count_bits: int,
    growth: Growth,
    random: int,
) -> tuple[int, int, int]:
    """A column, or −1, and the lowest and highest bins that go left.

    In a regression k is 0, and `total` is the sum of the packed numbers.
    """
    columns, n_classes = work.columns, len(work.totals)
    n_drawn = total if k else total & ((1 << count_bits) - 1)
    n_tried = growth.n_tried if len(draws) > 2 else 1  # two rows can be divided in one way only
    best, best_column, low, high = -1.0, -1, 0, 0
    tried = 0
    while tried < len(columns) and (tried < n_tried or best_column < 0):
        random = _next_random(random)
        pick = work.swaps[tried] = tried + _below(random, len(columns) - tried)
        column = columns[pick]
        columns[pick], columns[tried] = columns[tried], column
        tried += 1

        cells, n_bins = binned.train[column], binned.n_bins[column]
        bins = work.bins[
            : _count(work, draws, cells, n_bins, k) if k else _sum(work, draws, cells, n_bins)
        ]
        nominal = binned.nominal[column]
        # A number's missing cells go left in the first pass, and right in a second.
        n_passes = 0 if len(bins) < 2 else 2 if bins[0] == 0 and not nominal else 1
        for first in range(n_passes):
            if k:
                purity, at, n_left = _best_range(
                    work, bins[first:], k, total, not nominal, growth.min_leaf
                )
            else:
                purity, at, n_left = _best_range_of_numbers(
                    work, bins[first:], total, count_bits, not nominal, growth.min_leaf
                )
            if purity <= best:
                continue
            best, best_column, at = purity, column, at + first
            if nominal:
                low = high = bins[at]
                continue
            missing_left = first == 0 if bins[0] == 0 else 2 * n_left >= n_drawn
            low = 0 if missing_left else 1
            high = 0 if bins[at] == 0 else (bins[at] + bins[at + 1] - (random & 1)) >> 1
        for i in range(len(bins)):
            work.sums[bins[i]] = 0
            for j in range(k):
                work.counts[np.uint64(bins[i] * n_classes + work.classes[j])] = 0
    for i in range(tried - 1, -1, -1):
        columns[i], columns[work.swaps[i]] = columns[work.swaps[i]], columns[i]
    return best_column, low, high


@loop
def _partition(items: Array, bin_of_row: Array, low: int, high: int, spare: Array) -> int:
    """Move the items whose bin is in the range to the front, in order. Returns how many."""
    n_left = 0
    for i in range(len(items)):
        item = items[i]
        items[np.uint64(n_left)] = spare[np.uint64(i - n_left)] = item
        b = bin_of_row[np.uint64(item >> CODE_SHIFT)]
        n_left += (low <= b) & (b <= high)
    copy(spare[: len(items) - n_left], items[n_left:])
    return n_left


@loop
def _bootstrap(labels: Array, random: int, draws: Array) -> int:
    """Draw as many rows as there are, with replacement. Returns how many distinct rows came."""
    n, n_drawn = len(labels), 0
    fill(draws, 0)
    for i in range(n):
        draws[np.uint64(_below(_next_random(random ^ i), n))] += 1
    for row in range(n):
        times = draws[row]
        draws[np.uint64(n_drawn)] = row << CODE_SHIFT | labels[row] << CLASS_SHIFT | times
        n_drawn += times > 0
    return n_drawn


@step
def _vote(binned: Binned, outcomes: Outcomes, growth: Growth, votes: Floats) -> None:
    """For each row to predict, sum over the trees its leaf's class shares, or its mean."""
    labels, n_classes, n_scored = outcomes.labels, outcomes.n_classes, len(votes)
    n, n_columns = len(labels), len(binned.n_bins)
    work = Workspace(
        np.zeros(min(n + 1, MOST_BINS) * n_classes, np.int32),
        np.zeros(min(n + 1, MOST_BINS), np.int64),
        np.empty(len(outcomes.packed), np.int64),
        np.zeros(MOST_BINS // 64, np.int64),
        np.empty(MOST_BINS + 1, np.uint32),
        np.empty(n_classes, np.uint32),
        np.empty(n_classes, np.int64),
        np.empty(n_classes, np.int64),
        np.empty(n_columns, np.int64),
        np.empty(n_columns, np.int64),
    )
    for column in range(n_columns):
        work.columns[column] = column
    all_draws, all_scored = np.empty(n, np.int64), np.empty(n_scored, np.int64)
    spare = np.empty(max(n, n_scored), np.int64)
    for tree in range(growth.n_trees):
        random = _next_random(_next_random(growth.seed) ^ tree)
        for i in range(n_scored):
            all_scored[i] = i << CODE_SHIFT
        pending = [(0, _bootstrap(labels, _next_random(random), all_draws), 0, n_scored, 0, random)]
        while pending:
            start, end, scored_start, scored_end, depth, random = pending.pop()
            draws, scored = all_draws[start:end], all_scored[scored_start:scored_end]
            if n_classes:
                k, total = _count_classes(work, draws)
                differ = k > 1
            else:
                k, (differ, total) = 0, _pack(work, draws, outcomes.packed)
            column, low, high = -1, 0, 0
            if differ and depth < growth.max_depth:
                column, low, high = _choose_test(
                    binned, work, draws, k, total, outcomes.count_bits, growth, random ^ 3
                )
            if column < 0:
                if not k:
                    _add(votes, scored, 0, _mean(draws, outcomes.targets))
                for j in range(k):
                    _add(votes, scored, work.classes[j], work.totals[work.classes[j]] / total)
                continue
            middle = start + _partition(draws, binned.train[column], low, high, spare)
            between = scored_start + _partition(scored, binned.scored[column], low, high, spare)
            if between < scored_end:
                pending.append(
                    (middle, end, between, scored_end, depth + 1, _next_random(random ^ 1))
                )
            if between > scored_start:
                pending.append(
                    (start, middle, scored_start, between, depth + 1, _next_random(random ^ 2))
                )


@loop
def _count_classes(work: Workspace, draws: Array) -> tuple[int, int]:
    """Set the node's classes and their totals. Returns how many classes and draws it has."""
    fill(work.totals, 0)
    for i in range(len(draws)):
        work.totals[(draws[i] & ROW_MASK) >> CLASS_SHIFT] += draws[i] & TIMES_MASK
    k = total = 0
    for c in range(len(work.totals)):
        work.classes[np.uint64(k)] = c
        k, total = k + (work.totals[c] > 0), total + work.totals[c]
    return k, total


@loop
def _pack(work: Workspace, draws: Array, packed: Array) -> tuple[bool, int]:
    """Set the node's packed numbers. Returns whether any two differ, and their sum."""
    first, differ, total = packed[np.uint64(draws[0] >> CODE_SHIFT)], False, 0
    for i in range(len(draws)):
        number = packed[np.uint64(draws[i] >> CODE_SHIFT)]
        work.packed[i] = number * (draws[i] & TIMES_MASK)
        differ, total = differ | (number != first), total + work.packed[i]
    return differ, total


@loop
def _mean(draws: Array, targets: Floats) -> float:
    total, times = 0.0, 0
    for i in range(len(draws)):
        total += targets[np.uint64(draws[i] >> CODE_SHIFT)] * (draws[i] & TIMES_MASK)
        times += draws[i] & TIMES_MASK
    return total / times


@loop
def _add(votes: Floats, scored: Array, column: int, vote: float) -> None:
    for i in range(len(scored)):
        votes[np.uint64(scored[i] >> CODE_SHIFT), column] += vote


@kernel
def _fit(
    encoded: Encoded,
    outcomes: Outcomes,
    train_lists: Array,
    scored_lists: Array,
    growth: Growth,
    votes: Floats,
) -> None:
    _vote(_bin(encoded, train_lists, scored_lists, len(outcomes.labels)), outcomes, growth, votes)

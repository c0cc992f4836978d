"""A random forest (Breiman 2001): bootstrap samples, and random columns at each node.

No tree is stored. The rows to predict go down with the training rows, and a branch that none of
them takes is not grown. Each node has a random stream of its own, so that changes no prediction.
"""

import math
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.learners.trees.cases import copy, fill
from nstar.learners.trees.compiling import Array, kernel, loop, step
from nstar.learners.trees.encoding import (
    CODE_SHIFT,
    ROW_MASK,
    Encoded,
    sorted_lists,
)
from nstar.learners.trees.forest_bins import MOST_BINS, Binned, bin_columns
from nstar.learners.trees.forest_splits import (
    A_SET,
    CLASS_SHIFT,
    TIMES_MASK,
    Growth,
    Workspace,
    below,
    choose_test,
    next_random,
)
from nstar.schemas.learners import FastForestParams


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


def fit_forest(
    encoded: Encoded,
    targets: Floats | None,
    params: FastForestParams,
    train: Ints,
    sizes: Ints,
    test: Ints,
    seed: int,
    out_of_bag: bool,
) -> Floats:
    """Fit a forest for each size. Returns (sizes, test rows, classes or 1).

    With `out_of_bag`, `test` starts with `train`, and a tree predicts only the rows that it did not
    draw. That is one row in e, so e times the trees give each row as many votes as usual.
    """
    growth = Growth(
        round(params.n_estimators * math.e) if out_of_bag else params.n_estimators,
        params.columns_tried(len(encoded.n_codes), targets is not None),
        params.max_depth or len(train),
        params.min_samples_leaf,
        seed % 2**63,
        out_of_bag,
    )
    train_lists = sorted_lists(encoded.codes.take(train, axis=0))
    scored_lists = sorted_lists(encoded.codes.take(test, axis=0))
    votes = np.zeros((len(sizes), len(test), max(encoded.n_classes, 1)))
    for fit, n in enumerate(sizes):
        outcomes = _outcomes(encoded, targets, train[:n])
        _fit(encoded, outcomes, train_lists, scored_lists, growth, votes[fit])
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
def _partition(items: Array, bin_of_row: Array, low: int, high: int, spare: Array) -> int:
    """Move the items whose bin is in the range to the front, in order. Returns how many."""
    n_left = 0
    for i in range(len(items)):
        item = items[i]
        items[np.uint64(n_left)] = spare[np.uint64(i - n_left)] = item
        b = bin_of_row[np.uint64(item >> CODE_SHIFT)]
        n_left += high >> min(b, 63) & 1 if low == A_SET else (low <= b) & (b <= high)
    copy(spare[: len(items) - n_left], items[n_left:])
    return n_left


@loop
def _bootstrap(labels: Array, random: int, draws: Array) -> int:
    """Draw as many rows as there are, with replacement. Returns how many distinct rows came."""
    n, n_drawn = len(labels), 0
    fill(draws, 0)
    for i in range(n):
        draws[np.uint64(below(next_random(random ^ i), n))] += 1
    for row in range(n):
        times = draws[row]
        draws[np.uint64(n_drawn)] = row << CODE_SHIFT | labels[row] << CLASS_SHIFT | times
        n_drawn += times > 0
    return n_drawn


@step
def _vote(binned: Binned, outcomes: Outcomes, growth: Growth, votes: Floats) -> None:
    """For each row to predict, the mean over the trees of its leaf's class shares or mean."""
    labels, n_classes, n_scored = outcomes.labels, outcomes.n_classes, len(votes)
    n, n_columns = len(labels), len(binned.n_bins)
    work = Workspace(
        np.zeros(min(n + 1, MOST_BINS) * n_classes, np.int32),
        np.zeros(min(n + 1, MOST_BINS), np.int64),
        np.empty(len(outcomes.packed), np.int64),
        np.empty(n, np.uint16),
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
    spare, n_votes = np.empty(max(n, n_scored), np.int64), np.zeros(n_scored, np.int64)
    for tree in range(growth.n_trees):
        random = next_random(next_random(growth.seed) ^ tree)
        n_drawn = _bootstrap(labels, next_random(random), all_draws)
        n_asked = _ask(all_draws[: n_drawn * growth.out_of_bag], all_scored, n_votes)
        pending = [(0, n_drawn, 0, n_asked, 0, random, 0)]
        while pending:
            start, end, scored_start, scored_end, depth, random, constant = pending.pop()
            draws, scored = all_draws[start:end], all_scored[scored_start:scored_end]
            if n_classes:
                k, total = _count_classes(work, draws)
                differ = k > 1
            else:
                k, (differ, total) = 0, _pack(work, draws, outcomes.packed)
            column, low, high = -1, 0, 0
            if differ and depth < growth.max_depth:
                column, low, high, constant = choose_test(
                    binned, work, draws, k, total, outcomes.count_bits, growth, random ^ 3, constant
                )
            if column < 0:
                if not k:
                    _add(votes, scored, 0, _mean(draws, outcomes.targets))
                for j in range(k):
                    _add(votes, scored, work.classes[j], work.totals[work.classes[j]] / total)
                continue
            middle = start + _partition(draws, binned.train[column], low, high, spare)
            between = scored_start + _partition(scored, binned.scored[column], low, high, spare)
            left, right, depth = next_random(random ^ 2), next_random(random ^ 1), depth + 1
            if between < scored_end:
                pending.append((middle, end, between, scored_end, depth, right, constant))
            if between > scored_start:
                pending.append((start, middle, scored_start, between, depth, left, constant))
    for i in range(n_scored):
        for c in range(votes.shape[1]):
            votes[i, c] /= n_votes[i]


@loop
def _ask(barred: Array, asked: Array, n_votes: Array) -> int:
    """List the rows that a tree predicts: all but those of the `barred` draws. Returns how many."""
    n_asked = passed = 0
    for row in range(len(asked)):
        is_barred = passed < len(barred) and barred[np.uint64(passed)] >> CODE_SHIFT == row
        asked[np.uint64(n_asked)] = row << CODE_SHIFT
        n_votes[row] += not is_barred
        n_asked, passed = n_asked + (not is_barred), passed + is_barred
    return n_asked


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
    _vote(
        bin_columns(encoded, train_lists, scored_lists, len(outcomes.labels)),
        outcomes,
        growth,
        votes,
    )

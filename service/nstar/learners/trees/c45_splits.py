"""Which test C4.5 makes at a node (Quinlan 1993; for thresholds, Quinlan 1996).

Of the columns whose gain is at least the average, it takes the one with the best gain ratio.
A gain counts only the cases whose value is known, and a threshold pays log2(candidates) bits.
"""

import math
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.learners.trees.cases import (
    NEGLIGIBLE,
    ROUNDING,
    ClassCounts,
    entropy_in_slots,
    fill,
    new_table,
    tabulate,
    xlogx,
)
from nstar.learners.trees.compiling import Array, loop, step
from nstar.learners.trees.encoding import CODE_SHIFT, ROW_MASK, Sample, count_known

GAIN_SLACK = 1e-3  # bits a case by which a gain may fall short of the average
MANY_VALUES = 0.3  # a nominal column with this many values a row stays out of the average
LARGEST_MIN_SIDE = 25.0


class Candidate(NamedTuple):
    entropy: float  # what remains after the test; infinite if the column allows none
    branch_term: float  # Σ w·log2(w) over the branches' weights
    n_cuts: int
    below: int  # the codes on either side of a numeric cut
    above: int


class Workspace(NamedTuple):
    table: ClassCounts
    known: Floats  # class weights of the cases that have a value in the column
    left: Floats
    whole_left: Array
    whole_right: Array
    weight_of_row: Floats
    class_of_row: Array  # as numbered in `table`
    gains: Floats  # the rest have one cell for each column
    ratios: Floats
    below: Array
    above: Array


@step
def new_workspace(sample: Sample) -> Workspace:
    k, (rows, columns) = sample.n_classes, sample.codes.shape
    return Workspace(
        new_table(sample),
        np.empty(k),
        np.empty(k),
        np.empty(k, np.uint32),
        np.empty(k, np.uint32),
        np.empty(rows),
        np.empty(rows, np.uint32),
        np.empty(columns),
        np.empty(columns),
        np.empty(columns, np.int64),
        np.empty(columns, np.int64),
    )


@loop
def _entropy_of_cut(work: Workspace, k: int, left: float, known: float, of_whole: Floats) -> float:
    entropy = xlogx(left, of_whole) + xlogx(known - left, of_whole)
    for c in range(k):
        entropy -= xlogx(work.left[c], of_whole) + xlogx(work.known[c] - work.left[c], of_whole)
    return entropy


@loop
def _tabulated_values(
    table: ClassCounts, k: int, start: int, end: int, least: float, of_whole: Floats
) -> Candidate:
    large, branch_term = 0, 0.0
    for slot in range(start, end):
        large += table.slot_weights[slot] >= least
        branch_term += xlogx(table.slot_weights[slot], of_whole)
    entropy = entropy_in_slots(table, k, start, end, of_whole) if large >= 2 else np.inf
    return Candidate(entropy, branch_term, 1, 0, 0)


@loop
def _listed_values(work: Workspace, entries: Array, least: float, of_whole: Floats) -> Candidate:
    large, branch_term, class_term = 0, 0.0, 0.0
    start, weight = 0, 0.0
    for i in range(len(entries)):
        row = entries[i] & ROW_MASK
        work.left[work.class_of_row[row]] += work.weight_of_row[row]
        weight += work.weight_of_row[row]
        if i + 1 == len(entries) or entries[i + 1] >> CODE_SHIFT != entries[i] >> CODE_SHIFT:
            large += weight >= least
            branch_term += xlogx(weight, of_whole)
            for j in range(start, i + 1):
                c = work.class_of_row[entries[j] & ROW_MASK]
                class_term += xlogx(work.left[c], of_whole)
                work.left[c] = 0.0
            start, weight = i + 1, 0.0
    return Candidate(branch_term - class_term if large >= 2 else np.inf, branch_term, 1, 0, 0)


@loop
def _tabulated_cut(
    work: Workspace, k: int, start: int, end: int, known: float, least: float, of_whole: Floats
) -> Candidate:
    table = work.table
    best, best_left, below, above = np.inf, 0.0, 0, 0
    left, previous, n_cuts = 0.0, 0, 0
    for slot in range(start, end):
        if table.slot_weights[slot] == 0:
            continue
        if known - left < least:
            break
        if left >= least:
            n_cuts += 1
            entropy = _entropy_of_cut(work, k, left, known, of_whole)
            if entropy < best - ROUNDING * known:
                best, best_left, below, above = entropy, left, previous - start, slot - start
        for c in range(k):
            work.left[c] += table.cells[c, np.uint64(slot)]
        left += table.slot_weights[slot]
        previous = slot
    branch_term = xlogx(best_left, of_whole) + xlogx(known - best_left, of_whole)
    return Candidate(best, branch_term, n_cuts, below, above)


@loop
def _whole_cut(
    work: Workspace, k: int, entries: Array, least: float, of_whole: Floats
) -> Candidate:
    """Where every weight is 1, moving a case across the cut takes look-ups and no logarithm."""
    left, right, one = work.whole_left, work.whole_right, np.uint64(1)
    n, side = len(entries), math.ceil(least)
    class_term = 0.0
    for c in range(k):
        left[c], right[c] = 0, round(work.known[c])
        class_term += of_whole[right[c]]
    best, bar, at, n_cuts = np.inf, np.inf, 1, 0
    for i in range(n - side):
        c = work.class_of_row[entries[i] & ROW_MASK]
        on_left, on_right = left[c], right[c]
        left[c], right[c] = on_left + one, on_right - one
        class_term += (of_whole[on_left + one] - of_whole[on_left]) - (
            of_whole[on_right] - of_whole[on_right - one]
        )
        entropy = of_whole[i + 1] + of_whole[np.uint64(n - i - 1)] - class_term
        is_cut = ((entries[i] ^ entries[i + 1]) > ROW_MASK) & (i + 1 >= side)
        n_cuts += is_cut
        if is_cut & (entropy < bar):
            best, bar, at = entropy, entropy - ROUNDING * n, i + 1
    below, above = entries[at - 1] >> CODE_SHIFT, entries[at] >> CODE_SHIFT
    return Candidate(best, of_whole[at] + of_whole[n - at], n_cuts, below, above)


@loop
def _inside_one_class(work: Workspace, entries: Array, i: int, room: float) -> bool:
    """Whether the values on both sides of the cut after entry i hold one and the same class.

    Such a cut is never the best (Fayyad and Irani 1992), if there is `room` for the next one.
    """
    c = work.class_of_row[entries[i] & ROW_MASK]
    for j in range(i + 1, len(entries)):
        if (entries[j] ^ entries[i + 1]) > ROW_MASK:
            break
        room -= work.weight_of_row[entries[j] & ROW_MASK]
        if work.class_of_row[entries[j] & ROW_MASK] != c or room < NEGLIGIBLE:
            return False
    for j in range(i - 1, -1, -1):
        if (entries[j] ^ entries[i]) > ROW_MASK:
            break
        if work.class_of_row[entries[j] & ROW_MASK] != c:
            return False
    return True


@loop
def _fractional_cut(
    work: Workspace,
    k: int,
    entries: Array,
    known: float,
    before: float,
    least: float,
    of_whole: Floats,
) -> Candidate:
    """A cut gains at most its chi-square statistic in nats, which rules most out cheaply."""
    best, best_left, at, n_cuts = np.inf, 0.0, 1, 0
    left = squares = 0.0  # squares is Σ left² / known over the classes
    to_beat = -np.inf
    for i in range(len(entries) - 1):
        row = entries[i] & ROW_MASK
        c, weight = work.class_of_row[row], work.weight_of_row[row]
        squares += weight * (2 * work.left[c] + weight) / max(work.known[c], weight)
        work.left[c] += weight
        left += weight
        right = known - left
        is_cut = ((entries[i] ^ entries[i + 1]) > ROW_MASK) & (left >= least) & (right >= least)
        n_cuts += is_cut
        if is_cut & ((squares * known - left * left) * known >= to_beat * left * right):
            if n_cuts > 1 and _inside_one_class(work, entries, i, right - least):
                continue
            entropy = _entropy_of_cut(work, k, left, known, of_whole)
            if entropy < best - ROUNDING * known:
                best, best_left, at = entropy, left, i + 1
                to_beat = (before - best) * math.log(2)
    below, above = entries[at - 1] >> CODE_SHIFT, entries[at] >> CODE_SHIFT
    branch_term = xlogx(best_left, of_whole) + xlogx(known - best_left, of_whole)
    return Candidate(best, branch_term, n_cuts, below, above)


@loop
def _rate_column(
    sample: Sample,
    work: Workspace,
    column: int,
    entries: Array,
    k: int,
    total: float,
    entropy: float,
    whole: bool,
    min_leaf: float,
) -> None:
    """Set the column's gain, ratio and cut, if it allows a test."""
    table, of_whole = work.table, sample.xlogx
    start = sample.place[column]
    end = start + sample.n_codes[column]
    unknown = 0.0
    for c in range(k):
        work.left[c], work.known[c] = 0.0, table.totals[c]
    if not sample.tabulated[column]:
        n_known = count_known(entries, sample.n_codes[column])
        for i in range(n_known, len(entries)):
            row = entries[i] & ROW_MASK
            work.known[work.class_of_row[row]] -= work.weight_of_row[row]
            unknown += work.weight_of_row[row]
        entries = entries[:n_known]
    elif table.slot_weights[end] > 0:
        unknown = table.slot_weights[end]
        for c in range(k):
            work.known[c] -= table.cells[c, end]
    known = total - unknown
    least = min_leaf - NEGLIGIBLE
    if known < 2 * least:
        return
    if unknown:
        entropy = xlogx(known, of_whole)
        for c in range(k):
            entropy -= xlogx(work.known[c], of_whole)

    if sample.nominal[column]:
        if sample.tabulated[column]:
            test = _tabulated_values(table, k, start, end, least, of_whole)
        else:
            test = _listed_values(work, entries, least, of_whole)
    else:
        least = max(min(0.1 * known / sample.n_classes, LARGEST_MIN_SIDE) - NEGLIGIBLE, least)
        if sample.tabulated[column]:
            test = _tabulated_cut(work, k, start, end, known, least, of_whole)
        elif whole:
            test = _whole_cut(work, k, entries, least, of_whole)
        else:
            test = _fractional_cut(work, k, entries, known, entropy, least, of_whole)
    if test.entropy == np.inf:
        return
    gain = entropy - test.entropy
    if not sample.nominal[column]:
        gain -= of_whole[test.n_cuts] / test.n_cuts
        if gain <= NEGLIGIBLE * total:
            return
    split_entropy = xlogx(total, of_whole) - test.branch_term - xlogx(unknown, of_whole)
    work.gains[column], work.ratios[column] = gain / total, gain / split_entropy
    work.below[column], work.above[column] = test.below, test.above


@loop
def choose_column(
    sample: Sample,
    work: Workspace,
    cases: Array,
    lists: Array,
    start: int,
    class_weights: Floats,
    total: float,
    n_train: int,
    min_leaf: float,
) -> int:
    """The column to test, or −1. The node's sorted entries begin at `start` in each list."""
    k = tabulate(sample, cases, class_weights, work.table)
    entropy = xlogx(total, sample.xlogx)
    for c in range(k):
        entropy -= xlogx(work.table.totals[c], sample.xlogx)
    whole = total == len(cases)
    if len(lists):
        for i in range(len(cases)):
            work.weight_of_row[cases[i].row] = cases[i].weight
            work.class_of_row[cases[i].row] = work.table.index_of_class[sample.labels[cases[i].row]]

    fill(work.gains, -np.inf)
    ordinary_sum = crowded_sum = 0.0
    n_ordinary = n_crowded = 0
    all_crowded = True
    for column in range(len(sample.n_codes)):
        entries = work.below[:0]
        if not sample.tabulated[column]:
            entries = lists[sample.place[column]][start : start + len(cases)]
        _rate_column(sample, work, column, entries, k, total, entropy, whole, min_leaf)
        crowded = (
            sample.nominal[column] and sample.n_codes[column] > MANY_VALUES * n_train - NEGLIGIBLE
        )
        all_crowded &= crowded
        if work.gains[column] == -np.inf:
            continue
        if crowded:
            crowded_sum, n_crowded = crowded_sum + work.gains[column], n_crowded + 1
        else:
            ordinary_sum, n_ordinary = ordinary_sum + work.gains[column], n_ordinary + 1

    gain_sum, n_gains = (crowded_sum, n_crowded) if all_crowded else (ordinary_sum, n_ordinary)
    best, best_ratio = -1, 0.0
    for column in range(len(sample.n_codes) if n_gains else 0):
        gains_enough = work.gains[column] >= gain_sum / n_gains - GAIN_SLACK
        if gains_enough and work.ratios[column] > best_ratio + NEGLIGIBLE:
            best, best_ratio = column, work.ratios[column]
    return best

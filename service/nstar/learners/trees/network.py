"""The Information Network of Last and Maimon (2004), as Last (2007) uses it.

A tree is grown in layers. Every node that splits in a layer tests the same column, and no column
serves two layers. A node's gain from a division is the entropy it removes, if that passes a
likelihood-ratio test, and otherwise 0. The column with the largest sum of gains takes the layer.

A missing nominal value is one more value. Missing numbers sit out the choice of thresholds, then
get a child of their own.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from nstar.arrays import Floats, Ints
from nstar.learners.trees.cases import (
    ROUNDING,
    ClassCounts,
    entropy_in_slots,
    fill,
    first_cases,
    group,
    new_table,
    tabulate,
    weigh_classes,
)
from nstar.learners.trees.compiling import Array, kernel, loop, step
from nstar.learners.trees.encoding import (
    CODE_SHIFT,
    FEW_CODES,
    ROW_MASK,
    Encoded,
    Sample,
    count_known,
    keep_first_rows,
    take_sample,
)
from nstar.learners.trees.tree import NODE, Scoring, Tree, score, with_room
from nstar.schemas.learners import InformationNetworkParams

EXACT_DEGREES = 2048
BITS_PER_G = 1 / (2 * math.log(2))  # the statistic G is twice the entropy removed, in nats

# One node of the layer, while a column is scored.
STATE = np.dtype(
    [
        ("n", np.uint32),
        ("n_left", np.uint32),
        ("n_groups", np.int64),
        ("term", np.float64),  # the entropy removed, less the part that n and n_left give
        ("bar", np.float64),
        ("gain", np.float64),
        ("best_gain", np.float64),  # the gain at the best cut, once a later entry has changed it
        ("moved", np.int64),  # the node's last entry to cross the cut
    ],
    align=True,
)


class Significance(NamedTuple):
    bars: Floats  # the entropy that a division must remove, by its degrees of freedom
    deviate: float


class Layer(NamedTuple):
    """Its nodes are numbered from 0."""

    class_weights: Floats  # (nodes, classes)
    node_of_row: Array
    states: Array
    left: Array  # (nodes, classes), uint32 counts, zero between uses
    right: Array
    touched: Array  # a list of nodes


@lru_cache(maxsize=16)
def _significance(alpha: float) -> Significance:
    bars = chdtri(np.arange(1, EXACT_DEGREES), alpha) * BITS_PER_G
    return Significance(np.concatenate([[np.inf], bars]), math.sqrt(chdtri(1, 2 * alpha)))


def fit_network(
    encoded: Encoded, params: InformationNetworkParams, train: Ints, sizes: Ints, scoring: Scoring
) -> Tree:
    """Fit and score a network for each size. Returns the last."""
    tabulated = encoded.nominal & (encoded.n_codes <= FEW_CODES)
    sample = take_sample(encoded, train, tabulated)
    return _fit_prefixes(encoded, sample, sizes, scoring, _significance(params.alpha))


@loop
def _bar(significance: Significance, degrees: int) -> float:
    if degrees < EXACT_DEGREES:
        return float(significance.bars[degrees])
    variance = 2 / (9 * degrees)  # Wilson and Hilferty's approximation, here good to five figures
    root = 1 - variance + significance.deviate * math.sqrt(variance)
    return degrees * root * root * root * BITS_PER_G


@loop
def _entropy_and_classes(class_weights: Floats, of_whole: Floats) -> tuple[float, int]:
    n, k, class_term = 0, 0, 0.0
    for c in range(len(class_weights)):
        count = int(class_weights[c])
        n, k, class_term = n + count, k + (count > 0), class_term + of_whole[count]
    return of_whole[n] - class_term, k


@loop
def _score_tabulated(
    sample: Sample,
    cases: Array,
    class_weights: Floats,
    table: ClassCounts,
    significance: Significance,
    unused: Array,
    scores: Floats,
    marks: Array,
) -> None:
    """Add one node's gains to the tabulated columns' scores, and mark those that it gains by."""
    entropy, k = _entropy_and_classes(class_weights, sample.xlogx)
    if entropy <= significance.bars[1]:
        return
    tabulate(sample, cases, class_weights, table)
    for column in range(len(scores)):
        if sample.tabulated[column] and unused[column]:
            start = sample.place[column]
            end = start + sample.n_codes[column] + 1
            n_groups = 0
            for slot in range(start, end):
                n_groups += table.slot_weights[slot] > 0
            bar = _bar(significance, (n_groups - 1) * (k - 1))
            if entropy > bar:
                gain = entropy - entropy_in_slots(table, k, start, end, sample.xlogx)
                if gain > bar:
                    scores[column] += gain
                    marks[column] = True


@loop
def _score_values(
    sample: Sample, layer: Layer, entries: Array, significance: Significance, marks: Array
) -> float:
    """The score of a listed nominal column."""
    states, counts, of_whole = layer.states, layer.left, sample.xlogx
    for z in range(len(states)):
        states[z].n_groups, states[z].term = 0, 0.0
    start = 0
    for i in range(len(entries)):
        row = entries[i] & ROW_MASK
        counts[layer.node_of_row[row], sample.labels[row]] += 1
        states[layer.node_of_row[row]].n += 1
        if i + 1 == len(entries) or (entries[i] ^ entries[i + 1]) > ROW_MASK:
            for j in range(start, i + 1):
                row = entries[j] & ROW_MASK
                z, c = layer.node_of_row[row], sample.labels[row]
                states[z].term += of_whole[counts[z, c]] - of_whole[states[z].n]
                states[z].n_groups += states[z].n > 0
                states[z].n = counts[z, c] = 0
            start = i + 1
    total = 0.0
    for z in range(len(states)):
        entropy, k = _entropy_and_classes(layer.class_weights[z], of_whole)
        gain = entropy + states[z].term
        if gain > _bar(significance, (states[z].n_groups - 1) * (k - 1)):
            total += gain
            marks[z] = True
    return total


@loop
def _best_cut(
    sample: Sample, layer: Layer, entries: Array, significance: Significance, marks: Array
) -> tuple[float, int]:
    """The largest sum of gains from one threshold, and how many entries lie below it, or 0."""
    if not len(entries) or (entries[0] ^ entries[-1]) <= ROW_MASK:
        return 0.0, 0
    states, left, right, of_whole = layer.states, layer.left, layer.right, sample.xlogx
    one, n_touched = np.uint64(1), 0
    for i in range(len(entries)):
        row = entries[i] & ROW_MASK
        z = layer.node_of_row[row]
        right[z, sample.labels[row]] += 1
        layer.touched[np.uint64(n_touched)] = z
        n_touched += states[z].n == 0
        states[z].n += 1
    touched, hopeful = layer.touched[:n_touched], False
    for t in range(len(touched)):
        state, k, class_term = states[touched[t]], 0, 0.0
        for c in range(sample.n_classes):
            k += right[touched[t], c] > 0
            class_term += of_whole[right[touched[t], c]]
        state.n_left, state.gain, state.moved = 0, 0.0, -1
        state.term, state.bar = of_whole[state.n], _bar(significance, k - 1)
        hopeful |= state.term - class_term > state.bar

    best, at, total = 0.0, 0, 0.0
    to_beat = significance.bars[1] / 2  # below any gain, and above any rounding in the total
    for i in range(len(entries) - 1 if hopeful else 0):
        row = entries[i] & ROW_MASK
        z, c = layer.node_of_row[row], sample.labels[row]
        state, on_left, on_right = states[z], left[z, c], right[z, c]
        left[z, c], right[z, c] = on_left + one, on_right - one
        n_left = state.n_left + one
        term = state.term + (
            (of_whole[on_left + one] - of_whole[on_left])
            - (of_whole[on_right] - of_whole[on_right - one])
        )
        removed = term - (of_whole[n_left] + of_whole[state.n - n_left])
        gain = removed * (removed > state.bar)
        total += gain - state.gain
        state.best_gain = state.gain if state.moved < at else state.best_gain
        state.n_left, state.term, state.gain, state.moved = n_left, term, gain, i
        if ((entries[i] ^ entries[i + 1]) > ROW_MASK) & (total > to_beat):
            best, to_beat, at = total, total + ROUNDING * len(entries), i + 1

    for t in range(len(touched)):
        z = touched[t]
        marks[z] |= at > 0 and (states[z].gain if states[z].moved < at else states[z].best_gain) > 0
        states[z].n = 0
        for c in range(sample.n_classes):
            left[z, c] = right[z, c] = 0
    return best, at


@loop
def _score_thresholds(
    sample: Sample,
    layer: Layer,
    entries: Array,
    significance: Significance,
    marks: Array,
    cuts: Array,
    ends: Array,
) -> tuple[float, int]:
    """Cut the entries again and again while any node gains. `ends` is a stack.

    Returns the score and the number of thresholds, whose codes are left in `cuts`, ascending.
    """
    total, n_cuts, start = 0.0, 0, 0
    ends[0], height = len(entries), 1
    while height:
        end = ends[height - 1]
        gain, at = _best_cut(sample, layer, entries[start:end], significance, marks)
        if at:
            total += gain
            ends[height] = start + at
            height += 1
        else:
            start, height = end, height - 1
            if height:
                cuts[n_cuts] = entries[start] >> CODE_SHIFT
                n_cuts += 1
    return total, n_cuts


@step
def _choose_column(
    sample: Sample,
    layer: Layer,
    parts: list[Array],
    lists: Array,
    n_rows: int,
    unused: Array,
    significance: Significance,
) -> tuple[int, Array, Array]:
    """The layer's column or −1, which of its nodes split, and the column's thresholds."""
    scores, marks = np.zeros(len(unused)), np.zeros((len(parts), len(unused)), np.bool_)
    if sample.n_slots:
        table = new_table(sample)
        for z in range(len(parts)):
            weights = layer.class_weights[z]
            _score_tabulated(
                sample, parts[z], weights, table, significance, unused, scores, marks[z]
            )

    best, best_score, n_best_cuts = -1, 0.0, 0
    splits, best_splits = np.zeros(len(parts), np.bool_), np.zeros(len(parts), np.bool_)
    cuts, best_cuts = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    ends = np.empty(n_rows + 1, np.int64)
    for column in range(len(unused)):
        if not unused[column]:
            continue
        for z in range(len(parts)):
            splits[z] = marks[z, column]
        n_cuts = 0
        if not sample.tabulated[column]:
            entries = lists[sample.place[column]][:n_rows]
            if sample.nominal[column]:
                scores[column] = _score_values(sample, layer, entries, significance, splits)
            else:
                known = entries[: count_known(entries, sample.n_codes[column])]
                scores[column], n_cuts = _score_thresholds(
                    sample, layer, known, significance, splits, cuts, ends
                )
        if scores[column] > best_score + ROUNDING * n_rows:
            best, best_score, n_best_cuts = column, scores[column], n_cuts
            splits, best_splits, cuts, best_cuts = best_splits, splits, best_cuts, cuts
    return best, best_splits, best_cuts[:n_best_cuts]


@step
def _lowest_codes(sample: Sample, column: int, cuts: Array) -> Array:
    """Where each branch begins, that for a missing cell last, then the end of that."""
    missing = sample.n_codes[column]
    lows = np.zeros(missing + 2 if sample.nominal[column] else len(cuts) + 3, np.int64)
    for b in range(1, len(lows) - 2):
        lows[b] = b if sample.nominal[column] else cuts[b - 1]
    lows[-2], lows[-1] = missing, missing + 1
    return lows


@step
def _divide(cases: Array, codes: Array, lows: Array) -> Array:
    """Sort the cases by branch, and return where each branch starts."""
    branches = np.empty(len(cases), np.uint32)
    for i in range(len(cases)):
        branch, span = 0, len(lows) - 1
        while span > 1:
            half = span >> 1
            branch += half * (codes[cases[i].row] >= lows[np.uint64(branch + half)])
            span -= half
        branches[i] = branch
    return group(cases, branches, len(lows) - 1)[0]


@step
def _grow(sample: Sample, n: int, significance: Significance) -> Tree:
    k = sample.n_classes
    lists = np.empty((len(sample.lists), n + 1), np.int64)
    for j in range(len(lists)):
        keep_first_rows(sample.lists[j], n, lists[j])
    unused = np.empty(len(sample.n_codes), np.bool_)
    fill(unused, True)
    node_of_row, in_layer = np.empty(n, np.uint32), np.empty(n, np.bool_)
    fill(in_layer, True)
    nodes, class_weights = np.zeros(64, NODE), np.zeros((64, k))
    first, n_nodes, n_tests, n_listed = 0, 1, 0, n
    parts = [first_cases(n)]  # the cases of each node in the layer
    while parts:
        n_rows = 0
        for z in range(len(parts)):
            cases = parts[z]
            weigh_classes(cases, sample.labels, class_weights[first + z])
            nodes[first + z].weight = len(cases)
            n_rows += len(cases)
            for i in range(len(cases)):
                node_of_row[cases[i].row] = z
        for j in range(len(lists) if n_rows < n_listed else 0):
            entries, kept = lists[j], 0
            for i in range(n_listed):
                entries[np.uint64(kept)] = entries[i]
                kept += in_layer[entries[i] & ROW_MASK]
        n_listed = n_rows
        layer = Layer(
            class_weights[first:n_nodes],
            node_of_row,
            np.zeros(len(parts), STATE),
            np.zeros((len(parts), k), np.uint32),
            np.zeros((len(parts), k), np.uint32),
            np.empty(len(parts) + 1, np.uint32),
        )
        column, splits, cuts = _choose_column(
            sample, layer, parts, lists, n_rows, unused, significance
        )
        if column < 0:
            break

        unused[column] = False
        lows = _lowest_codes(sample, column, cuts)
        nodes, class_weights = with_room(
            nodes, class_weights, n_nodes + min(n_rows, len(parts) * len(lows))
        )
        children = parts[:0]
        for z in range(len(parts)):
            cases, node = parts[z], nodes[first + z]
            if not splits[z]:
                for i in range(len(cases)):
                    in_layer[cases[i].row] = False
                continue
            starts = _divide(cases, sample.codes[:, column], lows)
            node.column, node.first_child = column, n_nodes
            for b in range(len(starts) - 1):
                if starts[b] < starts[b + 1]:
                    children.append(cases[starts[b] : starts[b + 1]])
                    nodes[n_nodes].low, nodes[n_nodes].high = lows[b], lows[b + 1] - 1
                    n_nodes += 1
            node.n_children = n_nodes - node.first_child
            n_tests += 1
        first, parts = first + len(parts), children
    return Tree(nodes[:n_nodes], class_weights[:n_nodes], False, n_nodes, n_nodes - n_tests)


@kernel
def _fit_prefixes(
    encoded: Encoded, sample: Sample, sizes: Ints, scoring: Scoring, significance: Significance
) -> Tree:
    for fit in range(len(sizes)):
        tree = _grow(sample, sizes[fit], significance)
        score(tree, encoded, scoring, fit)
    return tree

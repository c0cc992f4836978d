"""Growing C4.5's unpruned tree. The lists stay sorted as they are divided, so no node sorts."""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.learners.trees.c45_branches import BY_VALUE, Branch, cases_of, divide, whole_branch
from nstar.learners.trees.c45_splits import choose_column, new_workspace
from nstar.learners.trees.cases import (
    NEGLIGIBLE,
    copy,
    fill,
    first_cases,
    total_and_errors,
    weigh_classes,
)
from nstar.learners.trees.compiling import Array, loop, step
from nstar.learners.trees.encoding import CODE_SHIFT, ROW_MASK, Encoded, Sample, keep_first_rows
from nstar.learners.trees.tree import NODE, with_room

USEFUL_ERRORS = 1e-3  # a subtree must save more training errors than this


class Thresholds(NamedTuple):
    """The numbers behind the codes, and the first row of the sample to hold each."""

    values: Floats
    value_starts: Array
    first_rows: Array


@step
def find_thresholds(encoded: Encoded, sample: Sample) -> Thresholds:
    n = len(sample.labels)
    first_rows = np.empty(len(encoded.values), np.uint32)
    fill(first_rows, n)
    for column in range(len(sample.n_codes)):
        if sample.nominal[column]:
            continue
        own = first_rows[encoded.value_starts[column] : encoded.value_starts[column + 1]]
        for i in range(n - 1, -1, -1):
            code, row = sample.codes[i, column], i
            if not sample.tabulated[column]:  # in order of code, which is kinder to the cache
                entry = sample.lists[sample.place[column], i]
                code, row = entry >> CODE_SHIFT, entry & ROW_MASK
            if code < len(own):
                own[code] = row
    return Thresholds(encoded.values, encoded.value_starts, first_rows)


@loop
def _cut_between(thresholds: Thresholds, column: int, below: int, above: int, n: int) -> int:
    """The code of the largest training value that is not past the midpoint of two codes' values."""
    values = thresholds.values[thresholds.value_starts[column] :]
    first_rows = thresholds.first_rows[thresholds.value_starts[column] :]
    half_gap = values[above] / 2 - values[below] / 2
    middle = values[below] + half_gap * (1 + NEGLIGIBLE)  # 1.3 lies midway between 1.2 and 1.4
    cut = below
    while above - cut > 1:
        probe = (cut + above) >> 1
        if values[probe] <= middle:
            cut = probe
        else:
            above = probe
    while cut > below and first_rows[cut] >= n:
        cut -= 1
    return cut


@step
def _divide_lists(
    lists: Array, start: int, cases: Array, starts: Array, branch_of_row: Array, spare: Array
) -> None:
    """Put the node's part of each list in order of branch, as `cases` is. Each stays sorted."""
    n_branches = len(starts) - 1
    for branch in range(n_branches):
        for i in range(starts[branch], starts[branch + 1]):
            branch_of_row[cases[i].row] = branch
    two_way = n_branches == 3 and starts[2] == len(cases)
    ends = np.empty(n_branches, np.uint32)
    for j in range(len(lists)):
        entries = lists[j][start : start + len(cases)]
        if two_way:  # twice as fast, with both ends in registers
            n_left = n_right = 0
            for i in range(len(entries)):
                entry = entries[i]
                entries[np.uint64(n_left)] = spare[np.uint64(n_right)] = entry
                n_right += branch_of_row[entry & ROW_MASK]
                n_left = i + 1 - n_right
            copy(spare[:n_right], entries[n_left:])
        else:
            copy(starts[:-1], ends)
            for i in range(len(entries)):
                branch = branch_of_row[entries[i] & ROW_MASK]
                spare[ends[branch]] = entries[i]
                ends[branch] += 1
            copy(spare[: len(entries)], entries)


@step
def _lists_of(branch: Branch, lists: Array, start: int) -> tuple[Array, int]:
    """The branch's lists and its start in them, given its parent's."""
    n_own, n_unknown = branch.end - branch.start, len(branch.cases) - branch.unknown_start
    if not n_unknown:
        return lists, start + branch.start
    merged = np.empty((len(lists), n_own + n_unknown), np.int64)
    for j in range(len(lists)):
        own, unknown = lists[j][start + branch.start :], lists[j][start + branch.unknown_start :]
        a = b = 0
        while a < n_own and b < n_unknown:
            first, second = own[np.uint64(a)], unknown[np.uint64(b)]
            merged[j, np.uint64(a + b)] = min(first, second)
            a, b = a + (first < second), b + (first >= second)
        copy(own[a:n_own], merged[j][a + b :])
        copy(unknown[b:n_unknown], merged[j][a + b :])
    return merged, 0


@loop
def _collapse(nodes: Array) -> None:
    """Make a leaf of each subtree that gets as many training cases wrong as a leaf would."""
    for node in range(len(nodes) - 1, -1, -1):
        first, n_children = nodes[node].first_child, nodes[node].n_children
        if n_children:
            errors = 0.0
            for child in range(first, first + n_children):
                errors += nodes[child].errors
            if errors >= nodes[node].errors - USEFUL_ERRORS:
                nodes[node].n_children = 0
            nodes[node].errors = errors


@step
def grow(sample: Sample, thresholds: Thresholds, n: int, min_leaf: float) -> tuple[Array, Floats]:
    """The nodes grown from the first n rows, and their class weights."""
    work = new_workspace(sample)
    branch_of_row, spare = np.empty(n, np.uint32), np.empty(n, np.int64)
    lists = np.empty((len(sample.lists), n + 1), np.int64)
    for j in range(len(lists)):
        keep_first_rows(sample.lists[j], n, lists[j])
    nodes, class_weights = np.zeros(64, NODE), np.zeros((64, sample.n_classes))
    n_nodes = 1
    pending = [(whole_branch(0, first_cases(n)), lists, 0)]
    while pending:
        branch, lists, start = pending.pop()
        node, cases = branch.node, cases_of(branch)
        weigh_classes(cases, sample.labels, class_weights[node])
        total, errors = total_and_errors(class_weights[node])
        nodes[node].weight, nodes[node].errors = total, errors
        if total < 2 * min_leaf - NEGLIGIBLE or errors <= USEFUL_ERRORS:
            continue
        lists, start = _lists_of(branch, lists, start)
        column = choose_column(
            sample, work, cases, lists, start, class_weights[node], total, n, min_leaf
        )
        if column < 0:
            continue

        nominal, cut = sample.nominal[column], BY_VALUE
        if not nominal:
            cut = _cut_between(thresholds, column, work.below[column], work.above[column], n)
        starts, weights = divide(cases, sample.codes[:, column], sample.n_codes[column], cut)
        if len(lists):
            _divide_lists(lists, start, cases, starts, branch_of_row, spare)
        known = total_and_errors(weights)[0]
        nodes, class_weights = with_room(
            nodes, class_weights, n_nodes + min(len(weights), len(cases))
        )
        nodes[node].column, nodes[node].first_child = column, n_nodes
        bottom = len(pending)
        for b in range(len(weights)):
            if weights[b] == 0:
                continue
            low, high = (cut + 1, sample.n_codes[column] - 1) if b else (0, cut)
            nodes[n_nodes].low, nodes[n_nodes].high = (b, b) if nominal else (low, high)
            share = weights[b] / known
            child = Branch(n_nodes, cases, starts[b], starts[b + 1], starts[-2], share)
            pending.append((child, lists, start))
            if share > 0.5:  # waits till last, so that few copies of the lists are alive at once
                pending[bottom], pending[-1] = pending[-1], pending[bottom]
            n_nodes += 1
        nodes[node].n_children = n_nodes - nodes[node].first_child
    _collapse(nodes[:n_nodes])
    return nodes[:n_nodes], class_weights[:n_nodes]

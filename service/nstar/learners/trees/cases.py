"""Counting and dividing the cases at a node. A case is a row with a weight, at first 1.

Entropies are in bits and summed over the cases: W·log2(W) − Σ w·log2(w), for class weights w
that add up to W.
"""

import math
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.learners.trees.compiling import Array, loop, step
from nstar.learners.trees.encoding import Sample

CASE = np.dtype([("row", np.uint32), ("weight", np.float64)], align=True)
NEGLIGIBLE = 1e-6  # weights and gain ratios closer than this are equal, as in J48
ROUNDING = 1e-11  # entropies closer than this, for each case, are equal


class ClassCounts(NamedTuple):
    """Class weights at one node, for only the classes that it has, renumbered from 0."""

    cells: Floats  # (classes, slots)
    slot_weights: Floats  # (slots,)
    totals: Floats  # (classes,)
    index_of_class: Array  # (all classes,)


@step
def new_table(sample: Sample) -> ClassCounts:
    k = sample.n_classes
    cells = np.empty((k, sample.n_slots))
    return ClassCounts(cells, np.empty(sample.n_slots), np.empty(k), np.empty(k, np.uint32))


@step
def first_cases(n: int) -> Array:
    cases = np.empty(n, CASE)
    for row in range(n):
        cases[row].row = row
        cases[row].weight = 1.0
    return cases


@loop
def xlogx(x: float, of_whole: Floats) -> float:
    whole = int(x)
    if whole == x:
        return float(of_whole[np.uint64(whole)])
    return x * math.log2(x) if x > NEGLIGIBLE else 0.0


@loop
def fill(array: Array, value: float) -> None:
    for i in range(len(array)):
        array[i] = value


@loop
def copy(source: Array, target: Array) -> None:
    """As target[: len(source)] = source, whose shape check takes numba seconds to compile."""
    for i in range(len(source)):
        target[i] = source[i]


@loop
def weigh_classes(cases: Array, labels: Array, weights: Floats) -> None:
    """Add each case's weight to its class."""
    for i in range(len(cases)):
        weights[labels[cases[i].row]] += cases[i].weight


@loop
def total_and_errors(class_weights: Floats) -> tuple[float, float]:
    """The whole weight, and the part outside the heaviest class."""
    total = heaviest = 0.0
    for c in range(len(class_weights)):
        total += class_weights[c]
        if class_weights[c] > heaviest:
            heaviest = class_weights[c]
    return total, total - heaviest


@loop
def tabulate(sample: Sample, cases: Array, class_weights: Floats, table: ClassCounts) -> int:
    """Fill the table for every tabulated column at once. Returns the number of classes."""
    k = 0
    for c in range(sample.n_classes):
        if class_weights[c] > 0:
            table.index_of_class[c] = k
            table.totals[k] = class_weights[c]
            fill(table.cells[k], 0.0)
            k += 1
    if sample.n_slots:
        for i in range(len(cases)):
            row, weight = cases[i].row, cases[i].weight
            cells, slots = table.cells[table.index_of_class[sample.labels[row]]], sample.slots[row]
            for j in range(len(slots)):
                cells[slots[j]] += weight
    fill(table.slot_weights, 0.0)
    for c in range(k):
        for slot in range(sample.n_slots):
            table.slot_weights[slot] += table.cells[c, slot]
    return k


@loop
def entropy_in_slots(table: ClassCounts, k: int, start: int, end: int, of_whole: Floats) -> float:
    """The entropy that remains once the cases are divided among these slots."""
    entropy = 0.0
    for slot in range(np.uint64(start), np.uint64(end)):
        if table.slot_weights[slot] > 0:
            entropy += xlogx(table.slot_weights[slot], of_whole)
            for c in range(k):
                entropy -= xlogx(table.cells[c, slot], of_whole)
    return entropy


@step
def group(cases: Array, branches: Array, n_branches: int) -> tuple[Array, Floats]:
    """Sort the cases in place by `branches`, which has one for each case.

    Returns where each branch starts, with the end of the last; and each branch's weight.
    """
    starts = np.zeros(n_branches + 2, np.int64)
    weights = np.zeros(n_branches)
    unsorted = np.empty(len(cases), CASE)
    for i in range(len(cases)):
        unsorted[i] = cases[i]
        starts[branches[i] + 2] += 1
        weights[branches[i]] += cases[i].weight
    for branch in range(n_branches):
        starts[branch + 2] += starts[branch + 1]
    for i in range(len(cases)):
        cases[np.uint64(starts[branches[i] + 1])] = unsorted[i]
        starts[branches[i] + 1] += 1
    return starts[:-1], weights

"""C4.5's error-based pruning, with subtree raising (Quinlan 1993, chapter 4).

From the leaves up, a node stays, becomes a leaf, or gives way to its largest branch, whichever
has the lowest upper bound on its errors.

Trying the largest branch means sending it all the node's cases. A complete row, one with no
missing cell, that is in the branch already would land where it lies, so each node remembers the
class weights of its complete rows and only the other cases are sent.
"""

import math
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.learners.trees.c45_branches import BY_VALUE, Branch, cases_of, divide, whole_branch
from nstar.learners.trees.cases import (
    CASE,
    NEGLIGIBLE,
    copy,
    fill,
    first_cases,
    total_and_errors,
    weigh_classes,
)
from nstar.learners.trees.compiling import Array, loop, step
from nstar.learners.trees.encoding import Sample
from nstar.learners.trees.tree import child_for, with_room

SIMPLICITY = 0.1 + NEGLIGIBLE  # the errors that a smaller tree is worth
UNSETTLED = -1.0


class Pruning(NamedTuple):
    confidence: float
    deviate: float  # the normal deviate with an upper tail of `confidence`
    raises: bool
    complete: Array  # (rows,), bool


@loop
def _bound_on_errors(class_weights: Floats, pruning: Pruning) -> float:
    n, errors = total_and_errors(class_weights)
    if n < NEGLIGIBLE:
        return 0.0
    z, counted = pruning.deviate, max(errors, 1.0)
    if counted + 0.5 >= n:
        bound = max(n, counted)
    else:
        rate = (counted + 0.5) / n
        spread = z * math.sqrt(rate * (1 - rate) / n + (z / n) * (z / n) / 4)
        bound = n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)
    if errors >= 1:
        return bound
    faultless = n * (1 - math.pow(pruning.confidence, 1 / n))
    return faultless + errors * (bound - faultless)


@loop
def _cut_at(sample: Sample, nodes: Array, node: int) -> int:
    nominal = sample.nominal[nodes[node].column]
    return BY_VALUE if nominal else int(nodes[nodes[node].first_child].high)


@loop
def _child_on(sample: Sample, nodes: Array, node: int, branch: int) -> int:
    if sample.nominal[nodes[node].column]:
        return child_for(nodes, node, branch)
    return int(nodes[node].first_child + branch)


@step
def _errors_if_raised(
    sample: Sample,
    nodes: Array,
    tallies: Floats,
    node: int,
    top: int,
    cases: Array,
    pruning: Pruning,
) -> float:
    """The bound on errors if the child `top` took all the node's cases."""
    k = sample.n_classes
    codes, low, high = sample.codes[:, nodes[node].column], nodes[top].low, nodes[top].high
    sent, n_sent = np.empty(len(cases), CASE), 0
    for i in range(len(cases)):
        row = cases[i].row
        sent[np.uint64(n_sent)] = cases[i]
        n_sent += (codes[row] < low) | (codes[row] > high) | (not pruning.complete[row])

    errors, class_weights = 0.0, np.empty(k)
    pending = [whole_branch(top, sent[:n_sent])]
    while pending:
        branch = pending.pop()
        node, cases = branch.node, cases_of(branch)
        if node < 0 or not nodes[node].n_children:
            fill(class_weights, 0.0)
            if node >= 0:
                copy(tallies[node][k:], class_weights)
            weigh_classes(cases, sample.labels, class_weights)
            errors += _bound_on_errors(class_weights, pruning)
            continue
        first, column = nodes[node].first_child, nodes[node].column
        cut = _cut_at(sample, nodes, node)
        starts, weights = divide(cases, sample.codes[:, column], sample.n_codes[column], cut)
        any_unknown = starts[-2] < len(cases)
        for child in range(first, first + nodes[node].n_children):
            b = nodes[child].low if sample.nominal[column] else child - first
            if any_unknown:
                weights[b] += total_and_errors(tallies[child][k:])[0]
            elif weights[b] == 0:
                errors += nodes[child].errors
        known = total_and_errors(weights)[0]
        for b in range(len(weights)):
            if weights[b] > 0:
                child, share = _child_on(sample, nodes, node, b), weights[b] / known
                pending.append(Branch(child, cases, starts[b], starts[b + 1], starts[-2], share))
    return errors


@step
def _add_children(
    nodes: Array, tallies: Floats, n_nodes: int, node: int, weights: Floats
) -> tuple[Array, Floats, int]:
    """Give a raised nominal test a leaf on each branch that only now has cases."""
    nodes, tallies = with_room(nodes, tallies, n_nodes + len(weights))
    first = n_nodes
    for b in range(len(weights)):
        if weights[b] > 0:
            child = child_for(nodes, node, b)
            if child >= 0:
                nodes[n_nodes] = nodes[child]
                copy(tallies[child], tallies[n_nodes])
            nodes[n_nodes].low = nodes[n_nodes].high = b
            n_nodes += 1
    nodes[node].first_child, nodes[node].n_children = first, n_nodes - first
    return nodes, tallies, n_nodes


@step
def prune(sample: Sample, nodes: Array, n: int, pruning: Pruning) -> tuple[Array, Floats]:
    """The tree grown from the first n rows, pruned; and its nodes' class weights."""
    k, n_nodes = sample.n_classes, len(nodes)
    tallies = np.zeros((n_nodes, 2 * k))  # class weights of all cases, then of the complete rows
    for node in range(n_nodes):
        nodes[node].errors = UNSETTLED
    pending = [(whole_branch(0, first_cases(n)), False)]
    while pending:
        branch, children_pruned = pending.pop()
        node, cases = branch.node, cases_of(branch)
        here, tally = nodes[node], tallies[node]
        if children_pruned:
            as_is, top = 0.0, here.first_child
            for child in range(here.first_child, here.first_child + here.n_children):
                as_is += nodes[child].errors
                if nodes[child].weight > nodes[top].weight - NEGLIGIBLE:
                    top = child
            as_leaf, raised = _bound_on_errors(tally[:k], pruning), np.inf
            if pruning.raises and nodes[top].n_children:
                raised = _errors_if_raised(sample, nodes, tallies, node, top, cases, pruning)
            if as_leaf < min(as_is, raised) + SIMPLICITY:
                here.n_children, here.errors = 0, as_leaf
            elif raised < as_is + SIMPLICITY:
                here.column, here.first_child = nodes[top].column, nodes[top].first_child
                here.n_children, here.errors = nodes[top].n_children, UNSETTLED
                pending.append((branch, False))
            else:
                here.errors = as_is
            continue

        # A raise only adds cases, so a settled node with as many as before is unchanged.
        if here.errors != UNSETTLED and total_and_errors(tally[k:])[0] == len(cases):
            continue
        fill(tally, 0.0)
        for i in range(len(cases)):
            label = sample.labels[cases[i].row]
            tally[label] += cases[i].weight
            tally[k + label] += pruning.complete[cases[i].row]
        here.weight = total_and_errors(tally[:k])[0]
        if not here.n_children:
            here.errors = _bound_on_errors(tally[:k], pruning)
            continue
        cut = _cut_at(sample, nodes, node)
        starts, weights = divide(
            cases, sample.codes[:, here.column], sample.n_codes[here.column], cut
        )
        known, n_taken = 0.0, 0
        for b in range(len(weights)):
            known, n_taken = known + weights[b], n_taken + (weights[b] > 0)
        if n_taken > here.n_children:
            nodes, tallies, n_nodes = _add_children(nodes, tallies, n_nodes, node, weights)
        pending.append((whole_branch(node, cases), True))
        for b in range(len(weights)):
            if weights[b] > 0:
                child, share = _child_on(sample, nodes, node, b), weights[b] / known
                part = Branch(child, cases, starts[b], starts[b + 1], starts[-2], share)
                pending.append((part, False))

    class_weights = np.empty((n_nodes, k))
    for node in range(n_nodes):
        copy(tallies[node][:k], class_weights[node])
    return nodes[:n_nodes], class_weights

"""A grown tree with any number of branches at a node, and its predictions."""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.learners.trees.cases import copy, fill
from nstar.learners.trees.compiling import Array, kernel, loop, step
from nstar.learners.trees.encoding import Encoded

# A node's children lie side by side, in order. Each takes the codes from its `low` to its `high`
# in the column that its parent tests. A branch that no training row took has no node.
NODE = np.dtype(
    [
        ("column", np.int64),
        ("first_child", np.int64),
        ("n_children", np.int64),
        ("low", np.int64),
        ("high", np.int64),
        ("weight", np.float64),
        ("errors", np.float64),  # for pruning
    ],
    align=True,
)


class Tree(NamedTuple):
    nodes: Array  # the root is first
    class_weights: Floats  # (nodes, classes)
    spreads_missing: bool  # whether a row that lacks the tested value goes down every branch
    size: int
    n_leaves: int


class Scoring(NamedTuple):
    """What to predict after each fit of a call, and where the results go."""

    rows: Ints
    scores: Floats  # (room for every size and row, classes)
    n_lines: Ints  # (1,), how many lines of `scores` are written
    line: Ints  # (sizes, rows), into `scores`
    model_size: Floats


class Scratch(NamedTuple):
    pending: Array  # a stack of the nodes that a row has yet to go down from
    shares: Floats  # and how much of the row reaches each
    line_of_node: Array  # −1 until a row stops there


@step
def with_room(nodes: Array, weights: Floats, needed: int) -> tuple[Array, Floats]:
    """The same nodes and their weights, in arrays that hold at least `needed`. The rest is zero."""
    if needed <= len(nodes):
        return nodes, weights
    more_nodes, more_weights = np.zeros(2 * needed, NODE), np.zeros((2 * needed, weights.shape[1]))
    for node in range(len(nodes)):
        more_nodes[node] = nodes[node]
        copy(weights[node], more_weights[node])
    return more_nodes, more_weights


@loop
def child_for(nodes: Array, node: int, code: int) -> int:
    """The node's child that takes the code, or −1."""
    parent = nodes[np.uint64(node)]
    child: int = parent.first_child
    span = parent.n_children
    while span > 1:
        half = span >> 1
        child += half * (code >= nodes[np.uint64(child + half)].low)
        span -= half
    found = nodes[np.uint64(child)]
    return child if found.low <= code <= found.high else -1


@loop
def _descend(nodes: Array, node: int, codes: Array, row: int) -> int:
    """The node where the row stops: a leaf, or one with no branch for its code."""
    while nodes[node].n_children:
        child = child_for(nodes, node, codes[np.uint64(row), np.uint64(nodes[node].column)])
        if child < 0:
            break
        node = child
    return node


@step
def _new_scratch(tree: Tree) -> Scratch:
    n = len(tree.class_weights)
    return Scratch(np.empty(n, np.int64), np.empty(n), np.empty(n, np.int64))


@loop
def _mix(
    tree: Tree, codes: Array, n_codes: Array, row: int, start: int, scratch: Scratch, mix: Floats
) -> None:
    """Write to `mix` the class probabilities of a row that has come down to the node `start`."""
    nodes, pending, shares = tree.nodes, scratch.pending, scratch.shares
    fill(mix, 0.0)
    pending[0], shares[0], height = start, 1.0, 1
    while height:
        height -= 1
        node = _descend(nodes, pending[height], codes, row)
        share, weight = shares[height], nodes[node].weight
        column, n_children = nodes[node].column, nodes[node].n_children
        if n_children and tree.spreads_missing and codes[row, column] == n_codes[column]:
            for child in range(nodes[node].first_child, nodes[node].first_child + n_children):
                pending[height], shares[height] = child, share * nodes[child].weight / weight
                height += 1
        else:
            for c in range(len(mix)):
                mix[c] += share * tree.class_weights[node, c] / weight


@kernel
def probabilities(tree: Tree, codes: Array, n_codes: Array) -> Floats:
    mixes = np.empty((len(codes), tree.class_weights.shape[1]))
    scratch = _new_scratch(tree)
    for row in range(len(mixes)):
        _mix(tree, codes, n_codes, row, 0, scratch, mixes[row])
    return mixes


@loop
def _predict(tree: Tree, encoded: Encoded, scoring: Scoring, scratch: Scratch, line: Ints) -> None:
    nodes, line_of_node, n_lines = tree.nodes, scratch.line_of_node, scoring.n_lines[0]
    fill(line_of_node, -1)
    for i in range(len(line)):
        row = scoring.rows[i]
        node = _descend(nodes, 0, encoded.codes, row)
        if line_of_node[node] < 0 or (nodes[node].n_children and tree.spreads_missing):
            _mix(tree, encoded.codes, encoded.n_codes, row, node, scratch, scoring.scores[n_lines])
            line_of_node[node] = n_lines
            n_lines += 1
        line[i] = line_of_node[node]
    scoring.n_lines[0] = n_lines


@step
def score(tree: Tree, encoded: Encoded, scoring: Scoring, fit: int) -> None:
    _predict(tree, encoded, scoring, _new_scratch(tree), scoring.line[fit])
    scoring.model_size[fit] = tree.size

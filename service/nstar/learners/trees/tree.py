"""A grown tree with any number of branches at a node, and its predictions."""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.learners.trees.cases import NEGLIGIBLE, copy, fill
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

    rows: Ints  # the test rows, then the first training rows
    loss: Floats  # (true, predicted), or empty for the likeliest class
    predictions: Ints  # (sizes, test rows)
    train_err: Floats
    model_size: Floats
    vote_moments: Floats  # (sizes, 3), zeros to which a forest adds


class Scratch(NamedTuple):
    pending: Array  # a stack of the nodes that a row has yet to go down from
    shares: Floats  # and how much of the row reaches each
    mix: Floats  # (classes,)
    decisions: Array  # (nodes,), −1 until a row needs it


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
def decide(class_weights: Floats, loss: Floats) -> int:
    """The class of least expected loss, or the likeliest if `loss` is empty; the first on a tie."""
    best, least = 0, np.inf
    for predicted in range(len(class_weights)):
        expected = 0.0 if len(loss) else -class_weights[predicted]
        for true in range(len(loss)):
            expected += class_weights[true] * loss[true, predicted]
        if expected + NEGLIGIBLE * abs(expected) < least:
            best, least = predicted, expected
    return best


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
    n, k = tree.class_weights.shape
    return Scratch(np.empty(n, np.int64), np.empty(n), np.empty(k), np.empty(n, np.int64))


@loop
def _mix(tree: Tree, codes: Array, n_codes: Array, row: int, scratch: Scratch, mix: Floats) -> None:
    """Write the row's class probabilities to `mix`."""
    nodes, pending, shares = tree.nodes, scratch.pending, scratch.shares
    fill(mix, 0.0)
    pending[0], shares[0], height = 0, 1.0, 1
    while height:
        height -= 1
        node = _descend(nodes, pending[height], codes, row)
        share = shares[height] / nodes[node].weight
        column, n_children = nodes[node].column, nodes[node].n_children
        if n_children and tree.spreads_missing and codes[row, column] == n_codes[column]:
            for child in range(nodes[node].first_child, nodes[node].first_child + n_children):
                pending[height], shares[height] = child, share * nodes[child].weight
                height += 1
        else:
            for c in range(len(mix)):
                mix[c] += share * tree.class_weights[node, c]


@kernel
def probabilities(tree: Tree, codes: Array, n_codes: Array) -> Floats:
    mixes = np.empty((len(codes), tree.class_weights.shape[1]))
    scratch = _new_scratch(tree)
    for row in range(len(mixes)):
        _mix(tree, codes, n_codes, row, scratch, mixes[row])
    return mixes


@kernel
def likeliest(mixes: Floats) -> Array:
    """As argmax, but rounding decides no tie."""
    classes, no_loss = np.empty(len(mixes), np.int64), np.empty((0, 0))
    for row in range(len(mixes)):
        classes[row] = decide(mixes[row], no_loss)
    return classes


@loop
def _predict(
    tree: Tree, encoded: Encoded, rows: Ints, loss: Floats, scratch: Scratch, predictions: Ints
) -> None:
    nodes, decisions = tree.nodes, scratch.decisions
    fill(decisions, -1)
    for i in range(len(rows)):
        node = _descend(nodes, 0, encoded.codes, rows[i])
        if nodes[node].n_children and tree.spreads_missing:
            _mix(tree, encoded.codes, encoded.n_codes, rows[i], scratch, scratch.mix)
            predictions[i] = decide(scratch.mix, loss)
        else:
            if decisions[node] < 0:
                decisions[node] = decide(tree.class_weights[node], loss)
            predictions[i] = decisions[node]


@step
def score(tree: Tree, encoded: Encoded, n: int, scoring: Scoring, fit: int) -> None:
    """Record the results of the tree that was grown from the first n training rows."""
    scratch, n_test = _new_scratch(tree), scoring.predictions.shape[1]
    test, seen = scoring.rows[:n_test], scoring.rows[n_test : n_test + n]
    _predict(tree, encoded, test, scoring.loss, scratch, scoring.predictions[fit])
    on_seen = np.empty(len(seen), np.int32)
    _predict(tree, encoded, seen, scoring.loss[:0], scratch, on_seen)
    wrong = 0
    for i in range(len(seen)):
        wrong += on_seen[i] != encoded.labels[seen[i]]
    scoring.train_err[fit] = wrong / len(seen)
    scoring.model_size[fit] = tree.size

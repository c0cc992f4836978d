"""C4.5 release 8, with the tie-breaking of Weka's J48."""

from statistics import NormalDist

import numpy as np

from nstar.arrays import Ints
from nstar.learners.trees.c45_growth import find_thresholds, grow
from nstar.learners.trees.c45_pruning import Pruning, prune
from nstar.learners.trees.compiling import Array, kernel, step
from nstar.learners.trees.encoding import FEW_CODES, Encoded, Sample, take_sample
from nstar.learners.trees.tree import Scoring, Tree, score
from nstar.schemas.learners import C45Params

LARGE_TABLE_ROWS = 10_000  # from here on, tabulating pays for numeric columns with more codes


def fit_c45(
    encoded: Encoded, params: C45Params, train: Ints, sizes: Ints, scoring: Scoring
) -> Tree:
    """Fit and score a tree for each size. Returns the last."""
    roomy = ~encoded.nominal & (len(encoded.labels) >= LARGE_TABLE_ROWS)
    sample = take_sample(encoded, train, encoded.n_codes <= FEW_CODES * (1 + roomy))
    pruning = Pruning(
        params.confidence,
        NormalDist().inv_cdf(1 - params.confidence),
        params.subtree_raising,
        np.asarray((sample.codes < sample.n_codes).all(axis=1)),
    )
    min_leaf = float(params.min_samples_leaf)
    return _fit_prefixes(encoded, sample, sizes, scoring, min_leaf, params.prune, pruning)


@step
def _size_and_leaves(sample: Sample, nodes: Array) -> tuple[int, int]:
    """As C4.5 counts them: a nominal test has a branch for every value, with cases or without."""
    size, n_tests = 1, 0
    pending = [0]
    while pending:
        node = nodes[pending.pop()]
        if node.n_children:
            size += sample.n_codes[node.column] if sample.nominal[node.column] else 2
            n_tests += 1
            for child in range(node.first_child, node.first_child + node.n_children):
                pending.append(child)
    return size, size - n_tests


@kernel
def _fit_prefixes(
    encoded: Encoded,
    sample: Sample,
    sizes: Ints,
    scoring: Scoring,
    min_leaf: float,
    prunes: bool,
    pruning: Pruning,
) -> Tree:
    thresholds = find_thresholds(encoded, sample)
    for fit in range(len(sizes)):
        nodes, class_weights = grow(sample, thresholds, sizes[fit], min_leaf)
        if prunes:
            nodes, class_weights = prune(sample, nodes, sizes[fit], pruning)
        size, n_leaves = _size_and_leaves(sample, nodes)
        tree = Tree(nodes, class_weights, True, size, n_leaves)
        score(tree, encoded, scoring, fit)
    return tree

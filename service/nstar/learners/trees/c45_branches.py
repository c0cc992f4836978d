"""How C4.5 sends cases down a test. One that lacks the value takes every branch, in proportion."""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.learners.trees.cases import CASE, copy, group
from nstar.learners.trees.compiling import Array, step

BY_VALUE = -1  # in place of a cut: a nominal test, with a branch for each value


class Branch(NamedTuple):
    """The cases that reach a node, kept as parts of its parent's until they are needed."""

    node: int
    cases: Array  # the parent's, in order of branch
    start: int
    end: int
    unknown_start: int
    share: float


@step
def whole_branch(node: int, cases: Array) -> Branch:
    return Branch(node, cases, 0, len(cases), len(cases), 1.0)


@step
def cases_of(branch: Branch) -> Array:
    own, unknown = branch.cases[branch.start : branch.end], branch.cases[branch.unknown_start :]
    if not len(unknown):
        return own
    cases = np.empty(len(own) + len(unknown), CASE)
    for i in range(len(own)):
        cases[i] = own[i]
    for i in range(len(unknown)):
        cases[len(own) + i].row = unknown[i].row
        cases[len(own) + i].weight = unknown[i].weight * branch.share
    return cases


@step
def divide(cases: Array, codes: Array, missing: int, cut: int) -> tuple[Array, Floats]:
    """Sort the cases by branch, the unknown last. Returns the starts, and the known weights.

    Codes up to `cut` take the first branch, unless it is BY_VALUE.
    """
    if cut != BY_VALUE or missing == 2:
        return _divide_in_two(cases, codes, missing, max(cut, 0))
    branches = np.empty(len(cases), np.uint32)
    for i in range(len(cases)):
        branches[i] = codes[cases[i].row]
    starts, weights = group(cases, branches, missing + 1)
    return starts, weights[:-1]


@step
def _divide_in_two(cases: Array, codes: Array, missing: int, cut: int) -> tuple[Array, Floats]:
    """Several times faster than `group`, since its counts stay in registers."""
    n = len(cases)
    spare, starts, weights = np.empty(n, CASE), np.zeros(4, np.int64), np.empty(2)
    n_left = n_right = n_unknown = 0
    left = right = 0.0
    for i in range(n):
        code, weight = codes[cases[i].row], cases[i].weight
        if code == missing:
            n_unknown += 1
            spare[n - n_unknown] = cases[i]
            continue
        spare[np.uint64(n_right)] = cases[i]
        cases[np.uint64(n_left)] = spare[np.uint64(n_right)]
        n_left, left = n_left + (code <= cut), left + weight * (code <= cut)
        n_right, right = n_right + (code > cut), right + weight * (code > cut)
    copy(spare[:n_right], cases[n_left:])
    copy(spare[n - n_unknown :], cases[n - n_unknown :])
    starts[1], starts[2], starts[3] = n_left, n - n_unknown, n
    weights[0], weights[1] = left, right
    return starts, weights

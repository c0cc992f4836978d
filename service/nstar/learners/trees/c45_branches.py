"""How C4.5 sends cases down a test. One that lacks the value takes every branch, in proportion."""

from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats
from nstar.learners.trees.cases import CASE, group
from nstar.learners.trees.compiling import Array, step
from nstar.learners.trees.encoding import Sample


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
    return Branch(np.int64(node), cases, 0, len(cases), len(cases), 1.0)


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
def divide(sample: Sample, cases: Array, column: int, cut: int) -> tuple[Array, Floats]:
    """Sort the cases by branch, the unknown last. Returns the branches' starts, and known weights."""
    codes, missing = sample.codes[column], sample.n_codes[column]
    nominal = sample.nominal[column]
    branches = np.empty(len(cases), np.uint32)
    for i in range(len(cases)):
        code = codes[cases[i].row]
        branches[i] = code if nominal else (code > cut) + (code == missing)
    starts, weights = group(cases, branches, missing + 1 if nominal else 3)
    return starts, weights[:-1]

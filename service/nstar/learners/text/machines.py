"""Linear and kernel machines as learners, with probabilities from rows that a fit held back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.examples import Examples
from nstar.learners.interface import Predictions
from nstar.learners.text.descent import (
    Problem,
    Rows,
    add_linear_scores,
    descend_kernel,
    descend_linear,
)
from nstar.learners.trees.compiling import Array

HELD_SHARE, MOST_HELD = 0.25, 600
TOLERANCE = 0.05
# The inverse temperature is log-normal before any held-back row is seen.
USUAL_SHARPNESS, SHARPNESS_SPREAD = 3.0, 0.7

# Goes on to fit the first n training rows, and scores a slice of the training and then test rows.
Machine = Callable[[int, slice], Array]


def linear_machine(problem: Problem, rows: Rows, width: int) -> Machine:
    """`rows` are the training rows and then the test rows."""
    betas = np.zeros_like(problem.targets)
    weights = np.zeros((width, len(problem.intercepts)), np.float32)

    def fit(n: int, scored: slice) -> Array:
        descend_linear(problem, n, rows, betas, weights)
        scores = np.tile(problem.intercepts, (scored.stop - scored.start, 1))
        add_linear_scores(rows, scored.start, weights, scores)
        return scores

    return fit


def kernel_machine(problem: Problem, similarity: Array, lines: Ints, rows: Ints) -> Machine:
    """`lines` of `similarity` are the training rows. Its columns at `rows` are those and then the
    test rows."""
    betas = np.zeros(problem.targets.shape[::-1])
    f = np.repeat(problem.intercepts[:, None], similarity.shape[1], axis=1)

    def fit(n: int, scored: slice) -> Array:
        descend_kernel(problem, n, similarity, lines, rows, betas, f)
        return f.T[rows[scored]]

    return fit


class MachineLearner(ABC):
    """One class against the rest by the squared hinge loss, or ridge regression."""

    def __init__(self, examples: Examples, penalty: float) -> None:
        self._labels, self._targets = examples.labels, examples.targets
        self._n_classes = len(examples.classes)
        self._penalty = penalty

    @abstractmethod
    def _machine(self, problem: Problem, rows: Ints) -> Machine:
        """`rows` are the problem's training rows and then the test rows."""

    def fit_prefixes(self, train: Ints, sizes: Ints, test: Ints, seed: int) -> Predictions:
        scores = np.zeros((len(sizes), len(test), max(self._n_classes, 1)))
        for n, out in zip(sizes.tolist(), scores, strict=True):
            rows = np.concatenate([train[:n], test], dtype=np.int64)
            if self._targets is None:
                self._classify(self._labels[train[:n]], rows, seed, out)
            else:
                out[:] = self._regress(self._targets[train[:n]], rows, seed)
        return Predictions.for_each_row(scores, np.full(len(sizes), np.nan))

    def _problem(self, targets: Array, seed: int) -> Problem:
        targets, is_hinge = targets.astype(np.float32), self._targets is None
        return Problem(
            targets, targets.mean(axis=0), self._penalty, is_hinge, TOLERANCE, seed % 2**32
        )

    def _regress(self, targets: Floats, rows: Ints, seed: int) -> Floats:
        n, mean, spread = len(targets), targets.mean(), targets.std()
        problem = self._problem((targets[:, None] - mean) / (spread or 1), seed)
        scores = self._machine(problem, rows)(n, slice(n, len(rows)))
        return np.asarray(mean + spread * scores.astype(float))

    def _classify(self, labels: Ints, rows: Ints, seed: int, out: Floats) -> None:
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) == 1:
            out[:, classes] = 1
            return
        outputs = np.arange(len(classes)) if len(classes) > 2 else [1]
        targets = np.where(codes[:, None] == outputs, np.float32(1), np.float32(-1))
        fit = self._machine(self._problem(targets, seed), rows)
        n = len(labels)
        held = slice(n - min(int(n * HELD_SHARE), MOST_HELD), n)
        is_known = np.isin(codes[held], codes[: held.start])
        sharpness = _sharpness(_margins(fit(held.start, held))[is_known], codes[held][is_known])
        out[:, classes] = _softmax(sharpness * _margins(fit(n, slice(n, len(rows)))))


def _margins(scores: Array) -> Array:
    """A score for each class, the highest being 0. With two classes, one machine serves both."""
    if scores.shape[1] == 1:
        scores = np.hstack([-scores, scores])
    return np.asarray(scores - scores.max(axis=1, keepdims=True))


def _softmax(logits: Array) -> Floats:
    odds = np.exp(logits).astype(float)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _sharpness(margins: Array, codes: Ints) -> float:
    """The likeliest t for probabilities softmax(t · margins), by Fisher scoring on log t."""
    right = float(margins[np.arange(len(codes)), codes].sum())
    usual = log_t = math.log(USUAL_SHARPNESS)
    for _ in range(20):
        t = math.exp(log_t)
        odds = np.exp(t * margins)
        weighted = odds * margins / odds.sum(axis=1, keepdims=True)
        means = weighted.sum(axis=1)
        slope = t * (right - float(means.sum())) + (usual - log_t) / SHARPNESS_SPREAD**2
        variance = float(np.vdot(weighted, margins) - means @ means)
        step = slope / (t**2 * max(variance, 0) + 1 / SHARPNESS_SPREAD**2)
        log_t += min(max(step, -0.5), 0.5)
        if abs(step) < 0.02:
            break
    return math.exp(log_t)

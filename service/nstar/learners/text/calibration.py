"""From a machine's scores to probabilities:

    (1 − ε) · softmax(t · scores) + ε · the classes' shares

t is the sharpness, and ε the share of labels that have nothing to do with their rows. Without ε,
a few wrong labels would make every probability timid.
"""

import math
from dataclasses import dataclass

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.learners.trees.compiling import Array

# Before any row is seen, t is log-normal, and ε is as sure as so many rows would make it.
USUAL_SHARPNESS, SHARPNESS_SPREAD = 3.0, 0.7
USUAL_NOISE, NOISE_ROWS = 0.005, 10
MOST_STEPS = 25


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    noise: float
    shares: Floats

    def probabilities(self, scores: Array) -> Floats:
        odds = np.exp(self.sharpness * _margins(scores)).astype(float)
        odds *= (1 - self.noise) / odds.sum(axis=1, keepdims=True)
        return np.asarray(odds + self.noise * self.shares)


def calibrate(scores: Array, classes: Ints, shares: Floats) -> tuple[Calibration, float]:
    """The likeliest, given rows that the machine has not seen; and their total log loss.

    By expectation-maximisation, with one step of Fisher scoring on log t in each round.
    """
    margins = _margins(scores)
    right, by_chance = margins[np.arange(len(classes)), classes], shares[classes]
    t, noise, precision = USUAL_SHARPNESS, 0.05, SHARPNESS_SPREAD**-2
    for _ in range(MOST_STEPS):
        odds = np.exp(t * margins)
        totals = odds.sum(axis=1)
        explained = (1 - noise) * np.exp(t * right) / totals
        likelihood = explained + noise * by_chance
        is_sound = explained / likelihood
        odds *= margins
        means = odds.sum(axis=1) / totals
        variances = np.einsum("ij,ij->i", odds, margins) / totals - means**2
        slope = t * float(is_sound @ (right - means)) - precision * math.log(t / USUAL_SHARPNESS)
        step = slope / (t**2 * max(float(is_sound @ variances), 0) + precision)
        unsound, before = float((1 - is_sound).sum()), noise
        noise = (unsound + USUAL_NOISE * NOISE_ROWS) / (len(classes) + NOISE_ROWS)
        t *= math.exp(min(max(step, -0.5), 0.5))
        if abs(step) < 0.01 and abs(noise - before) < 0.002:
            break
    return Calibration(t, noise, shares), -float(np.log(likelihood).sum())


def _margins(scores: Array) -> Array:
    """A score for each class, the highest being 0. With two classes, one machine serves both."""
    if scores.shape[1] == 1:
        scores = np.hstack([-scores, scores])
    return np.asarray(scores - scores.max(axis=1, keepdims=True))

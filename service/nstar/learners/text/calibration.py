"""From a machine's scores to probabilities:

    (1 − ε) · softmax(t · scores + u · log shares) + ε · shares

The shares are the classes' among the training rows. t is the sharpness, and u undoes a leaning
to the common classes. ε is the share of labels that have nothing to do with their rows; without
it, a few wrong labels would make every probability timid.
"""

import math
from dataclasses import dataclass

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.learners.trees.compiling import Array

# Before any row is seen, log t and u are normal, and ε is as sure as so many rows would make it.
USUAL_SHARPNESS, PRECISION = 3.0, np.diag([0.7**-2, 0.5**-2])
USUAL_NOISE, NOISE_ROWS = 0.005, 10
MOST_STEPS = 25


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    leaning: float
    noise: float

    def probabilities(self, scores: Array, shares: Floats) -> Floats:
        odds = np.exp(self.sharpness * _margins(scores)) * shares**self.leaning
        odds *= (1 - self.noise) / odds.sum(axis=1, keepdims=True)
        return np.asarray(odds + self.noise * shares)


def calibrate(scores: Array, classes: Ints, shares: Floats) -> tuple[Calibration, float]:
    """The likeliest, given rows that the machine has not seen; and their total log loss.

    By expectation-maximisation, with one step of Fisher scoring on log t and u in each round.
    """
    margins, logs = _margins(scores), np.log(shares, dtype=np.float32)
    own = np.arange(len(classes)), classes
    t, u, noise = USUAL_SHARPNESS, 0.0, 0.05
    for _ in range(MOST_STEPS):
        logits = t * margins
        p = np.exp(logits + u * logs)
        p /= p.sum(axis=1, keepdims=True)
        likelihood = (1 - noise) * p[own] + noise * shares[classes]
        is_sound = (1 - noise) * p[own] / likelihood

        weighted = p * logits
        means = np.array([weighted.sum(axis=1), p @ logs])
        square, cross = np.einsum("ij,ij->i", weighted, logits), weighted @ logs
        information = np.array([[square, cross], [cross, p @ logs**2]]) - means * means[:, None]
        slope = (np.array([logits[own], logs[classes]]) - means) @ is_sound
        slope -= PRECISION @ [math.log(t / USUAL_SHARPNESS), u]
        step = np.linalg.solve(information @ is_sound + PRECISION, slope)
        step /= max(2 * np.abs(step).max(), 1)
        t, u, before = t * math.exp(step[0]), u + float(step[1]), noise
        noise = (float((1 - is_sound).sum()) + USUAL_NOISE * NOISE_ROWS) / (len(p) + NOISE_ROWS)
        if np.abs(step).max() < 0.02 and abs(noise - before) < 0.003:
            break
    return Calibration(t, u, noise), -float(np.log(likelihood).sum())


def _margins(scores: Array) -> Array:
    """A score for each class, the highest being 0. With two classes, one machine serves both."""
    if scores.shape[1] == 1:
        scores = np.hstack([-scores, scores])
    return np.asarray(scores - scores.max(axis=1, keepdims=True))

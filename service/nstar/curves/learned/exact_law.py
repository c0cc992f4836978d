"""Recognise points that lie on err = a·n^-b + c far more closely than measurements do."""

import math
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats

_EXPONENTS = np.geomspace(0.03, 2.5, 40)
_CLOSER = np.geomspace(1 / 1.06, 1.06, 81)  # reaches halfway to the next exponent
# Root mean square misfit, as a share of the curve's fall.
_MEASURED, _EXACT = 2e-3, 1e-4
_STEEPEST = 5
_ENOUGH_POINTS = 64
_FULL_TRUST = 5.5  # two spare points that fit exactly


class Law(NamedTuple):
    trust: float  # from 0 to 1
    height: float  # above the floor, at the largest size
    b: float
    floor: float

    def log_odds(self, u: Floats) -> Floats:
        err = np.minimum(self.height * np.exp(-self.b * u) + self.floor, 0.999)
        return np.asarray(np.log(err / (1 - err)))


def exact_law(n: Floats, err: Floats) -> Law | None:
    """Trust grows with each point beyond those that fix the law. u is ln(n / largest size)."""
    stride = len(n) // _ENOUGH_POINTS + 1
    kept = slice((len(n) - 1) % stride, None, stride)
    n, err = n[kept], err[kept]
    if len(n) < 3 or n[-1] < 3 * n[0] or err[-1] < 1e-12 or (err[1:] > err[:-1]).any():
        return None
    if err[0] < 1.05 * err[-1]:  # too flat to tell one law from another
        return None
    u = np.log(n / n[-1])
    law = _without_floor(u, err)
    if law.trust < 1 and len(u) > 3:
        law = max(law, _with_floor(u, err))
    return law if law.trust > 0 and 0 < law.b < _STEEPEST else None


def _trust(misfit: float, spare_points: int) -> float:
    evidence = min(spare_points, 6) * math.log(_MEASURED / max(misfit, _EXACT))
    return min(evidence / _FULL_TRUST, 1)


def _without_floor(u: Floats, err: Floats) -> Law:
    y = np.log(err)
    mean_u, mean_y = u.sum() / len(u), y.sum() / len(u)
    centred = u - mean_u
    slope = (centred @ y) / (centred @ centred)
    residual = y - mean_y - slope * centred
    misfit = math.sqrt(residual @ residual / len(u)) / (y[0] - y[-1])
    return Law(_trust(misfit, len(u) - 2), math.exp(mean_y - slope * mean_u), -slope, 0.0)


def _with_floor(u: Floats, err: Floats) -> Law:
    law, misfit = _best_exponent(u, err, _EXPONENTS)
    if misfit > 5 * _MEASURED:  # more than the coarse grid can explain
        return law
    law, misfit = _best_exponent(u, err, law.b * _CLOSER)
    return law._replace(trust=_trust(misfit, len(u) - 3)) if law.floor > 0 else law


def _best_exponent(u: Floats, err: Floats, exponents: Floats) -> tuple[Law, float]:
    """Least squares on differences from the last point, each relative to its own error."""
    terms = (np.exp(exponents[:, None] * -u) - 1) / err
    above = 1 - err[-1] / err
    products = terms @ above
    heights = products / (terms * terms).sum(axis=1)
    best = (heights * products).argmax()
    residual = above - heights[best] * terms[best]
    misfit = math.sqrt(residual @ residual / len(u)) / above[0]
    return Law(0.0, heights[best], exponents[best], err[-1] - heights[best]), misfit

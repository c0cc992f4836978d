"""Recognise points that lie on err = a·n^-b + c far more closely than measurements do."""

import math
from typing import NamedTuple

import numpy as np

from nstar.arrays import Floats

_EXPONENTS = np.geomspace(0.03, 2.5, 40)
_CLOSER = np.geomspace(1 / 1.06, 1.06, 41)  # reaches halfway to the next exponent
# Root mean square misfit, as a share of the curve's fall.
_MEASURED, _EXACT = 2e-3, 1e-4
_FULL_TRUST = 5.5  # two spare points that fit exactly


class Law(NamedTuple):
    trust: float  # from 0 to 1
    height: float  # above the floor, at the largest size
    b: float
    floor: float

    def log_odds(self, u: Floats) -> Floats:
        err = np.minimum(self.height * np.exp(-self.b * u) + self.floor, 0.999)
        return np.log(err / (1 - err))


def exact_law(u: Floats, err: Floats) -> Law | None:
    """u is ln(n / largest size). Trust grows with each point beyond those that fix the law."""
    if len(u) < 3 or u[0] > -1 or err[-1] <= 0 or (err[1:] >= err[:-1]).any():
        return None
    law = _without_floor(u, err)
    if law.trust < 1 and len(u) > 3:
        law = max(law, _with_floor(u, err))
    return law if law.trust > 0 else None


def _trust(misfit: float, spare_points: int) -> float:
    evidence = min(spare_points, 6) * math.log(_MEASURED / max(misfit, _EXACT))
    return min(evidence / _FULL_TRUST, 1)


def _without_floor(u: Floats, err: Floats) -> Law:
    y = np.log(err)
    mean_u, mean_y = u.sum() / len(u), y.sum() / len(u)
    centred = u - mean_u
    slope = (centred @ y) / (centred @ centred)
    residual = y - mean_y - slope * centred
    misfit = math.sqrt(residual @ residual / len(u)) / max(y[0] - y[-1], 1e-12)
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

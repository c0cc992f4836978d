"""Recognise many points that lie on err = a·n^-b + c more closely than measurements do."""

import math

import numpy as np

from nstar.curves.floor import FloorFit, fit_floor
from nstar.curves.observations import Observations

_POINTS = 6, 10  # with few, real curves fit by chance, and rounding would decide which
_MISFIT = 0.001, 0.004  # root mean square beyond rounding, as a share of the curve's fall
_ROUNDING = 0.00035, 0.02  # what three decimals leave, but at most that share of the fall


def exact_law(points: Observations) -> tuple[float, FloorFit] | None:
    """The law, and a trust in it from 0 to 1."""
    n, err = points.n, points.err
    if len(n) <= _POINTS[0] or points.pilot_rows:
        return None
    # Misfit counts against the fall over the later sizes, which is what a forecast continues.
    fall = max(err.item(len(n) // 2) - err.item(-1), 1e-12)
    rounding = min(_ROUNDING[0] / fall, _ROUNDING[1])
    # A law is convex, so a point far above its neighbours' chord spares the fit.
    chords = err[:-2] + (err[2:] - err[:-2]) * (n[1:-1] - n[:-2]) / (n[2:] - n[:-2])
    if (err[1:-1] - chords).max() > 4 * (_MISFIT[1] + rounding) * fall:
        return None
    law = fit_floor(n, err)
    misfit = math.sqrt(np.average((law.at(n) - err) ** 2, weights=n)) / fall - rounding
    trust = np.interp(len(n), _POINTS, [0, 1]) * np.interp(misfit, _MISFIT, [1, 0])
    return (float(trust), law) if trust and law.height else None

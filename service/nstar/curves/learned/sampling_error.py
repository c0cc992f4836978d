"""How far the luck of a finite test set can move a whole curve."""

import math

from nstar.curves.learned.smoothing import Smoothed
from nstar.curves.observations import Observations

_SURE_LUCK = 0.8  # the network adds the rest
_FEW_MISTAKES = 1.0, 5.0  # so few cannot rule out that the error is about to vanish
_DOWN_TO_ZERO = 1.5  # enough for a 90% band to reach 0


def ramp(value: float, start: float, full: float) -> float:
    return min(max(float(value - start) / (full - start), 0.0), 1.0)


def level_noise(points: Observations, smoothed: Smoothed) -> float:
    """The scale on which the network may correct the smoothed curve's last value."""
    return min(smoothed.end_noise + pilot_luck(points, float(points.err[-1])), 1.0)


def sampling_spread(points: Observations) -> tuple[float, float]:
    """Spread below and above the centre, in log odds, that no shape of curve can argue away."""
    err = float(points.err[-1])
    luck = _SURE_LUCK * pilot_luck(points, err)
    mistakes = err * _rows_tested(points) if err else 0
    return luck + _DOWN_TO_ZERO * (1 - ramp(mistakes, *_FEW_MISTAKES)), luck


def pilot_luck(points: Observations, err: float) -> float:
    """The binomial standard error, in log odds, of testing on the pilot's rows alone."""
    return 1 / math.sqrt(_rows_tested(points) * err * (1 - err) + 0.5) if points.pilot_rows else 0.0


def _rows_tested(points: Observations) -> float:
    """At most how many distinct rows are behind the last error; infinite if nothing says."""
    tested, pilot = float(points.n_test[-1] * points.runs[-1]), points.pilot_rows or math.inf
    return tested if tested < pilot else pilot

"""What a forest's votes show before its error does.

With a rare class, a forest ranks rows well long before any vote outweighs the majority. Until then
its error stays at that of guessing, as it would if the labels were noise.
"""

import math
from typing import NamedTuple

import numpy as np

from nstar.curves.learned.sampling_error import ramp
from nstar.curves.observations import Observations

_EARLIER = np.array([0.5, 0.25])  # of the largest size
_CLEAR = 2.5, 3.5  # correlation times √(rows tested)
_GROWING = 0.0, 0.02  # gain in correlation since a quarter of the size


class Votes(NamedTuple):
    """Correlations of the votes with the true classes."""

    last: float
    at_half: float
    at_quarter: float
    standard_errors: float  # of the last, from 0

    @property
    def belief_in_learning(self) -> float:
        """From 0 to 1: the votes follow the labels beyond chance, and ever more closely."""
        return ramp(self.standard_errors, *_CLEAR) * ramp(self.last - self.at_quarter, *_GROWING)


def read_votes(points: Observations) -> Votes | None:
    correlation, tested = points.vote_correlation, points.n_test.item(-1)
    if correlation is None or not points.pilot_rows or math.isnan(correlation.sum() + tested):
        return None
    last = correlation.item(-1)
    half, quarter = np.interp(np.log(_EARLIER * points.n[-1]), np.log(points.n), correlation)
    return Votes(last, half, quarter, last * math.sqrt(min(tested, points.pilot_rows)))

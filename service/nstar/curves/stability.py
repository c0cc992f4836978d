"""A test of a pilot: has the power law's projection stopped moving?"""

import math
from bisect import bisect_right
from typing import NamedTuple

from nstar.curves.formulas import FormulaFits, bounded_exp

REACH = 4  # the projection is for this many times the largest size
_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)  # of the largest size: where the fit is repeated
_TOLERANCE = 0.1  # of the last projection
_NEGLIGIBLE = 0.002


class Step(NamedTuple):
    points: int
    n: int
    a: float
    b: float
    projected_err: float


class Stability(NamedTuple):
    stable: bool
    change: float | None
    projected_at: int
    steps: list[Step]


def stability(fits: FormulaFits) -> Stability:
    """Frey and Fisher's suggestion (section 4): refit as points are added, and watch."""
    n, link = fits.observations.n.tolist(), fits.observations.link
    counts = [max(bisect_right(n, share * n[-1]), 2) for share in _SHARES]
    log_reach = math.log(REACH * n[-1])
    steps = []
    for count in sorted(set(counts)):
        line = fits.power_of_first(count)
        projected = min(bounded_exp(line.intercept + line.slope * log_reach), link.ceiling)
        a, b = bounded_exp(line.intercept + math.log(link.formula_unit)), 0 - line.slope
        steps.append(Step(count, int(n[count - 1]), a, b, projected))
    *earlier, last = steps
    half = counts[_SHARES.index(1 / 2)]
    changes = [abs(s.projected_err - last.projected_err) for s in earlier if s.points >= half]
    change = max(changes, default=None)
    stable = change is not None and change <= max(_TOLERANCE * last.projected_err, _NEGLIGIBLE)
    return Stability(stable, change, REACH * last.n, steps)

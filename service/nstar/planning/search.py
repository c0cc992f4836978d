"""Exact searches over whole numbers, for functions that are smooth but need not be convex.

Each looks at a geometric grid over the whole range, then zooms in until its answer's neighbours
have been seen. A function takes and returns arrays, and is called two to four times.
"""

import math
from collections.abc import Callable

import numpy as np

from nstar.arrays import Floats

Function = Callable[[Floats], Floats]

_GRID = 256
_RANKS = np.arange(_GRID, dtype=np.float64)
_SHARES = _RANKS / (_GRID - 1)
_SEE_ALL = 1024  # so few values cost less to try than another round of zooming
_DIPS = 8  # rounding can make any number of them on a flat stretch


def grid(first: float, last: float, step: int = 1) -> Floats:
    """Distinct multiples of `step` from first to last, both included: all, or a geometric few."""
    steps = (last - first) / step
    if steps < _GRID:
        return np.arange(first, last + step / 2, step)
    span = math.log1p((last - first) / first)
    spare = np.rint(np.expm1(_SHARES * span) * ((steps - _GRID + 1) / math.expm1(span)))
    return (spare + _RANKS) * step + first


def _between(first: float, last: float, step: int) -> Floats:
    if last - first <= _SEE_ALL * step:
        return np.arange(first, last + step / 2, step)
    return grid(first, last, step)


def least(function: Function, x: Floats, values: Floats, step: int = 1) -> tuple[float, float]:
    """The first x with the least value, and that value, given the function's values on a grid."""
    falls = values[1:] < values[:-1]
    dips = ((falls[:-1] > falls[1:]).nonzero()[0] + 1).tolist()
    end = len(x) - 1
    if end == 0 or not falls[0]:
        dips.append(0)
    if end > 0 and falls[-1]:
        dips.append(end)
    best = (math.inf, math.inf)
    for i in sorted(dips, key=values.item)[:_DIPS]:
        # Between grid points a smooth dip sinks by less than it climbs to its higher neighbour.
        climb = max(values.item(max(i - 1, 0)), values.item(min(i + 1, end))) - values.item(i)
        if i in (0, end) or values.item(i) - climb <= best[0]:
            best = min(best, _zoom(function, x, values, i, step))
    return best[1], best[0]


def _zoom(function: Function, x: Floats, values: Floats, i: int, step: int) -> tuple[float, float]:
    while True:
        before, after = max(i - 1, 0), min(i + 1, len(x) - 1)
        if x.item(after) - x.item(before) <= (after - before) * step:
            return values.item(i), x.item(i)
        x = _between(x.item(before), x.item(after), step)
        values = function(x)
        i = int(values.argmin())


def edge(function: Function, limit: float, inside: float, outside: float, step: int = 1) -> float:
    """The last x, going from `inside` toward `outside`, whose value is at most the limit."""
    while abs(outside - inside) > step:
        if inside < outside:
            x = _between(inside, outside, step)
        else:
            x = _between(outside, inside, step)[::-1]
        over = function(x) > limit
        over[0], over[-1] = False, True  # known already, and rounding must not say otherwise
        i = int(over.argmax())
        inside, outside = x.item(i - 1), x.item(i)
    return inside

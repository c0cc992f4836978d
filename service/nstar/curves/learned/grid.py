"""The nodes on which a forecast is tabulated, and the smooth shapes that it is built from.

u = ln(n / largest measured size). Future nodes are fixed. Past nodes stretch with the measured
range, so that one constant matrix of shapes serves every curve.
"""

import numpy as np

from nstar.arrays import Floats

HORIZON = 64.0  # training reaches this multiple of the largest measured size
U_HORIZON = float(np.log(HORIZON))
U_LIMIT = 50.0  # beyond any count of examples, in either direction

_BELOW = np.geomspace(U_LIMIT, 0.05, 24)
_INSIDE = np.linspace(1, 0, 65)[:-1]
PAST_SHARE = np.concatenate([np.ones_like(_BELOW), _INSIDE, [0.0]])  # of the measured range
PAST_BELOW = np.concatenate([_BELOW, np.zeros_like(_INSIDE), [0.0]])  # distance under that range
FUTURE = np.concatenate(
    [np.linspace(0, U_HORIZON, 121)[1:], np.geomspace(U_HORIZON, U_LIMIT, 65)[1:]]
)
LAST = len(PAST_SHARE) - 1  # the node at the largest measured size

_SLOPE_KNOTS = np.array([0, 0.5, 1.1, 1.9, 2.9, U_HORIZON])
_LINGER = 0.04  # this share of a slope outlasts its knot, so that no fall stops dead
_FADE = 3.0  # this far past the horizon, a slope has halved


def past_nodes(first_u: float) -> Floats:
    return np.asarray(first_u * PAST_SHARE - PAST_BELOW)


def _future_ramps() -> Floats:
    """(knots, future nodes): integrals of hat functions, so that coefficients are slopes."""
    edges = np.concatenate([[0], FUTURE])
    middles = (edges[1:] + edges[:-1]) / 2
    hats = np.array([np.interp(middles, _SLOPE_KNOTS, row) for row in np.eye(len(_SLOPE_KNOTS))])
    hats = np.maximum(hats, _LINGER * (middles > _SLOPE_KNOTS[:, None]))
    fading = 1 / (1 + np.maximum(middles - U_HORIZON, 0) / _FADE)
    return np.asarray(np.cumsum(hats * fading * np.diff(edges), axis=1))


def _shapes() -> Floats:
    past = np.array([PAST_SHARE**2, PAST_SHARE**6, np.log1p(PAST_BELOW**2)])
    shapes = np.zeros((1 + len(RAMPS) + len(past), LAST + 1 + len(FUTURE)))
    shapes[0] = 1
    shapes[1 : 1 + len(RAMPS), LAST + 1 :] = RAMPS
    shapes[1 + len(RAMPS) :, : LAST + 1] = past
    return shapes


RAMPS = _future_ramps()
SHAPES = _shapes()  # (shapes, all nodes): a constant, then shapes that grow away from u = 0

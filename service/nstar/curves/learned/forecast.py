"""A distribution over the whole learning curve, learned from real curves.

At each size, the log odds of error are centre + a skewed, heavy-tailed function of a standard
normal score z. A quantile fixes z. A path lets z drift smoothly with size, so both have the
same distribution at every size, and the centre is its median.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtri

from nstar.arrays import Floats
from nstar.curves.learned.exact_law import exact_law
from nstar.curves.learned.features import describe
from nstar.curves.learned.grid import FUTURE, HORIZON, LAST, RAMPS, SHAPES, U_HORIZON
from nstar.curves.learned.network import Network, shipped_network
from nstar.curves.learned.sampling_error import level_noise, sampling_spread
from nstar.curves.learned.smoothing import Smoothed, condense, smooth
from nstar.curves.learned.trend import belief_in_fall
from nstar.curves.observations import Observations

PATHS = 64
SPREAD_ROWS = 5  # below and above the centre, each linear and quadratic in z; then z's drift
_SPREADS_FROM = 2 + 2 * len(RAMPS)  # after the level's shifts up and down, and the slopes
OUTPUTS = _SPREADS_FROM + SPREAD_ROWS * len(SHAPES)
OVERSHOOT = 0.1  # stretches the distribution about its centre, so that a band can reach 0
LEAST_SPREAD = 0.003
_LOWEST, _HIGHEST = -25.0, 14.0  # log odds beyond which rounding would close a band
_JOIN = 0.3  # the reach, in u, of the bend that joins the measured part to the forecast

_AHEAD = np.concatenate([np.zeros(LAST + 1), FUTURE])
_UNTRAINED = np.log1p(np.maximum(_AHEAD - U_HORIZON, 0) ** 2 / 4)
_EXTRA_SPREAD = np.outer([0.2, 0, 0, 0, 0], _UNTRAINED) + np.c_[[1, 0, 1, 0, 0]] * LEAST_SPREAD
_AT_HORIZON = int(np.abs(_AHEAD - U_HORIZON).argmin())
_Z95 = float(ndtri(0.95))
_NODE_NUMBERS = np.arange(len(_AHEAD), dtype=np.float64)
# The direction in which z drifts turns with u, so that a path can gain early and stall late.
TURN = np.where(_NODE_NUMBERS < LAST, np.pi, 0.9 * np.log1p(_AHEAD))


def _scores() -> Floats:
    """(3, paths): a lattice of normal scores in mirrored pairs, each row evenly stratified."""
    strata = np.outer([1, 15, 25], 2 * np.arange(PATHS) + 1) % (2 * PATHS)
    return np.asarray(ndtri(strata / (2 * PATHS)))


_SCORES = _scores()


@dataclass(frozen=True, eq=False)
class LearnedForecast:
    horizon: float
    log_sizes: Floats  # (nodes,)
    centre: Floats  # (nodes,), log odds
    spread_weights: Floats  # (SPREAD_ROWS, shapes)
    sampling_spread: tuple[float, float]  # below and above, at the largest measured size

    def expected(self, n: Floats) -> Floats:
        return np.asarray(expit(np.interp(np.log(n), self.log_sizes, self.centre)))

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        return _errors(self._at(n), ndtri(np.clip(levels, 1e-12, 1 - 1e-12))[:, None])

    def paths(self, n: Floats) -> Floats:
        rows = self._at(n)
        drift, turn = rows[5:]
        direction = np.array([np.ones(len(n)), drift * np.cos(turn), drift * np.sin(turn)])
        return _errors(rows, _SCORES.T @ (direction / np.hypot(1, drift)))

    @cached_property
    def _table(self) -> Floats:
        spreads = self.spread_weights @ SHAPES + _EXTRA_SPREAD
        # In log odds, sampling error shrinks as the error rate grows.
        shrinking = np.exp(np.minimum(self.centre[LAST] - self.centre, 0) / 2)
        spreads[0:3:2] += np.multiply.outer(self.sampling_spread, shrinking)
        # Past the horizon nothing is known, so the 90% band allows that the fall stops there.
        untested = self.centre[_AT_HORIZON:]
        spreads[2, _AT_HORIZON:] += np.maximum(untested[0] - untested, 0) / _Z95
        return np.concatenate([self.centre[None], spreads, TURN[None]])

    def _at(self, n: Floats) -> Floats:
        position = np.interp(np.log(n), self.log_sizes, _NODE_NUMBERS)
        node = np.minimum(position.astype(np.intp), len(_NODE_NUMBERS) - 2)
        left = self._table.take(node, axis=1)
        return left + (position - node) * (self._table.take(node + 1, axis=1) - left)


def learned_forecast(observations: Observations, network: Network | None = None) -> LearnedForecast:
    """`network` replaces the shipped one, for cross-validation."""
    points = condense(observations)
    smoothed = smooth(points)
    belief = belief_in_fall(points, smoothed)
    outputs = (network or shipped_network())(describe(points, smoothed, belief))
    falls, rises = outputs[2:_SPREADS_FROM].reshape(2, -1)
    shift = (outputs[0] - outputs[1]) * level_noise(points, smoothed)
    # Points that show no fall get a centre that does not fall: nobody should buy on hope alone.
    centre = _join(smoothed, belief * shift, (1 - belief) * rises - belief * falls)
    centre += (1 - belief) * shift

    u = np.concatenate([smoothed.nodes, FUTURE])
    if not points.pilot_rows and (law := exact_law(observations.n, observations.err)):
        centre += law.trust * (law.log_odds(u) - centre)
    centre = np.minimum(np.maximum(centre, _LOWEST), _HIGHEST)
    largest = float(points.n[-1])
    spread_weights = outputs[_SPREADS_FROM:].reshape(SPREAD_ROWS, -1)
    return LearnedForecast(
        HORIZON * largest, u + np.log(largest), centre, spread_weights, sampling_spread(points)
    )


def _join(smoothed: Smoothed, shift: float, slopes: Floats) -> Floats:
    """Bend the end of the measured part to meet the forecast in level and in slope."""
    u, past = smoothed.nodes, smoothed.curve
    kink = slopes[0] - (past[-1] - past[-2]) / (u[-1] - u[-2])
    reach = min(_JOIN, -smoothed.u[0] / 3)
    fading = np.exp(u / reach)
    bent = past + fading * (shift + (kink - shift / reach) * u)
    return np.concatenate([bent, bent[-1] + slopes @ RAMPS])


def _errors(rows: Floats, z: Floats) -> Floats:
    """Logistic functions are written with tanh, and in place, since paths are most of the time."""
    centre, below, below_tail, above, above_tail = rows[:5] / 2
    up = np.maximum(z, 0)
    down = z - up
    err = up * (above + above_tail * up)
    err += down * (below - below_tail * down)
    err += centre
    np.tanh(err, out=err)
    err -= np.tanh(centre)
    err *= (1 + OVERSHOOT) / 2
    err += expit(rows[0])
    return np.asarray(err.clip(0, 1, out=err))

"""Whether the points allow the forecast to fall. Flat and rising curves must buy nothing."""

import math

from nstar.curves.learned.sampling_error import pilot_luck, ramp
from nstar.curves.learned.smoothing import Smoothed
from nstar.curves.learned.votes import read_votes
from nstar.curves.observations import Observations

_LUCKY_TILT = 0.3  # slope, as a multiple of the luck in the level
_CLEAR_FALL = 1.3  # in standard errors
_NARROW = 0.25, 0.4  # range of the points, in log odds
_DEEP_DIP = 0.2, 0.4  # fall from the first point, in log odds
_BEATS_GUESSING = 0.6, 1.1  # in binomial standard errors
_VAGUE_SLOPE = 0.009, 0.0135  # standard error of the slope, as an error rate
_SURE_RISE = 2.0, 3.0  # in standard errors
_STEEP_RISE = 0.1, 0.2  # slope, in log odds
_COIN_TOSS_MEAN = 0.12, 0.2  # distance from an error of 50%, in log odds
_COIN_TOSS_REACH = 0.45, 0.6  # the same, of the furthest point


def belief_in_fall(points: Observations, smoothed: Smoothed) -> float:
    """From 0, for points that are flat or rise, to 1, for points that clearly fall somewhere."""
    whole, _, end, _ = smoothed.trends
    luck = pilot_luck(points, float(points.err[-1]))
    # A pilot's luck tilts its curve as well as shifting it, and leaves no scatter to show for it.
    standard_errors = max(
        -(line.slope + _LUCKY_TILT * luck) / (slope_se + 0.001) for line, slope_se in (whole, end)
    )
    # Points within a narrow range, or around a coin toss, are flat unless their fall stands clear
    # of their scatter.
    lowest, highest = float(smoothed.y.min()), float(smoothed.y.max())
    no_coin_toss = max(
        ramp(abs(smoothed.y.sum()) / len(smoothed.y), *_COIN_TOSS_MEAN),
        ramp(max(highest, -lowest), *_COIN_TOSS_REACH),
    )
    narrow = 1 - ramp(highest - lowest, *_NARROW) * no_coin_toss
    trend = ramp(standard_errors - _CLEAR_FALL * narrow, 0, 1)
    if luck and points.baseline and points.baseline < 1:
        # Noise for labels gives a fall too, toward the error of always guessing the majority.
        guessing = math.log(points.baseline / (1 - points.baseline))
        trend *= ramp((guessing - smoothed.curve[-1]) / luck, *_BEATS_GUESSING)
    # A curve that fell far and then rose has often met a passing peak of instability.
    dip = ramp(smoothed.y[0] - lowest - 3 * luck, *_DEEP_DIP)
    learning = votes.belief_in_learning if (votes := read_votes(points)) else 0.0
    return max(trend, learning, no_coin_toss * max(dip, _too_noisy_to_tell(points, smoothed)))


def _too_noisy_to_tell(points: Observations, smoothed: Smoothed) -> float:
    """Wide scatter does not show a curve to be flat, and most real curves like that do fall."""
    if points.pilot_rows or len(points.n) < 4:
        return 0.0
    (whole, slope_se), end = smoothed.trends[0], float(smoothed.curve[-1])
    in_error_rate = slope_se / (2 + 2 * math.cosh(min(abs(end), 30)))
    rises = max(
        ramp(whole.slope / (slope_se + 0.001), *_SURE_RISE), ramp(whole.slope, *_STEEP_RISE)
    )
    return ramp(in_error_rate, *_VAGUE_SLOPE) * (1 - rises)

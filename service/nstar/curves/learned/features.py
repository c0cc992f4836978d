"""What the network is told about a curve. Anything not known is 0, beside a flag that says so."""

import math

import numpy as np

from nstar.arrays import Floats
from nstar.curves.learned.smoothing import Smoothed
from nstar.curves.observations import Observations

_LOOK_BACK = np.array([-0.35, -0.7, -1.05, -1.4, -2.1, -2.8, -4.2])  # in u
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
_SURE_LUCK = 0.8  # the network adds the rest
_FEW_MISTAKES = 1.0, 5.0  # so few cannot rule out that the error is about to vanish
_DOWN_TO_ZERO = 1.5  # enough for a 90% band to reach 0


def describe(points: Observations, smoothed: Smoothed, belief: float) -> Floats:
    end = float(smoothed.curve[-1])
    err = 1 / (1 + math.exp(-max(end, -30)))
    first_u = float(smoothed.u[0])
    earlier = np.interp(np.maximum(_LOOK_BACK, first_u), smoothed.nodes, smoothed.curve)
    measured = np.interp(_LOOK_BACK[:4], smoothed.u, smoothed.y)
    worst = float(smoothed.y.max())
    differences = [
        *(y - end for y in earlier.tolist() + measured.tolist()),
        smoothed.y[-1] - end,
        smoothed.y[0] - end,
        smoothed.y.min() - end,
        worst - end,
    ]
    for line in smoothed.lines:
        differences += [line.end - end, 3 * line.slope, line.slope_se, 2 * line.misfit]
    return np.array(
        [
            *(math.asinh(10 * difference) for difference in differences),
            *(line.slope for line in smoothed.lines),
            end,
            err,
            worst,
            1 / (1 + math.exp(-max(worst, -30))),
            float(points.err[-1] == 0),
            math.log(points.n[-1]),
            math.log(0.1 - first_u),
            math.log(0.05 - smoothed.u[-2]),
            math.log(len(points.n)),
            float(len(points.n) == 2),
            math.log(smoothed.roughness + 1e-6),
            math.log(min(points.runs[-1], 25)),
            belief,
            *_sampling(points, smoothed, err),
            *_training_error(points, smoothed, err),
            *_classes(points, err),
        ]
    )


def belief_in_fall(points: Observations, smoothed: Smoothed) -> float:
    """From 0, for points that are flat or rise, to 1, for points that clearly fall somewhere."""
    whole, _, end, _ = smoothed.lines
    luck = _pilot_luck(points, float(points.err[-1]))
    # A pilot's luck tilts its curve as well as shifting it, and leaves no scatter to show for it.
    standard_errors = max(
        -(line.slope + _LUCKY_TILT * luck) / (line.slope_se + 0.001) for line in (whole, end)
    )
    # Points within a narrow range, or around a coin toss, are flat unless their fall stands clear
    # of their scatter.
    lowest, highest = float(smoothed.y.min()), float(smoothed.y.max())
    no_coin_toss = max(
        _ramp(abs(smoothed.y.sum()) / len(smoothed.y), *_COIN_TOSS_MEAN),
        _ramp(max(highest, -lowest), *_COIN_TOSS_REACH),
    )
    narrow = 1 - _ramp(highest - lowest, *_NARROW) * no_coin_toss
    trend = _ramp(standard_errors - _CLEAR_FALL * narrow, 0, 1)
    if luck and points.majority_share and points.majority_share < 1:
        # Noise for labels gives a fall too, toward the error of always guessing the majority.
        guessing = math.log((1 - points.majority_share) / points.majority_share)
        trend *= _ramp((guessing - smoothed.curve[-1]) / luck, *_BEATS_GUESSING)
    # A curve that fell far and then rose has often met a passing peak of instability.
    dip = _ramp(smoothed.y[0] - lowest - 3 * luck, *_DEEP_DIP)
    return max(trend, no_coin_toss * max(dip, _too_noisy_to_tell(points, smoothed)))


def _too_noisy_to_tell(points: Observations, smoothed: Smoothed) -> float:
    """Wide scatter does not show a curve to be flat, and most real curves like that do fall."""
    if points.pilot_rows or len(points.n) < 4:
        return 0.0
    whole, end = smoothed.lines[0], float(smoothed.curve[-1])
    in_error_rate = whole.slope_se / (2 + 2 * math.cosh(end))
    rises = max(
        _ramp(whole.slope / (whole.slope_se + 0.001), *_SURE_RISE), _ramp(whole.slope, *_STEEP_RISE)
    )
    return _ramp(in_error_rate, *_VAGUE_SLOPE) * (1 - rises)


def _ramp(value: float, start: float, full: float) -> float:
    return min(max(float(value - start) / (full - start), 0.0), 1.0)


def level_noise(points: Observations, smoothed: Smoothed) -> float:
    """The scale on which the network may correct the smoothed curve's last value."""
    return min(smoothed.end_noise + _pilot_luck(points, float(points.err[-1])), 1.0)


def sampling_spread(points: Observations) -> tuple[float, float]:
    """Spread below and above the centre, in log odds, that no shape of curve can argue away."""
    err = float(points.err[-1])
    luck = _SURE_LUCK * _pilot_luck(points, err)
    mistakes = err * _rows_tested(points) if err else 0
    return luck + _DOWN_TO_ZERO * (1 - _ramp(mistakes, *_FEW_MISTAKES)), luck


def _pilot_luck(points: Observations, err: float) -> float:
    """The binomial standard error, in log odds, of testing on the pilot's rows alone."""
    return 1 / math.sqrt(_rows_tested(points) * err * (1 - err) + 0.5) if points.pilot_rows else 0.0


def _rows_tested(points: Observations) -> float:
    """At most how many distinct rows are behind the last error; infinite if nothing says."""
    tested, pilot = float(points.n_test[-1] * points.runs[-1]), points.pilot_rows or math.inf
    return tested if tested < pilot else pilot


def _sampling(points: Observations, smoothed: Smoothed, err: float) -> list[float]:
    if points.pilot_rows:  # here sd and n_test mean something different under each protocol
        luck = _pilot_luck(points, err)
        return [0, 0, 0, 0, 0, 0, 1, math.log(luck) + 2, luck]
    stated = smoothed.stated_noise[-3:].tolist()
    spread = [1, math.log(stated[-1] + 1e-6) + 7, math.log(sum(stated) / len(stated) + 1e-6) + 7]
    test = [1, math.log(points.n_test[-1] * err * (1 - err) + 0.5) - 4]
    spread.append(math.log(smoothed.stated_noise[len(points.n) // 2] + 1e-6) + 7)
    return [*_if_known(spread), *_if_known(test), 0, 0, 0]


def _training_error(points: Observations, smoothed: Smoothed, err: float) -> list[float]:
    last = float(points.train_err[-1])
    before, long_before = np.interp([-0.7, -2.1], smoothed.u, points.train_err).tolist()
    last_share, *earlier = (min(e / err, 2) for e in (last, before, long_before))
    gap = math.asinh(30 * (err - last))
    return _if_known([1, last_share, gap, *(3 * (last_share - share) for share in earlier)])


def _classes(points: Observations, err: float) -> list[float]:
    classes = [1, math.log(points.classes / 2)] if points.classes else [0, 0]
    if points.majority_share is None:
        return [*classes, 0, 0, 0]
    guessing = max(1 - points.majority_share, 0.001)
    return [*classes, 1, guessing, math.asinh(5 * math.log(err / guessing)) / 2]


def _if_known(values: list[float]) -> list[float]:
    return [0.0] * len(values) if math.isnan(sum(values)) else values

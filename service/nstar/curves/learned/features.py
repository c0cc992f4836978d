"""What the network is told about a curve. Anything not known is 0, beside a flag that says so."""

import math

import numpy as np

from nstar.arrays import Floats
from nstar.curves.learned.sampling_error import pilot_luck
from nstar.curves.learned.smoothing import Smoothed
from nstar.curves.learned.votes import read_votes
from nstar.curves.observations import Observations

_LOOK_BACK = np.array([-0.35, -0.7, -1.05, -1.4, -2.1, -2.8, -4.2])  # in u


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
    for line, slope_se in smoothed.trends:
        differences += [line.intercept - end, 3 * line.slope, slope_se, 2 * line.misfit]
    return np.array(
        [
            *(math.asinh(10 * difference) for difference in differences),
            *(line.slope for line, _ in smoothed.trends),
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
            *_votes(points),
        ]
    )


def _sampling(points: Observations, smoothed: Smoothed, err: float) -> list[float]:
    if points.pilot_rows:  # here sd and n_test mean something different under each protocol
        luck = pilot_luck(points, err)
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
    if points.baseline is None:
        return [*classes, 0, 0, 0]
    guessing = max(points.baseline, 0.001)
    return [*classes, 1, guessing, math.asinh(5 * math.log(err / guessing)) / 2]


def _votes(points: Observations) -> list[float]:
    if (votes := read_votes(points)) is None:
        return [0.0] * 6
    last, *earlier = (math.atanh(0.995 * correlation) for correlation in votes[:3])
    gains = (math.asinh(10 * (last - value)) for value in earlier)
    return [1, votes.last, last, *gains, math.asinh(votes.standard_errors / 2)]


def _if_known(values: list[float]) -> list[float]:
    return [0.0] * len(values) if math.isnan(sum(values)) else values

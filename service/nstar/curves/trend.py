"""What follows from the learned forecast's chance that more data helps at all."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nstar.arrays import Floats
from nstar.curves.forecast import Forecast
from nstar.curves.observations import Observations

# Chances of a gain. Up to the first, none is counted on. From the second, all is.
DOUBTFUL, LIKELY = 0.4, 0.65
RULED_OUT = 0.02  # too little to be worth finding out
CLEAR = 0.8  # enough to say "buy"

Shape = Literal["rising", "turned", "stopped", "at_chance", "level"]


def share_counted(chance_of_gain: float) -> float:
    return float(np.interp(chance_of_gain, [DOUBTFUL, LIKELY], [0, 1]))


def shape_of(points: Observations) -> Shape:
    """What to tell a reader of points that do not clearly go on falling."""
    err = points.err
    first, least, last = err.item(0), float(err.min()), err.item(-1)
    noise = max(3 * scatter(points), 0.05 * float(err.mean()))
    if last - first > noise and first - least <= noise:
        return "rising"
    if points.baseline is not None and last >= 0.9 * points.baseline:
        return "at_chance"
    if first - least > noise:
        return "turned" if last - least > noise else "stopped"
    may_be_guessing = points.baseline is None and points.link.is_bounded and last >= 0.45
    return "at_chance" if may_be_guessing else "level"


def scatter(points: Observations) -> float:
    """The standard deviation of a point's noise, robustly, from how the later ones zigzag."""
    bends = np.diff(points.err[len(points.err) // 3 :], 2)
    return float(np.median(abs(bends))) / (0.6745 * math.sqrt(6)) if len(bends) else 0.0


@dataclass(frozen=True)
class Discounted:
    """A forecast whose mean keeps only a share of its change, since that is in doubt."""

    forecast: Forecast
    share: float
    largest: float  # the size measured last
    keeps_measured: bool  # whether the fall up to that size is beyond doubt

    @property
    def horizon(self) -> float:
        return self.forecast.horizon

    def expected(self, n: Floats) -> Floats:
        return self.forecast.expected(n)

    def mean(self, n: Floats) -> Floats:
        both = self.forecast.mean(np.append(n, self.largest))
        err, last = both[:-1], both[-1]
        is_kept = self.keeps_measured & (n <= self.largest)
        return np.where(is_kept, err, last + self.share * (err - last))

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        return self.forecast.quantiles(n, levels)

    def paths(self, n: Floats) -> Floats:
        return self.forecast.paths(n)


def counted_on(forecast: Forecast, points: Observations, chance_of_gain: float) -> Forecast:
    """The forecast that a purchase is planned on."""
    if (share := share_counted(chance_of_gain)) == 1:
        return forecast
    has_fallen = shape_of(points) in ("turned", "stopped")
    return Discounted(forecast, share, points.n.item(-1), has_fallen)

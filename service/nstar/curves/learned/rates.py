"""The network knows error rates, so another metric's curve goes to it as one, and comes back."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nstar.arrays import Floats
from nstar.curves.forecast import Forecast
from nstar.curves.observations import Observations
from nstar.metrics.classes import ERROR
from nstar.metrics.link import Link


def as_rates(points: Observations) -> Observations:
    """Counts of test rows become those on which an error rate would be as uncertain."""
    link = points.link
    rate, slope = link.rate(points.err), link.rate_slope(points.err)
    last, variance = rate.item(-1), slope.item(-1) ** 2 * points.sampling_variance().item(-1)
    worth = last * (1 - last) / points.n_test.item(-1) / variance if variance > 1e-30 else 1.0
    worth = worth if 0 < worth < math.inf else 1.0
    return replace(
        points,
        err=rate,
        sd=points.sd * slope,
        n_test=points.n_test * worth,
        se=None,
        baseline=points.baseline and link.rate(np.array([points.baseline])).item(),
        pilot_rows=points.pilot_rows and points.pilot_rows * worth,
        link=Link(ERROR, 1.0),
    )


@dataclass(frozen=True)
class FromRates:
    rates: Forecast
    link: Link

    @property
    def horizon(self) -> float:
        return self.rates.horizon

    def expected(self, n: Floats) -> Floats:
        return self.link.err_of_rate(self.rates.expected(n))

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        return self.link.err_of_rate(self.rates.quantiles(n, levels))

    def paths(self, n: Floats) -> Floats:
        return self.link.err_of_rate(self.rates.paths(n))

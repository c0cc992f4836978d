"""Puts any metric on the scale of an error, on which curves are fitted and forecast.

    err = (value − best) / span

is a value's distance from that of a perfect model, so it is never negative and lower is better.
The span of a bounded metric is its range, and err is then at most 1. That of an unbounded one comes
from its baseline or its values, so that err is the same in any units.
"""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

from nstar.arrays import Floats
from nstar.metrics.metric import Metric

POINT = 0.01  # of a metric, in its own units
_ERR_WITHOUT_BASELINE = 0.25  # at the largest size
_LARGEST_ERR = 1e9
_WIDEST_RATIO = 1e4  # of the values to the span that they give

Numbers = TypeVar("Numbers", float, Floats)


@dataclass(frozen=True)
class Link:
    metric: Metric  # whose `best` is finite
    span: float  # negative where higher is better

    @property
    def is_bounded(self) -> bool:
        return _is_bounded(self.metric)

    @property
    def ceiling(self) -> float:
        """The largest err."""
        return 1.0 if self.is_bounded else _LARGEST_ERR

    @property
    def formula_unit(self) -> float:
        """Formulas are stated for `err`, or else for the distance in the metric's own units."""
        return 1.0 if self.metric.has_err else abs(self.span)

    def err(self, value: Numbers) -> Numbers:
        return (value - self.metric.best) / self.span

    def value(self, err: Numbers) -> Numbers:
        return self.metric.best + self.span * err

    def values_between(self, one: float, other: float) -> tuple[float, float]:
        low, high = sorted([self.value(one), self.value(other)])
        return low, high


def _is_bounded(metric: Metric) -> bool:
    return math.isfinite(metric.high - metric.low)


def with_range_of(metric: Metric, values: Floats) -> Metric:
    """The metric, with what it leaves open about its range settled by all of its values."""
    if metric.also_out_of_100 and values.max() > 1:
        return replace(metric, high=100)
    if math.isfinite(metric.best):
        return metric
    losses = -values if metric.higher_is_better else values
    least, most = float(losses.min()), float(losses.max())
    # Losses, and negated ones, end at 0. Other scores get room to gain twice what they have gained.
    best = 0.0 if least >= 0 else least - (2 * (most - least) or abs(least))
    return replace(metric, high=0 - best) if metric.higher_is_better else replace(metric, low=best)


def link_for(metric: Metric, values: Floats, baseline: float | None = None) -> Link:
    """`values` go by ascending size."""
    direction = -1 if metric.higher_is_better else 1
    if _is_bounded(metric):
        return Link(metric, direction * (metric.high - metric.low))
    distances = abs(values - metric.best)
    last = max(distances.item(-1), float(distances.max()) / _WIDEST_RATIO)
    span = 0.0 if baseline is None else abs(baseline - metric.best)
    if span * _WIDEST_RATIO <= last:
        span = last / _ERR_WITHOUT_BASELINE
    return Link(metric, direction * (span if span > 1e-200 else 1.0))

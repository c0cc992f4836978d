"""How requests and replies name a metric."""

import math
from typing import Annotated, Any, Self

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from nstar.metrics.catalogue import METRICS, find_metric
from nstar.metrics.metric import Metric
from nstar.schemas.base import Request

LARGEST_VALUE = 1e100

Value = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]


class OwnMetric(Request):
    """A metric that nstar does not know by name."""

    name: str = Field(min_length=1, max_length=100)
    higher_is_better: bool
    low: Value | None = Field(None, description="The least value that it can take.")
    high: Value | None = Field(None, description="The largest value that it can take.")

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.low is not None and self.high is not None and self.high - self.low < 1e-100:
            raise ValueError("`low` must be below `high`")
        return self


def _known(given: Any, _: ValidatorFunctionWrapHandler) -> str | OwnMetric:
    if not isinstance(given, str):
        return OwnMetric.model_validate(given)
    if len(given) > 1000 or (metric := find_metric(given)) is None:
        raise ValueError(
            f"{given!r:.60} is not a metric that nstar knows. Use one of {', '.join(METRICS)}, "
            'or describe it: {"name": "...", "higher_is_better": true}'
        )
    return metric.name


NamedMetric = str | OwnMetric  # in replies, where a newer service may know more names
MetricChoice = Annotated[NamedMetric, WrapValidator(_known)]


def metric_of(choice: NamedMetric) -> Metric:
    if isinstance(choice, str):
        metric = find_metric(choice)
        assert metric is not None
        return metric
    return Metric(
        name=choice.name,
        title=choice.name,
        higher_is_better=choice.higher_is_better,
        low=-math.inf if choice.low is None else choice.low,
        high=math.inf if choice.high is None else choice.high,
        is_mean=not choice.higher_is_better,
    )

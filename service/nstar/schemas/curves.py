"""What measuring finds: curves of points, before any forecast or advice."""

from typing import Literal

from pydantic import Field

from nstar.schemas.base import Notice, Reply
from nstar.schemas.points import MeasuredPilot, MeasuredPoint


class Series(Reply):
    """One metric at each of a curve's points. Null where it could not be measured."""

    value: list[float | None]
    sd: list[float | None]
    se: list[float | None]


class CurvePoints(Reply):
    learner: str
    points: list[MeasuredPoint] = Field(description="Of the job's own metric.")
    metrics: dict[str, Series] = Field(
        default={},
        description="Every other metric that the same fits gave. `recall:NAME` is one class's.",
    )


class Measured(Reply):
    curves: list[CurvePoints]
    task: Literal["classification", "regression"] = "classification"
    pilot: MeasuredPilot = Field(description="Send it with `points` to get the job's own answers.")
    baselines: dict[str, float] = Field(
        default={}, description="Each metric with no model: that of the best constant guess."
    )
    class_rows: dict[str, int] = Field(default={}, description="Labelled rows in each class.")
    warnings: list[Notice]

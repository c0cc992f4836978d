"""A job's result: what was measured, and the answers that follow from it."""

from typing import Any

from pydantic import Field

from nstar.errors import InputError
from nstar.schemas.base import Notice, Reply
from nstar.schemas.curves import CurvePoints
from nstar.schemas.points import Pilot, Point
from nstar.schemas.questions import CompareReply, NamedCurve, OptimizeReply


class MeasuredCurve(CurvePoints):
    a: float = Field(description="The papers' fit, err = a·n^-b.")
    b: float
    r2: float | None
    advice: OptimizeReply | None = Field(description="Given when the job has costs.")


class Provenance(Reply):
    """What is needed to repeat a result."""

    specification: dict[str, Any] = Field(description="The measurement, defaults filled in.")
    seed: int
    dataset_hash: str | None
    versions: dict[str, str]


class Result(Reply):
    curves: list[MeasuredCurve]
    comparison: CompareReply | None = Field(
        description="The learners by least total cost, given costs and several learners."
    )
    pilot: Pilot = Field(description="Send it with `points` to get the job's own answers.")
    baseline_err: float = Field(description="The error of always guessing the best one class.")
    warnings: list[Notice]
    provenance: Provenance

    def points_of(self, learner: str | None) -> list[Point]:
        """The only curve needs no name."""
        for curve in self.curves:
            if curve.learner == learner or (learner is None and len(self.curves) == 1):
                return curve.points
        names = ", ".join(curve.learner for curve in self.curves)
        raise InputError(f"Set `learner` to one of the job's: {names}.", "learner")

    def named_curves(self) -> list[NamedCurve]:
        """As /v1/compare takes them."""
        return [NamedCurve(learner=curve.learner, points=curve.points) for curve in self.curves]

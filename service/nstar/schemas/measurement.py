"""What to measure on a table, and the result."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from nstar.errors import InputError
from nstar.schemas.base import Notice, Reply, Request
from nstar.schemas.costs import Costs, Money
from nstar.schemas.learners import DEFAULT_LEARNER, LearnerSpec
from nstar.schemas.points import Count, Pilot, Point
from nstar.schemas.questions import CompareReply, NamedCurve, OptimizeReply
from nstar.schemas.tables import Roles

Repeats = Annotated[int, Field(ge=1, le=1000)]


class _Protocol(Request):
    sizes: list[Count] | None = Field(
        default=None,
        min_length=2,
        max_length=500,
        description="Training sizes, as counts of rows, in place of the protocol's own.",
    )


class AutoProtocol(_Protocol):
    """For a pilot: cross-validation at geometric sizes, repeated until the curve settles."""

    name: Literal["auto"] = "auto"
    repeats: Repeats | None = Field(default=None, description="A fixed number of passes.")


class HoldoutProtocol(_Protocol):
    """Last (2007): one test set, and random samples of 1% to 99% of the rest."""

    name: Literal["holdout"] = "holdout"
    repeats: Repeats = 50
    test_share: float = Field(default=0.25, ge=0.01, le=0.9)


class IncrementalProtocol(_Protocol):
    """Frey and Fisher (1999): k folds, each trained on 1% to 100% of the other folds."""

    name: Literal["incremental_cv"] = "incremental_cv"
    folds: int = Field(default=10, ge=2, le=100)
    repeats: Repeats = 1


Protocol = Annotated[
    AutoProtocol | HoldoutProtocol | IncrementalProtocol, Field(discriminator="name")
]


class Measurement(Roles):
    learners: list[LearnerSpec] = Field(default=[DEFAULT_LEARNER], min_length=1, max_length=20)
    protocol: Protocol = AutoProtocol()
    seed: int = Field(default=0, ge=0, le=2**53)
    metric: Literal["error", "balanced_error"] = Field(
        default="error", description="`balanced_error` is the mean of the classes' error rates."
    )
    error_costs: dict[str, dict[str, Annotated[float, Field(ge=0, le=1e6)]]] | None = Field(
        default=None,
        description="`error_costs[true][predicted]`, as a multiple of `costs.per_error`. "
        "A mistake that is not listed counts 1.",
    )
    costs: Costs | None = Field(default=None, description="With costs, the result has advice.")
    max_n: Count | None = Field(default=None, description="The most examples there could be.")
    budget: Money | None = Field(default=None, description="The most to spend.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.error_costs is not None and self.metric != "error":
            raise ValueError("give error_costs or the metric balanced_error, not both")
        if self.costs is None and (self.max_n is not None or self.budget is not None):
            raise ValueError("max_n and budget limit the advice, so they need costs too")
        return self

    def learner_labels(self) -> list[str]:
        """Each learner's name, numbered from its second use: knn, knn-2."""
        names = [learner.name for learner in self.learners]
        uses = [names[: i + 1].count(name) for i, name in enumerate(names)]
        return [n if use == 1 else f"{n}-{use}" for n, use in zip(names, uses, strict=True)]


class CurvePoints(Reply):
    learner: str
    points: list[Point]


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

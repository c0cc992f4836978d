"""What to measure on a table."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nstar.schemas.base import Request
from nstar.schemas.costs import Costs, Money
from nstar.schemas.learners import DEFAULT_LEARNER, LearnerSpec
from nstar.schemas.points import Count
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

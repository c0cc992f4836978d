"""Questions that end in a purchase: how many, for what target, with which learner."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nstar.schemas.base import Reply, Request
from nstar.schemas.costs import Costs, Money
from nstar.schemas.fits import EXAMPLE_POINTS, CostRatio, Level, example
from nstar.schemas.points import (
    MAX_POINTS,
    MAX_SIZE,
    Count,
    CurveOptions,
    CurveReply,
    CurveRequest,
    Points,
    Size,
)

MAX_NEW_POINTS = 10_000
EXAMPLE_COSTS = {"per_example": 0.5, "per_error": 2, "score_set_size": 100_000}

Summary = Annotated[list[str], Field(description="The answer in plain sentences, main one first.")]


class Limits(Request):
    """What is held already, and how much more can be had."""

    owned: int | None = Field(
        None,
        ge=0,
        le=MAX_SIZE,
        description="Examples paid for already. By default the pilot's rows, or else 0.",
    )
    max_n: Size | None = Field(None, description="The most examples to hold, `owned` included.")
    budget: Money | None = Field(None, description="The most to spend on more examples.")


class OptimizeRequest(Limits, CurveRequest):
    """How many more examples should we buy?"""

    model_config = example(points=EXAMPLE_POINTS, costs=EXAMPLE_COSTS, owned=1600)

    costs: Costs
    level: Level = Field(0.9, description="The chance that each range holds the truth.")
    cost_ratios: list[CostRatio] = Field(
        default_factory=list,
        max_length=50,
        description="Values of per_error / per_example at which to answer again, in `sweep`.",
    )
    sizes: list[Size] | None = Field(
        None,
        min_length=1,
        max_length=1000,
        description="Sizes for the cost curve. By default about sixteen around n*.",
    )


class SizeRange(Reply):
    low: int
    high: int


class Range(Reply):
    low: float
    high: float


class CostRow(Reply):
    n: int
    err: float
    data_cost: float
    error_cost: float
    total_cost: float = Field(description="With the cost of the nodes, if they have one.")
    normalised_cost: float = Field(description="Over the largest in the curve, as Last plots it.")


class SweepRow(Reply):
    cost_ratio: float
    n_star: int
    power_law_n_star: float | None
    err: float
    total_cost: float
    normalised_costs: list[float] = Field(description="At the sizes of `cost_curve`.")


class Reach(Reply):
    """The least error that the budget buys, whether or not that is worth its price."""

    n: int
    err: float
    data_cost: float


class FirstBatch(Reply):
    """A smaller order to place first. Measure again when it arrives, and post to /v1/review."""

    additional: int
    n: int = Field(description="The size at which to measure again.")
    data_cost: float
    err: float = Field(description="The error expected there.")


class OptimizeReply(CurveReply):
    summary: Summary
    n_star: int = Field(description="The allowed size with the least expected total cost.")
    additional: int = Field(description="n_star − owned: how many to buy.")
    owned: int
    err: float = Field(description="The expected error at n_star.")
    err_range: Range
    data_cost: float = Field(description="The price of the additional examples.")
    error_cost: float = Field(description="err · score_set_size · per_error.")
    model_size: float | None = Field(description="Nodes at n_star, if the points have them.")
    model_cost: float = Field(description="model_size · per_node.")
    total_cost: float = Field(description="data_cost + error_cost + model_cost.")
    err_now: float = Field(description="The expected error if nothing is bought.")
    total_cost_now: float = Field(description="The total cost if nothing is bought.")
    expected_saving: float = Field(description="total_cost_now − total_cost.")
    saving_range: Range
    chance_of_loss: float = Field(description="That the purchase costs more than it saves.")
    n_star_range: SizeRange = Field(description="Where the best size may turn out to lie.")
    near_optimal: SizeRange = Field(description="Sizes around n_star within 1% of the least cost.")
    break_even_price: float | None = Field(
        description="The price for an example above which no order pays, set-up cost being "
        "extra. Null if none would pay even with free examples."
    )
    order_break_even_price: float | None = Field(
        description="The price for an example at which the advised order would save nothing."
    )
    limited_by: Literal["budget", "max_n"] | None = Field(
        description="The limit without which a larger order would be better."
    )
    budget_buys: Reach | None = Field(description="Given with `budget`.")
    first_batch: FirstBatch | None = Field(description="Null where one order is as good.")
    power_law_n_star: float | None = Field(
        description="Equation 7 of Last (2007), unrounded and unbounded. "
        "Null where b ≤ 0 or examples are free."
    )
    cost_curve: list[CostRow]
    sweep: list[SweepRow] = Field(description="A row for each of `cost_ratios`.")


class TargetRequest(Limits, CurveRequest):
    """How many examples does it take to reach an error rate?"""

    model_config = example(points=EXAMPLE_POINTS, target_err=0.08, confidence=0.8, owned=1600)

    target_err: float = Field(ge=0, le=1, description="A fraction, even where `percent` is set.")
    confidence: Level | None = Field(
        None,
        description="The chance with which to reach the target. "
        "By default the expected error must reach it, which is about an even chance.",
    )
    costs: Costs | None = Field(None, description="Prices the order.")
    per_example: Money | None = Field(None, description="A plain price, in place of `costs`.")

    @model_validator(mode="after")
    def _has_a_price(self) -> Self:
        if self.costs is not None and self.per_example is not None:
            raise ValueError("Give `costs` or `per_example`, not both")
        if self.budget is not None and self.costs is None and self.per_example is None:
            raise ValueError("A `budget` needs a price: give `per_example` or `costs`")
        return self


class WithinLimits(Reply):
    """The largest order that `budget` and `max_n` allow."""

    n: int
    err: float = Field(description="The expected error there.")
    chance: float = Field(description="That the error there meets the target.")
    enough: bool = Field(description="Whether the size needed is within the limits.")


class TargetReply(CurveReply):
    summary: Summary
    reachable: bool = Field(description="Whether a size up to `max_n` reaches the target.")
    n: int | None = Field(description="The least such size, from `owned` up.")
    additional: int | None = Field(description="n − owned.")
    owned: int
    data_cost: float | None = Field(description="The price of the order, if a price was given.")
    chance: float | None = Field(description="That the error at n meets the target.")
    target_err: float
    confidence: float | None
    least_err: float = Field(
        description="The least error that any allowed size reaches with that confidence."
    )
    within_limits: WithinLimits | None = Field(description="Given with `budget` or `max_n`.")


class Schedule(Request):
    """The sizes that progressive sampling tries. `step` or `sizes` alone implies the kind."""

    kind: Literal["geometric", "arithmetic", "given"] | None = Field(
        None, description="By default geometric."
    )
    start: Size | None = Field(None, description="By default the smallest measured size.")
    factor: float | None = Field(None, ge=1.01, le=1000, description="Geometric; by default 2.")
    step: Count | None = Field(None, description="Arithmetic; by default `start`.")
    sizes: list[Size] | None = Field(None, min_length=2, max_length=10_000, description="Given.")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        fields = {"geometric": self.factor, "arithmetic": self.step, "given": self.sizes}
        kinds = {kind for kind, value in fields.items() if value is not None}
        if len(kinds | {self.kind} - {None}) > 1 or (self.sizes and self.start):
            raise ValueError(
                "A schedule is geometric (`start`, `factor`), arithmetic (`start`, `step`) "
                "or given (`sizes`): leave out the fields of the other kinds"
            )
        if self.kind == "given" and self.sizes is None:
            raise ValueError("A given schedule needs `sizes`")
        return self


class ProgressiveRequest(CurveRequest):
    """Where would buying in rounds, until the total cost rises, have stopped on this curve?"""

    model_config = example(
        points=EXAMPLE_POINTS,
        costs={"per_example": 1, "per_error": 40, "score_set_size": 100},
        schedule={"kind": "geometric", "start": 50, "factor": 2},
    )

    costs: Costs
    schedule: Schedule = Field(default_factory=Schedule)
    fraction: float = Field(
        0.15, gt=0, lt=1, description="The share of the curve that the projected optimum may see."
    )
    max_n: Size | None = Field(
        None, description="Where the examples run out. By default the largest measured size."
    )


class Outcome(Reply):
    n: int = Field(description="Examples bought.")
    err: float
    data_cost: float
    total_cost: float
    excess: float | None = Field(
        description="total_cost over the true optimum's, minus 1; null if that is 0."
    )


class ProgressiveReply(CurveReply):
    steps: list[Outcome] = Field(description="Each round, up to the first rise in total cost.")
    stop: Outcome = Field(description="Every example bought is paid for; the best model is kept.")
    stopped_by: Literal["rise", "end"] = Field(description="`end`: the schedule ran out first.")
    true_optimum: Outcome = Field(description="The best single order, known only in hindsight.")
    projected_optimum: Outcome = Field(
        description="Buying the start of the curve, then what `method` advises from it."
    )


class ReviewRequest(Limits, CurveRequest):
    """Did the last forecast come true? The curve is the earlier one.

    `owned` defaults to the largest size measured, or the pilot's rows if they are more.
    """

    model_config = example(
        points=EXAMPLE_POINTS, new_points=[{"n": 3200, "err": 0.081}], costs=EXAMPLE_COSTS
    )

    new_points: Points = Field(description=f"Up to {MAX_NEW_POINTS:,} points measured since.")
    level: Level = Field(0.9, description="The chance that the band holds the error.")
    costs: Costs | None = Field(None, description="Asks for fresh advice, from all the points.")

    @model_validator(mode="after")
    def _is_not_too_long(self) -> Self:
        if len(self.new_points) > MAX_NEW_POINTS:
            raise ValueError(f"`new_points` may hold {MAX_NEW_POINTS:,} points: average the runs")
        return self


class ReviewedPoint(Reply):
    n: int
    err: float = Field(description="As measured: the mean, if the size repeats.")
    expected: float = Field(description="As forecast from the earlier points.")
    low: float
    high: float
    quantile: float = Field(description="The chance that the forecast gave to a lower error.")
    position: Literal["below", "inside", "above"] = Field(description="`above` is worse.")


class ReviewReply(CurveReply):
    """`a` and `b` are the earlier curve's."""

    summary: Summary
    came_true: bool = Field(
        description="Whether the largest new size is in the band, and no more of the others "
        "are outside it than chance allows."
    )
    share_inside: float
    level: float
    points: list[ReviewedPoint]
    advice: OptimizeReply | None = Field(description="Given with `costs`.")


class NamedCurve(Request):
    learner: str = Field(min_length=1, max_length=200)
    points: Points


class CompareRequest(Limits, CurveOptions):
    """A better model, or more data? Give exactly one of `curves` and `job_id`."""

    model_config = example(
        curves=[
            {"learner": "forest", "points": EXAMPLE_POINTS},
            {
                "learner": "linear",
                "points": [
                    {"n": 100, "err": 0.19},
                    {"n": 400, "err": 0.148},
                    {"n": 1600, "err": 0.135},
                ],
            },
        ],
        costs=EXAMPLE_COSTS,
        owned=1600,
    )

    curves: list[NamedCurve] | None = Field(
        None, min_length=1, max_length=32, description="A curve for each learner."
    )
    costs: Costs

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.curves is None) == (self.job_id is None):
            raise ValueError("Give exactly one of `curves` and `job_id`")
        curves = self.curves or []
        if self.percent and not curves:
            raise ValueError("`percent` describes `curves`: leave it out for a job")
        if len({curve.learner for curve in curves}) < len(curves):
            raise ValueError("Two curves have the same `learner`: give each its own name")
        if sum(len(curve.points) for curve in curves) > MAX_POINTS:
            raise ValueError(f"The curves may hold {MAX_POINTS:,} points in all")
        return self


class RankedLearner(Reply):
    learner: str
    a: float
    b: float
    n_star: int
    additional: int
    err: float = Field(description="The expected error at n_star.")
    data_cost: float
    total_cost: float
    err_now: float = Field(description="The expected error if nothing is bought.")
    total_cost_now: float = Field(description="The total cost if nothing is bought.")
    chance_of_loss: float = Field(description="That the purchase costs more than it saves.")


class Crossing(Reply):
    n: int = Field(description="The first size at which `after` has the lower expected error.")
    before: str = Field(description="The better learner just below n.")
    after: str
    measured: bool = Field(description="Whether both curves were measured as far as n.")


class CompareReply(CurveReply):
    """`a` and `b` are the best learner's."""

    summary: Summary
    best: str = Field(description="The learner with the least total cost at its own n*.")
    best_now: str = Field(description="The same if nothing is bought.")
    owned: int
    ranking: list[RankedLearner] = Field(description="From the least total cost up.")
    crossings: list[Crossing] = Field(description="For every pair of learners, by size.")

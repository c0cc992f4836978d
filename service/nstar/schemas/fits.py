"""Questions about the curve alone: its formula, its future, and how well its start predicts."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field

from nstar.schemas.base import Reply
from nstar.schemas.points import MAX_POINTS, CurveReply, CurveRequest, Method, Size, Valued

Level = Annotated[float, Field(ge=0.01, le=0.999)]
CostRatio = Annotated[float, Field(ge=1e-15, le=1e15)]

# Last (2007) used nine ratios from 1 to 50,000, and lists only those two.
COST_RATIOS = (1.0, 10.0, 100.0, 500.0, 1000.0, 5000.0, 10_000.0, 20_000.0, 50_000.0)

EXAMPLE_POINTS = [
    {"n": 50, "err": 0.291},
    {"n": 100, "err": 0.224},
    {"n": 200, "err": 0.178},
    {"n": 400, "err": 0.139},
    {"n": 800, "err": 0.115},
    {"n": 1600, "err": 0.094},
]


def example(**fields: Any) -> ConfigDict:
    """A working request for the OpenAPI document."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


class FitRequest(CurveRequest):
    """Which formula describes the curve, and has the fit settled?"""

    model_config = example(points=EXAMPLE_POINTS)


class FormulaFit(Reply):
    formula: str = Field(description="The formula in which `params` stand.")
    params: dict[str, float]
    r2: float = Field(description="The share of variation explained; 0 for a flat curve.")
    t: float | None = Field(
        None, description="The t statistic of the correlation; null if the fit is exact."
    )
    p_value: float | None = Field(
        None, description="Its two-sided p-value; null for two sizes, and for `power_floor`."
    )


class StabilityStep(Reply):
    points: int = Field(description="How many of the smallest sizes were fitted.")
    n: int = Field(description="The largest of them.")
    a: float
    b: float
    projected_value: float = Field(description="That fit's value at `projected_at`.")
    projected_err: float | None = Field(description="The same as an error rate, if it is one.")


class Stability(Reply):
    """Frey and Fisher's test of a pilot: does more data still move the power law's projection?"""

    stable: bool = Field(description="Whether the projection has stopped moving.")
    change: float | None = Field(
        description="The most that a fit to half the data or more differs from the last "
        "projection; null for two sizes."
    )
    projected_at: int = Field(description="Four times the largest measured size.")
    steps: list[StabilityStep]


class ModelGrowth(Reply):
    """Nodes = intercept + slope · n."""

    intercept: float
    slope: float = Field(description="Nodes added by each example.")
    r2: float
    at_stopping_size: float | None = Field(description="Nodes at `stopping_size`.")


class FitReply(CurveReply):
    r2: float = Field(description="Of the papers' fit, on log n and log err.")
    models: dict[str, FormulaFit] = Field(description="Each formula, by its method's name.")
    best: Method = Field(
        description="The formula with the highest r². `power_floor` has a third parameter, so "
        "it wins only by a significant margin."
    )
    stability: Stability | None = Field(description="Null for a `power_law` source.")
    stopping_size: int | None = Field(
        description="Oates and Jensen's: the first size where the mean of three adjacent errors "
        "is within 0.01 of the last error. Null if there is none."
    )
    model_size: ModelGrowth | None = Field(description="Given if the points have `model_size`.")


class ProjectRequest(CurveRequest):
    """What will the metric be at these sizes?"""

    model_config = example(points=EXAMPLE_POINTS, sizes=[3200, 6400, 12800])

    sizes: list[Size] = Field(min_length=1, max_length=10_000, description="Training set sizes.")
    level: Level = Field(0.9, description="The chance that the band holds the truth.")


class Projection(Valued):
    n: int
    low: float = Field(description="The lower edge of the band of `value`.")
    high: float = Field(description="The upper edge of the band.")
    model_size: float | None = Field(None, description="Nodes, if the points have `model_size`.")


class ProjectReply(CurveReply):
    level: float
    projections: list[Projection] = Field(description="In the order of `sizes`.")


class BacktestRequest(CurveRequest):
    """Fit the start of a measured curve, and judge each method on the rest."""

    model_config = example(
        points=[point | {"sd": 0.01, "runs": 10} for point in EXAMPLE_POINTS], fraction=0.25
    )

    fraction: float = Field(
        0.15,
        gt=0,
        lt=1,
        description="The start ends at the size nearest to this share of the largest size.",
    )
    fit_points: int | None = Field(
        None, ge=2, le=MAX_POINTS, description="The sizes in the start, in place of `fraction`."
    )
    methods: list[Method] | None = Field(
        None, min_length=1, max_length=6, description="By default `method` and the five formulas."
    )
    cost_ratios: list[CostRatio] = Field(
        default_factory=lambda: list(COST_RATIOS),
        min_length=1,
        max_length=50,
        description="Values of per_error / per_example. By default nine from 1 to 50,000.",
    )
    score_set_size: float = Field(100, ge=1, le=1e15, description="|S|; Last's is 100.")
    alpha: float = Field(0.001, ge=1e-9, le=0.5, description="The level of the chi-square test.")


class ChiSquare(Reply):
    """Frey and Fisher's Table 2: squared differences over the observed variances."""

    statistic: float
    df: int = Field(description="Sizes judged, less the formula's parameters.")
    critical_value: float
    p_value: float
    rejected: bool = Field(description="Whether the statistic passes the critical value.")


class MethodBacktest(Reply):
    params: dict[str, float] | None = Field(description="The start's fit; null for `auto`.")
    r2: float | None = Field(description="On the start; null for `auto`.")
    mean_abs_diff: float = Field(
        description="Mean of |observed − projected|. As in the papers, a formula's projections "
        "are not clipped to the metric's range."
    )
    sd_abs_diff: float | None = Field(description="Their standard deviation; null for one size.")
    chi_square: ChiSquare | None = Field(description="Needs `sd` or `n_test` on the points.")
    pearson_p_value: float | None = Field(
        description="Last's Table 3: Pearson's test on the rates. It is nearly always 1. "
        "Null unless every projection is positive."
    )
    projected_n: list[int | None] = Field(
        description="For each cost ratio, the projected optimum, held to the largest size. "
        "Null where it lies inside the start, which Last ignores."
    )
    cost_differences: list[float | None] = Field(
        description="For each cost ratio, the observed cost there over the least, minus 1."
    )
    cost_difference: float | None = Field(description="Their mean: Last's Table 4, as a fraction.")


class BacktestReply(CurveReply):
    """`a` and `b` are the fit to the start."""

    fit_points: int = Field(description="Sizes in the start.")
    fit_up_to: int = Field(description="The largest of them.")
    judged_points: int = Field(description="Sizes in the rest.")
    cost_ratios: list[float]
    optimal_n: list[int] = Field(description="For each cost ratio, the best measured size.")
    methods: dict[str, MethodBacktest]
    best: Method = Field(description="The method with the least `mean_abs_diff`.")

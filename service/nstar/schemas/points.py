"""Where a curve comes from: measured points, a known power law, or a job."""

import math
import statistics
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, GetPydanticSchema, model_validator
from pydantic_core import core_schema

from nstar.schemas.base import Notice, Reply, Request
from nstar.schemas.metrics import LARGEST_VALUE, MetricChoice, NamedMetric, Value

MAX_POINTS = 100_000
MAX_SIZE = 10**12

Method = Literal["auto", "power", "linear", "logarithmic", "exponential", "power_floor"]


def _refused_with(code: str, message: str) -> GetPydanticSchema:
    """Replace pydantic's message for a type, at no cost to valid input."""
    return GetPydanticSchema(
        lambda source, handler: core_schema.custom_error_schema(
            handler(source), custom_error_type=code, custom_error_message=message
        )
    )


Size = Annotated[
    int,
    Field(ge=1, le=MAX_SIZE),
    _refused_with(
        "size",
        "Sizes are counts of examples, not fractions of a dataset: "
        f"give a whole number from 1 to {MAX_SIZE:,}",
    ),
]
Count = Annotated[int, Field(ge=1, le=MAX_SIZE)]
Spread = Annotated[float, Field(ge=0, le=LARGEST_VALUE)]
Rate = Annotated[float, Field(ge=0, le=100)]  # past 1 only where `percent` is declared


class Point(Request):
    """How well a model trained on `n` examples did. Give `value`, `err` or `accuracy`."""

    n: Size = Field(description="The number of training examples.")
    value: Value | None = Field(None, description="The metric, in its own units and direction.")
    err: Rate | None = Field(None, description="The test error, as a fraction from 0 to 1.")
    accuracy: Rate | None = Field(None, description="1 − err, in place of `err`.")
    sd: Spread | None = Field(None, description="The standard deviation over the runs.")
    runs: Count | None = Field(None, description="How many runs the error is the mean of.")
    n_test: Count | None = Field(None, description="How many examples each run was scored on.")
    se: Spread | None = Field(
        None, description="The standard error that testing on only `n_test` examples leaves."
    )
    train_err: Rate | None = Field(None, description="The error on the training examples.")
    model_size: float | None = Field(None, ge=0, le=1e15, description="Nodes in the tree.")
    vote_correlation: float | None = Field(
        None,
        ge=0,
        le=1,
        description="How closely a forest's votes follow the true classes of the test rows; 0 if "
        "no better than chance. A job sets it, and `auto` uses it beside `pilot` and `n_test`.",
    )

    @model_validator(mode="after")
    def _has_one_error(self) -> Self:
        if self.accuracy is None:
            if self.err is None and self.value is None:
                raise ValueError("A point needs `value`, `err` or `accuracy`")
        elif self.err is not None:
            both = self.err + self.accuracy
            if abs(both - 1) > 1e-3 and abs(both - 100) > 0.1:
                raise ValueError("`err` and `accuracy` do not add up to 1: give only one of them")
        return self


class MeasuredPoint(Point):
    """A point in a reply, which a question takes as it is."""

    model_config = ConfigDict(extra="ignore")


Scores = list[list[float | None]]


class ScoreArrays(Request):
    """What scikit-learn's `learning_curve` returns. Scores are accuracies, a row for each size."""

    train_sizes: list[Size] = Field(max_length=MAX_POINTS)
    train_scores: Scores | None = None
    test_scores: Scores
    fit_times: Scores | None = Field(None, description="Ignored.")
    score_times: Scores | None = Field(None, description="Ignored.")

    def points(self) -> list[Point]:
        """A point for each size with a score. A failed fit, null or NaN, is left out."""
        train_scores = self.train_scores or [[] for _ in self.train_sizes]
        if not len(self.train_sizes) == len(train_scores) == len(self.test_scores):
            raise ValueError("The scores need one row for each of the train_sizes")
        points = []
        for n, train_row, test_row in zip(
            self.train_sizes, train_scores, self.test_scores, strict=True
        ):
            train, test = _accuracies(train_row), _accuracies(test_row)
            if test:
                mean = statistics.fmean(test)
                squares = sum((score - mean) ** 2 for score in test)
                points.append(
                    Point(
                        n=n,
                        accuracy=mean,
                        sd=math.sqrt(squares / (len(test) - 1)) if len(test) > 1 else None,
                        runs=len(test),
                        train_err=1 - statistics.fmean(train) if train else None,
                    )
                )
        return points


def _accuracies(row: list[float | None]) -> list[float]:
    scores = [score for score in row if score is not None]
    if any(not 0 <= score <= 1 for score in scores):
        raise ValueError('Scores must be accuracies from 0 to 1: use scoring="accuracy"')
    return scores


def _plain(array: Any) -> Any:
    """A numpy array as lists, with None for NaN in a table of scores."""
    rows = array.tolist() if hasattr(array, "tolist") else array
    if not isinstance(rows, list):
        return rows
    return [
        [None if cell != cell else cell for cell in row] if isinstance(row, list) else row
        for row in rows
    ]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, list) for row in value)


def _from_arrays(value: Any) -> Any:
    if isinstance(value, list | tuple) and value and not isinstance(value[0], dict | Point):
        value = [_plain(array) for array in value]
        if len(value) not in (3, 5) or not _is_table(value[2]):
            raise ValueError(
                'Give points as [{"n": 100, "err": 0.2}, ...], or as the arrays '
                "[train_sizes, train_scores, test_scores] of scikit-learn's learning_curve"
            )
        value = dict(zip(ScoreArrays.model_fields, value, strict=False))
    if isinstance(value, dict):
        value = ScoreArrays.model_validate({name: _plain(array) for name, array in value.items()})
    return value.points() if isinstance(value, ScoreArrays) else value


_PointList = Annotated[list[Point], Field(min_length=1, max_length=MAX_POINTS)]
Points = Annotated[
    _PointList,
    BeforeValidator(
        _from_arrays,
        json_schema_input_type=_PointList | ScoreArrays | tuple[list[Size], Scores, Scores],
    ),
]


class PowerLaw(Request):
    """err = a·n^-b, with err a fraction and n a count. It is taken as exact."""

    a: float = Field(gt=0, le=1e100, description="The formula's value at n = 1.")
    b: float = Field(ge=-10, le=10, description="How fast the error falls.")


class Pilot(Request):
    """What is known of the one sample on which every point was measured."""

    rows: Count = Field(description="Labelled examples in the sample.")
    metric: MetricChoice | None = Field(None, description="What the points measure.")
    baseline: Value | None = Field(None, description="The metric with no model: the best guess.")
    groups: Count | None = Field(None, description="How many groups, if rows come by the group.")
    group: str | None = Field(None, max_length=1000, description="The column that names them.")
    classes: Count | None = Field(None, description="The number of classes.")
    majority_share: float | None = Field(
        None, gt=0, le=1, description="The share of the most common class."
    )
    error_scale: float = Field(
        1,
        gt=0,
        le=1e15,
        description="Multiplies the cost of an error. Where errors have unequal costs, `err` is "
        "the mean cost over the largest cost, and this is that largest cost.",
    )


class MeasuredPilot(Pilot):
    """A pilot in a reply, which a question takes as it is."""

    model_config = ConfigDict(extra="ignore")

    metric: NamedMetric | None = Field(None, description="What the points measure.")


class CurveOptions(Request):
    """What every question says about how to read its curves."""

    job_id: str | None = Field(None, max_length=200, description="A job that measured the curve.")
    pilot: Pilot | None = Field(None, description="The sample behind the points. A job sets it.")
    method: Method = Field(
        "auto",
        description="`auto` is the most accurate forecast. `power` is the papers' least squares "
        "on log n and log err, and `power_floor` is a·n^-b + c.",
    )
    percent: bool = Field(
        False,
        description="Declares that the points' `err`, `accuracy`, `sd` and `train_err` are in "
        "percent. Every other rate, in the request and in the reply, stays a fraction.",
    )


class CurveRequest(CurveOptions):
    """A question about one curve, given by exactly one of `points`, `power_law` and `job_id`."""

    points: Points | None = Field(
        None,
        description=f"Up to {MAX_POINTS:,} measured points at two or more sizes, in any order, "
        "or the arrays that scikit-learn's `learning_curve` returns. A size may repeat.",
    )
    power_law: PowerLaw | None = Field(None, description="A curve known already.")
    learner: str | None = Field(
        None, max_length=200, description="Which of the job's learners, if it has several."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.points is None) + (self.power_law is None) + (self.job_id is None) != 2:
            raise ValueError("Give exactly one of `points`, `power_law` and `job_id`")
        if self.percent and self.points is None:
            raise ValueError("`percent` describes `points`: leave it out for any other source")
        return self


class CurveReply(Reply):
    """What every answer says about its curve."""

    a: float = Field(description="The papers' fit err = a·n^-b, whatever the method.")
    b: float = Field(description="Its exponent. The curve falls where b > 0.")
    method: Method = Field(description="The method used: `power` for a `power_law` source.")
    warnings: list[Notice] = Field(description="Reasons to doubt the answer.")

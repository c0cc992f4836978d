"""An answer laid out for a reader: sentences, figures, tables and charts."""

from typing import Any, Literal

from pydantic import Field

from nstar.schemas.base import Notice, Reply
from nstar.schemas.costs import Costs, Money
from nstar.schemas.fits import EXAMPLE_POINTS, Level, example
from nstar.schemas.questions import (
    EXAMPLE_COSTS,
    CompareReply,
    OptimizeReply,
    OptimizeRequest,
    TargetReply,
)

ChartName = Literal["learning", "cost", "learners"]
ImageFormat = Literal["svg", "png"]


class ReportRequest(OptimizeRequest):
    """What /v1/optimize takes, with a title and a target.

    With `job_id`, the job's costs and limits stand unless `costs` is given, and `learner`
    defaults to the one with the least total cost.
    """

    model_config = example(
        points=EXAMPLE_POINTS, costs=EXAMPLE_COSTS, owned=1600, title="Support tickets"
    )

    costs: Costs | None = Field(  # type: ignore[assignment]
        None, description="Without costs there is a forecast, but no advice on buying."
    )
    target_err: float | None = Field(None, ge=0, le=1, description="As for /v1/target.")
    confidence: Level | None = Field(None, description="As for /v1/target.")
    per_example: Money | None = Field(None, description="Prices a target, in place of `costs`.")
    title: str | None = Field(None, max_length=300, description="What the data is for.")


class Figure(Reply):
    label: str
    value: str
    note: str


class Table(Reply):
    title: str
    columns: list[str]
    rows: list[list[str]]
    chosen: int | None = Field(None, description="The row that is advised, counting from 0.")


class Chart(Reply):
    title: str
    caption: str
    spec: dict[str, Any] = Field(description="A Vega-Lite 6 specification that holds its data.")


class Section(Chart):
    name: ChartName
    sentences: list[str]
    table: Table | None


class Briefing(Reply):
    """Everything that the page and the report show. Every string is plain text."""

    headline: str = Field(description="The answer in one sentence.")
    lead: list[str] = Field(description="What to read next.")
    figures: list[Figure]
    details: list[str] = Field(description="The rest of the advice.")
    warnings: list[Notice] = Field(description="The job's and the answers', each once.")
    charts: list[Section]
    learner: str | None = Field(description="Whose curve this is, for a job.")
    advice: OptimizeReply | None = Field(description="Given with costs.")
    target: TargetReply | None = Field(description="Given with `target_err`.")
    comparison: CompareReply | None = Field(description="Given with costs and several learners.")

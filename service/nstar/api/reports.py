"""The answer for readers: chart specifications, images, the report and the points as CSV."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from nstar.api.callers import Caller, as_json
from nstar.api.problems import documented
from nstar.errors import ConflictError, UnavailableError
from nstar.jobs.children import ChildDiedError, Children
from nstar.report.briefing import brief
from nstar.report.case import make_case
from nstar.report.charts import progress_chart
from nstar.report.sheet import points_csv
from nstar.schemas.measurement import Result
from nstar.schemas.reports import Briefing, Chart, ChartName, ImageFormat, ReportRequest
from nstar.settings import Settings

IMAGE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
_FAILURES = documented(400, 404, 409, 413, 422)


class _Renderer:
    """Renders in one child process. vl-convert holds the GIL, so a thread would stall the API."""

    def __init__(self) -> None:
        self._children: Children | None = None
        self._turn = asyncio.Lock()

    async def call(self, settings: Settings, function: str, *args: object) -> Any:
        async with self._turn:
            self._children = self._children or Children(settings)
            try:
                return await run_in_threadpool(self._children.call, function, *args)
            except ChildDiedError as error:
                raise UnavailableError(f"Nothing was drawn. {error}") from error

    def close(self) -> None:
        if self._children:
            self._children.close()


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[dict[str, _Renderer]]:
    with closing(_Renderer()) as renderer:
        yield {"renderer": renderer}


async def _renderer_of(request: Request) -> _Renderer:
    renderer: _Renderer = request.state.renderer
    return renderer


Renderer = Annotated[_Renderer, Depends(_renderer_of)]

router = APIRouter(prefix="/v1", tags=["Reports"], lifespan=_lifespan)


def _replies(*media_types: str) -> dict[int | str, dict[str, Any]]:
    content = {media_type: {"schema": {"type": "string"}} for media_type in media_types}
    return _FAILURES | {200: {"description": "The file.", "content": content}}


@router.post("/charts", response_model=Briefing, responses=_FAILURES)
def charts(body: ReportRequest, caller: Caller) -> Response:
    """The advice, its figures and tables, and each chart as a Vega-Lite specification."""
    return as_json(brief(make_case(body, _result(caller, body))))


@router.post("/charts/{name}", response_class=Response, responses=_replies(*IMAGE_TYPES.values()))
async def chart_image(
    name: ChartName,
    body: ReportRequest,
    caller: Caller,
    renderer: Renderer,
    form: Annotated[ImageFormat, Query(alias="format")] = "svg",
) -> Response:
    """One chart as an image. `cost` needs costs, and `learners` a job with several learners."""
    result = await run_in_threadpool(_result, caller, body)
    image = await renderer.call(
        caller.service.settings, "nstar.report.images:chart_image", body, result, name, form
    )
    return Response(image, media_type=IMAGE_TYPES[form])


@router.post("/report", response_class=Response, responses=_replies("text/html"))
async def report(body: ReportRequest, caller: Caller, renderer: Renderer) -> Response:
    """One self-contained HTML file: decision, assumptions, charts and method."""
    result = await run_in_threadpool(_result, caller, body)
    function = "nstar.report.document:render_report"
    return HTMLResponse(await renderer.call(caller.service.settings, function, body, result))


@router.post("/report/points", response_class=Response, responses=_replies("text/csv"))
def report_points(body: ReportRequest, caller: Caller) -> Response:
    """The report's points as CSV, which /v1/points reads back."""
    return Response(points_csv(body, _result(caller, body)), media_type="text/csv")


@router.get("/jobs/{id}/report", response_class=Response, responses=_replies("text/html"))
async def job_report(id: str, caller: Caller, renderer: Renderer) -> Response:
    """The report for a job, with the costs that it was given."""
    job = await run_in_threadpool(caller.service.store.jobs.get, caller.owner, id)
    return await report(ReportRequest(job_id=job.id, title=job.dataset_name), caller, renderer)


@router.get("/jobs/{id}/chart", responses=documented(404, 422))
def job_chart(id: str, caller: Caller) -> Chart:
    """What a job has measured so far. Replace the dataset `points` to follow its progress."""
    job = caller.service.store.jobs.get(caller.owner, id)
    return progress_chart(job.result.curves if job.result else job.partial or [])


def _result(caller: Caller, body: ReportRequest) -> Result | None:
    if body.job_id is None:
        return None
    job = caller.service.store.jobs.get(caller.owner, body.job_id)
    if job.result is None:
        raise ConflictError(f"Job {job.id} has nothing to report: it is {job.status}.", "job_id")
    return job.result

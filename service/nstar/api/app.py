"""Puts the API together."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from nstar.api import (
    datasets,
    jobs,
    learners,
    operations,
    pages,
    plans,
    questions,
    reports,
    webhooks,
)
from nstar.api.callers import Share
from nstar.api.metrics import Metrics
from nstar.api.middleware import Gate
from nstar.api.problems import problem_for
from nstar.api.waiting import Waiters
from nstar.jobs.service import Service
from nstar.schemas.problems import Problem
from nstar.settings import Settings

DESCRIPTION = (
    "How much more labelled data should we collect? Send measured points or a dataset, and get "
    "the learning curve, its forecast, and the size at which data cost plus error cost is least. "
    "Sizes are counts of examples, and errors are fractions from 0 to 1."
)


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With what the gate and the error handlers add, which FastAPI cannot see."""
        document = super().openapi()
        components = document["components"]
        problem = Problem.model_json_schema(
            ref_template="#/components/schemas/{model}", mode="serialization"
        )
        components["schemas"] |= problem.pop("$defs") | {"Problem": problem}
        components["securitySchemes"] = {"ApiKey": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"ApiKey": []}, {}]
        return document


def create_app(settings: Settings, open_service: Callable[[], Service]) -> FastAPI:
    """`open_service` is called when the server starts, so building the app touches nothing."""
    metrics = Metrics()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        with closing(open_service()) as service:
            metrics.watch(service.store.database)
            yield {
                "service": service,
                "metrics": metrics,
                "shares": defaultdict(Share),
                "waiters": Waiters(service.store.jobs.states),
            }

    app = _Api(
        title="nstar",
        version=version("nstar"),
        description=DESCRIPTION,
        lifespan=lifespan,
        openapi_url=None,
        form_limits={"max_files": 2, "max_fields": 32},
        telemetry={"tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _as_problem, RequestValidationError: _as_problem},
    )
    for routes in (
        questions,
        jobs,
        plans,
        learners,
        webhooks,
        datasets,
        reports,
        operations,
        pages,
    ):
        app.include_router(routes.router)

    @app.get("/openapi.json", include_in_schema=False)
    def document() -> Response:
        """FastAPI's own route would build it on the event loop."""
        return JSONResponse(app.openapi())

    app.add_middleware(Gate, settings=settings, metrics=metrics)
    return app


async def _as_problem(_: Request, error: Exception) -> Response:
    return problem_for(error)

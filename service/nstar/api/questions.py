"""The routes that answer at once, one for each question in the catalogue."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError

from nstar.answers.catalogue import QUESTIONS, Question
from nstar.api.callers import as_json, caller_of
from nstar.api.problems import documented

# A smaller body is answered on the event loop, since the hop to a thread costs more than the work.
THREADED_FROM_BYTES = 20_000


class _QuestionRoute(APIRoute):
    """Validates straight from the body's bytes, at a fraction of the cost of FastAPI's way."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        question = QUESTIONS[self.name]

        async def handle(request: Request) -> Response:
            body = await request.body()
            run = run_in_threadpool if len(body) >= THREADED_FROM_BYTES else _run_here
            asked = await run(_parse, question, body)
            if asked.job_id is not None:
                caller = await caller_of(request)
                asked = await run_in_threadpool(
                    caller.service.with_job_curves, caller.owner, asked.job_id, asked
                )
            return await run(lambda: as_json(question.answer(asked)))

        return handle


async def _run_here(function: Callable[..., Any], *args: object) -> Any:
    return function(*args)


def _parse(question: Question, body: bytes) -> Any:
    try:
        return question.request.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def add_questions(router: APIRouter) -> None:
    for name, question in QUESTIONS.items():
        router.add_api_route(
            f"/v1/{name}",
            question.answer,
            methods=["POST"],
            name=name,
            summary=question.summary,
            tags=["Questions"],
            responses=documented(404, 409, 413, 422),
            route_class_override=_QuestionRoute,
        )

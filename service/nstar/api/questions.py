"""The routes that answer at once, one for each question in the catalogue."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from nstar.answers.catalogue import QUESTIONS, Question
from nstar.api.callers import as_json, caller_of
from nstar.api.problems import documented

# A smaller body is answered on the event loop, since the hop to a thread costs more than the work.
THREADED_FROM_BYTES = 20_000

# These routes describe the questions. `Questions` answers before a request reaches them.
router = APIRouter(tags=["Questions"], responses=documented(404, 409, 413, 422))
for name, question in QUESTIONS.items():
    router.post(f"/v1/{name}", name=name, summary=question.summary)(question.answer)


class Questions:
    """Goes straight from the body's bytes to the reply's, in a fraction of the router's time."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._routes: dict[str, Any] = {getattr(r, "path", ""): r for r in router.routes}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] not in self._routes:
            return await self._app(scope, receive, send)
        route = scope["route"] = self._routes[scope["path"]]
        reply = await _handle(QUESTIONS[route.name], Request(scope, receive))
        return await reply(scope, receive, send)


async def _handle(question: Question, request: Request) -> Response:
    body = await request.body()
    is_small = len(body) < THREADED_FROM_BYTES
    asked = _parse(question, body) if is_small else await run_in_threadpool(_parse, question, body)
    if asked.job_id is not None:
        caller = await caller_of(request)
        resolve = caller.service.with_job_curves
        asked = await run_in_threadpool(resolve, caller.owner, asked.job_id, asked)
    return (
        _answer(question, asked) if is_small else await run_in_threadpool(_answer, question, asked)
    )


def _parse(question: Question, body: bytes) -> Any:
    try:
        return question.request.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def _answer(question: Question, asked: Any) -> Response:
    return as_json(question.answer(asked))

"""Health, readiness and metrics."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from nstar.api.callers import Caller
from nstar.api.problems import documented
from nstar.errors import UnavailableError
from nstar.schemas.base import Reply

READY_SECONDS = 2

router = APIRouter(tags=["Operations"], responses=documented())
# Checks have threads of their own, so that they neither wait for other requests nor hold them up.
_checks = {part: ThreadPoolExecutor(1) for part in ("database", "broker")}


class Health(Reply):
    status: str = "ok"


@router.get("/healthz")
async def health() -> Health:
    """The API is up."""
    return Health()


@router.get("/readyz")
async def readiness(caller: Caller) -> Health:
    """The database answers, and the broker takes messages if there is one."""
    await _check("database", caller.service.store.database.check)
    await _check("broker", caller.service.backend.check)
    return Health()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request, caller: Caller) -> Response:
    """Prometheus metrics. Those of jobs count only the caller's."""
    return Response(request.state.metrics.text_for(caller.owner), media_type=CONTENT_TYPE_LATEST)


async def _check(part: str, check: Callable[[], None]) -> None:
    try:
        await asyncio.wait_for(asyncio.wrap_future(_checks[part].submit(check)), READY_SECONDS)
    except TimeoutError:
        raise UnavailableError(f"The {part} did not answer in {READY_SECONDS} seconds.") from None

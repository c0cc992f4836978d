"""Health, readiness and metrics."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from nstar.api.callers import Caller
from nstar.api.problems import documented
from nstar.errors import UnavailableError
from nstar.schemas.base import Reply

router = APIRouter(tags=["Operations"], responses=documented())


class Health(Reply):
    status: str = "ok"


@router.get("/healthz")
async def health() -> Health:
    """The API is up."""
    return Health()


@router.get("/readyz")
def readiness(caller: Caller) -> Health:
    """The database answers, and the broker too if there is one."""
    caller.service.store.queue.has_work()
    if not caller.service.backend.is_ready():
        raise UnavailableError("The broker is not answering. Jobs are accepted, and wait for it.")
    return Health()


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request) -> Response:
    """Prometheus metrics."""
    return Response(generate_latest(request.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)

"""What a route knows about the request beyond its body."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel

from nstar.jobs.service import Service

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class _Caller:
    service: Service
    owner: str
    _slow_work: CapacityLimiter

    async def slowly(self, function: Callable[..., Outcome], *args: object) -> Outcome:
        """For reading and drawing: a few at a time, and on none of other requests' threads."""
        return await to_thread.run_sync(function, *args, limiter=self._slow_work)


async def caller_of(request: Request) -> _Caller:
    return _Caller(request.state.service, request.scope["owner"], request.state.slow_work)


Caller = Annotated[_Caller, Depends(caller_of)]
Cursor = Annotated[
    int | None, Query(ge=0, le=2**53, description="`next_cursor` of the page before.")
]
Limit = Annotated[int, Query(ge=1, le=200, description="Items on a page.")]


def as_json(reply: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(reply.model_dump_json(), status, headers, "application/json")

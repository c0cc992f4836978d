"""What a route knows about the request beyond its body, and the threads that its key may use."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar

from anyio import CancelScope, CapacityLimiter, to_thread
from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nstar.api.waiting import Waiters
from nstar.jobs.children import AbandonedError
from nstar.jobs.service import Service, still_wanted

Outcome = TypeVar("Outcome")


class Share:
    """One owner's threads. Whoever fills them waits alone."""

    def __init__(self) -> None:
        self.computing = ThreadPoolExecutor(1)  # more would only fight over the GIL
        self.storing = CapacityLimiter(4)
        self.children = CapacityLimiter(2)


@dataclass(frozen=True)
class _Caller:
    service: Service
    owner: str
    waiters: Waiters
    _share: Share
    _request: Request

    async def compute(self, function: Callable[..., Outcome], *args: object) -> Outcome:
        """For mathematics, which a small request can ask much of."""
        return await asyncio.wrap_future(self._share.computing.submit(function, *args))

    async def use_store(self, function: Callable[..., Outcome], *args: object) -> Outcome:
        """Calls `function(owner, *args)`."""
        return await to_thread.run_sync(function, self.owner, *args, limiter=self._share.storing)

    async def slowly(self, function: Callable[..., Outcome], *args: object) -> Outcome:
        """For what a child process reads or draws. The child is ended if the client hangs up."""
        async with self.connected() as connection:
            token = still_wanted.set(lambda: not connection.cancel_called)
            try:
                return await to_thread.run_sync(function, *args, limiter=self._share.children)
            except AbandonedError:
                raise ClientDisconnect from None
            finally:
                still_wanted.reset(token)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[CancelScope]:
        """Stops what it encloses when the client hangs up. The body must have been read."""

        async def cancel_on_hanging_up() -> None:
            with suppress(HTTPException):  # an unwanted body, past the limit
                while (await self._request.receive())["type"] != "http.disconnect":
                    pass
            scope.cancel()

        with CancelScope() as scope:
            listener = asyncio.create_task(cancel_on_hanging_up())
            try:
                yield scope
            finally:
                listener.cancel()
        if scope.cancelled_caught:
            raise ClientDisconnect


async def caller_of(request: Request) -> _Caller:
    owner, state = request.scope["owner"], request.state
    return _Caller(state.service, owner, state.waiters, state.shares[owner], request)


Caller = Annotated[_Caller, Depends(caller_of)]
Cursor = Annotated[
    int | None, Query(ge=0, le=2**53, description="`next_cursor` of the page before.")
]
Limit = Annotated[int, Query(ge=1, le=200, description="The most items on a page.")]


def as_json(reply: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(reply.model_dump_json(), status, headers, "application/json")

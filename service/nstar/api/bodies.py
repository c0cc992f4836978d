"""Reads JSON bodies where they hold up no other request. FastAPI would use the event loop."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response, params
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.datastructures import MutableHeaders

from nstar.api.callers import caller_of
from nstar.schemas.problems import parsed

IN_THREAD_FROM_BYTES = 2**13  # a smaller body takes less time than the hop to a thread
IN_CHILD_FROM_BYTES = 2**19  # the parser holds the GIL, so a thread is not enough


class BodyRoute(APIRoute):
    """The route class of every router that takes JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None or isinstance(self.body_field.field_info, params.Form):
            return handle
        schema: Any = self.body_field.field_info.annotation

        async def parse_and_handle(request: Request) -> Response:
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            request = _ParsedRequest(request.scope, request.receive)
            await request.parse(schema)
            return await handle(request)

        return parse_and_handle


class _ParsedRequest(Request):
    """Gives FastAPI the finished model as its JSON."""

    async def parse(self, schema: type[BaseModel]) -> None:
        body, caller = await self.body(), await caller_of(self)
        if len(body) < IN_THREAD_FROM_BYTES:
            self._model = parsed(schema, body)
        elif len(body) < IN_CHILD_FROM_BYTES:
            self._model = await caller.compute(parsed, schema, body)
        else:
            function = "nstar.schemas.problems:parsed"
            self._model = await caller.slowly(caller.service.in_child, function, schema, body)

    async def json(self) -> BaseModel:
        return self._model

"""Errors as RFC 9457 problems."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from nstar.errors import InputError
from nstar.schemas.base import Reply

MOST_FIELD_ERRORS = 10

Model = TypeVar("Model", bound=BaseModel)


class FieldError(Reply):
    field: str = Field(description="A path such as `points.0.err`; empty for the whole request.")
    message: str


class Problem(Reply):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="What was wrong, and what would work.")
    errors: list[FieldError] = Field(default=[], description="The fields at fault.")


def validated(schema: type[Model], fields: Mapping[str, Any]) -> Model:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        problems = field_errors(error.errors())
        raise InputError(describe(problems), problems[0].field or None) from None


def field_errors(failures: Sequence[Mapping[str, Any]]) -> list[FieldError]:
    """Pydantic's validation errors, in words for the caller."""
    return [
        FieldError(field=_path(failure["loc"]), message=_message(failure))
        for failure in failures[:MOST_FIELD_ERRORS]
    ]


def describe(errors: Sequence[FieldError]) -> str:
    return "; ".join(f"{e.field}: {e.message}" if e.field else e.message for e in errors)


def _path(location: Sequence[int | str]) -> str:
    parts = location[1:] if location and location[0] in ("body", "query", "header") else location
    return _encodable(".".join(str(part) for part in parts))


def _message(failure: Mapping[str, Any]) -> str:
    if failure["type"] == "extra_forbidden":
        return "there is no such field; check its spelling or leave it out"
    if failure["type"] == "missing":
        return "this field is required"
    message = str(failure["msg"]).removeprefix("Value error, ")
    received = failure.get("input")
    if isinstance(received, int | float | str) and failure["type"] != "value_error":
        message += f" (got {received!r:.60})"
    return _encodable(message)


def _encodable(text: str) -> str:
    """JSON may carry lone surrogates, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()

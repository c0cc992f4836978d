"""Errors as RFC 9457 problems."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from nstar.errors import InputError, TooLargeError
from nstar.schemas.base import Reply
from nstar.urls import without_secrets_in

MOST_FIELD_ERRORS = 10
LONGEST_MESSAGE = 500
MOST_CONTAINERS = 500_000  # each costs 200 bytes to parse, though `[]` is two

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


class FieldsError(InputError):
    """A request does not fit its schema."""

    errors: Sequence[FieldError] = ()


def validated(schema: type[Model], fields: Mapping[str, Any]) -> Model:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise _refusal(error) from None


def parsed(schema: type[Model], json: bytes) -> Model:
    if json.count(b"[") + json.count(b"{") > MOST_CONTAINERS:
        raise TooLargeError(f"The body opens more than {MOST_CONTAINERS:,} lists and objects.")
    try:
        return schema.model_validate_json(json)
    except ValidationError as error:
        raise _refusal(error) from None


def _refusal(error: ValidationError) -> FieldsError:
    faults = field_errors(error.errors())
    refusal = FieldsError(describe(faults), faults[0].field or None)
    refusal.errors = faults
    return refusal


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
    return _fit_to_show(".".join(str(part) for part in parts))


def _message(failure: Mapping[str, Any]) -> str:
    if failure["type"] == "extra_forbidden":
        return "there is no such field; check its spelling or leave it out"
    if failure["type"] == "missing":
        return "this field is required"
    message = str(failure["msg"]).removeprefix("Value error, ")
    received = failure.get("input")
    if isinstance(received, int | float | str) and failure["type"] != "value_error":
        message += f" (got {without_secrets_in(repr(received)):.60})"
    return _fit_to_show(message)


def _fit_to_show(text: str) -> str:
    """Short, and without the lone surrogates that JSON may carry and UTF-8 cannot."""
    return text[:LONGEST_MESSAGE].encode(errors="replace").decode()

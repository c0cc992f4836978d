"""What every request and reply has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, model_validator
from pydantic_core import CoreSchema

MOST_FIELDS = 100


def _stop_at_the_first_bad_item(schema: object) -> None:
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
            schema["fail_fast"] = True
        is_schema = isinstance(schema.get("type"), str)  # or else a table of fields
        schema = [v for k, v in schema.items() if not (is_schema and k in ("default", "metadata"))]
    if isinstance(schema, list | tuple):
        for part in schema:
            _stop_at_the_first_bad_item(part)


class Request(BaseModel):
    """Input. A misspelt field is refused, since ignoring it would change the answer in silence."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    # An error costs far more than a valid item, so these two keep a wrong request's errors few.
    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _stop_at_the_first_bad_item(schema)
        return schema

    @model_validator(mode="before")
    @staticmethod
    def _has_few_fields(given: object) -> object:
        if isinstance(given, dict) and len(given) > MOST_FIELDS:
            raise ValueError(f"there are {len(given):,} fields here, and most of them are unknown")
        return given


class Reply(BaseModel):
    """Output. Unknown fields are ignored, so an older client reads a newer service."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Notice(Reply):
    """A warning that travels with a result."""

    code: str = Field(description="A stable name for programs to test.")
    message: str = Field(description="The same in plain words.")

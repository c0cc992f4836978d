"""What every request and reply has in common."""

from pydantic import BaseModel, ConfigDict, Field


class Request(BaseModel):
    """Input. A misspelt field is refused, since ignoring it would change the answer in silence."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Reply(BaseModel):
    """Output. Unknown fields are ignored, so an older client reads a newer service."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Notice(Reply):
    """A warning that travels with a result."""

    code: str = Field(description="A stable name for programs to test.")
    message: str = Field(description="The same in plain words.")

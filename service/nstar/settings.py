"""Settings, read from NSTAR_* environment variables. None is required."""

import re
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nstar.errors import InputError
from nstar.keys import ApiKey, parse_keys
from nstar.machine import usable_cores, usable_memory

GIB = 2**30


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _entries(value: object) -> object:
    """Not split at spaces, where a word of a name would become a key."""
    if not isinstance(value, str):
        return value
    return [entry.strip() for entry in re.split(r"[,\n]", value) if entry.strip()]


def _share_of_memory(fields: dict[str, Any]) -> int:
    """For a child on each core and one that reads a file, yet enough for an ordinary job."""
    memory = usable_memory()
    return max(int(0.75 * memory / (fields.get("cores", 1) + 1)), min(2 * GIB, memory // 2))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="NSTAR_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("nstar"))
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    storage_url: str | None = None
    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_entries)] = []
    allowed_urls: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    openml_url: str = "https://www.openml.org"
    webhook_secret: SecretStr | None = None
    encoder: str = "english"
    image_encoder: str = "dinov2"
    cores: PositiveInt = Field(default_factory=usable_cores)

    max_upload_bytes: PositiveInt = 2 * GIB
    max_rows: PositiveInt = 10_000_000
    max_columns: PositiveInt = 20_000
    max_body_bytes: PositiveInt = 8 * 2**20
    max_fits: PositiveInt = 200_000
    max_queued_jobs: PositiveInt = 200
    max_memory_bytes: PositiveInt = Field(default_factory=_share_of_memory)
    max_chunk_seconds: PositiveFloat = 3600
    lease_seconds: float = Field(default=10, ge=2)

    @property
    def keys(self) -> list[ApiKey]:
        return parse_keys([entry.get_secret_value() for entry in self.api_keys])

    @field_validator("api_keys")
    @classmethod
    def _cannot_be_guessed(cls, entries: list[SecretStr]) -> list[SecretStr]:
        parse_keys([entry.get_secret_value() for entry in entries])
        return entries

    @field_validator("webhook_secret")
    @classmethod
    def _as_padded_base64(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is None:
            return None
        text = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
        if not re.fullmatch(r"[A-Za-z0-9+/]{24,}", text) or len(text) % 4 == 1:
            raise ValueError("it must be whsec_ and the output of `openssl rand -base64 32`")
        return SecretStr(f"whsec_{text}{'=' * (-len(text) % 4)}")

    @field_validator("database_url")
    @classmethod
    def _is_supported(cls, url: str | None) -> str | None:
        if url is not None and not re.match(r"sqlite:///.|postgres(ql)?(\+\w+)?://", url):
            raise ValueError("it must start with postgresql:// or sqlite:///")
        return url

    @field_validator("broker_url")
    @classmethod
    def _is_redis(cls, url: str | None) -> str | None:
        if url is not None and not re.match(r"(rediss?|redis\+socket)://", url):
            raise ValueError(
                "it must start with redis:// or rediss://, since Sentinel and other brokers "
                "are not supported"
            )
        return url


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        causes = (e for e in error.errors() if e["type"] != "default_factory_not_called")
        faults = (f"NSTAR_{str(e['loc'][0]).upper()}: {e['msg']}" for e in causes)
        raise InputError("; ".join(faults).replace("Value error, ", "")) from None

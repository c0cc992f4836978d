"""Settings, read from NSTAR_* environment variables. None is required."""

import os
import re
from pathlib import Path
from typing import Annotated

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

GIB = 2**30


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="NSTAR_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("nstar"))
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    storage_url: str | None = None
    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)] = []
    allowed_urls: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    openml_url: str = "https://www.openml.org"
    webhook_secret: SecretStr | None = None
    cores: PositiveInt = Field(default_factory=_usable_cores)

    max_upload_bytes: PositiveInt = 2 * GIB
    max_rows: PositiveInt = 10_000_000
    max_columns: PositiveInt = 20_000
    max_body_bytes: PositiveInt = 8 * 2**20
    max_fits: PositiveInt = 200_000
    max_queued_jobs: PositiveInt = 200
    max_memory_bytes: PositiveInt = 12 * GIB
    max_chunk_seconds: PositiveFloat = 3600
    lease_seconds: float = Field(default=10, ge=2)

    @field_validator("api_keys")
    @classmethod
    def _none_empty(cls, keys: list[SecretStr]) -> list[SecretStr]:
        if any(key.get_secret_value().endswith(":") for key in keys):
            raise ValueError("each entry is a key or name:key, and one has no key")
        return keys

    @field_validator("webhook_secret")
    @classmethod
    def _is_base64(cls, secret: SecretStr | None) -> SecretStr | None:
        pattern = r"(whsec_)?([A-Za-z0-9+/]{4}){6,}([A-Za-z0-9+/]{2,3}={0,2})?"
        if secret is not None and not re.fullmatch(pattern, secret.get_secret_value()):
            raise ValueError("it must be whsec_ and the output of `openssl rand -base64 32`")
        return secret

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
        faults = (f"NSTAR_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise InputError("; ".join(faults).replace("Value error, ", "")) from None

"""Settings, read from NSTAR_* environment variables. None is required."""

import os
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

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
    lease_seconds: PositiveFloat = 10

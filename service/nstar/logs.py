"""One line of JSON on standard error for each event, from nstar and its libraries alike."""

import logging
import sys
from datetime import UTC, datetime

import structlog
from pydantic_core import to_json

from nstar.urls import without_secrets_in


def configure_logging() -> None:
    stamped: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        _stamp,
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*stamped, _as_json],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=_as_json, foreign_pre_chain=stamped)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def _stamp(
    _logger: object, _level: str, event: structlog.typing.EventDict
) -> structlog.typing.EventDict:
    event["timestamp"] = datetime.now(UTC)  # cheaper to format while writing the JSON
    return event


def _as_json(_logger: object, _level: str, event: structlog.typing.EventDict) -> str:
    return without_secrets_in(to_json(event, fallback=repr).decode())

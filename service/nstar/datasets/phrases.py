"""Users' names and values, as they appear in messages."""

from collections.abc import Iterable

_LONGEST = 60


def quoted(value: str) -> str:
    return repr(value if len(value) <= _LONGEST else value[:_LONGEST] + "…")


def listed(values: Iterable[str], most: int = 8) -> str:
    every = list(values)
    shown = ", ".join(map(quoted, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

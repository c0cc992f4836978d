"""The limits on a table. Each refusal names the setting that raises it."""

from nstar.errors import TooLargeError
from nstar.settings import Settings

BYTES_PER_CELL = 8


def check_bytes(size: int, settings: Settings, *, unpacked: bool = False) -> None:
    if size > settings.max_upload_bytes:
        raise TooLargeError(
            f"The file {'unpacks to' if unpacked else 'has'} more than "
            f"{settings.max_upload_bytes:,} bytes. Send less, or raise NSTAR_MAX_UPLOAD_BYTES.",
            "file",
        )


def check_shape(rows: int, columns: int, settings: Settings) -> None:
    if rows > settings.max_rows:
        raise TooLargeError(
            f"The table has more than {settings.max_rows:,} rows. "
            "Send fewer, or raise NSTAR_MAX_ROWS.",
            "file",
        )
    if columns > settings.max_columns:
        raise TooLargeError(
            f"The table has more than {settings.max_columns:,} columns. "
            "Send fewer, or raise NSTAR_MAX_COLUMNS.",
            "file",
        )
    if rows * columns * BYTES_PER_CELL > settings.max_memory_bytes:
        raise TooLargeError(
            f"{rows:,} rows by {columns:,} columns need more than {settings.max_memory_bytes:,} "
            "bytes of memory. Send fewer, or raise NSTAR_MAX_MEMORY_BYTES.",
            "file",
        )

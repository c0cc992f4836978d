"""Copies a file from the web or S3, within limits of size and time."""

import asyncio
import time
from collections.abc import Callable
from typing import IO, Any
from urllib.parse import urlsplit

import fsspec
import httpx
from fsspec.asyn import sync

from nstar.errors import InputError, UnavailableError
from nstar.reading.limits import check_bytes
from nstar.settings import Settings
from nstar.urls import without_secrets_in

SILENCE_SECONDS = 30
SECONDS_PER_MIB = 60  # a server that trickles would otherwise hold a worker for an hour
_MIB = 2**20
_REDIRECTS = 5
_S3_BLOCK = 8 * _MIB
_WORTH_RETRYING = (408, 425, 429)


class RefusedError(InputError):
    """The server answered that it will not give the file."""

    explanation = b""  # the start of its reply


class _Copy:
    """Writes blocks to a file, and says how long the next may take."""

    def __init__(self, file: IO[bytes], settings: Settings) -> None:
        self._file = file
        self._settings = settings
        self._started = time.monotonic()

    def write(self, block: bytes) -> None:
        check_bytes(self._file.tell() + len(block), self._settings)
        self._file.write(block)

    def seconds_left(self, coming: int = _MIB) -> float:
        earned = SECONDS_PER_MIB * (self._file.tell() + coming) / _MIB
        allowed = min(earned, self._settings.max_chunk_seconds)
        return max(self._started + allowed - time.monotonic(), 0)

    def too_slow(self, host: str, field: str) -> UnavailableError:
        return UnavailableError(
            f"The download from {host} was too slow. It must bring 1 MiB a minute, and end within "
            f"{self._settings.max_chunk_seconds:g} seconds (NSTAR_MAX_CHUNK_SECONDS).",
            field,
        )


def download(
    url: str, file: IO[bytes], check: Callable[[str], None], settings: Settings, field: str
) -> None:
    """`check` sees every address before it is called."""
    # httpx limits each wait alone. Only a coroutine can be given a deadline for all of them.
    asyncio.run(_download(url, _Copy(file, settings), check, settings, field))


async def _download(
    url: str, copy: _Copy, check: Callable[[str], None], settings: Settings, field: str
) -> None:
    host, loop = "the server", asyncio.get_running_loop()
    client = httpx.AsyncClient(timeout=SILENCE_SECONDS, headers={"Accept-Encoding": "identity"})
    try:
        async with client, asyncio.timeout(copy.seconds_left()) as deadline:
            for _ in range(_REDIRECTS + 1):
                check(url)
                host = httpx.URL(url).host
                async with client.stream("GET", url) as reply:
                    if reply.next_request is None:
                        await _check_reply(reply, settings, field)
                        async for block in reply.aiter_bytes():
                            copy.write(block)
                            deadline.reschedule(loop.time() + copy.seconds_left())
                        return
                    url = str(reply.next_request.url)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
        raise InputError("The address, or one it redirects to, is not valid.", field) from None
    except TimeoutError:
        raise copy.too_slow(host, field) from None
    except httpx.TimeoutException:
        raise UnavailableError(f"{host} was silent for {SILENCE_SECONDS} seconds.", field) from None
    except httpx.HTTPError as error:
        cause = without_secrets_in(str(error)) or type(error).__name__
        raise UnavailableError(f"The download from {host} failed: {cause}", field) from None
    raise InputError(f"The address redirects more than {_REDIRECTS} times.", field)


def download_s3(url: str, file: IO[bytes], settings: Settings, field: str) -> None:
    """With the worker's own AWS credentials. The key is literal: no wildcard is expanded."""
    try:
        from botocore.exceptions import BotoCoreError

        timeouts = {"connect_timeout": SILENCE_SECONDS, "read_timeout": SILENCE_SECONDS}
        files = fsspec.filesystem("s3", config_kwargs=timeouts, skip_instance_cache=True)
    except ImportError:
        raise UnavailableError("Reading from S3 needs the extra nstar[s3].", field) from None
    parts, copy = urlsplit(url), _Copy(file, settings)
    if parts.query or parts.fragment or not parts.path.strip("/"):
        raise InputError("An S3 address is s3://bucket/key, with nothing after the key.", field)

    def within_deadline(call: Callable[..., Any], coming: int, **arguments: object) -> Any:
        asked = call(parts.netloc + parts.path, **arguments)
        return sync(files.loop, asyncio.wait_for, asked, copy.seconds_left(coming))

    try:
        about = within_deadline(files._info, _MIB)
        if about["type"] != "file":
            raise FileNotFoundError
        check_bytes(about["size"], settings)
        for start in range(0, about["size"], _S3_BLOCK):
            end = min(start + _S3_BLOCK, about["size"])
            copy.write(within_deadline(files._cat_file, end - start + _MIB, start=start, end=end))
    except FileNotFoundError:
        raise RefusedError(f"S3 has no file {url}.", field) from None
    except PermissionError as error:
        raise RefusedError(f"S3 refused access to {url}: {error}", field) from None
    except TimeoutError:
        raise copy.too_slow("S3", field) from None
    except (OSError, BotoCoreError) as error:
        raise UnavailableError(f"The download from S3 failed: {error}", field) from None


async def _check_reply(reply: httpx.Response, settings: Settings, field: str) -> None:
    """The server's own words stay out of the message, since they may repeat the address."""
    status = reply.status_code
    answer = f"{reply.url.host} answered {status} {httpx.codes.get_reason_phrase(status)}."
    if reply.is_server_error or status in _WORTH_RETRYING:
        raise UnavailableError(f"{answer} Try again later.", field)
    if status != httpx.codes.OK:
        refusal = RefusedError(answer, field)
        refusal.explanation = await anext(reply.aiter_bytes(4096), b"")
        raise refusal
    check_bytes(int(reply.headers.get("Content-Length", 0)), settings)

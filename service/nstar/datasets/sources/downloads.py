"""Copies a file from the web or S3, within limits of size and time."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import urlsplit

import fsspec
import httpx

from nstar.errors import InputError, UnavailableError
from nstar.reading.limits import check_bytes
from nstar.settings import Settings

SILENCE_SECONDS = 30
_REDIRECTS = 5
_BLOCK = 2**23
_WORTH_RETRYING = (408, 425, 429)


class RefusedError(InputError):
    """The server answered that it will not give the file."""


def download(
    url: str, path: Path, check: Callable[[str], None], settings: Settings, field: str
) -> None:
    """`check` sees every address before it is called. A gzipped reply is saved still packed."""
    deadline = time.monotonic() + settings.max_chunk_seconds
    host = "The server"
    try:
        with httpx.Client(
            timeout=SILENCE_SECONDS, headers={"Accept-Encoding": "identity"}
        ) as client:
            for _ in range(_REDIRECTS + 1):
                check(url)
                host = httpx.URL(url).host
                with client.stream("GET", url) as reply:
                    if reply.next_request is None:
                        _check_reply(reply, settings, field)
                        _save(reply.iter_raw(), path, deadline, settings, field)
                        return
                    url = str(reply.next_request.url)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
        raise InputError("The address, or one it redirects to, is not valid.", field) from None
    except httpx.TimeoutException:
        raise UnavailableError(f"{host} was silent for {SILENCE_SECONDS} seconds.", field) from None
    except httpx.HTTPError as error:
        raise UnavailableError(f"The download from {host} failed: {error}", field) from None
    raise InputError(f"The address redirects more than {_REDIRECTS} times.", field)


def download_s3(url: str, path: Path, settings: Settings, field: str) -> None:
    """With the worker's own AWS credentials. The key is literal: no wildcard is expanded."""
    deadline = time.monotonic() + settings.max_chunk_seconds
    try:
        from botocore.exceptions import BotoCoreError

        timeouts = {"connect_timeout": SILENCE_SECONDS, "read_timeout": SILENCE_SECONDS}
        files = fsspec.filesystem("s3", config_kwargs=timeouts, skip_instance_cache=True)
    except ImportError:
        raise UnavailableError("Reading from S3 needs the extra nstar[s3].", field) from None
    parts = urlsplit(url)
    if parts.query or parts.fragment or not parts.path.strip("/"):
        raise InputError("An S3 address is s3://bucket/key, with nothing after the key.", field)
    try:
        with files.open(parts.netloc + parts.path, cache_type="none") as source:
            if source.details["type"] != "file":
                raise FileNotFoundError
            check_bytes(source.size, settings)
            _save(iter(lambda: source.read(_BLOCK), b""), path, deadline, settings, field)
    except FileNotFoundError:
        raise RefusedError(f"S3 has no file {url}.", field) from None
    except PermissionError as error:
        raise RefusedError(f"S3 refused access to {url}: {error}", field) from None
    except (OSError, BotoCoreError) as error:
        raise UnavailableError(f"The download from S3 failed: {error}", field) from None


def _check_reply(reply: httpx.Response, settings: Settings, field: str) -> None:
    answer = f"{reply.url.host} answered {reply.status_code} {reply.reason_phrase}."
    if reply.is_server_error or reply.status_code in _WORTH_RETRYING:
        raise UnavailableError(f"{answer} Try again later.", field)
    if reply.status_code != httpx.codes.OK:
        raise RefusedError(answer, field)
    check_bytes(int(reply.headers.get("Content-Length", 0)), settings)


def _save(
    blocks: Iterable[bytes], path: Path, deadline: float, settings: Settings, field: str
) -> None:
    with path.open("wb") as file:
        for block in blocks:
            check_bytes(file.tell() + len(block), settings)
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"The download took more than {settings.max_chunk_seconds:g} seconds "
                    "(NSTAR_MAX_CHUNK_SECONDS).",
                    field,
                )
            file.write(block)

"""Who may call: holders of an API key or, when there are no keys, this machine's own programs."""

import hashlib
import hmac
import ipaddress
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from nstar.settings import Settings

LOCAL_OWNER = ""


class Access:
    def __init__(self, settings: Settings) -> None:
        self._owners = [_parse_key(key.get_secret_value()) for key in settings.api_keys]

    def admit(self, path: str, headers: Mapping[bytes, bytes]) -> str | None:
        """The owner whose data the caller sees; None on a path that needs no key."""
        if not self._owners:
            _check_local(headers.get(b"host", b""), headers.get(b"origin"))
            return LOCAL_OWNER
        if not path.startswith(("/v1/", "/metrics")):
            return None
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        given = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
        digest = hashlib.sha256(given.rpartition(b":")[2]).digest()  # with its name or without
        matches = [owner for known, owner in self._owners if hmac.compare_digest(known, digest)]
        if not given or not matches:
            raise HTTPException(
                401,
                "This service needs one of its API keys. Send `Authorization: Bearer <key>`.",
                {"WWW-Authenticate": "Bearer"},
            )
        return matches[0]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _parse_key(entry: str) -> tuple[bytes, str]:
    """`name:key` keeps its data when the key changes. A bare key is known by its hash."""
    name, _, key = entry.rpartition(":")
    digest = hashlib.sha256(key.encode()).digest()
    return digest, f"name:{name}" if name else f"key:{hashlib.sha256(digest).hexdigest()}"


@lru_cache(maxsize=64)
def _check_local(host: bytes, origin: bytes | None) -> None:
    """A web page can reach loopback, by its own name rebound or by a cross-site request."""
    try:
        name = urlsplit(b"//" + host).hostname or b""
    except ValueError:
        name = b""
    if not is_loopback(name.decode("latin-1")):
        raise HTTPException(
            403,
            "The Host header is not this machine's. Without API keys, use 127.0.0.1 or "
            "localhost; to serve other names, set NSTAR_API_KEYS.",
        )
    if origin is not None and origin != b"http://" + host:
        raise HTTPException(
            403, "The Origin header names another site, and other sites may not use this service."
        )

"""Who may call: holders of an API key or, when there are no keys, this machine's own programs."""

import hmac
import ipaddress
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from nstar.keys import ApiKey, digest_of
from nstar.settings import Settings


class Access:
    def __init__(self, settings: Settings) -> None:
        self._keys = settings.keys

    def admit(self, path: str, headers: Mapping[bytes, bytes]) -> ApiKey | None:
        """The caller's key; None where the service or the path needs none."""
        if not self._keys:
            _check_local(headers.get(b"host", b""), headers.get(b"origin"))
            return None
        if not path.startswith(("/v1/", "/metrics")):
            return None
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        given = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
        digest = digest_of(given.rpartition(b":")[2])  # with its name or without
        matches = [key for key in self._keys if hmac.compare_digest(key.digest, digest)]
        if not matches:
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

"""API keys: whose data each one opens, and the secret that signs its webhooks."""

import base64
import hashlib
import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

LOCAL_OWNER = ""  # of what is stored when there are no keys
SHORTEST_KEY = 16
FEWEST_DISTINCT_CHARACTERS = 5
_SUCCEEDS = "was="


@dataclass(frozen=True)
class ApiKey:
    owner: str
    digest: bytes = field(repr=False)


def parse_keys(entries: Sequence[str]) -> list[ApiKey]:
    """A refusal gives an entry's place, never its text."""
    keys: list[ApiKey] = []
    for place, entry in enumerate(entries, 1):
        name, _, key = entry.rpartition(":")
        if re.search(r"\s", entry):
            raise ValueError(
                f"entry {place} has a space. Write each as name:key, with commas between them"
            )
        if len(key) < SHORTEST_KEY or len(set(key)) < FEWEST_DISTINCT_CHARACTERS:
            raise ValueError(
                f"the key in entry {place} could be guessed. Use {SHORTEST_KEY} or more random "
                "characters, such as the output of `openssl rand -hex 24`. To keep its data, keep "
                f"its name, or for a key without one write {_SUCCEEDS}OLD_KEY:NEW_KEY"
            )
        parsed = ApiKey(_owner(name, key), digest_of(key.encode()))
        if any(other.digest == parsed.digest and other != parsed for other in keys):
            raise ValueError(f"entry {place} has the same key as another name")
        keys.append(parsed)
    return keys


def digest_of(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def webhook_secret_of(key: ApiKey, service_secret: str) -> str:
    """Made from both, so that neither the service's secret nor another key's gives it away."""
    secret = hmac.digest(service_secret.encode(), b"webhook " + key.digest, "sha256")
    return "whsec_" + base64.b64encode(secret).decode()


def _owner(name: str, key: str) -> str:
    """A named key keeps its data when the key changes. A bare key is known by its hash."""
    if name and not name.startswith(_SUCCEEDS):
        return f"name:{name}"
    bare = name.removeprefix(_SUCCEEDS) or key
    return f"key:{digest_of(digest_of(bare.encode())).hex()}"

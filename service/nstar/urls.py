"""Addresses as they may be shown. A signature, token or password in one is a secret."""

import re


def without_secrets(url: str, *, keep_path: bool = True) -> str:
    """Without its user, password, query and fragment. Takes any text, since it may be refused.

    A webhook's path is often its secret, as Slack's is, so show one with `keep_path=False`.
    """
    scheme, slashes, rest = re.split(r"[?#]", url, maxsplit=1)[0].partition("://")
    authority, slash, path = rest.partition("/")
    shown = scheme + slashes + authority.rpartition("@")[2]
    return shown + slash + path.partition(";")[0] if keep_path else shown


def without_secrets_in(text: str, *, keep_path: bool = False) -> str:
    """A message from elsewhere, with each address in it cut down to its host, or its path."""
    return re.sub(r'://[^\s"\\]+', lambda url: without_secrets(url[0], keep_path=keep_path), text)

"""The forms in which a job's spec is kept: without secrets, and in brief for lists."""

import hashlib
import json
from typing import Any

from nstar.urls import without_secrets, without_secrets_in

Spec = dict[str, Any]

DATASET_FIELDS = ("dataset", "test_dataset", "pool")
BRIEF_CHARACTERS = 6000
DETAIL_CHARACTERS = 2000


def public(spec: Spec) -> Spec:
    shown = dict(spec)
    for field in DATASET_FIELDS:
        if url := _url(spec, field):
            shown[field] = spec[field] | {"url": without_secrets(url)}
    if spec.get("webhook_url"):
        shown["webhook_url"] = without_secrets(spec["webhook_url"], keep_path=False)
    return shown


def signed_urls(spec: Spec) -> dict[str, str]:
    """The datasets' addresses that `public` cuts short, by field."""
    urls = {field: _url(spec, field) for field in DATASET_FIELDS}
    return {field: url for field, url in urls.items() if url and url != without_secrets(url)}


def secrets_hash(spec: Spec, job_id: str) -> str:
    """Tells apart two requests that differ only in what `public` hides."""
    hidden = [job_id, signed_urls(spec), spec.get("webhook_url")]
    return hashlib.sha256(json.dumps(hidden).encode()).hexdigest()


def brief(spec: Spec) -> Spec:
    """The public spec, less its largest fields if it is long. Tags have limits of their own."""
    shown = public(spec)
    sizes = {field: len(json.dumps(value)) for field, value in shown.items() if field != "tags"}
    while sum(sizes.values()) > BRIEF_CHARACTERS:
        largest = max(sizes, key=sizes.__getitem__)
        del sizes[largest], shown[largest]
    return shown


def public_detail(detail: str) -> str:
    """An error's text, which may quote an address or any part of the spec."""
    if len(detail) > DETAIL_CHARACTERS:
        detail = detail[:DETAIL_CHARACTERS] + "…"
    return without_secrets_in(detail, keep_path=True)


def _url(spec: Spec, field: str) -> str | None:
    return (spec.get(field) or {}).get("url")

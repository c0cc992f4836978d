"""Tells a job's `webhook_url` that it ended, signed as Standard Webhooks, until it is heard."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

import httpx
import structlog
from sqlalchemy import Row, select, update
from standardwebhooks.webhooks import Webhook

from nstar.datasets.sources.allowed import check_url
from nstar.errors import InputError
from nstar.settings import Settings
from nstar.store.database import Database
from nstar.store.tables import jobs

TIMEOUT_SECONDS = 10
RETRY_SECONDS = (1, 5, 30, 300, 1800, 7200, 18_000, 36_000, 36_000)  # about 28 hours in all
AT_ONCE = 16

log = structlog.get_logger()


def check_webhook(url: str, settings: Settings) -> None:
    check_url(url, settings, "webhook_url")
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("A webhook_url must start with https:// or http://.", "webhook_url")
    if settings.webhook_secret is None:
        raise InputError(
            "Webhooks are signed, so the service needs NSTAR_WEBHOOK_SECRET to be set.",
            "webhook_url",
        )


class Webhooks:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def deliver_due(self) -> None:
        if due := self._claim_due():
            with ThreadPoolExecutor(AT_ONCE) as senders:
                list(senders.map(self._deliver, due))

    def _claim_due(self) -> list[Row[Any]]:
        """Pushing the due time on claims a delivery, and brings it back if this process dies."""
        now = self._database.now
        due = select(jobs.c.seq).where(jobs.c.webhook_due <= now).limit(AT_ONCE)
        with self._database.read() as connection:
            if connection.scalar(due) is None:
                return []
        with self._database.write() as connection:
            claimed = connection.execute(
                update(jobs)
                .where(jobs.c.seq.in_(due))
                .values(webhook_due=now + 3 * TIMEOUT_SECONDS)
                .returning(
                    *jobs.c["id", "status", "spec", "finished_at", "webhook_url", "webhook_tries"]
                )
            )
            return list(claimed)

    def _deliver(self, job: Row[Any]) -> None:
        try:
            check_webhook(job.webhook_url, self._settings)  # the settings may have changed
            status = self._post(job)
            outcome, settled = str(status), 200 <= status < 300 or status == 410
        except (httpx.HTTPError, httpx.InvalidURL, InputError) as error:
            outcome, settled = type(error).__name__, False
        log.info("webhook sent", job_id=job.id, outcome=outcome, tries=job.webhook_tries + 1)
        again = None
        if not settled and job.webhook_tries < len(RETRY_SECONDS):
            again = self._database.now + RETRY_SECONDS[job.webhook_tries]
        with self._database.write() as connection:
            connection.execute(
                update(jobs)
                .where(jobs.c.id == job.id)
                .values(webhook_due=again, webhook_tries=job.webhook_tries + 1)
            )

    def _post(self, job: Row[Any]) -> int:
        assert self._settings.webhook_secret is not None
        event = {
            "type": f"job.{job.status}",
            "timestamp": datetime.fromtimestamp(job.finished_at, UTC).isoformat(),
            "data": {"id": job.id, "status": job.status, "tags": json.loads(job.spec)["tags"]},
        }
        body, message_id, now = json.dumps(event), f"msg_{job.id}", datetime.now(UTC)
        signer = Webhook(self._settings.webhook_secret.get_secret_value())
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(message_id, now, body),
        }
        # Streamed, so that the receiver's reply is never read, however long it is.
        with httpx.stream(
            "POST", job.webhook_url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            return reply.status_code

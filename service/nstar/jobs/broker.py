"""The Celery application, as both the API and the workers configure it, and waking through it."""

import queue
import threading
from contextlib import suppress

import structlog
from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from nstar.settings import Settings

WORK_TASK = "nstar.work"
SOCKET_SECONDS = 3
MOST_PENDING = 4

log = structlog.get_logger()


def celery_app(settings: Settings) -> Celery:
    app = Celery("nstar", broker=settings.broker_url, set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_serializer="json",
        task_default_queue="nstar",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
            "socket_keepalive": True,
        },
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
    )
    return app


class Broker:
    """Sends from a thread of its own, so that a frozen broker holds up nobody."""

    def __init__(self, app: Celery) -> None:
        self._app = app
        self._pending: queue.Queue[None] = queue.Queue(MOST_PENDING)
        threading.Thread(target=self._send_pending, daemon=True).start()

    def wake(self) -> None:
        with suppress(queue.Full):
            self._pending.put_nowait(None)

    def is_ready(self) -> bool:
        try:
            with self._app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
        except (OperationalError, RedisError):
            return False
        return True

    def close(self) -> None:
        self._app.close()

    def _send_pending(self) -> None:
        failing = False
        while True:
            self._pending.get()
            try:
                self._app.send_task(WORK_TASK)
                failing = False
            except Exception as error:  # a worker's sweep sends again
                if not failing:
                    log.warning("broker unavailable", error=type(error).__name__)
                failing = True

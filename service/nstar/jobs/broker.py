"""The Celery application, as both the API and the workers configure it, and its backlog.

One task runs one chunk, and the store decides which when the task starts. So a message names
nothing: one that is lost is sent again, and one too many finds nothing to do.
"""

import os
import socket
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from nstar.errors import UnavailableError
from nstar.jobs.queue import Queue
from nstar.jobs.repeating import Repeating
from nstar.settings import Settings

CHUNK_TASK = "nstar.run_chunk"
QUEUE = "nstar"
SOCKET_SECONDS = 3
BALANCE_SECONDS = 0.5
MOST_MESSAGES = 1000
MESSAGES_AT_ONCE = 50  # before counting again, since other processes send too


def celery_app(settings: Settings) -> Celery:
    # Celery puts these above anything that a program sets, and they are some other program's.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    urls = [_verified(url) for url in (settings.broker_url or "").split(";")]
    app = Celery("nstar", broker=";".join(urls), set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_serializer="json",
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
            "socket_keepalive": True,
        },
        # Together, these leave in the backlog every message that a worker has no slot for.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


def worker_name(process_id: object) -> str:
    return f"nstar-{process_id}@{socket.gethostname()}"


def check_broker(app: Celery) -> None:
    """A Redis that is full or read-only answers a ping, so this writes."""
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            connection.default_channel.client.set(f"{QUEUE}.ready", "", ex=60)
    except (OperationalError, RedisError) as error:
        raise UnavailableError(
            f"The broker takes no messages, so jobs are accepted and wait for it: {error}"
        ) from error


def check_worker(app: Celery) -> None:
    asking = app.control.inspect(
        pattern=worker_name("*"), matcher="glob", limit=1, timeout=SOCKET_SECONDS
    )
    if not asking.ping():
        raise UnavailableError(f"No worker on this host answered in {SOCKET_SECONDS} seconds.")


class Broker:
    """Keeps one message in the backlog for each waiting chunk. It has a thread of its own, so
    that a frozen broker holds up nobody."""

    def __init__(self, app: Celery, queue: Queue) -> None:
        self._app = app
        self._queue = queue
        self._balancing = Repeating(self._balance_backlog, BALANCE_SECONDS)
        self._balancing.start()
        queue.on_new_chunks = self.wake

    def wake(self) -> None:
        self._balancing.hasten()

    def check(self) -> None:
        check_broker(self._app)

    def close(self) -> None:
        self._balancing.stop()

    def _balance_backlog(self) -> None:
        with self._app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            with producer.channel.conn_or_acquire() as redis:
                sent, waiting = redis.llen(QUEUE), self._queue.waiting(MOST_MESSAGES)
                if sent > waiting:
                    redis.ltrim(QUEUE, sent - waiting, -1)
            with producer.batch():
                for _ in range(min(waiting - sent, MESSAGES_AT_ONCE)):
                    self._app.send_task(CHUNK_TASK, producer=producer)
        if waiting - sent > MESSAGES_AT_ONCE:
            self.wake()


def _verified(url: str) -> str:
    """Left to itself, Celery accepts any certificate, and does so for a misspelt option too."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    options = dict(parse_qsl(parts.query))
    if options.get("ssl_cert_reqs") not in ("none", "CERT_NONE"):
        options["ssl_cert_reqs"] = "required"
    return parts._replace(query=urlencode(options)).geturl()

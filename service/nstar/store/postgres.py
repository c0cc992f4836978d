"""PostgreSQL connections on which no call waits for ever."""

from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

Reply = TypeVar("Reply")

CONNECT_SECONDS = 3
REPLY_SECONDS = 8.0
IDLE_SECONDS = 5  # then the server frees a frozen client's locks, before those who wait give up


class Connection(psycopg.Connection[Any]):
    """The server's timeouts are no help when it is the server that is frozen."""

    reply_seconds = REPLY_SECONDS

    def wait(self, gen: PQGen[Reply], interval: float = 0.1, timeout: float | None = None) -> Reply:
        try:
            return super().wait(gen, interval, timeout or self.reply_seconds)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.pgconn.finish()  # the late reply would be taken for the next call's
            raise


def connect(_dialect: object, _record: object, args: Any, options: dict[str, Any]) -> Connection:
    """For SQLAlchemy's `do_connect` event."""
    options.setdefault("connect_timeout", CONNECT_SECONDS)
    connection = Connection.connect(*args, **options)
    connection.autocommit = True
    connection.execute(f"SET idle_in_transaction_session_timeout = '{IDLE_SECONDS}s'")
    return connection

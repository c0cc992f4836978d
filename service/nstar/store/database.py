"""Connections to SQLite or PostgreSQL, which are made to behave alike.

One writer at a time: SQLite allows no more, and PostgreSQL takes a lock to match. Writes last
about a millisecond, and no caller has to think about races inside one.
"""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Row,
    Select,
    create_engine,
    event,
    literal_column,
    make_url,
)

from nstar.errors import ConflictError
from nstar.settings import Settings

PATIENCE_SECONDS = 20
_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "CAST(extract(epoch FROM statement_timestamp()) AS double precision)",
}
_WRITE_LOCKS = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": f"SET LOCAL lock_timeout = '{PATIENCE_SECONDS}s'; "
    f"SET LOCAL idle_in_transaction_session_timeout = '{PATIENCE_SECONDS}s'; "
    "SELECT pg_advisory_xact_lock(hashtext('nstar'))",
}


class Database:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url is None:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            url = make_url("sqlite://").set(database=str(settings.data_dir / "nstar.db"))
        else:
            url = make_url(settings.database_url)
        self._dialect = url.get_backend_name()
        if self._dialect == "sqlite":
            connect_args = {"timeout": PATIENCE_SECONDS}
        else:
            url = url.set(drivername="postgresql+psycopg")
            connect_args = {"connect_timeout": 5, "tcp_user_timeout": PATIENCE_SECONDS * 1000}
        self._engine = create_engine(
            url,
            connect_args=connect_args,
            pool_pre_ping=self._dialect != "sqlite",
            hide_parameters=True,
        )
        if self._dialect == "sqlite":
            event.listen(self._engine, "connect", _configure_sqlite)
        # Threads queue here, which is quicker than SQLite's sleep between tries.
        self._writer = threading.Lock()
        self.now: ColumnElement[float] = literal_column(_CLOCKS[self._dialect], Double)

    def read(self) -> Connection:
        return self._engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._engine.connect() as connection, self._writer, connection.begin():
            connection.exec_driver_sql(_WRITE_LOCKS[self._dialect])
            yield connection

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "nstar.store:migrations")
        with self.write() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise ConflictError(
                    f"The store was written by a newer nstar; upgrade this one. ({error})"
                ) from error

    def scrub(self) -> None:
        """Leave no copy of deleted rows in SQLite's write-ahead log."""
        if self._dialect == "sqlite":
            with self.read() as connection, self._writer:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    def page(
        self, query: Select[Any], seq: ColumnElement[int], cursor: int | None, limit: int
    ) -> tuple[Sequence[Row[Any]], int | None]:
        """Rows below `cursor`, newest first, and the cursor of the page after."""
        if cursor is not None:
            query = query.where(seq < cursor)
        with self.read() as connection:
            rows = connection.execute(query.order_by(seq.desc()).limit(limit + 1)).all()
        return rows[:limit], rows[limit - 1].seq if len(rows) > limit else None


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # transactions begin in `write` alone
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")

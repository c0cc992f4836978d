"""The database, SQLite or PostgreSQL, behind one interface.

SQLite has one writer at a time. PostgreSQL has many, so a write must lock the rows that it
relies on, or a name where there is no row yet. Locks are taken in one order, which rules out
deadlocks: an owner's name, a job's row, its chunks' rows, a table's hash. Nothing but the database
is called inside a write.
"""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Engine,
    Row,
    Select,
    create_engine,
    event,
    func,
    literal_column,
    make_url,
    select,
)
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as BusyError

from nstar.errors import ConflictError, InputError, UnavailableError
from nstar.settings import Settings
from nstar.store.storage import make_private

SQLITE_SECONDS = 20  # for another writer to finish
POOL_SECONDS = 5  # for one of a process's connections to PostgreSQL to be free
POOL_SIZE = 10
MIGRATION_SECONDS = 3600
PAGE_CHARACTERS = 2**20
RESERVE_BYTES = 2**20
_NO_RIGHTS = ("42501", "3F000")  # insufficient privilege; no schema to create in


class Database(ABC):
    now: ColumnElement[float]
    _engine: Engine

    def read(self) -> Connection:
        """Each statement stands alone."""
        return self._engine.connect()

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """One transaction."""

    def write_one(self) -> AbstractContextManager[Connection]:
        """For one change, which PostgreSQL can make and commit in a single round trip."""
        return self.write()

    def check(self) -> None:
        with self.read() as connection:
            connection.execute(select(1))

    def close(self) -> None:
        self._engine.dispose()

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "nstar.store:migrations")
        try:
            with self._migrating() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
        except CommandError as error:
            raise ConflictError(
                f"The store was written by a newer nstar; upgrade this one. ({error})"
            ) from error
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            if getattr(error.orig, "sqlstate", None) in _NO_RIGHTS:
                raise InputError(
                    f"The user in NSTAR_DATABASE_URL may not make or change nstar's tables "
                    f"({cause}), so make it the database's owner, or run "
                    "`GRANT ALL ON SCHEMA public TO` that user."
                ) from error
            raise UnavailableError(f"The database cannot be opened: {cause}") from error

    def page(
        self, query: Select[Any], seq: ColumnElement[int], cursor: int | None, limit: int
    ) -> tuple[Sequence[Row[Any]], int | None]:
        """Rows below `cursor`, newest first, and the cursor of the page after.

        A page of large rows ends early."""
        if cursor is not None:
            query = query.where(seq < cursor)
        with self.read() as connection:
            rows = connection.execute(query.order_by(seq.desc()).limit(limit + 1)).all()
        sizes = accumulate(sum(len(v) for v in row if isinstance(v, str)) for row in rows[:limit])
        count = max(sum(size <= PAGE_CHARACTERS for size in sizes), 1)
        return rows[:count], rows[count - 1].seq if len(rows) > count else None

    def deleting(self) -> AbstractContextManager[None]:
        """Surrounds a deletion, so that it has room to be recorded on a full disk."""
        return nullcontext()

    @abstractmethod
    def _migrating(self) -> AbstractContextManager[Connection]: ...


def lock(connection: Connection, name: str) -> None:
    """Until this write ends, others that lock the same name wait."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))


def scrub_after(connection: Connection) -> None:
    """Once this write ends, leave no copy of what it removed in SQLite's write-ahead log."""
    connection.info["scrub"] = True


def open_database(settings: Settings) -> Database:
    if settings.database_url is None:
        return _Sqlite(settings.data_dir / "nstar.db")
    try:
        url = make_url(settings.database_url)
    except ValueError:
        raise InputError(
            "NSTAR_DATABASE_URL must look like postgresql://user:password@host:5432/name."
        ) from None
    return _Sqlite(Path(url.database or "")) if url.drivername == "sqlite" else _Postgres(url)


class _Sqlite(Database):
    now = literal_column("((julianday('now') - 2440587.5) * 86400)", Double)

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)  # SQLite gives its other files this one's mode
        for suffix in ("", "-wal", "-shm"):
            make_private(Path(f"{path}{suffix}"))
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": SQLITE_SECONDS},
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure_sqlite)
        # Threads queue here, which is quicker than SQLite's sleep between tries.
        self._writer = threading.Lock()
        self._reserve = Path(f"{path}-reserve")
        self._fill_reserve()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        if not self._writer.acquire(timeout=SQLITE_SECONDS):
            raise BusyError("The database is busy.")
        try:
            with self._engine.connect() as connection:
                with connection.begin():
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    yield connection
                if connection.info.pop("scrub", False):
                    with suppress(OperationalError):  # the write itself stands
                        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self._writer.release()

    _migrating = write

    @contextmanager
    def deleting(self) -> Iterator[None]:
        self._reserve.unlink(missing_ok=True)
        try:
            yield
        finally:
            self._fill_reserve()

    def _fill_reserve(self) -> None:
        with suppress(OSError):
            self._reserve.touch(mode=0o600)
            self._reserve.write_bytes(bytes(RESERVE_BYTES))


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # transactions begin in `write` alone
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


class _Postgres(Database):
    now = literal_column("CAST(extract(epoch FROM statement_timestamp()) AS float8)", Double)

    def __init__(self, url: URL) -> None:
        try:
            from nstar.store.postgres import connect
        except ImportError:
            raise InputError(
                "PostgreSQL needs its driver, so run `pip install 'nstar[postgres]'`."
            ) from None
        self._engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            isolation_level="AUTOCOMMIT",
            pool_size=POOL_SIZE,
            max_overflow=0,
            pool_timeout=POOL_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        event.listen(self._engine, "do_connect", connect)
        self._writing = self._engine.execution_options(isolation_level="READ COMMITTED")

    def write(self) -> AbstractContextManager[Connection]:
        return self._writing.begin()

    def write_one(self) -> AbstractContextManager[Connection]:
        return self.read()

    @contextmanager
    def _migrating(self) -> Iterator[Connection]:
        """A migration, or the wait for another process's, may be long."""
        try:
            with self.write() as connection:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
                driver: Any = connection.connection.driver_connection
                driver.reply_seconds = MIGRATION_SECONDS
                lock(connection, "nstar")
                yield connection
        finally:
            self.close()  # later calls get connections with the usual deadline

"""Each owner's datasets. Equal tables share their bytes, which go with the last of them."""

import json
import uuid
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select

from nstar.errors import ConflictError, NotFoundError, UnavailableError
from nstar.jobs.work import StoredTable
from nstar.schemas.jobs import UNFINISHED, Dataset, Page
from nstar.store.database import Database
from nstar.store.storage import Storage
from nstar.store.tables import datasets, jobs


class DatasetStore:
    def __init__(self, database: Database, storage: Storage) -> None:
        self._database = database
        self._storage = storage

    def add(self, owner: str, table: StoredTable) -> Dataset:
        with self._database.write() as connection:
            return self.add_within(connection, owner, table)

    def add_within(self, connection: Connection, owner: str, table: StoredTable) -> Dataset:
        if not self._storage.exists(table.hash):
            raise UnavailableError(
                "An equal dataset was deleted at the same moment; send it again."
            )
        values = {
            "id": uuid.uuid4().hex,
            "owner": owner,
            "name": table.name,
            "hash": table.hash,
            "summary": table.summary.model_dump_json(),
            "builtin": table.builtin,
            "created_at": self._database.now,
        }
        return _dataset(
            connection.execute(insert(datasets).values(values).returning(datasets)).one()
        )

    def get(self, owner: str, dataset_id: str) -> Dataset:
        with self._database.read() as connection:
            return _dataset(owned_dataset(connection, owner, dataset_id))

    def builtin(self, owner: str, name: str) -> Dataset | None:
        with self._database.read() as connection:
            row = _first(connection, datasets.c.owner == owner, datasets.c.builtin == name)
        return None if row is None else _dataset(row)

    def list(self, owner: str, cursor: int | None, limit: int) -> Page[Dataset]:
        query = select(datasets).where(datasets.c.owner == owner)
        rows, after = self._database.page(query, datasets.c.seq, cursor, limit)
        return Page[Dataset](items=[_dataset(row) for row in rows], next_cursor=after)

    def delete(self, owner: str, dataset_id: str) -> None:
        with self._database.write() as connection:
            row = owned_dataset(connection, owner, dataset_id)
            user = connection.scalar(
                select(jobs.c.id).where(jobs.c.status.in_(UNFINISHED), jobs.c.dataset_id == row.id)
            )
            if user is not None:
                raise ConflictError(f"Job {user} is using this dataset. Cancel it, or wait for it.")
            connection.execute(delete(datasets).where(datasets.c.seq == row.seq))
            # Bytes go before the commit: if that fails, the delete can be repeated.
            self._drop_unused(connection, row.hash)
        self._database.scrub()

    def discard(self, table: StoredTable) -> None:
        """Remove the bytes of a table that was stored but will not be recorded."""
        with self._database.write() as connection:
            self._drop_unused(connection, table.hash)

    def _drop_unused(self, connection: Connection, content_hash: str) -> None:
        if _first(connection, datasets.c.hash == content_hash) is None:
            self._storage.delete(content_hash)


def owned_dataset(connection: Connection, owner: str, dataset_id: str) -> Row[Any]:
    row = None
    if dataset_id.isascii() and dataset_id.isalnum():
        row = _first(connection, datasets.c.id == dataset_id, datasets.c.owner == owner)
    if row is None:
        raise NotFoundError(
            f"There is no dataset {dataset_id!r:.80}. GET /v1/datasets lists yours."
        )
    return row


def _first(connection: Connection, *conditions: ColumnElement[bool]) -> Row[Any] | None:
    return connection.execute(select(datasets).where(*conditions).limit(1)).first()


def _dataset(row: Row[Any]) -> Dataset:
    return Dataset.model_validate(row._asdict() | json.loads(row.summary))

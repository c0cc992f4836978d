"""Tables kept by content hash, in a folder or behind any fsspec address such as S3.

Each is one Parquet file, whose metadata holds the format's version and the summary. The API
process uses this module to delete, so pandas and Arrow load only for `put` and `get`.
"""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import fsspec
from fsspec.implementations.local import LocalFileSystem

from nstar.errors import InputError, NotFoundError, UnavailableError
from nstar.settings import Settings

if TYPE_CHECKING:
    from nstar.reading.table import Table


class Storage:
    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or str(settings.data_dir / "datasets")
        try:
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise InputError(f"NSTAR_STORAGE_URL cannot be used: {error}") from error
        self._is_local = isinstance(self._files, LocalFileSystem)

    def put(self, table: "Table") -> str:
        """Stores the table whole or not at all, and returns its hash."""
        from nstar.datasets.format import content_hash, to_parquet

        digest = content_hash(table)
        if self._is_local:
            _replace(Path(self._path(digest)), to_parquet(table))
        else:  # an object store shows an object only once it is complete
            content = to_parquet(table)
            with self._reaching(digest) as path:
                self._files.pipe_file(path, content)
        return digest

    def get(self, digest: str) -> "Table":
        from nstar.datasets.format import from_parquet

        try:
            with self._reaching(digest) as path:
                content = self._files.cat_file(path)
        except FileNotFoundError:
            raise NotFoundError("The dataset is no longer in storage. Upload it again.") from None
        return from_parquet(content)

    def exists(self, digest: str) -> bool:
        with self._reaching(digest) as path:
            return bool(self._files.exists(path))

    def delete(self, digest: str) -> None:
        """Safe to repeat. Also removes what a killed `put` left of this table."""
        with suppress(FileNotFoundError), self._reaching(digest) as path:
            self._files.rm_file(path)
        if self._is_local:
            for leftover in Path(self._root).glob(f"{digest}.*.part"):
                leftover.unlink(missing_ok=True)

    @contextmanager
    def _reaching(self, digest: str) -> Iterator[str]:
        """Gives the path. A remote store's library has errors of its own for being unreachable."""
        path = self._path(digest)
        try:
            yield path
        except (OSError, MemoryError):
            raise
        except Exception as error:
            raise UnavailableError(f"The dataset storage is not answering: {error}") from error

    def _path(self, digest: str) -> str:
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise ValueError(f"{digest!r} is not a content hash")
        return f"{self._root.rstrip('/')}/{digest}.parquet"


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    part = path.with_suffix(f".{uuid.uuid4().hex}.part")
    try:
        with part.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)

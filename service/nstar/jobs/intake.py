"""Reads a file or a reference into storage. It runs in a child process, within its limits."""

from pathlib import Path

from nstar.datasets.sources.references import load_reference
from nstar.jobs.work import StoredTable
from nstar.reading.files import read_table
from nstar.schemas.tables import DatasetRef, ReadOptions
from nstar.settings import Settings
from nstar.store.storage import Storage


def store_file(path: Path, filename: str, options: ReadOptions, settings: Settings) -> StoredTable:
    table = read_table(path, filename, options, settings)
    return StoredTable(filename or "upload", Storage(settings).put(table), table.summary)


def store_reference(settings: Settings, reference: DatasetRef) -> StoredTable:
    table = load_reference(reference, settings)
    # A URL's query may hold a signature, which has no place in a name.
    name = reference.builtin or (reference.url or f"openml {reference.openml}").partition("?")[0]
    return StoredTable(name, Storage(settings).put(table), table.summary, reference.builtin)

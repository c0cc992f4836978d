"""Reads a file or a reference into storage. It runs in a child process, within its limits."""

from pathlib import Path

from nstar.datasets.sources.references import load_reference
from nstar.reading.files import read_table
from nstar.schemas.tables import DatasetRef, ReadOptions
from nstar.settings import Settings
from nstar.store.storage import Storage, StoredTable
from nstar.urls import without_secrets


def store_file(path: Path, filename: str, options: ReadOptions, settings: Settings) -> StoredTable:
    table = read_table(path, filename, options, settings)
    return StoredTable(filename or "upload", Storage(settings).put(table), table.summary)


def store_reference(settings: Settings, reference: DatasetRef) -> StoredTable:
    table = load_reference(reference, settings)
    name = reference.builtin or without_secrets(reference.url or f"openml {reference.openml}")
    return StoredTable(name, Storage(settings).put(table), table.summary, reference.builtin)

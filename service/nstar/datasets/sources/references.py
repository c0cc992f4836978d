"""Datasets that a job names instead of uploading them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from nstar.datasets.sources.allowed import check_url
from nstar.datasets.sources.builtin import load_builtin
from nstar.datasets.sources.downloads import download, download_s3
from nstar.datasets.sources.openml import load_openml
from nstar.reading.files import read_table
from nstar.reading.table import Table
from nstar.schemas.tables import DatasetRef, ReadOptions
from nstar.settings import Settings

_FIELD = "dataset.url"


def load_reference(ref: DatasetRef, settings: Settings) -> Table:
    if ref.builtin is not None:
        return load_builtin(ref.builtin)
    with TemporaryDirectory(prefix="nstar-") as folder:
        path = Path(folder, "download")
        if ref.openml is not None:
            return load_openml(ref.openml, path, settings)
        if ref.url is None:
            raise ValueError("an uploaded dataset comes from Storage")
        check_url(ref.url, settings, _FIELD)
        parts = urlsplit(ref.url)
        if parts.scheme == "s3":
            download_s3(ref.url, path, settings, _FIELD)
        else:
            download(ref.url, path, lambda url: check_url(url, settings, _FIELD), settings, _FIELD)
        filename = parts.path.rpartition("/")[2]
        return read_table(path, filename, ref.options or ReadOptions(), settings)

"""Datasets from OpenML: `GET /api/v1/json/data/{id}` describes one and links to its ARFF file."""

import hashlib
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from nstar.datasets.sources.allowed import check_url, is_under
from nstar.datasets.sources.downloads import RefusedError, download
from nstar.errors import InputError, UnavailableError
from nstar.reading.files import read_cells, unpacked_bytes
from nstar.reading.phrases import listed
from nstar.reading.table import Table, table_from_cells
from nstar.schemas.base import Notice
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings

_FIELD = "dataset.openml"


class _Description(BaseModel):
    url: str
    md5_checksum: str | None = None
    status: str = "active"
    row_id_attribute: str | list[str] | None = None
    ignore_attribute: str | list[str] | None = None

    @property
    def ignored(self) -> set[str]:
        texts = []
        for entry in (self.row_id_attribute, self.ignore_attribute):
            texts += [entry] if isinstance(entry, str) else entry or []
        return {name.strip(' "') for text in texts for name in (text, *text.split(","))}


class _Reply(BaseModel):
    data_set_description: _Description


def load_openml(number: int, path: Path, settings: Settings) -> Table:
    """`path` is where the downloads may be put."""

    def check(url: str) -> None:
        if not _is_openml(url, settings.openml_url):
            check_url(url, settings, _FIELD)

    address = f"{settings.openml_url.rstrip('/')}/api/v1/json/data/{number}"
    try:
        download(address, path, check, settings, _FIELD)
        reply = _Reply.model_validate_json(bytes(unpacked_bytes(path, settings)))
    except RefusedError as error:  # 412 is OpenML's answer for an unknown or private dataset
        raise InputError(f"OpenML has no public dataset {number}: {error}", _FIELD) from None
    except ValidationError:
        raise UnavailableError(f"OpenML's description of {number} is not valid.", _FIELD) from None

    about = reply.data_set_description
    download(about.url, path, check, settings, _FIELD)
    checksum = hashlib.md5(unpacked_bytes(path, settings), usedforsecurity=False).hexdigest()
    if about.md5_checksum not in (None, checksum):
        raise UnavailableError(f"OpenML's file for {number} fails its checksum. Try again.", _FIELD)

    options = ReadOptions(missing=[])
    cells = read_cells(path, f"OpenML dataset {number}", options, settings)
    if ignored := about.ignored.intersection(cells.headings):
        cells = cells.without(ignored)
        message = f"Left out {listed(sorted(ignored))}, which OpenML marks as not for modelling."
        cells.warnings.append(Notice(code="openml_ignored", message=message))
    if about.status != "active":
        message = f"OpenML lists dataset {number} as {about.status}, so it may have faults."
        cells.warnings.append(Notice(code="openml_inactive", message=message))
    return table_from_cells(cells, options)


def _is_openml(url: str, base: str) -> bool:
    """OpenML serves files from sibling hosts, such as api.openml.org beside www.openml.org."""
    home = urlsplit(base)
    origins = [f"{home.scheme}://{home.netloc}"]
    if home.netloc.endswith(".openml.org") and url.startswith("https://"):
        host = url.split("/")[2]
        if host == "openml.org" or host.endswith(".openml.org"):
            origins.append(f"https://{host}")
    return is_under(url, origins)

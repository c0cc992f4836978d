"""From a file to a table. The content tells the format, since a file's name may be wrong."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from bs4 import UnicodeDammit
from python_calamine import CalamineError

from nstar.datasets.cells import Cells
from nstar.datasets.delimited import read_delimited
from nstar.datasets.limits import check_bytes
from nstar.datasets.phrases import listed, quoted
from nstar.datasets.records import read_arff, read_json, read_parquet
from nstar.datasets.table import Table, table_from_cells
from nstar.datasets.workbooks import read_workbook
from nstar.errors import InputError
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings

_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_ARFF = re.compile(r"(?:\s|%.*+)*+@relation\b", re.IGNORECASE)
_JSON = re.compile(r'(?:\s|(?:```|//|#).*+)*+(?:\[\s*)?\{\s*"')
_NO_TABLE = re.compile(r"\s*(?:<!doctype|<html|<\?xml|<table|%PDF|\{\\rtf)", re.IGNORECASE)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    CalamineError,
    pa.ArrowException,
)


def read_table(path: Path, filename: str, options: ReadOptions, settings: Settings) -> Table:
    return table_from_cells(read_cells(path, filename, options, settings), options)


def read_cells(path: Path, filename: str, options: ReadOptions, settings: Settings) -> Cells:
    check_bytes(path.stat().st_size, settings)
    with path.open("rb") as file:
        try:
            return _parse(file, options, settings)
        except (InputError, MemoryError):
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{quoted(filename) if filename else 'The file'} cannot be read; it may be "
                f"damaged, cut short or protected by a password ({str(error)[:200]}).",
                "file",
            ) from error


def _parse(file: IO[bytes], options: ReadOptions, settings: Settings) -> Cells:
    data = unpack(file, settings)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or data[4:5] == b"\x15"):
        return read_parquet(data, settings)
    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_bytes(sum(part.file_size for part in archive.infolist()), settings, unpacked=True)
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return read_workbook(data, options, settings)

    text = _decode(data, options.encoding)
    del data
    text = text.replace("\0", "").removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.removesuffix("\x1a")
    if _NO_TABLE.match(text) or len(_CONTROL.findall(text, 0, 2000)) > min(len(text), 2000) / 100:
        raise InputError(
            "The file is not a table in CSV, TSV, Excel, Parquet, JSON Lines or ARFF. "
            "If it is text, set `encoding`.",
            "file",
        )
    if _ARFF.match(text):
        return read_arff(text, settings)
    if _JSON.match(text):
        return read_json(text, settings)
    return read_delimited(text, options, settings)


def unpack(file: IO[bytes], settings: Settings) -> bytes:
    start = file.read(8)
    file.seek(0)
    for signature, opener in _COMPRESSED.items():
        if re.match(signature, start):
            with opener(file) as stream:
                return _read_within_limit(stream, settings)
    if start.startswith(_ZIP):
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
            if not _WORKBOOK_PARTS.intersection(names):
                if len(names) != 1:
                    raise InputError(f"The archive holds {listed(names)}. Send one file.", "file")
                check_bytes(archive.getinfo(names[0]).file_size, settings, unpacked=True)
                with archive.open(names[0]) as stream:
                    return _read_within_limit(stream, settings)
        file.seek(0)
    return file.read()


def _read_within_limit(stream: IO[bytes], settings: Settings) -> bytes:
    """Measures first and keeps nothing, so that a refusal takes no memory."""
    size = 0
    while block := stream.read(2**20):
        size += len(block)
        check_bytes(size, settings, unpacked=True)
    stream.seek(0)
    return stream.read(size)


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    try:
        return data.decode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"The file cannot be read as {quoted(encoding)}: {str(error)[:200]}.", "encoding"
        ) from None

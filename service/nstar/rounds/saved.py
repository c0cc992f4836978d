"""A plan as one file: a zip archive of `plan.json` and its tables, in their stored form."""

import io
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel

from nstar.atomic import write_whole
from nstar.datasets.format import from_parquet, to_parquet
from nstar.errors import InputError, NstarError
from nstar.rounds.ledger import Ledger
from nstar.schemas.measurement import Measurement
from nstar.schemas.rounds import RoundRecord

FORMAT_VERSION = 1
_CONTENTS = "plan.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, pa.ArrowException, KeyError, ValueError, EOFError)


class _Version(BaseModel):
    nstar_plan: int


class _Contents(_Version):
    measurement: Measurement
    rounds: list[RoundRecord]


def save_plan(ledger: Ledger, path: Path) -> None:
    contents = _Contents(
        nstar_plan=FORMAT_VERSION, measurement=ledger.measurement, rounds=ledger.rounds
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(_CONTENTS, contents.model_dump_json(), zipfile.ZIP_DEFLATED)
        for name in ("pilot", "pool", "test"):
            if table := getattr(ledger, name):
                archive.writestr(f"{name}.parquet", to_parquet(table))
    write_whole(path.resolve(), file.getvalue())


def load_plan(path: Path) -> Ledger:
    try:
        with zipfile.ZipFile(path) as archive:
            text = archive.read(_CONTENTS)
            if _Version.model_validate_json(text).nstar_plan > FORMAT_VERSION:
                raise NstarError(f"A newer release of nstar saved {path}. Upgrade this one.")
            contents = _Contents.model_validate_json(text)
            pool, test = (
                from_parquet(archive.read(name)) if name in archive.namelist() else None
                for name in ("pool.parquet", "test.parquet")
            )
            pilot = from_parquet(archive.read("pilot.parquet"))
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a plan that `nstar plan --save` wrote, or it is damaged."
        ) from error
    return Ledger(contents.measurement, pilot, pool, test, contents.rounds)

"""Uploads: datasets, and sheets of points."""

from typing import Annotated, BinaryIO

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import Field

from nstar.api.callers import Caller, Cursor, Limit
from nstar.api.problems import documented
from nstar.schemas.jobs import Dataset, Page
from nstar.schemas.problems import validated
from nstar.schemas.tables import PointSheet, ReadOptions

router = APIRouter(prefix="/v1", tags=["Datasets"])


class Upload(ReadOptions):
    file: UploadFile
    # As JSON text, since FastAPI would take a list to mean a repeated field.
    missing: str | None = Field(None, description=ReadOptions.model_fields["missing"].description)  # type: ignore[assignment]

    def parts(self) -> tuple[BinaryIO, str, ReadOptions]:
        options = validated(ReadOptions, self.model_dump(include=set(ReadOptions.model_fields)))
        return self.file.file, self.file.filename or "", options


UploadForm = Annotated[Upload, Form(media_type="multipart/form-data")]


@router.post("/datasets", status_code=201, responses=documented(400, 413, 422, 507))
async def upload_dataset(form: UploadForm, caller: Caller, response: Response) -> Dataset:
    """Store a table, and show what was understood of it."""
    dataset = await caller.slowly(caller.service.add_dataset, caller.owner, *form.parts())
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.get("/datasets", responses=documented(422))
async def list_datasets(caller: Caller, cursor: Cursor = None, limit: Limit = 50) -> Page[Dataset]:
    return await caller.use_store(caller.service.store.datasets.list, cursor, limit)


@router.get("/datasets/{id}", responses=documented(404, 422))
async def get_dataset(id: str, caller: Caller) -> Dataset:
    return await caller.use_store(caller.service.store.datasets.get, id)


@router.delete("/datasets/{id}", status_code=204, responses=documented(404, 409, 422))
async def delete_dataset(id: str, caller: Caller) -> None:
    """Remove a dataset and its bytes. Finished jobs keep their results."""
    await caller.use_store(caller.service.store.datasets.delete, id)


@router.post("/points", responses=documented(400, 413, 422, 507))
async def read_points(form: UploadForm, caller: Caller) -> PointSheet:
    """Read measured points from a table. Nothing is stored."""
    return await caller.slowly(caller.service.read_points, *form.parts())

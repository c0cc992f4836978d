"""Uploads: datasets, and sheets of points."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile

from nstar.api.callers import Caller, Cursor, Limit
from nstar.api.problems import documented
from nstar.schemas.jobs import Dataset, Page
from nstar.schemas.tables import PointSheet, ReadOptions

router = APIRouter(prefix="/v1", tags=["Datasets"])


class Upload(ReadOptions):
    file: UploadFile

    def options(self) -> ReadOptions:
        return ReadOptions.model_construct(
            **{n: getattr(self, n) for n in ReadOptions.model_fields}
        )


UploadForm = Annotated[Upload, Form(media_type="multipart/form-data")]


@router.post("/datasets", status_code=201, responses=documented(400, 413, 422, 507))
def upload_dataset(form: UploadForm, caller: Caller, response: Response) -> Dataset:
    """Store a table, and show what was understood of it."""
    name = form.file.filename or ""
    dataset = caller.service.add_dataset(caller.owner, form.file.file, name, form.options())
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.get("/datasets", responses=documented(422))
def list_datasets(caller: Caller, cursor: Cursor = None, limit: Limit = 50) -> Page[Dataset]:
    return caller.service.store.datasets.list(caller.owner, cursor, limit)


@router.get("/datasets/{id}", responses=documented(404, 422))
def get_dataset(id: str, caller: Caller) -> Dataset:
    return caller.service.store.datasets.get(caller.owner, id)


@router.delete("/datasets/{id}", status_code=204, responses=documented(404, 409, 422))
def delete_dataset(id: str, caller: Caller) -> None:
    """Remove a dataset and its bytes. Finished jobs keep their results."""
    caller.service.store.datasets.delete(caller.owner, id)


@router.post("/points", responses=documented(400, 413, 422, 507))
def read_points(form: UploadForm, caller: Caller) -> PointSheet:
    """Read measured points from a table. Nothing is stored."""
    return caller.service.read_points(form.file.file, form.file.filename or "", form.options())

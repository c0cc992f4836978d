"""Tables, jobs and outcomes for tests of the store and the queue, which look inside none."""

from nstar.jobs.work import Measured, Planned
from nstar.schemas.jobs import JobSpec
from nstar.schemas.tables import TableSummary
from nstar.store.storage import StoredTable

SPEC = JobSpec(dataset={"openml": 1}, label="class")
MEASURED = Measured("[1]", fits=1)
TABLE = StoredTable("a", "a" * 64, TableSummary(rows=1, columns=[], preview=[], warnings=[]))


def stored_table(settings, digit="a"):
    path = settings.data_dir / "datasets" / f"{digit * 64}.parquet"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"PAR1")
    return StoredTable(digit, path.stem, TABLE.summary)


def new_job(settings, store, owner="me"):
    return store.jobs.add(owner, SPEC, store.datasets.add(owner, stored_table(settings)).id, None)


def planned(chunks):
    return Planned(["[]"] * chunks, chunks)

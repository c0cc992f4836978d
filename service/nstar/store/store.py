"""The parts of the store, opened together."""

from sqlalchemy.exc import OperationalError

from nstar.errors import UnavailableError
from nstar.jobs.queue import Queue
from nstar.settings import Settings
from nstar.store.database import Database
from nstar.store.datasets import DatasetStore
from nstar.store.jobs import JobStore
from nstar.store.storage import Storage


class Store:
    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings)
        try:
            self.database.migrate()
        except OperationalError as error:
            raise UnavailableError(f"The database cannot be opened: {error.orig}") from error
        self.datasets = DatasetStore(self.database, Storage(settings))
        self.jobs = JobStore(self.database, settings.max_queued_jobs)
        self.queue = Queue(self.database, self.datasets, settings.lease_seconds)

    def close(self) -> None:
        self.database.close()

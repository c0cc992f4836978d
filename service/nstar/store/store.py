"""The parts of the store, opened together."""

from nstar.settings import Settings
from nstar.store.database import open_database
from nstar.store.datasets import DatasetStore
from nstar.store.jobs import JobStore
from nstar.store.plans import PlanStore
from nstar.store.storage import Storage


class Store:
    def __init__(self, settings: Settings) -> None:
        self.database = open_database(settings)
        self.database.migrate()
        self.datasets = DatasetStore(self.database, Storage(settings))
        self.jobs = JobStore(self.database, settings.max_queued_jobs)
        self.plans = PlanStore(self.database, self.jobs)

    def close(self) -> None:
        self.database.close()

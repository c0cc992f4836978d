from contextlib import closing

import pytest

from nstar.jobs.queue import Queue
from nstar.settings import Settings
from nstar.store.store import Store


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = (
        request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    )
    return Settings(data_dir=tmp_path, database_url=url)


@pytest.fixture
def store(settings):
    with closing(Store(settings)) as opened:
        yield opened


@pytest.fixture
def queue(store):
    return Queue(store, lease_seconds=10)

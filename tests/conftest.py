import httpx
import pytest

from nstar import Client
from tests.servers import Api, Postgres, Redis


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """A service with default settings, shared by every test that leaves it running."""
    with Api(tmp_path_factory.mktemp("shared") / "data") as running:
        yield running


@pytest.fixture
def http(api):
    with httpx.Client(base_url=api.url, timeout=180) as client:
        yield client


@pytest.fixture
def client(api):
    with Client(api.url) as client:
        yield client


@pytest.fixture
def redis(tmp_path):
    with Redis(tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running

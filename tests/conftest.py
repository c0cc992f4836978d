import os

import fsspec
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


@pytest.fixture(scope="session")
def _s3_endpoint():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3(_s3_endpoint, monkeypatch):
    """A file system on a mock of S3, which has one bucket called `bucket`."""
    for name, value in {
        "AWS_ENDPOINT_URL": _s3_endpoint,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    files = fsspec.filesystem("s3", endpoint_url=_s3_endpoint)
    files.makedirs("bucket", exist_ok=True)
    return files

import os

import fsspec
import pytest

from nstar.reading.files import read_table
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings
from nstar.sheets.points import read_points


def _reader(function, tmp_path):
    def read(content, limits=None, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return function(path, "data.csv", ReadOptions(**options), Settings(**limits or {}))

    return read


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a table, with options as keywords."""
    return _reader(read_table, tmp_path)


@pytest.fixture
def read_sheet(tmp_path):
    return _reader(read_points, tmp_path)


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

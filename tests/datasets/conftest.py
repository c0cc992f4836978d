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

import base64

import psutil
import pytest

from nstar import settings
from nstar.errors import InputError
from nstar.machine import usable_memory
from nstar.settings import GIB, Settings, load_settings

KEY, OTHER = "9f8c1d27e04b6a35c7d2", "5b1e7a90c3f2486d1a0e"


@pytest.mark.parametrize(
    "keys",
    [
        f"Data Team:{KEY}",
        f"DataScienceDepartment Team:{KEY}",
        f"Research,Development:{KEY}",
        "team:hunter2",
        "team:",
        "a" * 40,
        f"one:{KEY},two:{KEY}",
    ],
)
def test_a_key_that_is_unsafe_stops_the_start_unshown(monkeypatch, keys):
    monkeypatch.setenv("NSTAR_API_KEYS", keys)
    with pytest.raises(InputError, match=r"^NSTAR_API_KEYS: [^;]*entry \d[^;]*$") as refusal:
        load_settings()
    assert not any(secret in refusal.value.detail for secret in (KEY, "hunter2"))


def test_a_new_key_takes_over_the_data_of_a_name_or_a_bare_key():
    def owners(keys):
        return {key.owner for key in Settings(api_keys=keys).keys}

    assert owners(f"team:{KEY}, team:{OTHER},") == {"name:team"}
    assert owners(f"was={KEY}:{OTHER}") == owners(KEY) != owners(OTHER)


@pytest.mark.parametrize("size", [30, 31, 32])
def test_a_webhook_secret_gets_its_padding(size):
    padded = "whsec_" + base64.b64encode(bytes(range(size))).decode()
    assert Settings(webhook_secret=padded.rstrip("=")).webhook_secret.get_secret_value() == padded


@pytest.mark.parametrize(
    ("group", "file", "text", "expected"),
    [
        ("0::/", "memory.max", "1000000\n", 10**6),
        ("0::/pod/app", "pod/memory.max", "1000000\n", 10**6),
        ("4:memory:/docker/1", "memory/memory.limit_in_bytes", "1000000\n", 10**6),
        ("0::/", "memory.max", "max\n", psutil.virtual_memory().total),
    ],
)
def test_memory_is_the_containers_where_it_has_a_limit(tmp_path, group, file, text, expected):
    for name, content in {"proc/self/cgroup": group, f"sys/fs/cgroup/{file}": text}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(content)
    assert usable_memory(tmp_path) == expected


@pytest.mark.parametrize(("memory", "cores", "limit"), [(64, 3, 12), (16, 16, 2), (2, 2, 1)])
def test_children_share_the_memory(monkeypatch, memory, cores, limit):
    monkeypatch.setattr(settings, "usable_memory", lambda: memory * GIB)
    assert Settings(cores=cores).max_memory_bytes == limit * GIB

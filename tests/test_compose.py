"""docker-compose.yml: valid, safe by default, and working when its commands run as processes."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from moto.server import ThreadedMotoServer

import nstar
from nstar.settings import Settings
from tests.samples import COSTS, customers
from tests.servers import Api, Worker, find_program

ROOT = Path(__file__).parents[1]
SECRETS = {"NSTAR_API_KEYS": "team:a-key-for-the-team", "POSTGRES_PASSWORD": "a/test@password"}


def compose_config(variables, folder):
    """With the variables in a .env file."""
    docker = shutil.which("docker")
    has_plugin = (
        docker
        and not subprocess.run([docker, "compose", "version"], capture_output=True).returncode
    )
    compose = [docker, "compose"] if has_plugin else [find_program("docker-compose")]
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={v}\n" for name, v in variables.items()))
    env = {name: os.environ[name] for name in ("PATH", "HOME")}
    command = [*compose, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def services_with(variables, folder):
    ended = compose_config(variables, folder)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)["services"]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return services_with(SECRETS, tmp_path_factory.mktemp("compose"))


@pytest.fixture
def s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    httpx.put(f"{endpoint}/compose").raise_for_status()
    yield f"{endpoint}/compose"
    server.stop()


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(secret, tmp_path):
    ended = compose_config({name: v for name, v in SECRETS.items() if name != secret}, tmp_path)
    assert ended.returncode != 0
    assert f"set {secret}" in ended.stderr


def test_every_setting_is_passed_on_but_workers_get_no_key(tmp_path):
    names = [f"NSTAR_{name.upper()}" for name in Settings.model_fields]
    given = {name: f"my-{name}" for name in (*names, "AWS_ACCESS_KEY_ID", "AWS_ENDPOINT_URL")}
    services = services_with(SECRETS | given, tmp_path)

    def changed(service):
        environment = services[service]["environment"]
        return {name: environment[name] for name in given if environment[name] != given[name]}

    volume = {"NSTAR_DATA_DIR": "/data"}
    assert changed("api") == volume
    assert changed("worker") == volume | {"NSTAR_API_KEYS": "", "NSTAR_WEBHOOK_SECRET": ""}


def test_only_the_api_is_published_and_all_are_checked(services):
    assert [name for name, service in services.items() if service.get("ports")] == ["api"]
    assert {name for name in services if services[name]["healthcheck"]["test"]} == {
        "api",
        "worker",
        "redis",
        "postgres",
    }


def test_its_commands_work_on_hosts_that_share_only_servers(
    services, redis, postgres, s3, tmp_path
):
    database = postgres.new_database()

    def here(text):
        """The same, with this machine's addresses for the containers'."""
        text = text.replace("postgresql://nstar@postgres/nstar", database)
        text = text.replace("redis://redis:6379/0", redis.url)
        return text.replace("0.0.0.0", "127.0.0.1").replace("8000", str(api.port))

    def command(words):
        return [Path(sys.executable).with_name(words[0]), *map(here, words[1:])]

    def is_healthy(name, process):
        check = command(services[name]["healthcheck"]["test"][1:])
        return subprocess.run(check, env=process.env, capture_output=True).returncode == 0

    shared = {"storage_url": "s3://compose/datasets"}
    api = Api(tmp_path / "api", **shared)
    hosts = [
        ("api", api),
        *(("worker", Worker(tmp_path / f"w{i}", cores=1, **shared)) for i in (1, 2)),
    ]
    with ExitStack() as stack:
        for name, process in hosts:
            process.command = command(services[name]["command"])
            passed = services[name]["environment"] | {"NSTAR_DATA_DIR": ""}
            process.env |= {key: here(value) for key, value in passed.items() if value}
            stack.enter_context(process)
            assert is_healthy(name, process)
        client = stack.enter_context(nstar.Client(api.url, "a-key-for-the-team"))
        result = client.measure(customers(), "churned", costs=COSTS)
        assert result.curves == nstar.measure(customers(), "churned", costs=COSTS).curves

        (dataset,) = client.datasets()
        assert dataset.hash in httpx.get(s3).text
        assert not list(tmp_path.rglob("*.parquet"))
        client.delete_dataset(dataset.id)
        assert dataset.hash not in httpx.get(s3).text
        redis.stop()
        assert not any(is_healthy(*host) for host in hosts[:2])

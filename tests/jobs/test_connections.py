"""Each way of naming a database or a broker works, or is refused in one sentence."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy.exc import OperationalError

from nstar.cli.main import main
from nstar.errors import UnavailableError
from nstar.jobs.broker import celery_app, check_broker
from nstar.settings import Settings
from nstar.store import postgres as driver
from nstar.store import storage
from nstar.store.store import Store
from nstar.store.tables import deletions
from tests.jobs.deployment import frozen
from tests.jobs.stand_ins import SPEC, TABLE
from tests.servers import Redis, find_program, free_port


@pytest.fixture
def refusal(monkeypatch, capsys, tmp_path):
    def run(*command, **settings):
        for name, value in ({"data_dir": tmp_path} | settings).items():
            monkeypatch.setenv(f"NSTAR_{name.upper()}", str(value))
        assert main(command) in (1, 2)
        (sentence,) = capsys.readouterr().err.splitlines()
        return sentence

    return run


def check(url):
    with celery_app(Settings(broker_url=url)) as app:
        check_broker(app)


def test_rediss_verifies_the_certificate_and_its_name(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis"
    files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([find_program("openssl"), *request.split(), *files], check=True)
    with Redis(tmp_path, tls=(certificate, key)) as redis:
        trusted = f"{redis.url}?ssl_ca_certs={certificate}"
        check(trusted)
        misnamed = trusted.replace("127.0.0.1", "localhost")
        for url in (redis.url, f"{redis.url}?ssl_cert_reqs=yes", misnamed):
            with pytest.raises(UnavailableError, match="certificate verify failed"):
                check(url)


def test_celery_variables_do_not_move_the_broker(redis, monkeypatch):
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", "memory://")
    monkeypatch.setenv("CELERY_CONFIG_MODULE", "no_such_module")
    with celery_app(Settings(broker_url=redis.url)) as app:
        check_broker(app)
        assert app.connection_for_read().port == redis.port
        assert app.conf.result_backend is None


def test_a_postgres_url_may_have_either_scheme(postgres):
    url = postgres.new_database().replace("postgresql://", "postgres://")
    with closing(Store(Settings(database_url=url))) as store:
        assert store.jobs.get("me", store.jobs.add("me", SPEC, None, None)).status == "queued"


def test_what_cannot_work_gets_one_sentence(refusal, postgres, monkeypatch):
    def checked(**settings):
        nowhere = {"broker_url": f"redis://127.0.0.1:{free_port()}"}
        return refusal("worker", "--check", **nowhere | settings)

    assert "Sentinel" in checked(broker_url="sentinel://127.0.0.1:26379")
    assert "must look like" in checked(database_url="postgresql://me:hunter2@127.0.0.1:port/db")
    assert "cannot be opened" in checked(database_url=f"postgres://127.0.0.1:{free_port()}/db")
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute("CREATE ROLE guest LOGIN")
        for right in ("CREATE", "USAGE"):
            owner.execute(f"REVOKE {right} ON SCHEMA public FROM PUBLIC")
            assert "GRANT ALL" in checked(database_url=url.replace("nstar@", "guest@"))
    monkeypatch.delitem(sys.modules, "nstar.store.postgres")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "nstar[postgres]" in checked(database_url=url)
    monkeypatch.setattr(sys, "platform", "win32")
    assert all("WSL" in refusal(command) for command in ("serve", "worker"))


def test_a_call_to_a_frozen_postgres_ends_and_the_next_one_works(postgres, monkeypatch):
    with closing(Store(Settings(database_url=postgres.new_database()))) as store:
        with store.database.write() as connection:
            connection.exec_driver_sql("SELECT 1")
        with (
            pytest.raises(OperationalError),
            store.database.write() as connection,
            monkeypatch.context() as patch,
            frozen(postgres),
        ):
            patch.setattr(driver.Connection, "reply_seconds", 0.2)
            connection.exec_driver_sql("SELECT 1")
        store.database.check()


@pytest.fixture
def silence_s3(s3, monkeypatch):
    """S3 clients made after a call reach the socket that it returns, which never answers."""
    monkeypatch.setattr(type(s3), "cachable", False)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)

        def silence():
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
            return silent

        yield silence


def test_a_call_to_a_silent_s3_ends(silence_s3, monkeypatch):
    silence_s3()
    monkeypatch.setattr(storage, "REPLY_SECONDS", 0.3)
    with pytest.raises(UnavailableError, match="was silent"):
        storage.Storage(Settings(storage_url="s3://bucket/silent")).exists(TABLE.hash)


def test_a_silent_s3_holds_up_no_write_and_its_deletion_is_finished_later(settings, s3, silence_s3):
    settings = settings.model_copy(update={"storage_url": "s3://bucket/silent"})
    path = f"bucket/silent/{TABLE.hash}.parquet"
    s3.pipe_file(path, b"PAR1")
    with closing(Store(settings)) as store:
        dataset, silent = store.datasets.add("me", TABLE), silence_s3()
        with closing(Store(settings)) as cut_off, ThreadPoolExecutor(1) as thread:
            deleting = thread.submit(cut_off.datasets.delete, "me", dataset.id)
            with silent.accept()[0], silent:
                cut_off.jobs.add("me", SPEC, None, None)
                with pytest.raises(UnavailableError, match="being deleted"):
                    store.datasets.add("you", TABLE)
                assert not deleting.done()
            deleting.result()
        assert not store.datasets.list("me", None, 9).items
        assert s3.exists(path)
        with store.database.write() as connection:
            connection.execute(deletions.update().values(lease_until=0))  # as time would
        store.datasets.tidy()
        assert not s3.exists(path)

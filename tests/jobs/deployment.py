"""A whole service as real processes, and the faults that can befall it."""

import secrets
import signal
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
import psutil
from redis import Redis as RedisClient

from nstar import Client
from nstar.settings import Settings
from nstar.store.store import Store
from tests.servers import Api, Postgres, Redis, Worker, wait_until

OUTAGE_SECONDS = 1
KEYS = [f"{team}:{secrets.token_hex(24)}" for team in ("ours", "theirs")]


class Deployment(ExitStack):
    """`local`: one API on SQLite. `celery`: an API and workers on Redis and PostgreSQL."""

    def __init__(self, backend, folder, workers=1, **settings):
        super().__init__()
        self.folder, self.settings = folder, {"lease_seconds": 3} | settings
        self._backend, self._worker_count = backend, workers
        self.redis = self.postgres = None
        self.workers = []

    def __enter__(self):
        try:
            if self._backend == "celery":
                self.redis = self.enter_context(Redis(self.folder))
                self.postgres = self.enter_context(Postgres())
                self.settings |= {
                    "broker_url": self.redis.url,
                    "database_url": self.postgres.new_database(),
                }
                self.workers = [
                    self.enter_context(Worker(self.folder / "data", **self.settings))
                    for _ in range(self._worker_count)
                ]
            self.api = self.enter_context(self.another_api())
        except BaseException:
            self.close()
            raise
        self.key = KEYS[0] if "api_keys" in self.settings else None
        self.client = self.enter_context(Client(self.api.url, self.key))
        self.runner = self.workers[0] if self.workers else self.api
        return self

    def another_api(self):
        return Api(self.folder / "data", **self.settings)

    def children(self):
        """The processes that run chunks, which are forked from the runner's own children."""
        found = []
        for process in self.runner.descendants():
            with suppress(psutil.NoSuchProcess):
                if process.ppid() != self.runner.process.pid:
                    found.append(process)
        return found

    def cpu_seconds(self):
        """Of the children that are alive."""
        return cpu_seconds(self.children())

    def http(self):
        headers = {"X-API-Key": self.key} if self.key else {}
        return httpx.Client(base_url=self.api.url, headers=headers, timeout=30)

    def open_store(self):
        url = self.settings.get("database_url")
        return closing(Store(Settings(data_dir=self.api.data_dir, database_url=url)))


def cpu_seconds(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _restart(process, end):
    descendants = process.descendants()
    end()
    wait_until(lambda: all(map(has_ended, descendants)), 10, "children to end with their parent")
    process.start()


def kill_children(deployment):
    for child in deployment.children():
        with suppress(psutil.NoSuchProcess):
            child.kill()


def kill_fork_server(deployment):
    for server in {child.parent() for child in deployment.children()}:
        server.kill()


def kill_api(deployment):
    _restart(deployment.api, deployment.api.kill)


def terminate_runner(deployment):
    def terminate():
        deployment.runner.process.terminate()
        assert deployment.runner.process.wait(15) in (0, -signal.SIGTERM)

    _restart(deployment.runner, terminate)


def kill_worker(deployment):
    _restart(deployment.runner, deployment.runner.kill)


def kill_redis(deployment):
    deployment.redis.kill()
    time.sleep(OUTAGE_SECONDS)
    deployment.redis.start()


def kill_postgres(deployment):
    deployment.postgres.kill()
    time.sleep(OUTAGE_SECONDS)
    deployment.postgres.start()


@contextmanager
def frozen(server):
    """With its descendants, since PostgreSQL has a process for each connection."""
    processes = [psutil.Process(server.process.pid), *server.descendants()]

    def send(number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


@contextmanager
def every_message_twice(redis):
    """Watches the broker and sends each task again. Gives the set of messages that it copied."""
    copied, client = set(), RedisClient.from_url(redis.url)

    def copy(monitor):
        for event in monitor.listen():
            command, _, message = event["command"].partition(" nstar ")
            if command == "ECHO":
                return
            if command == "LPUSH" and message not in copied:
                copied.add(message)
                client.lpush("nstar", message)

    with client, client.monitor() as monitor:
        copier = threading.Thread(target=copy, args=(monitor,))
        copier.start()
        try:
            yield copied
        finally:
            client.echo("nstar stop")
            copier.join()

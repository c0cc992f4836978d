"""Real processes on free loopback ports, for tests and benchmarks: nstar, Redis and PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, what="the condition", pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)
    return value


def find_program(name, *folders):
    """Skips the test where the program is absent, but fails it with CI=true."""
    path = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


class Process:
    """A program that can be started, stopped or killed, and started again."""

    user = None

    def __init__(self, command, log, env=None):
        self.command, self.log, self.env = [str(part) for part in command], Path(log), env
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def is_ready(self):
        return True

    def start(self):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.env, user=self.user, cwd="/"
            )

        def ready():
            assert self.process.poll() is None, f"{self.command} ended:\n{self.output()[-3000:]}"
            return self.is_ready()

        try:
            wait_until(ready, 120, f"{self.command[:4]} to start")
        except BaseException:
            self.kill()
            raise
        return self

    def output(self):
        """What it has written since it last started."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(how)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            self.kill()


def nstar_environment(data_dir, **settings):
    """This process's environment, with only the given NSTAR_ settings."""
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("NSTAR_")}
    chosen = {"data_dir": data_dir, "cores": 2} | settings
    return inherited | {f"NSTAR_{name.upper()}": str(value) for name, value in chosen.items()}


class Api(Process):
    """`nstar serve`. Keywords are settings: `broker_url=...` sets NSTAR_BROKER_URL."""

    def __init__(self, data_dir, **settings):
        self.data_dir, self.port = Path(data_dir), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = [sys.executable, "-m", "nstar", "serve", "--port", self.port]
        log = self.data_dir.with_name(f"{self.data_dir.name}-api-{self.port}.log")
        super().__init__(command, log, nstar_environment(data_dir, **settings))

    def is_ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=False).is_success
        return False


class Worker(Process):
    def __init__(self, data_dir, **settings):
        log = Path(data_dir).with_name(f"{Path(data_dir).name}-worker-{id(self)}.log")
        command = [sys.executable, "-m", "nstar", "worker"]
        super().__init__(command, log, nstar_environment(data_dir, **settings))

    def is_ready(self):
        return "worker ready" in self.output()


class Redis(Process):
    """Without persistence, so a restart loses every message. `tls` is a certificate and its key."""

    def __init__(self, folder, tls=None):
        self.port = free_port()
        self.url = f"{'rediss' if tls else 'redis'}://127.0.0.1:{self.port}/0"
        options = ["--bind", "127.0.0.1", "--save", "", "--dir", folder]
        options += ["--port", 0 if tls else self.port]
        if tls:
            options += ["--tls-port", self.port, "--tls-auth-clients", "no"]
            options += ["--tls-cert-file", tls[0], "--tls-key-file", tls[1]]
        super().__init__([find_program("redis-server"), *options], Path(folder) / "redis.log")

    def is_ready(self):
        return "Ready to accept connections" in self.output()


class Postgres(Process):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self):
        initdb = Path(find_program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve()
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="nstar-postgres-")), free_port()
        self._databases = 0
        if self.user:
            shutil.chown(self.folder, self.user)
        data = self.folder / "data"
        setup = [initdb, "-D", data, "-U", "nstar", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, user=self.user, cwd="/")
        options = ["-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", self.folder]
        super().__init__([initdb.with_name("postgres"), *options], self.folder / "postgres.log")

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)  # without writing out what is about to be removed
        shutil.rmtree(self.folder)

    def is_ready(self):
        return "ready to accept connections" in self.output()

    def kill(self):
        """With its backends, since a new server will not start while any is left."""
        backends = self.descendants() if self.process.poll() is None else []
        super().kill()
        for backend in backends:
            with suppress(psutil.NoSuchProcess):
                backend.kill()

    def new_database(self):
        import psycopg

        self._databases += 1
        server = f"postgresql://nstar@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE nstar{self._databases}")
        return f"{server}/nstar{self._databases}"

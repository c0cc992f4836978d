"""The service under load, with a full store, and under random kills.

    python -m benchmarks.operations [load] [store] [response] [kills]

It starts its own servers on loopback. `load` needs wrk; the others need Redis and PostgreSQL,
unless BACKENDS=local is set.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
import uuid
from contextlib import closing
from itertools import islice
from pathlib import Path

import httpx
import psutil
from sqlalchemy import insert, select

import nstar
from benchmarks.endpoints import bodies
from benchmarks.tables import heading, row, timed
from nstar.settings import Settings
from nstar.store.store import Store
from nstar.store.tables import job_tags, jobs
from tests.jobs import deployment as faults
from tests.jobs.deployment import Deployment
from tests.samples import ENDLESS_JOB, QUICK_JOB, customers
from tests.servers import wait_until

LOAD_SECONDS, CONNECTIONS = 60, 64
JOBS, KILLS = 200, 100
BACKENDS = os.environ.get("BACKENDS", "local celery").split()


def deployments(**settings):
    for backend in BACKENDS:
        with (
            tempfile.TemporaryDirectory() as name,
            Deployment(backend, Path(name), **settings) as service,
        ):
            service.client.wait(service.client.submit(**QUICK_JOB).id, progress=False)
            yield backend, service


def keep_every_core_busy(service):
    idle, job = service.cpu_seconds(), service.client.submit(**ENDLESS_JOB)
    wait_until(lambda: service.cpu_seconds() > idle + 3)
    return job


def load():
    """The maths endpoints in turn, 15 points and `auto`, while a job fills every core."""
    with tempfile.TemporaryDirectory() as name, Deployment("local", Path(name)) as service:
        job = keep_every_core_busy(service)
        requests = ", ".join(
            f'{{"/v1/{path}", [==[{json.dumps(body)}]==]}}' for path, body in bodies(15).items()
        )
        script = Path(name) / "mix.lua"
        script.write_text(
            f"local all, i = {{{requests}}}, 0\n"
            "request = function() i = i % #all + 1 "
            'return wrk.format("POST", all[i][1], nil, all[i][2]) end\n'
        )
        api = psutil.Process(service.api.process.pid)

        def run(seconds):
            command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--latency", "-s", script]
            return subprocess.check_output(
                [*command, service.api.url], text=True
            ), api.memory_info().rss

        (_, before), (report, after) = run(5), run(LOAD_SECONDS)
        assert service.client.job(job.id).status == "running"
    failed = sum(map(int, re.findall(r"(?:responses:|connect|read|write|timeout) (\d+)", report)))
    patterns = r"(\d+) requests in", r"50%\s+(\S+)", r"99%\s+(\S+)"
    count, p50, p99 = (re.search(pattern, report)[1] for pattern in patterns)
    print(heading("Requests", "Errors", "p50", "p99", "API memory before, MB", "After, MB"))
    print(row(f"{int(count):,}", failed, p50, p99, before / 1e6, after / 1e6))


def store():
    """Median milliseconds over HTTP. The store is filled with copies of a real job."""
    print(heading("Database", "Jobs", "List", "By status", "By tag", "Poll", "Submit", "Metrics"))
    for _, service in deployments():
        settings = Settings(
            data_dir=service.api.data_dir, database_url=service.settings.get("database_url")
        )
        with closing(Store(settings)) as opened, httpx.Client(base_url=service.api.url) as http:
            (job,) = service.client.jobs()
            for have, want in ((1, 100), (100, 100_000)):
                copy_job(opened.database, want - have)
                paths = ["jobs", "jobs?status=succeeded", "jobs?tag=copy", f"jobs/{job.id}"]
                times = [median_ms(http.get, f"/v1/{path}") for path in paths]
                submit = median_ms(http.post, "/v1/jobs", json=QUICK_JOB, runs=15)
                for each in islice(service.client.jobs(), 15):
                    service.client.wait(each.id, progress=False)
                name = "PostgreSQL" if service.postgres else "SQLite"
                print(row(name, f"{want:,}", *times, submit, median_ms(http.get, "/metrics")))


def copy_job(database, count):
    with database.write() as connection:
        original = connection.execute(select(jobs).order_by(jobs.c.seq).limit(1)).one()._asdict()
        del original["seq"]
        copies = [
            original | {"id": uuid.uuid4().hex, "idempotency_key": None} for _ in range(count)
        ]
        made = connection.scalars(insert(jobs).returning(jobs.c.seq), copies).all()
        connection.execute(
            insert(job_tags), [{"job_seq": s, "owner": "", "tag": "copy"} for s in made]
        )
    with database.write() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")  # as autovacuum would have done by then


def median_ms(call, *args, runs=100, **options):
    replies = [timed(call, *args, **options) for _ in range(runs)]
    assert all(reply.is_success for _, reply in replies)
    return 1e3 * statistics.median(seconds for seconds, _ in replies)


def response():
    """The worst of five tries, in seconds, while fits that take minutes fill every core."""
    print(heading("Back end", "A small job starts", "and ends", "Cancel frees the CPU"))
    for backend, service in deployments():
        client, tries = service.client, []
        for _ in range(5):
            endless = keep_every_core_busy(service)
            small = client.job(client.submit(**QUICK_JOB).id, wait=60)
            busy = [child for child in service.children() if child.cpu_percent(0.2) > 20]
            assert len(busy) == 2
            started = time.monotonic()
            client.cancel(endless.id)
            wait_until(lambda busy=busy: all(map(faults.has_ended, busy)), pause=0.01)
            waits = [
                (at - small.created_at).total_seconds()
                for at in (small.started_at, small.finished_at)
            ]
            tries.append([*waits, time.monotonic() - started])
        print(row(backend, *map(max, zip(*tries, strict=True))))


def kills():
    """Two jobs are submitted before each kill -9, and every curve must equal an undisturbed one."""
    job = {
        "label": "churned",
        "learners": [{"name": "c45"}],
        "protocol": {"name": "holdout", "repeats": 100},
    }
    frame, rng = customers(1000), random.Random(0)
    expected = [nstar.measure(frame, **job, seed=seed, progress=False).curves for seed in range(5)]
    print(
        heading(
            "Back end",
            "Jobs",
            "Kills",
            "With work under way",
            "Lost or failed",
            "Curves that differ",
            "Minutes",
        )
    )
    for backend, service in deployments():
        client, started, ids, mid_work = service.client, time.monotonic(), [], 0
        choices = [faults.kill_children, faults.kill_children, faults.kill_api]
        if service.workers:
            choices += [faults.kill_worker, faults.kill_redis, faults.kill_postgres]
        dataset = client.upload(frame)
        for _ in range(KILLS):
            for _ in range(JOBS // KILLS):
                ids.append(client.submit(dataset, **job, seed=len(ids) % 5).id)
            time.sleep(rng.uniform(0, 0.5))
            mid_work += not client.job(ids[-1]).finished
            rng.choice(choices)(service)
        ended = [client.job(job_id, wait=300) for job_id in ids]
        lost = sum(each.status != "succeeded" for each in ended)
        differ = sum(e.result.curves != expected[i % 5] for i, e in enumerate(ended) if e.result)
        print(
            row(backend, len(ids), KILLS, mid_work, lost, differ, (time.monotonic() - started) / 60)
        )
        for each in ended:
            if each.error:
                print(each.error.detail)


def main():
    parts = {part.__name__: part for part in (load, store, response, kills)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    for part in parser.parse_args().parts or parts:
        parts[part]()
        print(flush=True)


if __name__ == "__main__":
    main()

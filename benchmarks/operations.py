"""The service under load, with a full store, and under random kills.

    python -m benchmarks.operations [load] [store] [response] [sharing] [slots] [kills]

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
import sys
import tempfile
import time
import uuid
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import insert, select

import nstar
from benchmarks import sleeping
from benchmarks.endpoints import bodies
from benchmarks.tables import heading, row, timed
from nstar.store.tables import job_documents, job_tags, jobs
from tests.jobs import deployment as faults
from tests.jobs.deployment import KEYS, Deployment
from tests.samples import ENDLESS_JOB, QUICK_JOB, customers
from tests.servers import Worker, wait_until

LOAD_SECONDS, CONNECTIONS = 60, 64
JOBS, KILLS = 200, 100
WORKERS, CORES_EACH, SLOTS_SECONDS = 4, 16, 20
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
        with service.open_store() as opened, service.http() as http:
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
        documents = select(job_documents).filter_by(job_seq=original.pop("seq"))
        document = connection.execute(documents).one()._asdict()
        copies = [
            original | {"id": uuid.uuid4().hex, "idempotency_key": None} for _ in range(count)
        ]
        made = connection.scalars(insert(jobs).returning(jobs.c.seq), copies).all()
        connection.execute(insert(job_documents), [document | {"job_seq": s} for s in made])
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
            tries.append([*waits(small), time.monotonic() - started])
        print(row(backend, *map(max, zip(*tries, strict=True))))


def sharing():
    """The worst of five tries, in seconds, for one key's small job behind another's 60 jobs."""
    print(heading("Back end", "The 60 jobs' fits", "A small job starts", "and ends"))
    many_fits = QUICK_JOB | {"protocol": {"name": "holdout", "repeats": 1000}}
    for backend, service in deployments(api_keys=",".join(KEYS)):
        with nstar.Client(service.api.url, KEYS[1]) as crowd:
            for fits, job in (("short", many_fits), ("minutes long", ENDLESS_JOB)):
                ids = [crowd.submit(**job).id for _ in range(60)]
                client = service.client
                tries = [
                    waits(client.job(client.submit(**QUICK_JOB).id, wait=60)) for _ in range(5)
                ]
                assert not crowd.job(ids[-1]).finished
                print(row(backend, fits, *map(max, zip(*tries, strict=True))))
                for job_id in ids:
                    crowd.delete_job(job_id)


def waits(job):
    return [(at - job.created_at).total_seconds() for at in (job.started_at, job.finished_at)]


def slots():
    """The share of 64 slots' time spent in half-second chunks that sleep, once all have begun."""
    print(heading("Jobs", "Slots", "Busy, %", "Most chunks at once", "CPU for a chunk, ms"))
    with tempfile.TemporaryDirectory() as name, Deployment("celery", Path(name), 0) as service:
        log, cores = service.api.data_dir / sleeping.LOG, WORKERS * CORES_EACH
        for _ in range(WORKERS):
            worker = Worker(service.api.data_dir, **service.settings, cores=CORES_EACH)
            worker.command = [sys.executable, "-m", sleeping.__name__]
            worker.env["PYTHONPATH"] = os.pathsep.join(sys.path)
            service.enter_context(worker)
        for count in (1, 20):
            ids = [
                service.client.submit(**QUICK_JOB, seed=20_000 // count).id for _ in range(count)
            ]
            log.write_text("")
            wait_until(lambda: log.read_text().count("\n") > 10 * cores, pause=0.5)
            start, cpu_before = time.time(), family_cpu_seconds()
            time.sleep(SLOTS_SECONDS)
            end, cpu = time.time(), family_cpu_seconds() - cpu_before
            time.sleep(2 * sleeping.CHUNK_SECONDS)
            for job_id in ids:
                service.client.delete_job(job_id)
            began, ended = np.loadtxt(log).clip(start, end).T
            seconds = (ended - began).sum()
            most = max(((began <= at) & (at < ended)).sum() for at in np.unique(began))
            busy, chunks = seconds / cores / (end - start), seconds / sleeping.CHUNK_SECONDS
            print(row(count, cores, 100 * busy, int(most), 1e3 * cpu / chunks))


def family_cpu_seconds():
    """Of the API, the workers, their children, Redis and PostgreSQL."""
    return faults.cpu_seconds(psutil.Process().children(recursive=True))


def kills():
    """Two jobs are submitted before each kill -9, and every curve must equal an undisturbed one."""
    job = {
        "label": "churned",
        "learners": [{"name": "c45"}],
        "protocol": {"name": "holdout", "repeats": 20},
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
    parts = {part.__name__: part for part in (load, store, response, sharing, slots, kills)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    for part in parser.parse_args().parts or parts:
        parts[part]()
        print(flush=True)


if __name__ == "__main__":
    main()

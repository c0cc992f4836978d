"""A Celery worker. Its threads hold leases, and each runs its chunks in a child process."""

import os
from contextlib import closing

import structlog
from celery import signals

from nstar.jobs.broker import CHUNK_TASK, Broker, celery_app, worker_name
from nstar.jobs.queue import Queue
from nstar.jobs.runner import Runner, slots
from nstar.settings import Settings
from nstar.store.store import Store

log = structlog.get_logger()


def run_worker(settings: Settings) -> int:
    """Work until told to stop, and return the exit code."""
    app = celery_app(settings)
    queue = Queue(Store(settings), settings.lease_seconds)
    runner = Runner(settings, queue)

    def run_chunk() -> bool:
        return runner.run_chunk()

    app.task(run_chunk, name=CHUNK_TASK)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps nstar's own logging
    signals.worker_ready.connect(lambda **_: log.info("worker ready"), weak=False)
    signals.worker_shutting_down.connect(lambda **_: runner.stop(), weak=False)
    worker = app.Worker(
        hostname=worker_name(os.getpid()),
        pool_cls="threads",
        concurrency=slots(settings),
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
    )
    runner.start()
    with closing(Broker(app, queue)):
        worker.start()
    return int(worker.exitcode or 0)

"""A Celery worker. Its threads hold leases, and each runs its chunks in a child process."""

import structlog
from celery import signals

from nstar.jobs.broker import WORK_TASK, Broker, celery_app
from nstar.jobs.runner import Runner, slots
from nstar.settings import Settings
from nstar.store.store import Store

log = structlog.get_logger()


def run_worker(settings: Settings) -> int:
    """Work until told to stop, and return the exit code."""
    app = celery_app(settings)
    runner = Runner(settings, Store(settings).queue, Broker(app).wake)

    def work() -> None:
        runner.work()

    app.task(work, name=WORK_TASK)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps nstar's own logging
    signals.worker_ready.connect(lambda **_: log.info("worker ready"), weak=False)
    signals.worker_shutting_down.connect(lambda **_: runner.stop(), weak=False)
    worker = app.Worker(
        pool_cls="threads",
        concurrency=slots(settings),
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    runner.start()
    worker.start()
    return int(worker.exitcode or 0)

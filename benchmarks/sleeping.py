"""`nstar worker`, but with chunks that sleep, so that one machine can stand for many cores.

A job's seed is its number of chunks. Each chunk adds its start and end to a log.
"""

import json
import sys
import time

from nstar.cli import services
from nstar.cli.main import main
from nstar.jobs import runner
from nstar.jobs.work import Measured, Planned

CHUNK_SECONDS = 0.5
LOG = "chunks.log"


def run_chunk(settings, claim):
    if claim.trials is None:  # each review plans more, so the job lasts until it is deleted
        count = json.loads(claim.spec)["seed"]
        return Planned(["[]"] * count, count)
    started = time.time()
    time.sleep(CHUNK_SECONDS)
    with (settings.data_dir / LOG).open("a") as log:
        log.write(f"{started} {time.time()}\n")
    return Measured("[]", 1)


if __name__ == "__main__":
    runner.RUN_CHUNK = "benchmarks.sleeping:run_chunk"
    runner.WARM_UP = "time:time"
    services.MEASURING = ("benchmarks.sleeping",)
    sys.exit(main(["worker"]))

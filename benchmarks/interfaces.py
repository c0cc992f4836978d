"""Seconds from a file to advice through each interface, with the default learner.

    python -m benchmarks.interfaces DATA_FOLDER

The peer is the same upload and job over plain HTTP. Each figure is the median of three.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import httpx

import nstar
from benchmarks.tables import heading, row, timed
from tests.samples import COSTS, run_job
from tests.servers import Api

NSTAR = Path(sys.executable).with_name("nstar")
PRICES = [f"--{name.replace('_', '-')}={value}" for name, value in COSTS.items()]


def median_seconds(function, *args, **options):
    return statistics.median(timed(function, *args, **options)[0] for _ in range(3))


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def over_http(http, path):
    dataset = http.post("/v1/datasets", files={"file": path.read_bytes()}).json()
    spec = {"dataset": {"id": dataset["id"]}, "label": "class", "costs": COSTS}
    assert run_job(http, spec)["status"] == "succeeded"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    files = [
        parser.parse_args().folder / name for name in ("vote.csv", "kr-vs-kp.csv", "adult.csv.gz")
    ]
    with tempfile.TemporaryDirectory() as name, Api(Path(name) / "data") as api:
        measuring = {"label": "class", "costs": COSTS, "progress": False}
        ways = {
            "HTTP": partial(over_http, httpx.Client(base_url=api.url, timeout=600)),
            "`Client.measure`": partial(nstar.Client(api.url).measure, **measuring),
            "`nstar.measure`": partial(nstar.measure, **measuring),
            "`nstar plan`": partial(run, NSTAR, "plan", "--label=class", *PRICES),
            "`nstar plan --url`": partial(
                run, NSTAR, "plan", "--label=class", *PRICES, "--url", api.url
            ),
        }
        print(heading("Interface", *(path.name.partition(".")[0] for path in files)))
        peer = None
        for way, measure in ways.items():
            times = [median_seconds(measure, path) for path in files]
            peer = peer or times
            print(row(way, *(f"{t:.2f} ({t / p:.1f}×)" for t, p in zip(times, peer, strict=True))))

        sheet = Path(name) / "points.csv"
        sheet.write_text("n,err\n100,0.2\n400,0.1\n1600,0.05\n")
        print("\n" + heading("Start-up", "Seconds"))
        for code in ("pass", "import nstar", "from nstar import Client"):
            print(row(f"`python -c '{code}'`", median_seconds(run, sys.executable, "-c", code)))
        print(row("`nstar --help`", median_seconds(run, NSTAR, "--help")))
        print(
            row(
                "`nstar plan` on a sheet of points",
                median_seconds(run, NSTAR, "plan", sheet, *PRICES),
            )
        )


if __name__ == "__main__":
    main()

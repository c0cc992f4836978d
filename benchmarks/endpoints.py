"""Each mathematics endpoint's rate, as a ratio to a bare FastAPI echo of the same body.

    python -m benchmarks.endpoints [--seconds 2] [--rounds 3] [--only optimize]

It starts `nstar serve` and the echo, one uvicorn worker each, and loads them in turn with wrk.
The rate is requests for each second of the server's CPU time, so that the load generator and
anything else on the machine count as little as they can. Each figure is the best of the rounds.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
from fastapi import FastAPI

from tests.servers import Api

ROOT = Path(__file__).parents[1]
POINTS = (15, 10_000)
METHODS = ("power", "auto")
COSTS = {"per_example": 1, "per_error": 2, "score_set_size": 100_000}

echo = FastAPI()


@echo.post("/echo")
async def echo_body(body: dict):
    return body


@echo.get("/healthz")
async def health():
    return {}


def curve(count, a=2.0, b=0.45, floor=0.03):
    noise = np.random.default_rng(0).normal(0, 0.03, count)
    n = np.arange(1, count + 1) * max(1500 // count, 1) + 30
    err = (a * n**-b + floor) * np.exp(noise)
    return [{"n": int(size), "err": round(e, 5)} for size, e in zip(n, err, strict=True)]


def bodies(count):
    points = curve(count)
    last = points[-1]["n"]
    rivals = [
        {"learner": "one", "points": curve(count - count // 2)},
        {"learner": "other", "points": curve(count // 2, a=0.5, b=0.2)},
    ]
    new_points = [{"n": 2 * last, "err": 0.85 * points[-1]["err"]}]
    return {
        "fit": {"points": points},
        "project": {"points": points, "sizes": [2 * last, 4 * last, 8 * last]},
        "optimize": {"points": points, "costs": COSTS, "owned": last},
        "target": {"points": points, "target_err": 0.8 * points[-1]["err"]},
        "backtest": {"points": points},
        "progressive": {"points": points, "costs": COSTS},
        "review": {"points": points, "new_points": new_points},
        "compare": {"curves": rivals, "costs": COSTS, "owned": last},
    }


class Echo(Api):
    def __init__(self, folder):
        super().__init__(folder)
        self.command = [sys.executable, "-m", "uvicorn", "benchmarks.endpoints:echo"]
        self.command += ["--port", str(self.port), "--no-access-log", "--app-dir", str(ROOT)]


def rate(server, path, body, seconds, folder):
    """Requests for each CPU second."""
    url, process = server.url + path, psutil.Process(server.process.pid)
    script = folder / "post.lua"
    script.write_text(
        'wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\n'
        f"wrk.body = [==[{json.dumps(body)}]==]\n"
    )
    connections = 8 if script.stat().st_size < 10_000 else 1
    before = sum(process.cpu_times()[:2])
    load = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "--timeout",
        "30s",
        "-s",
        script,
        url,
    ]
    report = subprocess.run(load, capture_output=True, text=True, check=True).stdout
    spent = sum(process.cpu_times()[:2]) - before
    if "Non-2xx" in report:
        sys.exit(f"{url} refused the request.")
    return int(re.search(r"(\d+) requests in", report)[1]) / spent


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--points", type=int, nargs="+", default=POINTS)
    parser.add_argument("--only", nargs="+", choices=list(bodies(4)), default=list(bodies(4)))
    args = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("This needs wrk, which Debian and Homebrew both package.")

    with (
        tempfile.TemporaryDirectory() as name,
        Api(Path(name) / "data") as service,
        Echo(Path(name) / "echo") as peer,
    ):
        print("| Endpoint | Points | Echo, requests/s | `power` / echo | `auto` / echo |")
        print("|---|--:|--:|--:|--:|")
        for count in args.points:
            for path, body in bodies(count).items():
                if path not in args.only:
                    continue
                loads = [(peer, "/echo", body | {"method": METHODS[0]})]
                loads += [(service, f"/v1/{path}", body | {"method": m}) for m in METHODS]
                rounds = [
                    [rate(*load, args.seconds, Path(name)) for load in loads]
                    for _ in range(args.rounds)
                ]
                base, *rates = np.max(rounds, axis=0)
                ratios = " | ".join(f"{ours / base:.2f}" for ours in rates)
                print(f"| `/v1/{path}` | {count:,} | {base:,.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()

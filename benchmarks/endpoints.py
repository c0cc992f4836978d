"""Each mathematics endpoint's rate, as a ratio to a bare FastAPI echo of the same body.

    python benchmarks/endpoints.py [--seconds 2] [--rounds 3] [--only optimize]

It starts `nstar serve` and the echo, one uvicorn worker each, and loads them in turn with wrk.
The rate is requests for each second of the server's CPU time, so that the load generator and
anything else on the machine count as little as they can. Each figure is the best of the rounds.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import psutil
from fastapi import FastAPI

POINTS = (15, 10_000)
METHODS = ("power", "auto")
COSTS = {"per_example": 1, "per_error": 2, "score_set_size": 100_000}

echo = FastAPI()


@echo.post("/echo")
async def echo_body(body: dict):
    return body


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


@contextmanager
def server(command, environment):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen(
        [*command, "--port", str(port)],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 60
    try:
        while True:
            try:
                httpx.get(f"{url}/healthz", trust_env=False)
                break
            except httpx.TransportError:
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{' '.join(command)} did not start.")
                time.sleep(0.2)
        yield url, psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait()


def rate(url, process, body, seconds, folder):
    """Requests for each CPU second."""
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

    programs = Path(sys.executable).parent
    bare = [str(programs / "uvicorn"), "endpoints:echo", "--no-access-log"]
    bare += ["--app-dir", str(Path(__file__).parent)]
    with (
        tempfile.TemporaryDirectory() as name,
        server([str(programs / "nstar"), "serve"], {"NSTAR_DATA_DIR": name}) as (url, service),
        server(bare, {}) as (echo_url, peer),
    ):
        print("| Endpoint | Points | Echo, requests/s | `power` / echo | `auto` / echo |")
        print("|---|--:|--:|--:|--:|")
        for count in args.points:
            for path, body in bodies(count).items():
                if path not in args.only:
                    continue
                loads = [(f"{echo_url}/echo", peer, body | {"method": METHODS[0]})]
                loads += [(f"{url}/v1/{path}", service, body | {"method": m}) for m in METHODS]
                rounds = [
                    [rate(*load, args.seconds, Path(name)) for load in loads]
                    for _ in range(args.rounds)
                ]
                base, *rates = np.max(rounds, axis=0)
                ratios = " | ".join(f"{ours / base:.2f}" for ours in rates)
                print(f"| `/v1/{path}` | {count:,} | {base:,.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()

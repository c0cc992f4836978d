"""Time and memory of reading a clean CSV, beside pandas.read_csv.

    python -m benchmarks.reading [--megabytes 10 100] [--repeats 3]

Each reading runs in a fresh process. Time is the least CPU time of the repeats, without imports.
Memory is how far the reading raised the process's peak. nstar's figures include typing every
column and counting its missing and distinct values.
"""

import argparse
import csv
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nstar.reading.files import read_table
from nstar.schemas.tables import ReadOptions
from nstar.settings import Settings

SETTINGS = Settings()
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def numbers(rng, rows):
    return {f"x{j}": rng.normal(size=rows).round(6) for j in range(20)}


def small_integers(rng, rows):
    return {f"x{j}": rng.integers(16, size=rows) for j in range(20)}


def categories(rng, rows):
    return {f"x{j}": rng.choice(["red", "green", "blue", "yellow"], rows) for j in range(20)}


def mixed(rng, rows):
    amounts = rng.lognormal(5, 2, size=(6, rows)).round(2)
    return {
        "id": np.arange(rows),
        "day": np.datetime64("2020-01-01", "D") + rng.integers(1500, size=rows),
        "city": np.char.add("Town ", rng.integers(5000, size=rows).astype(str)),
        "note": rng.choice(["on time", "late, again", "Zürich office"], rows),
        **{f"count{j}": rng.poisson(30, rows) for j in range(4)},
        **{f"sum{j}": np.where(x < 20, np.nan, x) for j, x in enumerate(amounts)},
    }


def wide(rng, rows):
    return {f"x{j}": rng.normal(size=rows).round(4) for j in range(2000)}


SHAPES = {
    "20 numbers": numbers,
    "20 small integers": small_integers,
    "20 categories": categories,
    "Mixed, with gaps, dates and quotes": mixed,
    "2,000 numbers": wide,
    "20 numbers, all quoted": numbers,
    "20 categories, all quoted": categories,
}


def write(path, name, megabytes):
    shape, quoting = SHAPES[name], csv.QUOTE_ALL if "all quoted" in name else csv.QUOTE_MINIMAL
    rng = np.random.default_rng(0)
    rows = 100
    with path.open("w", encoding="utf-8", newline="") as file:
        while (left := megabytes * 10**6 - file.tell()) > 0:
            start = file.tell()
            frame = pd.DataFrame(shape(rng, rows) | {"class": rng.choice(["no", "yes"], rows)})
            frame.to_csv(file, index=False, header=not start, lineterminator="\n", quoting=quoting)
            rows = max(10, int(min(left / 2, 10**7) * rows / (file.tell() - start)))


def with_nstar(path):
    return read_table(path, path.name, ReadOptions(), SETTINGS).summary.rows


def with_pandas(path):
    return len(pd.read_csv(path))


def measure(read, path):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.process_time()
    rows = read(path)
    seconds = time.process_time() - start
    growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    return seconds, growth * BYTES_PER_RSS_UNIT / 10**6, rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    print("| Columns | File, MB | nstar, s | pandas, s | Ratio | nstar, MB | pandas, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        path = Path(folder, "table.csv")
        for name in SHAPES:
            for megabytes in args.megabytes:
                fresh.submit(write, path, name, megabytes).result()
                ours, theirs = (
                    min(fresh.submit(measure, read, path).result() for _ in range(args.repeats))
                    for read in (with_nstar, with_pandas)
                )
                assert ours[2] == theirs[2], "the readers disagree on the number of rows"
                print(
                    f"| {name} | {megabytes} | {ours[0]:.2f} | {theirs[0]:.2f} "
                    f"| {ours[0] / theirs[0]:.2f} | {ours[1]:.0f} | {theirs[1]:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()

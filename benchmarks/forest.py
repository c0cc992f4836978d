"""The error and CPU time of `fast_forest` beside scikit-learn's forest, on every set in a folder.

    python -m benchmarks.forest DATA_FOLDER

Each fit trains on three quarters of the rows. Small sets are averaged over ten splits.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.curves import examples_of, load
from benchmarks.tables import heading, row
from nstar.learners.catalogue import bind, warm_up
from nstar.schemas.measurement import Measurement

FORESTS = Measurement(label="", learners=[{"name": "fast_forest"}, {"name": "random_forest"}])


def error_and_seconds(spec, examples):
    learner, runs = bind(spec, examples), []
    for seed in range(10 if examples.features.size < 150_000 else 1):
        rows = np.random.default_rng(seed).permutation(len(examples.labels))
        test, train = np.split(rows, [len(rows) // 4])
        started = time.process_time()
        fits = learner.fit_prefixes(train, np.array([len(train)]), test, seed)
        wrong = fits.classes() != examples.labels[test]
        runs.append((100 * wrong.mean(), time.process_time() - started))
    return np.mean(runs, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warm_up()
    print(heading("Dataset", "`fast_forest`, %", "`random_forest`, %", "Times faster"))
    figures = []
    for name in pd.read_csv(folder / "j48-reference.csv")["dataset"]:
        examples = examples_of(load(folder, name))
        ours, theirs = (error_and_seconds(spec, examples) for spec in FORESTS.learners)
        figures.append((ours[0], theirs[0], theirs[1] / ours[1]))
        print(row(name, *figures[-1]))
    print(row("Mean", *np.mean(figures, axis=0)))
    print(row("Median", *np.median(figures, axis=0)))


if __name__ == "__main__":
    main()

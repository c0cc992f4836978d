"""Time the learners in one process on one core, each beside its scikit-learn peer.

    python benchmarks/kernels.py {trees,forest,scikit,scaling} DATA_FOLDER

Times are CPU time. The folder is the one that reference_trees.py takes.
"""

import argparse
import gc
import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from reference_trees import NETWORK_REFERENCE, read_set
from scipy.stats import gmean
from sklearn.model_selection import learning_curve
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from nstar.examples import Examples
from nstar.learners.catalogue import bind, estimated_seconds, warm_up
from nstar.learners.estimators import as_examples, nominal_values
from nstar.learners.scikit import MODELS
from nstar.schemas.learners import LearnerSpec

GENERATED = {  # rows, columns, values in a nominal column
    "real-valued": (20_000, 20, 0),
    "wide": (1_000, 1_000, 0),
    "many-valued": (20_000, 10, 500),
}
PEER_SIZES = slice(4, None, 10)  # the peer is timed on every tenth size of the 99


def spec_of(name, **params):
    return TypeAdapter(LearnerSpec).validate_python({"name": name, "params": params})


def generate(rows, columns, n_values=0):
    """Two noisy classes that depend on the first five columns."""
    rng = np.random.default_rng(0)
    if n_values:
        features = rng.integers(n_values, size=(columns, rows)).T.astype(float)
        x = rng.normal(size=n_values)[features[:, :5].astype(int)]
    else:
        features = rng.normal(size=(columns, rows)).T
        x = features
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + x[:, 4] / 2
    labels = (signal + rng.normal(size=rows) / 2 > 0).astype(np.int32)
    return Examples(features, np.full(columns, n_values), labels, ("no", "yes"))


def load(folder, name):
    if name in GENERATED:
        return generate(*GENERATED[name])
    frame, labels = read_set(folder, name)
    return as_examples(frame, [nominal_values(frame[column]) for column in frame], labels)


def split(examples, seed=0):
    rows = np.random.default_rng(seed).permutation(len(examples.labels))
    return rows[len(rows) // 4 :], rows[: len(rows) // 4]


def timed(function, *args, **options):
    start = time.process_time()
    result = function(*args, **options)
    return time.process_time() - start, result


def time_peer(estimator, examples, sizes):
    cv = [split(examples)]
    return timed(
        learning_curve, estimator, examples.features, examples.labels, train_sizes=sizes, cv=cv
    )[0]


def time_learner(name, examples, sizes, repeats=1, **params):
    """Seconds for one repeat, with its share of binding."""
    seconds, learner = timed(bind, spec_of(name, **params), examples)
    for seed in range(repeats):
        train, test = split(examples, seed)
        seconds += timed(learner.fit_prefixes, train, sizes, test, None, seed)[0]
    return seconds / repeats


def trees(folder):
    """Last's 99 sizes. The peer is an entropy tree, given nominal columns as their codes."""
    groups = [
        (NETWORK_REFERENCE["dataset"], ["c45", "information_network"], 10),
        (["letter", "adult", *GENERATED], ["c45", "information_network"], 1),
    ]
    for names, learners, repeats in groups:
        rows = {}
        for name in names:
            examples = load(folder, name)
            sizes = np.arange(1, 100) * len(split(examples)[0]) // 100
            peer = DecisionTreeClassifier(criterion="entropy", random_state=0)
            peer_ms = 1e3 * time_peer(peer, examples, sizes[PEER_SIZES]) / len(sizes[PEER_SIZES])
            rows[name] = {"peer ms": peer_ms}
            for learner in learners:
                ms = 1e3 * time_learner(learner, examples, sizes, repeats) / len(sizes)
                rows[name] |= {f"{learner} ms": ms, f"{learner} ratio": peer_ms / ms}
        show(rows, gmean)


def forest(folder):
    """Error and time of one fit on three quarters of the rows, averaged over splits."""
    rows = {}
    for name in [*pd.read_csv(folder / "j48-reference.csv")["dataset"], "real-valued", "wide"]:
        examples = load(folder, name)
        rows[name] = {}
        for learner_name in ("fast_forest", "random_forest"):
            learner, runs = bind(spec_of(learner_name), examples), []
            for seed in range(10 if examples.features.size < 150_000 else 1):
                train, test = split(examples, seed)
                sizes = np.array([len(train)])
                seconds, fits = timed(learner.fit_prefixes, train, sizes, test, None, seed)
                runs.append((np.mean(fits.predictions[0] != examples.labels[test]), seconds))
            error, seconds = np.mean(runs, axis=0)
            rows[name] |= {f"{learner_name} %": 100 * error, f"{learner_name} ms": 1e3 * seconds}
        rows[name]["ratio"] = rows[name]["random_forest ms"] / rows[name]["fast_forest ms"]
    show(rows, np.mean, np.median)


def scikit(folder):
    """Each learner against learning_curve with its pipeline, and against its estimated time."""
    rows = {}
    for name in ("iris", "vehicle", "hypothyroid"):
        examples = load(folder, name)
        train, test = split(examples)
        sizes = len(train) // np.array([4, 2, 1])
        for learner in MODELS:
            spec = spec_of(learner)
            peer = sum(
                time_peer(bind(spec, examples).pipeline(train[:n], 0), examples, [n]) for n in sizes
            )
            seconds = time_learner(learner, examples, sizes)
            estimate = sum(estimated_seconds(spec, examples, n, len(test)) for n in sizes)
            rows[name, learner] = {
                "ms": 1e3 * seconds,
                "peer / ours": peer / seconds,
                "estimate / ours": estimate / seconds,
            }
    show(rows, np.min, np.max)


def fit_large(learner, n_rows):
    warm_up()
    examples = generate(n_rows, 20)
    params = {"n_estimators": 10} if learner == "fast_forest" else {}
    seconds = time_learner(learner, examples, np.array([len(split(examples)[0])]), **params)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def scaling(_folder):
    """Binding and one fit on 20 real-valued columns, each in a new process. n·log n gives 12."""
    rows = {}
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for learner in ("c45", "information_network", "fast_forest"):
            small, _ = pool.submit(fit_large, learner, 100_000).result()
            large, peak = pool.submit(fit_large, learner, 1_000_000).result()
            rows[learner] = {"1e5 s": small, "1e6 s": large, "growth": large / small, "MB": peak}
    show(rows)


def show(rows, *summaries):
    table = pd.DataFrame(rows).T
    footer = pd.DataFrame({summary.__name__: table.apply(summary) for summary in summaries}).T
    print(pd.concat([table, footer]).round(2).to_string(), end="\n\n", flush=True)


def main():
    benchmarks = {benchmark.__name__: benchmark for benchmark in (trees, forest, scikit, scaling)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    warm_up()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        time_peer(DecisionTreeClassifier(), generate(100, 5), [50])  # its first call is slow
        gc.freeze()  # or a collection of all that numba loaded lands in one timing
        benchmarks[arguments.benchmark](arguments.folder)


if __name__ == "__main__":
    main()

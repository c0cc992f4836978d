"""`words` and `embeddings` beside scikit-learn's `learning_curve`, and their growth with the rows.

    python -m benchmarks.text peers DATA_FOLDER
    python -m benchmarks.text growth DATA_FOLDER

The folder holds NAME.csv.gz with the columns `text` and `label`, or what `nstar embed` made of
them. Times are CPU seconds on one core.
"""

import argparse
import multiprocessing
import os
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import learning_curve
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import nstar
from benchmarks.tables import heading, row
from nstar.encoders.texts import text_encoder
from nstar.learners.catalogue import warm_up
from nstar.measuring.study import study_of
from nstar.reading.table import table_from_frame
from nstar.reading.vectors import vector_column
from nstar.schemas.measurement import Measurement

ONE_PASS = {"name": "auto", "repeats": 1}
TFIDF = partial(TfidfVectorizer, sublinear_tf=True)
PEERS = {
    "words": make_pipeline(
        make_union(TFIDF(ngram_range=(1, 2)), TFIDF(analyzer="char_wb", ngram_range=(2, 5))),
        LinearSVC(),
    ),
    "embeddings": LogisticRegression(C=30, max_iter=1000),
}


def datasets(folder, rows):
    """Each one's name, texts, vectors and labels."""
    for path in sorted([*folder.glob("*.csv.gz"), *folder.glob("*.parquet")]):
        if path.suffix == ".parquet":
            frame = pd.read_parquet(path)[:rows]
            vectors = np.stack(frame.iloc[:, -1])
        else:
            frame = pd.read_csv(path, keep_default_na=False)[:rows]
            vectors = text_encoder("english").embed(frame["text"].tolist()).vectors
        texts, labels = (frame[name].to_numpy(object) for name in ("text", "label"))
        yield path.name.partition(".")[0], texts, vectors, labels


def frame_of(inputs, labels):
    return pd.DataFrame({"x": inputs if inputs.ndim == 1 else vector_column(inputs), "y": labels})


def ours(learner, inputs, labels):
    """The study, its error at each size, the seconds from table to curve, and the learner's."""
    started, fitting = time.process_time(), []

    def timed_map(fit, folds):
        before = time.process_time()
        fitted = list(map(fit, folds))
        fitting.append(time.process_time() - before)
        return fitted

    measurement = Measurement(label="y", learners=[{"name": learner}], protocol=ONE_PASS)
    study = study_of(table_from_frame(frame_of(inputs, labels)), measurement)
    scores = [
        score for chunk in study.next_chunks([], 10**6) for score in study.run(chunk, timed_map)
    ]
    errors = [100 * point.err for point in study.measured(scores).curves[0].points]
    return study, errors, time.process_time() - started, sum(fitting)


def theirs(model, design, inputs, labels):
    """The same fits: the error at each size, and the seconds."""
    started, errors = time.process_time(), {}
    for trial in design.trials(0, 0, list(design.folds)):
        splits = [design.splits.split(trial.folds, 0, fold) for fold in trial.splits]
        cv = [(split.train, split.test) for split in splits]
        sizes, _, right = learning_curve(model, inputs, labels, train_sizes=trial.sizes, cv=cv)
        errors.update(zip(sizes, 100 - 100 * np.nanmean(right, axis=1), strict=True))
    return [errors[n] for n in sorted(errors)], time.process_time() - started


def peers(folder, sizes=(1000, 5000)):
    names = ("Dataset", "Rows", "Learner", "Last error, %", "The peer's", "Mean error, %")
    print(heading(*names, "The peer's", "Seconds", "Times faster", "The fits alone"))
    for name, *columns in datasets(folder, max(sizes)):
        for rows in sizes:
            texts, vectors, labels = (column[:rows] for column in columns)
            least = []
            for learner, inputs in (("words", texts), ("embeddings", vectors)):
                study, errors, seconds, fitting = ours(learner, inputs, labels)
                others, slower = theirs(PEERS[learner], study.design, inputs, labels)
                both = (errors[-1], others[-1], np.mean(errors), np.mean(others))
                print(
                    row(name, rows, learner, *both, seconds, slower / seconds, slower / fitting),
                    flush=True,
                )
                least.append(others[-1])
            job = nstar.measure(frame_of(texts, labels), "y", protocol=ONE_PASS, progress=False)
            advised = job.curves[0]
            both = (100 * advised.points[-1].err, min(least))
            print(row(name, rows, f"default: {advised.learner}", *both, *[""] * 5), flush=True)


def whole_job(learner, inputs, labels):
    """In a process of its own: the seconds, and the most memory in MB."""
    warm_up()
    frame, started = frame_of(inputs, labels), time.process_time()
    nstar.measure(frame, "y", learners=[{"name": learner}], progress=False)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def lengthened(texts, vectors, labels, rows):
    """Each row joins two of one class, so that few are alike."""
    rng = np.random.default_rng(0)
    first = rng.integers(len(labels), size=rows)
    alike = pd.Series(labels).groupby(labels).indices
    second = np.array([rng.choice(alike[label]) for label in labels[first]])
    return texts[first] + " " + texts[second], vectors[first] + vectors[second], labels[first]


def growth(folder, sizes=(3000, 25_000, 100_000)):
    os.environ["NSTAR_CORES"] = "1"
    name, *columns = next(datasets(folder, 8000))
    started = time.process_time()
    text_encoder("english").embed(columns[0][:2000].tolist())
    print(f"The encoder takes {2000 / (time.process_time() - started):.0f} {name} texts a second.")
    print(heading("Learner", "Rows", "Seconds", "Memory, MB"))
    for rows in sizes:
        texts, vectors, labels = lengthened(*columns, rows)
        for learner, inputs in (("words", texts), ("embeddings", vectors)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                figures = child.submit(whole_job, learner, inputs, labels).result()
            print(row(learner, rows, *figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["peers", "growth"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", help="in place of the usual sizes")
    arguments = parser.parse_args()
    sizes = [arguments.rows] if arguments.rows else []
    warm_up()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        {"peers": peers, "growth": growth}[arguments.part](arguments.folder, *sizes)


if __name__ == "__main__":
    main()

"""How fast curves are measured, from submission over HTTP to the result, beside learning_curve.

    python -m benchmarks.curves DATA_FOLDER [PART ...]

Both sides have every core and are warm. Ours is the median of three jobs where one takes under
five seconds. The trees' peer gets nominal columns as codes, which is its quickest form.
"""

import argparse
import math
import statistics
import subprocess
import tempfile
import threading
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import psutil
from scipy.stats import gmean
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedKFold, ShuffleSplit, learning_curve
from sklearn.tree import DecisionTreeClassifier

from benchmarks.tables import heading, row, timed
from nstar import Client
from nstar.datasets.encoding import encode
from nstar.examples import Examples
from nstar.learners.catalogue import bind
from nstar.learners.models import CLASSIFIERS
from nstar.reading.table import table_from_frame
from nstar.schemas.learners import DEFAULT_LEARNER
from nstar.schemas.measurement import Measurement
from nstar.settings import Settings
from tests.learners.pipelines import ordinary_pipeline
from tests.servers import Api, Redis, Worker

CORES = Settings().cores
LAST = ["breast-cancer-wisconsin", "kr-vs-kp", "hypothyroid", "mushroom", "soybean", "vehicle"]
GENERATED = {  # rows, columns, values in a nominal column
    "real-valued": (20_000, 20, 0),
    "wide": (1_000, 1_000, 0),
    "many-valued": (20_000, 10, 500),
}
WEKA = Path("/usr/share/java/weka.jar")
ENTROPY_TREE = DecisionTreeClassifier(criterion="entropy", random_state=0)


def generate(rows, columns, n_values=0):
    """Two noisy classes that depend on the first five columns."""
    rng = np.random.default_rng(1)
    if n_values:
        codes = rng.integers(n_values, size=(rows, columns))
        frame, x = pd.DataFrame(codes).map("v{}".format), rng.normal(size=n_values)[codes]
    else:
        x = rng.normal(size=(rows, columns))
        frame = pd.DataFrame(x)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + x[:, 4] / 2
    labels = np.where(signal + rng.normal(size=rows) / 2 > 0, "yes", "no")
    return frame.add_prefix("x").assign(**{"class": labels})


def load(folder, name):
    if name in GENERATED:
        return generate(*GENERATED[name])
    return pd.read_csv(next(folder.glob(f"{name}.csv*")), keep_default_na=False, na_values=[""])


def examples_of(frame):
    return encode(table_from_frame(frame), Measurement(label="class")).examples


class Case:
    """One dataset, uploaded for nstar and as arrays for its peers."""

    def __init__(self, client, folder, name):
        frame = load(folder, name)
        self.client, self.dataset = client, client.upload(frame)
        self.examples = examples_of(frame)

    def ours(self, **job):
        """Seconds, and the points."""
        runs = [timed(run_job, self.client, self.dataset, **job)]
        runs += [
            timed(run_job, self.client, self.dataset, **job) for _ in range(2) if runs[0][0] < 5
        ]
        return statistics.median(seconds for seconds, _ in runs), runs[0][1].curves[0].points

    def holdout(self, learner, repeats, **more):
        protocol = {"name": "holdout", "repeats": repeats} | more
        seconds, points = self.ours(learners=[{"name": learner}], protocol=protocol)
        return seconds, [point.n for point in points]

    def peer(self, estimator, sizes, cv):
        """Seconds, and the errors by size and split."""
        x, y = self.examples.features, self.examples.labels
        if isinstance(cv, int):
            cv = ShuffleSplit(cv, test_size=0.25, random_state=0)
        seconds, (_, _, scores) = timed(
            learning_curve, estimator, x, y, train_sizes=sizes, cv=cv, n_jobs=CORES, shuffle=True
        )
        return seconds, 1 - scores

    def j48(self, sizes, repeats):
        examples = self.examples
        counts = [*examples.n_values, len(examples.classes)]
        kinds = [[str(v) for v in range(count)] or "NUMERIC" for count in counts]
        cells = [
            [
                None if math.isnan(v) else str(int(v)) if count else v
                for v, count in zip(line, counts, strict=True)
            ]
            for line in np.column_stack([examples.features, examples.labels]).tolist()
        ]
        attributes = [(f"x{j}", kind) for j, kind in enumerate(kinds)]
        with tempfile.NamedTemporaryFile("w", suffix=".arff") as file:
            arff.dump({"relation": "data", "attributes": attributes, "data": cells}, file)
            file.flush()
            program = Path(__file__).with_name("J48Curve.java")
            command = ["java", "-cp", WEKA, program, file.name, *map(str, [repeats, *sizes])]
            return float(subprocess.check_output(command))


class SameForest(ClassifierMixin, BaseEstimator):
    """`fast_forest` for learning_curve. It grows as it predicts, and skips training scores."""

    def __init__(self, n_values, classes):
        self.n_values, self.classes = n_values, classes

    def fit(self, x, y):
        self.x_, self.y_ = x, y
        return self

    def score(self, x, y):
        if x is self.x_:
            return 1.0
        rows = np.asfortranarray(np.vstack([self.x_, x])), self.n_values, np.append(self.y_, y)
        train, test = np.split(np.arange(len(rows[2])), [len(self.y_)])
        learner = bind(DEFAULT_LEARNER, Examples(*rows, self.classes))
        fits = learner.fit_prefixes(train, np.array([len(train)]), test, int(self.y_.sum()))
        return np.mean(fits.classes() == y)


def run_job(client, dataset, **job):
    return client.wait(client.submit(dataset, "class", **job).id, progress=False)


def papers(client, folder):
    print(
        heading(
            "Dataset",
            "`learning_curve`, s",
            "J48, s",
            "`c45`, s",
            "Times faster",
            "`information_network`, s",
            "Times faster",
        )
    )
    ratios = []
    for name in LAST:
        case = Case(client, folder, name)
        (c45, sizes), (network, _) = (
            case.holdout(each, 50) for each in ("c45", "information_network")
        )
        peer, _ = case.peer(ENTROPY_TREE, sizes, 50)
        ratios.append((peer / c45, peer / network))
        j48 = case.j48(sizes, 50) if WEKA.exists() else "no Weka"
        print(row(name, peer, j48, c45, peer / c45, network, peer / network))
    print(row("Geometric mean", "", "", "", gmean(ratios)[0], "", gmean(ratios)[1]))


def larger(client, folder):
    print(heading("Dataset", "`learning_curve`, s", "`c45`, s", "Times faster"))
    ratios = []
    for name in ["letter", "adult", *GENERATED]:
        case = Case(client, folder, name)
        ours, sizes = case.holdout("c45", 4)
        peer, _ = case.peer(ENTROPY_TREE, sizes, 4)
        ratios.append(peer / ours)
        print(row(name, peer, ours, peer / ours))
    print(row("Geometric mean", "", "", gmean(ratios)))


def scikit(client, folder):
    names = {"vehicle": [400, 500, 600], "hypothyroid": [400, 1000, 2300]}
    cases = {name: Case(client, folder, name) for name in names}
    print(heading("Learner", *(f"Times faster on {name}" for name in names)))
    for learner in CLASSIFIERS:
        repeats = 10 if learner in ("mlp", "gradient_boosting", "random_forest") else 50
        spec, ratios = Measurement(label="", learners=[{"name": learner}]).learners[0], []
        for name, sizes in names.items():
            case = cases[name]
            pipeline = ordinary_pipeline(spec, case.examples, np.arange(sizes[0]), 0)
            ours, _ = case.holdout(learner, repeats, sizes=sizes)
            ratios.append(case.peer(pipeline, sizes, repeats)[0] / ours)
        print(row(f"`{learner}`", *ratios))


def auto(client, folder):
    """The peer repeats 10-fold cross-validation until its variance is no larger than ours.

    Variances are taken over eight seeds, each relative to its size's sampling variance.
    """
    print(
        heading(
            "Dataset",
            "`auto`, s",
            "Peer's repeats",
            "Times faster, same forest",
            "Times faster, scikit-learn's forest",
        )
    )
    for name in ("vote", "vehicle", "kr-vs-kp"):
        case = Case(client, folder, name)
        runs = [timed(run_job, client, case.dataset, seed=seed) for seed in range(8)]
        ours = statistics.mean(seconds for seconds, _ in runs)
        sizes = [point.n for point in runs[0][1].curves[0].points]
        errors = np.array([[p.err for p in result.curves[0].points] for _, result in runs])
        noise = errors.mean(0) * (1 - errors.mean(0)) / sizes

        def peer(estimator, repeats, case=case, sizes=sizes):
            return case.peer(
                estimator, sizes, RepeatedKFold(n_splits=10, n_repeats=repeats, random_state=0)
            )

        forest = SameForest(case.examples.n_values, case.examples.classes)
        passes = peer(forest, 8)[1].reshape(len(sizes), 8, 10).mean(2)
        needed = np.mean(passes.var(1, ddof=1) / noise) / np.mean(errors.var(0, ddof=1) / noise)
        repeats = math.ceil(needed)
        peers = [peer(each, repeats)[0] for each in (forest, RandomForestClassifier())]
        print(row(name, ours, repeats, *(seconds / ours for seconds in peers)))


def small(client, folder):
    print(heading("Job, under `auto`", "Seconds"))
    costs = {"per_example": 1, "per_error": 2, "score_set_size": 1e5}
    for name in ("iris", "vote"):
        case = Case(client, folder, name)
        for learner in ("fast_forest", "c45", "decision_tree"):
            print(
                row(f"{name}, `{learner}`", case.ours(learners=[{"name": learner}], costs=costs)[0])
            )


def workers(_, folder):
    print(heading("Celery workers, one core each", "Seconds", "Times faster"))
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        settings = {"broker_url": stack.enter_context(Redis(name)).url, "cores": 1}
        data, times = Path(name) / "data", []
        client = stack.enter_context(Client(stack.enter_context(Api(data, **settings)).url))
        case = Case(client, folder, "letter")
        for count in (1, 2):
            stack.enter_context(Worker(data, **settings))
            case.holdout("c45", 1)
            times.append(case.holdout("c45", 12)[0])
            print(row(count, times[-1], times[0] / times[-1]))


def scaling(_, __):
    """Four fits, at 10% and 70% of the rows by 20 columns. Growth as n·log n would be 12."""
    print(
        heading("Learner", "100,000 rows, s", "1,000,000 rows, s", "Growth", "Largest worker, MB")
    )
    with tempfile.TemporaryDirectory() as name, Api(Path(name) / "data", cores=CORES) as api:
        client = Client(api.url)
        datasets = [client.upload(generate(rows, 20)) for rows in (100_000, 1_000_000)]
        for learner in ("c45", "information_network", "fast_forest"):
            job, times = {"learners": [{"name": learner}]}, []
            warm_up = {"name": "holdout", "sizes": [1000, 20_000], "repeats": 6}
            run_job(client, datasets[0], protocol=warm_up, **job)
            for dataset in datasets:
                sizes = [dataset.rows // 10, dataset.rows * 7 // 10]
                protocol = {"name": "holdout", "repeats": 2, "sizes": sizes}
                peak, (seconds, _) = peak_bytes(
                    api, timed, run_job, client, dataset, protocol=protocol, **job
                )
                times.append(seconds)
            print(row(f"`{learner}`", *times, times[1] / times[0], round(peak / 1e6)))


def peak_bytes(api, function, *args, **options):
    """The most memory seen in any of the service's children while the function ran."""
    seen, done = [0], threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                seen.append(max(child.memory_info().rss for child in api.descendants()))

    threading.Thread(target=watch).start()
    try:
        result = function(*args, **options)
    finally:
        done.set()
    return max(seen), result


def main():
    parts = {
        part.__name__: part for part in (papers, larger, scikit, auto, small, workers, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name, Api(Path(name) / "data", cores=CORES) as api:
        client = Client(api.url)
        warm_up = Case(client, arguments.folder, "vehicle")
        for learner in ("c45", "information_network", "fast_forest", "decision_tree"):
            warm_up.holdout(learner, 4)
        warm_up.peer(ENTROPY_TREE, [50, 100], 50)
        for part in arguments.parts or parts:
            parts[part](client, arguments.folder)
            print(flush=True)


if __name__ == "__main__":
    main()

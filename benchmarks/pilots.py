"""The whole path, from a pilot sample to a purchase, judged by really training on more rows.

    python -m benchmarks.pilots UCI_FOLDER [--pilots 20] [--seed 0] [--cache FOLDER]

UCI_FOLDER holds letter.csv, adult.csv.gz and mushroom.csv, with the label in a column `class`.
Each pilot is a random sample, measured by a default job. The same learner is then trained on the
pilot and further rows, and tested on rows that neither used. A `generated` pilot is drawn from a
new random problem each time.

Gain is the fall in total cost against buying nothing, as a share of the cost of buying nothing.
The real error at an advised size is interpolated between the sizes really trained on.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import nstar
from nstar.measuring.study import study_of
from nstar.reading.table import table_from_frame
from nstar.schemas.measurement import Measurement
from nstar.schemas.tables import ReadOptions
from training.pilots import beside_the_truth

PROBLEMS = ("letter", "adult", "mushroom", "generated")
PILOT_ROWS = (300, 2000)
MULTIPLES = (2, 4, 8)
LEAST_TEST_ROWS, MOST_TEST_ROWS = 1500, 10_000
RATIOS = (3, 10, 30, 100)  # |S| · C_err / C_tr, as a multiple of 8 times the pilot's rows
METHODS = ("auto", "power")


def generated(rows, rng):
    informative = int(rng.integers(5, 13))
    features, labels = make_classification(
        n_samples=rows,
        n_features=informative + int(rng.integers(0, 9)),
        n_informative=informative,
        n_redundant=0,
        n_classes=int(rng.choice([2, 2, 3, 5])),
        n_clusters_per_class=int(rng.integers(1, 5)),
        class_sep=rng.uniform(0.6, 1.8),
        flip_y=rng.choice([0, 0.05, 0.2]),
        random_state=int(rng.integers(2**31)),
    )
    return pd.DataFrame(features).add_prefix("x").assign(**{"class": labels})


def run_pilot(frame, rows, rng):
    """The job's points, and the real error at the pilot's size and at each multiple that fits."""
    sizes = [k * rows for k in (1, *MULTIPLES) if k * rows + LEAST_TEST_ROWS <= len(frame)]
    frame = frame.iloc[rng.permutation(len(frame))[: sizes[-1] + MOST_TEST_ROWS]]
    frame, seed = frame.reset_index(drop=True), int(rng.integers(2**31))
    result = nstar.measure(frame[:rows], label="class", seed=seed, progress=False)
    table = table_from_frame(frame, ReadOptions())
    examples = study_of(table, Measurement(label="class")).examples
    return beside_the_truth(result, examples, sizes, seed)


def pilots_of(problem, rows, args):
    whole = None if problem == "generated" else pd.read_csv(next(args.folder.glob(f"{problem}.*")))
    for number in range(args.pilots):
        path = args.cache / f"{problem}-{rows}-{args.seed}-{number}.json"
        if not path.exists():
            rng = np.random.default_rng([args.seed, rows, number])
            most = MULTIPLES[-1] * rows + MOST_TEST_ROWS
            frame = generated(most, rng) if whole is None else whole
            path.write_text(json.dumps(run_pilot(frame, rows, rng)))
        yield json.loads(path.read_text())


def judge(pilot, method):
    """One row for each projected size, and one for each price."""
    curve = {"points": pilot["points"], "pilot": pilot["pilot"], "method": method}
    sizes, errors = pilot["sizes"], pilot["errors"]
    owned, projections = sizes[0], nstar.project(**curve, sizes=sizes[1:]).projections
    for projected, err in zip(projections, errors[1:], strict=True):
        yield {
            "multiple": projected.n // owned,
            "covered": projected.low <= err <= projected.high,
            "width": projected.high - projected.low,
            "mae": abs(projected.err - err),
        }
    every = np.arange(owned, sizes[-1] + 1)
    real = np.interp(np.log(every), np.log(sizes), errors)
    for ratio in RATIOS:
        weight = ratio * MULTIPLES[-1] * owned
        costs = {"per_example": 1, "per_error": weight, "score_set_size": 1}
        advice = nstar.optimize(**curve, costs=costs, owned=owned, max_n=sizes[-1])
        totals = every - owned + weight * real
        yield {
            "nothing": totals[0] / weight,
            "paid": totals[advice.additional] / weight,
            "hindsight": totals.min() / weight,
            "lost": totals[advice.additional] > totals[0],
            "chance": advice.chance_of_loss,
        }


def summary(rows):
    auto, power = (rows[rows.method == method] for method in METHODS)

    def gain(column):
        return 1 - column.sum() / auto.nothing.sum()

    by_multiple = auto.groupby("multiple").covered.mean()
    figures = {f"cover {k}x": by_multiple.get(k, np.nan) for k in MULTIPLES}
    figures |= {"cover": auto.covered.mean(), "cover, power": power.covered.mean()}
    figures |= {"width": auto.width.mean(), "mae": auto.mae.mean(), "mae, power": power.mae.mean()}
    figures |= {"gain": gain(auto.paid), "gain, power": gain(power.paid)}
    figures |= {"gain, hindsight": gain(auto.hindsight), "chance of loss": auto.chance.mean()}
    figures |= {"lost": auto.lost.mean(), "lost, power": power.lost.mean()}
    return 100 * pd.Series(figures, dtype=float)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", nargs="+", default=PROBLEMS)
    parser.add_argument("--rows", nargs="+", type=int, default=PILOT_ROWS)
    parser.add_argument("--pilots", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir()) / "nstar-pilots",
        help="keeps the measured curves; empty it after changing a learner or a protocol",
    )
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    rows = pd.DataFrame(
        {"problem": problem, "rows": size, "method": method} | row
        for size in args.rows
        for problem in args.problems
        for pilot in pilots_of(problem, size, args)
        for method in METHODS
        for row in judge(pilot, method)
    )
    table = {f"{p}, {n}": summary(part) for (n, p), part in rows.groupby(["rows", "problem"])}
    table |= {f"all, {n}": summary(part) for n, part in rows.groupby("rows")}
    table["all"] = summary(rows)
    print("Percent. A dash: the dataset is too small for that multiple.")
    print(pd.DataFrame(table).T.to_string(float_format="%.1f", na_rep="-"))


if __name__ == "__main__":
    main()

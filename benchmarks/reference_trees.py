"""Check c45 against Weka's J48, and information_network against an independent implementation.

    python -m benchmarks.reference_trees DATA_FOLDER

The folder holds the UCI sets as CSV, the label in `class`, and J48's results in j48-reference.csv.
Every fourth row tests and the others train. Exits with 1 if any figure differs.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from nstar.learners.estimators import C45Classifier, InformationNetworkClassifier

NETWORK_REFERENCE = pd.DataFrame(
    [
        ("breast-cancer-wisconsin", 10, 2, 9, "Cell_Size_Uniformity"),
        ("kr-vs-kp", 21, 9, 16, "rimmx"),
        ("hypothyroid", 10, 2, 6, "FTI"),
        ("mushroom", 0, 4, 22, "odor"),
        ("soybean", 39, 6, 41, "fruit-spots"),
        ("vehicle", 77, 4, 30, "SCALED_VARIANCE_MINOR"),
    ],
    columns=["dataset", "test_errors", "layers", "leaves", "root_attribute"],
)


def read_set(folder, name):
    """The columns and the labels. A nominal column's values are those of the whole file."""
    path = next(folder.glob(f"{name}.csv*"))
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    labels = frame.pop("class").to_numpy(str)
    nominal = frame.select_dtypes(exclude="number").columns
    return frame.astype(dict.fromkeys(nominal, "category")), labels


def measure(model, frame, labels):
    test = np.arange(len(labels)) % 4 == 3
    wrong = model.fit(frame[~test], labels[~test]).predict(frame) != labels
    return {
        "test_errors": int(wrong[test].sum()),
        "train_errors": int(wrong[~test].sum()),
        "leaves": model.n_leaves_,
        "tree_size": model.tree_size_,
        "layers": model.depth_,
        "root_attribute": frame.columns[model.root_feature_] if model.depth_ else None,
    }


def compare(model, reference, folder):
    """Print each figure, with the reference's in brackets where it differs."""
    rows, n_same = {}, 0
    for name, expected in reference.set_index("dataset").iterrows():
        found = measure(model, *read_set(folder, name))
        keys = [key for key in found if key in expected]
        differing = {key for key in keys if found[key] != expected[key]}
        n_same += not differing
        rows[name] = {
            key: f"{found[key]} ({expected[key]})" if key in differing else found[key]
            for key in keys
        }
    print(pd.DataFrame(rows).T.to_string())
    print(f"{type(model).__name__}: every figure agrees on {n_same} of {len(rows)} sets\n")
    return n_same == len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    agreed = [
        compare(C45Classifier(), pd.read_csv(folder / "j48-reference.csv"), folder),
        compare(InformationNetworkClassifier(), NETWORK_REFERENCE, folder),
    ]
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()

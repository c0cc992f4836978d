"""Train the learned forecast, or cross-validate it over families of datasets.

    python -m training FOLDER SIMULATED             writes the package's weights
    python -m training FOLDER SIMULATED --validate  prints held-out scores, and writes nothing

FOLDER holds datasets.csv, train-runs.csv.gz and train-means.csv.gz (see docs/forecast.md).
SIMULATED is the folder that `python -m training.simulate` filled.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from nstar.curves.learned.network import WEIGHTS
from training.examples import draw_examples
from training.fitting import Recipe, fit
from training.pilots import read_pilots
from training.tables import read_curves, read_simulated
from training.validation import FOLDS, folds_of_families, report, validation_cases


def cross_validate(examples, sources, recipe, seed):
    fold_of = (
        folds_of_families(sources["runs"] + sources["means"])
        | folds_of_families(sources["real curves"] + sources["real pilots"])
        | folds_of_families(sources["random pilots"])
    )
    folds = np.array([fold_of.get(family, -1) for family in examples["family"]])
    networks = [
        fit({name: values[folds != fold] for name, values in examples.items()}, recipe, seed)
        for fold in range(FOLDS)
    ]
    report(validation_cases(sources), {family: networks[k] for family, k in fold_of.items()})


def read_sources(folder: Path, simulated: Path) -> dict[str, list]:
    sources = dict(zip(("runs", "means"), read_curves(folder), strict=True))
    for origin in ("random", "real"):
        sources[f"{origin} curves"] = read_simulated(simulated / origin)
        sources[f"{origin} pilots"] = read_pilots(simulated / origin)
    return sources


def main():
    parser = argparse.ArgumentParser(
        prog="python -m training",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("simulated", type=Path)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=500_000, help="how many to train on")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()

    torch.set_num_threads(1)  # the order of sums, and so the weights, would depend on the cores
    sources = read_sources(args.folder, args.simulated)
    if missing := [name for name, found in sources.items() if not found]:
        parser.error(f"no {' or '.join(missing)} found: run python -m training.simulate")
    examples = draw_examples(sources, args.cases, np.random.default_rng(args.seed))
    if args.validate:
        cross_validate(examples, sources, Recipe(), args.seed)
    else:
        np.savez(args.output, **asdict(fit(examples, Recipe(), args.seed)))


if __name__ == "__main__":
    main()

"""Train the learned forecast, or cross-validate it over families of datasets.

    python -m training DATA SIMULATED             writes the package's weights
    python -m training DATA SIMULATED --validate  prints held-out scores, and writes nothing

DATA holds curves/ and deep-curves/ (see docs/training.md). SIMULATED is the folder that
`python -m training.simulate` filled.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from nstar.curves.learned.network import VERSION, WEIGHTS, Network
from training.deep_curves import read_deep_curves
from training.examples import Arrays, Sources, draw_examples
from training.fitting import Recipe, fit, probe_forecasts
from training.pilots import read_pilots
from training.tables import read_curves, read_simulated
from training.validation import FOLDS, folds_of_families, report


def cross_validate(examples: Arrays, sources: Sources, recipe: Recipe, seed: int) -> None:
    fold_of = folds_of_families(sources)
    folds = np.array([fold_of.get(family, -1) for family in examples["family"]])
    networks = [
        fit({name: values[folds != fold] for name, values in examples.items()}, recipe, seed)
        for fold in range(FOLDS)
    ]
    report(sources, lambda family: networks[fold_of[family]])


def read_sources(data: Path, simulated: Path) -> Sources:
    runs, means = read_curves(data / "curves")
    return {
        "runs": runs,
        "means": means,
        "deep curves": read_deep_curves(data / "deep-curves" / "curves.jsonl.gz"),
        "random curves": read_simulated(simulated / "random"),
        "pilots": read_pilots(simulated / "pilots"),
    }


def save(network: Network, path: Path) -> None:
    np.savez(path, version=VERSION, probes=probe_forecasts(network), **asdict(network))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m training",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("simulated", type=Path)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=300_000, help="how many to train on")
    parser.add_argument("--members", type=int, default=Recipe.members, help="networks to average")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()

    torch.set_num_threads(1)  # the order of sums, and so the weights, would depend on the cores
    sources, recipe = read_sources(args.data, args.simulated), Recipe(members=args.members)
    if missing := [name for name, found in sources.items() if not found]:
        parser.error(f"no {' or '.join(missing)} found: run python -m training.simulate")
    examples = draw_examples(sources, args.cases, np.random.default_rng(args.seed))
    if args.validate:
        cross_validate(examples, sources, recipe, args.seed)
    else:
        save(fit(examples, recipe, args.seed), args.output)


if __name__ == "__main__":
    main()

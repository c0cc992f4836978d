"""Measure learners and pilots on random problems and real tables, for the forecast to learn from.

    python -m training.simulate FOLDER

Writes one file for each problem that it keeps, and skips those that are there already.
"""

import argparse
from pathlib import Path

from joblib import Parallel, delayed

from training.learners import measure_real_curves, simulate_curves
from training.pilots import measure_real_pilot, simulate_pilot

# What to measure, on how many draws, and where to keep it.
PARTS = [
    (simulate_curves, 2500, "random/{:04}.npz"),
    (simulate_pilot, 3000, "random/{:04}.json"),
    (measure_real_curves, 1500, "real/{:04}.npz"),
    (measure_real_pilot, 5000, "real/{:04}.json"),
]


def main():
    parser = argparse.ArgumentParser(
        prog="python -m training.simulate",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1, help="of the draws, for a quick trial")
    args = parser.parse_args()
    for _, _, name in PARTS:
        (args.folder / name).parent.mkdir(parents=True, exist_ok=True)
    Parallel(-1)(
        delayed(measure)(seed, path)
        for measure, draws, name in PARTS
        for seed in range(round(args.share * draws))
        if not (path := args.folder / name.format(seed)).exists()
    )


if __name__ == "__main__":
    main()

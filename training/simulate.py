"""Measure learners and pilots on random problems, for the forecast to learn from.

    python -m training.simulate FOLDER

Writes one file for each problem that it keeps, and skips those that are there already.
"""

import argparse
from pathlib import Path

from joblib import Parallel, delayed

from training.learners import simulate_curves
from training.pilots import simulate_pilot


def main():
    parser = argparse.ArgumentParser(
        prog="python -m training.simulate",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", type=int, default=2500, help="how many to draw for curves")
    parser.add_argument("--pilots", type=int, default=3000, help="how many to draw for pilots")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    kinds = (simulate_curves, args.problems, "npz"), (simulate_pilot, args.pilots, "json")
    Parallel(-1)(
        delayed(simulate)(seed, path)
        for simulate, count, suffix in kinds
        for seed in range(count)
        if not (path := args.folder / f"{seed:04}.{suffix}").exists()
    )


if __name__ == "__main__":
    main()

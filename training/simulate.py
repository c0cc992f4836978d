"""Measure learners and pilots on random problems, real tables and texts, for the forecast.

    python -m training.simulate FOLDER TEXTS

TEXTS holds Parquet files with the columns `text`, `label` and `vector`. One file is written for
each problem that is kept, and those that are there already are skipped.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from training.learners import simulate_curves
from training.pilots import (
    measure_noise_pilot,
    measure_random_pilot,
    measure_real_pilot,
    measure_text_pilot,
)


def parts(texts: Path) -> list[tuple[Callable[[int, Path], None], int, str]]:
    """What to measure, on how many draws, and where to keep it."""
    datasets = {path.stem: pd.read_parquet(path) for path in texts.glob("*.parquet")}
    return [
        (simulate_curves, 600, "random/{:04}.npz"),
        (measure_real_pilot, 2200, "pilots/real-{:04}.json"),
        (measure_random_pilot, 400, "pilots/random-{:04}.json"),
        (measure_noise_pilot, 160, "pilots/noise-{:04}.json"),
        (partial(measure_text_pilot, datasets=datasets), 150, "pilots/text-{:04}.json"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m training.simulate",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--share", type=float, default=1, help="of the draws, for a quick trial")
    args = parser.parse_args()
    for name in ("random", "pilots"):
        (args.folder / name).mkdir(parents=True, exist_ok=True)
    Parallel(-1)(
        delayed(measure)(seed, path)
        for measure, draws, name in parts(args.texts)
        for seed in range(round(args.share * draws))
        if not (path := args.folder / name.format(seed)).exists()
    )


if __name__ == "__main__":
    main()

"""The training program, on made-up tables."""

import numpy as np
import pandas as pd
import pytest

from nstar.curves.learned.forecast import learned_forecast
from nstar.curves.learned.network import WEIGHTS, shipped_network
from training import cases
from training.examples import draw_examples
from training.tables import read_curves

torch = pytest.importorskip("torch")
fitting = pytest.importorskip("training.fitting")


@pytest.fixture(scope="module")
def curves(tmp_path_factory):
    """Twelve datasets with one noisy power law each."""
    folder, rng = tmp_path_factory.mktemp("tables"), np.random.default_rng(0)
    ids = np.arange(12)
    facts = {"family": [f"f{i}" for i in ids], "classes": 2, "majority_share": 0.5, "role": "train"}
    pd.DataFrame({"dataset_id": ids} | facts).to_csv(folder / "datasets.csv")
    for name, runs, sizes in (("runs", 12, 19), ("means", 1, 73)):
        levels = {"dataset_id": ids, "run": range(runs), "n": np.geomspace(16, 8192, sizes).round()}
        rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
        err = (0.5 + rows.dataset_id / 30) * rows.n**-0.3 * rng.lognormal(0, 0.03, len(rows))
        rows = rows.assign(learner="tree", n_test=1000, err=err, err_se=0.002, train_err=0.0)
        rows.to_csv(folder / f"train-{name}.csv.gz")
    return read_curves(folder)


@pytest.fixture(scope="module")
def network(curves):
    torch.set_num_threads(1)
    runs, means = curves
    known = [cases.Known("", "", cases.pilot(runs[0], 10, np.random.default_rng(0)))]
    sources = {"runs": runs, "means": means, "random curves": runs}
    sources |= {"pilots": known, "deep curves": known}
    examples = draw_examples(sources, 1500, np.random.default_rng(0))
    return fitting.fit(examples, fitting.Recipe(members=1, width=16, steps=200, batch=64), seed=0)


def test_training_learns_the_curves_slope(curves, network):
    case = cases.averaged(curves[0][5], end=10)
    ahead = case.true_n[-1:]
    assert learned_forecast(case.points, network).expected(ahead) == pytest.approx(
        case.truth(ahead), rel=0.15
    )


def test_the_saved_probes_are_what_training_computes():
    assert fitting.probe_forecasts(shipped_network()) == pytest.approx(
        np.load(WEIGHTS)["probes"], abs=1e-5
    )

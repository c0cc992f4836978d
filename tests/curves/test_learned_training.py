"""The training program, on made-up tables."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from nstar.curves.learned.forecast import learned_forecast
from training import cases
from training.examples import FUTURE_U, draw_examples, example_of
from training.pilots import MeasuredPilot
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
    pilots = [MeasuredPilot("", cases.pilot(runs[0], 10, np.random.default_rng(0)))]
    sources = {"runs": runs, "means": means}
    for origin in ("random", "real"):
        sources |= {f"{origin} curves": runs, f"{origin} pilots": pilots}
    examples = draw_examples(sources, 1500, np.random.default_rng(0))
    return fitting.fit(examples, fitting.Recipe(members=1, width=16, steps=200, batch=64), seed=0)


def test_training_learns_the_curves_slope(curves, network):
    case = cases.averaged(curves[0][5], end=10)
    ahead = case.true_n[-1:]
    assert learned_forecast(case.points, network).expected(ahead) == pytest.approx(
        case.truth(ahead), rel=0.15
    )


def test_training_scores_the_curve_that_is_served(curves, network):
    case = cases.single(curves[0][3], 9, np.random.default_rng(1))
    batch = {name: torch.tensor(np.float32([value])) for name, value in example_of(case).items()}
    outputs = np.log(np.expm1(network(batch["features"][0].numpy())))
    centre, _ = fitting.predict(torch.tensor(np.float32([outputs])), batch)
    served = learned_forecast(case.points, network).expected(case.points.n[-1] * np.exp(FUTURE_U))
    assert expit(centre[0, fitting.NOW :].numpy()) == pytest.approx(served, rel=1e-3)

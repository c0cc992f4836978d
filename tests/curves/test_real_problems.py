"""Problems made from a table, for training to measure."""

import numpy as np
import pandas as pd
import pytest

from training.real_problems import LEAST_IN_CLASS, problem_from


@pytest.fixture(scope="module")
def problems():
    rng, rows = np.random.default_rng(0), 1500
    weight = rng.normal(size=rows)
    columns = {
        "weight": weight,
        "pounds": 2.2 * weight,
        "gappy": np.where(rng.random(rows) < 0.3, np.nan, rng.normal(size=rows)),
        "age": rng.normal(size=rows),
        "colour": rng.choice(["red", "green", "blue", "rare"], rows, p=[0.5, 0.3, 0.197, 0.003]),
        "remark": [" ".join(rng.choice(["so", "very", "good", "bad"], 6)) for _ in range(rows)],
        "name": [f"n{i}" for i in range(rows)],
    }
    drawn = (problem_from(pd.DataFrame(columns), np.random.default_rng(s)) for s in range(40))
    return [problem for problem in drawn if problem]


def test_every_problem_is_finite_and_has_no_tiny_class(problems):
    assert len(problems) > 30
    for x, y in problems:
        assert len(x) == len(y)
        assert np.isfinite(x).all()
        assert y.max() >= 1
        assert np.bincount(y).min() >= LEAST_IN_CLASS


def test_a_column_that_repeats_the_label_is_mostly_dropped(problems):
    """Two of the five possible labels have a twin, and no other column says anything."""
    best = [np.abs(np.corrcoef(x.T, y)[-1, :-1]).max() for x, y in problems]
    assert np.mean(np.greater(best, 0.3)) < 0.12

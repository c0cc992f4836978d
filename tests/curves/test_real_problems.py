"""Problems made from a table, for training to measure."""

import numpy as np
import pandas as pd
import pytest

from training.real_problems import GROUP, LABEL, LEAST_IN_CLASS, problem_from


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
    return [problem for problem in drawn if problem is not None]


def test_no_problem_has_a_tiny_class_or_a_column_of_names(problems):
    assert len(problems) > 15
    for problem in problems:
        assert problem[LABEL].value_counts().min() >= LEAST_IN_CLASS
        assert "name" not in problem


def test_a_column_that_repeats_the_label_is_mostly_dropped(problems):
    """Two of the five possible labels have a twin, and no other column says anything."""
    first_class = [
        problem.select_dtypes(float).corrwith(problem[LABEL] == "class 0") for problem in problems
    ]
    assert np.mean([each.abs().max() > 0.3 for each in first_class]) < 0.12


def test_a_grouped_problem_comes_a_whole_group_at_a_time():
    rng = np.random.default_rng(0)
    table = (
        pd.DataFrame(rng.normal(size=(2000, 6)))
        .rename(columns=str)
        .assign(who=np.arange(2000) % 400)
    )
    problem = problem_from(table, rng, regression=True, grouped=True)
    assert problem[GROUP].is_monotonic_increasing
    assert set(problem[GROUP].value_counts()) == {5}

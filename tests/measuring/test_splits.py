from dataclasses import replace

import numpy as np
import pytest

from nstar.examples import Examples
from nstar.measuring.chunking import cut_into_chunks
from nstar.measuring.protocols import design_for
from nstar.measuring.scores import Trial
from nstar.schemas.measurement import AutoProtocol, HoldoutProtocol, IncrementalProtocol

PROTOCOLS = [AutoProtocol(), HoldoutProtocol(repeats=3), IncrementalProtocol()]


def examples(rows, groups=None, times=None):
    labels = np.arange(rows, dtype=np.int32) % 2
    return Examples(np.zeros((rows, 1)), np.zeros(1, int), labels, ("a", "b"), groups, times)


def splits_of(design, repeat=0):
    for trial in design.trials(0, repeat, list(design.folds)):
        for fold in trial.splits:
            yield trial, design.splits.split(trial.folds, trial.repeat, fold)


def test_holdout_is_lasts():
    design = design_for(HoldoutProtocol(), examples(4000), seed=0)
    assert list(design.folds) == list(range(30, 3000, 30))
    assert design.repeats == 50
    (_, first), (_, second) = (next(splits_of(design, repeat)) for repeat in (0, 1))
    assert len(first.test) == 1000
    assert np.array_equal(first.test, second.test)
    assert not np.array_equal(first.train, second.train)


def test_incremental_cv_starts_with_the_fold_tested_before():
    design = design_for(IncrementalProtocol(), examples(1000), seed=0)
    assert list(design.folds) == list(range(9, 901, 9))
    folds = [split for _, split in splits_of(design)]
    assert len(folds) == 10
    for before, split in zip([folds[-1], *folds], folds, strict=False):
        assert set(split.train[:100]) == set(before.test)


@pytest.mark.parametrize("rows", [12, 57, 1000, 9000])
def test_auto_tests_every_row_at_every_size(rows):
    design = design_for(AutoProtocol(), examples(rows), seed=1)
    tested = {n: [] for n in design.folds}
    for trial, split in splits_of(design):
        for n in trial.sizes:
            tested[n] += split.test.tolist()
    assert all(sorted(found) == list(range(rows)) for found in tested.values())
    sizes = np.array(list(design.folds))
    assert sizes[-1] >= 0.8 * rows
    assert sizes[-1] / sizes[-2] == pytest.approx(2**0.5, rel=0.05)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("seed", range(5))
def test_no_row_or_group_is_on_both_sides(protocol, seed):
    rng = np.random.default_rng(seed)
    groups = rng.zipf(1.5, 300) % rng.integers(3, 40)
    design = design_for(protocol, examples(300, groups), seed)
    for repeat in range(design.repeats or 20):
        for trial, split in splits_of(design, repeat):
            assert len(set(split.train)) == len(split.train) >= max(trial.sizes)
            assert len(split.test) > 0
            assert not set(groups[split.train]) & set(groups[split.test])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_small_subsets_are_drawn_across_the_training_groups(protocol):
    groups = np.arange(200) // 40
    design = design_for(protocol.model_copy(update={"sizes": [10, 100]}), examples(200, groups), 0)
    assert all(len(set(groups[split.train[:10]])) > 1 for _, split in splits_of(design))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_test_rows_are_later_and_sizes_reach_most_rows(protocol):
    times = np.random.default_rng(0).permutation(120) // 3
    design = design_for(protocol, examples(120, times=times), seed=0)
    assert max(design.folds) >= 89
    for _, split in splits_of(design):
        assert times[split.train].max() < times[split.test].min()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "groups", [np.arange(600) // 7, np.arange(600) % 60], ids=["new", "lasting"]
)
def test_groups_and_time_hold_together(protocol, groups):
    times = np.arange(600)
    design = design_for(protocol, examples(600, groups, times), 0)
    assert max(design.folds) > 300
    for _, split in splits_of(design):
        assert times[split.train].max() < times[split.test].min()
        assert not set(groups[split.train]) & set(groups[split.test])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("times", [None, np.arange(600)])
def test_subsets_grow_by_whole_groups_in_random_order(protocol, times):
    groups = np.arange(600) // 10
    design = design_for(protocol, examples(600, groups, times), 0)
    for _, split in splits_of(design):
        order = groups[split.train].reshape(-1, 10)
        assert (order == order[:, :1]).all()
        assert abs(np.corrcoef(order[:, 0], np.arange(len(order)))[0, 1]) < 0.6


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_given_test_set_is_all_that_is_tested(protocol):
    design = design_for(protocol, replace(examples(300), fixed_test=100), 0)
    assert max(design.folds) >= 198
    for _, split in splits_of(design):
        assert sorted(split.train) == list(range(200))
        assert list(split.test) == list(range(200, 300))


@pytest.mark.parametrize("seconds_per_row", [1e-6, 1e-3, 1])
def test_chunks_hold_every_fit_once(seconds_per_row):
    trials = [
        Trial(learner=0, folds=1, repeat=run, splits=[0], sizes=[10, 100, 400, 450])
        for run in range(30)
    ]
    chunks = cut_into_chunks(trials, lambda _, n: n * seconds_per_row)
    fits = [(trial.repeat, n) for chunk in chunks for trial in chunk for n in trial.sizes]
    assert sorted(fits) == [(trial.repeat, n) for trial in trials for n in trial.sizes]
    for chunk in chunks:
        sizes = [n for trial in chunk for n in trial.sizes]
        assert len(sizes) == 1 or sum(sizes) * seconds_per_row <= 0.5

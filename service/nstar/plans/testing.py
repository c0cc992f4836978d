"""The model with and without the last labels. Chosen rows train in every fold and never test."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nstar.arrays import Floats, Ints
from nstar.examples import Examples
from nstar.learners.interface import Predictions
from nstar.measuring.evaluation import Tested, evaluation_for
from nstar.measuring.protocols import AUTO_TESTED, AUTO_TIME_SHARE
from nstar.measuring.splits import Folds, Split, generator, splits_for
from nstar.measuring.study import Learners
from nstar.plans.scoring import margins
from nstar.plans.state import Places
from nstar.schemas.measurement import Measurement
from nstar.schemas.plans import LabelQuality

FOLDS = 10
_BY_FOLDS = 1.25  # the folds' models differ from the final one, which adds to the test rows' luck
_STRATA, _FEWEST_COMPARED = 10, 10
_WORSE_RATIO, _WORSE_Z = 1.25, 3


class Tests(NamedTuple):
    """In the metric's own units."""

    value: float
    noise: float  # its standard error
    before: float
    rows: int
    quality: LabelQuality | None


def run_tests(
    everything: Examples, places: Places, measurement: Measurement, learners: Learners
) -> Tests:
    sample = np.concatenate([places.random, places.test])
    rows = np.concatenate([sample, places.chosen])
    examples, is_new = everything.take(rows), np.isin(rows, places.new)
    chosen, seed = np.arange(len(sample), len(rows)), measurement.seed
    splits = _splits(everything.take(sample), len(places.test), seed)
    tested = np.concatenate([split.test for split in splits])
    evaluation = evaluation_for(examples, measurement, tested)
    learner = learners(measurement, examples)[0].bind(examples, evaluation.needs_probabilities)

    def fit(fold: int, split: Split, with_new: bool, others: Ints) -> Tested:
        train = np.concatenate([split.train, chosen])
        if examples.groups is not None:
            train = train[~np.isin(examples.groups[train], examples.groups[split.test])]
        if not with_new and not is_new[train].all():
            train = train[~is_new[train]]
        random, asked = generator(seed, fold), np.concatenate([split.test, others])
        fit_seed, sizes = int(random.integers(2**31)), np.array([len(train)])
        # The split keeps its random rows alone, since the metrics take class shares from them.
        return Tested(
            split, learner.fit_prefixes(random.permutation(train), sizes, asked, fit_seed)
        )

    # How hard a chosen number is cannot be told from its prediction, so only random ones compare.
    new = np.flatnonzero(is_new[: len(rows) if examples.classes else len(sample)])[:AUTO_TESTED]
    shares = np.array_split(new, len(splits))
    after = [fit(fold, split, True, new[:0]) for fold, split in enumerate(splits)]
    before = [fit(fold, split, False, shares[fold]) for fold, split in enumerate(splits)]
    now, then = evaluation.findings(after), evaluation.findings(before)
    return Tests(
        now.values.item(0),
        _BY_FOLDS * float(np.sqrt(now.variances.item(0))),
        then.values.item(0),
        len(tested),
        _quality(examples, before, shares, is_new),
    )


def _splits(sample: Examples, fixed_test: int, seed: int) -> list[Split]:
    splits = splits_for(replace(sample, fixed_test=fixed_test), AUTO_TIME_SHARE, seed, Folds)
    folds = min(FOLDS, splits.most_folds) if isinstance(splits, Folds) else 1
    enough = math.ceil(folds * AUTO_TESTED / len(splits.tested))
    each = (splits.split(folds, 0, fold) for fold in range(min(folds, enough)))
    return [split for split in each if len(split.test)]


def _quality(
    examples: Examples, before: list[Tested], shares: list[Ints], is_new: np.ndarray
) -> LabelQuality | None:
    """Chosen rows are hard, so new and old rows are compared where the model is equally sure."""
    found = []
    for (split, predictions), share in zip(before, shares, strict=True):
        rows = np.concatenate([split.test, share])
        is_used = np.concatenate([~is_new[split.test], np.ones(len(share), bool)])
        found.append(np.array([is_new[rows], *_misses(examples, predictions, rows)])[:, is_used])
    are_new, misses, sureness = np.hstack(found)
    if not are_new.any():
        return None
    edges = np.quantile(sureness[are_new == 0], np.linspace(0, 1, _STRATA + 1)[1:-1])
    frame = pd.DataFrame({"new": are_new, "miss": misses, "stratum": edges.searchsorted(sureness)})
    old, new = (
        frame[frame.new == flag].groupby("stratum").miss.agg(["mean", "var", "size"])
        for flag in (0, 1)
    )
    both = new.join(old[old["size"] >= _FEWEST_COMPARED].add_suffix("_old"), how="inner").fillna(0)
    if (rows_compared := int(both["size"].sum())) < _FEWEST_COMPARED:
        return None
    weights = both["size"] / rows_compared
    theirs, ours = float(weights @ both["mean"]), float(weights @ both["mean_old"])
    spread = np.maximum(both["var"], both["var_old"])
    variance = float(weights**2 @ (spread / both["size"] + spread / both["size_old"]))
    if examples.groups is not None:  # as if a group's rows were all right or all wrong
        variance *= len(examples.groups) / len(np.unique(examples.groups))
    is_worse = theirs > max(_WORSE_RATIO * ours, ours + _WORSE_Z * math.sqrt(variance))
    return LabelQuality(looks_worse=is_worse, new=theirs, old=ours, rows=rows_compared)


def _misses(examples: Examples, predictions: Predictions, rows: Ints) -> tuple[Floats, Floats]:
    """Each row's loss, and how sure the model was of it."""
    scores = predictions.by_row()[0]
    if examples.targets is not None:
        return np.abs(scores[:, 0] - examples.targets[rows]), np.zeros(len(rows))
    return 1.0 * (predictions.classes()[predictions.line[0]] != examples.labels[rows]), margins(
        scores
    )

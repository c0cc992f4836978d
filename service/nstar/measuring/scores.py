"""The unit of work, its scores, and how scores become the points of a curve."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from nstar.arrays import Floats
from nstar.schemas.curves import CurvePoints, Series
from nstar.schemas.points import MeasuredPoint

# The last axis of a score's numbers holds a value, its sampling variance for one test row, and the
# squared deviations from it of the runs within the trial.
VALUE, VARIANCE, SQUARES = range(3)
# What a point has beside its metric. Only their values count.
VOTE_MOMENTS = ("votes_by_truth", "squared_votes", "squared_truth")
DETAILS = ("err", "train_err", "model_size", *VOTE_MOMENTS)


class Trial(BaseModel):
    """One learner at several sizes, on splits whose test rows are scored together."""

    learner: int
    folds: int
    repeat: int
    splits: list[int]  # which of the repeat's folds
    sizes: list[int]
    out_of_bag: bool = False  # whether one forest stands for all the folds, of one row each


class Score(BaseModel):
    """What a trial found."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    trial: Trial
    label: str  # the learner's
    runs: int
    n_test: float  # in each run; Kish's effective number where rows differ in weight
    names: list[str]  # the job's metric, then any other metrics and details
    numbers: bytes  # (sizes, names, 3), little-endian float64; NaN where there is none

    @property
    def table(self) -> Floats:
        return np.frombuffer(self.numbers, "<f8").reshape(-1, len(self.names), 3)


TRIALS = TypeAdapter(list[Trial])
SCORES = TypeAdapter(list[Score])


def count_fits(work: Iterable[Trial | Score]) -> int:
    trials = (item.trial if isinstance(item, Score) else item for item in work)
    return sum(len(trial.sizes) * len(trial.splits) for trial in trials)


def curves_from(scores: Sequence[Score]) -> list[CurvePoints]:
    """Scores are put in order first, so the order in which they arrived cannot change a point."""
    ordered = sorted(scores, key=lambda s: (s.trial.learner, s.trial.repeat, s.trial.splits))
    return [_curve(label, list(own)) for label, own in groupby(ordered, lambda s: s.label)]


def partial_curves(scores: str) -> list[CurvePoints]:
    """Of a job that is still running, from one JSON array of the scores recorded so far."""
    return curves_from(SCORES.validate_json(scores))


def _curve(label: str, scores: list[Score]) -> CurvePoints:
    """A size at which the job's metric is undefined has no point."""
    sizes = np.concatenate([score.trial.sizes for score in scores])
    order = np.argsort(sizes, kind="stable")
    sizes, starts, counts = np.unique(sizes[order], return_index=True, return_counts=True)
    table = np.concatenate([score.table for score in scores])[order]
    each = [(score.runs, score.n_test) for score in scores for _ in score.trial.sizes]
    runs_each, tested_each = np.array(each)[order].T[:, :, None]
    weights = runs_each * ~np.isnan(table[..., VALUE])
    runs = np.add.reduceat(weights, starts)

    def total(values: Floats) -> Floats:
        return np.add.reduceat(np.where(weights > 0, values, 0), starts)

    with np.errstate(invalid="ignore", divide="ignore"):
        value = total(weights * table[..., VALUE]) / runs
        between = total(weights * (table[..., VALUE] - np.repeat(value, counts, axis=0)) ** 2)
        sd = np.sqrt((between + total(table[..., SQUARES])) / np.where(runs > 1, runs - 1, np.nan))
        n_test = np.maximum(np.rint(total(weights * tested_each) / runs), 1)
        # One row's variance over all the runs: that within a run, and that between them.
        se = np.sqrt((total(weights * table[..., VARIANCE]) + between) / runs / n_test)

    kept = np.flatnonzero(runs[:, 0])
    numbers = np.stack([value, sd, se])[:, kept].transpose(2, 0, 1)
    (_, (values, sds, ses)), *others = zip(
        scores[0].names, np.ma.masked_invalid(numbers).tolist(), strict=True
    )
    details = {name: columns[0] for name, columns in others if name in DETAILS}
    if VOTE_MOMENTS[0] in details:
        details["vote_correlation"] = list(map(_correlation, *map(details.pop, VOTE_MOMENTS)))
    points = [
        MeasuredPoint(
            n=sizes[place],
            value=values[i],
            sd=sds[i],
            se=ses[i],
            runs=runs[place, 0],
            n_test=n_test[place, 0],
            **{name: column[i] for name, column in details.items()},
        )
        for i, place in enumerate(kept)
    ]
    metrics = {
        name: Series(value=columns[0], sd=columns[1], se=columns[2])
        for name, columns in others
        if name not in DETAILS and any(number is not None for number in columns[0])
    }
    return CurvePoints(learner=label, points=points, metrics=metrics)


def _correlation(product: float, votes: float, truth: float) -> float:
    """Or 0, where votes do not follow the truth."""
    return min(product / math.sqrt(votes * truth), 1.0) if product > 1e-9 * truth else 0.0

"""The unit of work, its scores, and how scores become the points of a curve."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic import BaseModel, TypeAdapter

from nstar.schemas.curves import CurvePoints
from nstar.schemas.points import MeasuredPoint


class Trial(BaseModel):
    """One learner on one split, at several sizes."""

    learner: int
    folds: int
    repeat: int
    fold: int
    run: int  # trials of one run are pooled into one estimate of the error
    sizes: list[int]


class Score(BaseModel):
    """What a trial found. The lists have one entry for each size."""

    learner: int
    run: int
    sizes: list[int]
    loss: list[float]  # summed over the test rows, each at its weight
    train_err: list[float] | None
    model_size: list[float] | None
    vote_moments: list[tuple[float, float, float]] | None = None
    weight: float  # of all the test rows
    squared_weight: float


TRIALS = TypeAdapter(list[Trial])
SCORES = TypeAdapter(list[Score])

_Fit = tuple[Score, int]  # a score, and the place of one size in it


def count_fits(work: Iterable[Trial | Score]) -> int:
    return sum(len(item.sizes) for item in work)


def curves_from(scores: Sequence[Score], labels: Sequence[str]) -> list[CurvePoints]:
    """Sums are exact, so the order in which scores arrived cannot change a point."""
    fits: list[defaultdict[int, list[_Fit]]] = [defaultdict(list) for _ in labels]
    for score in scores:
        for place, n in enumerate(score.sizes):
            fits[score.learner][n].append((score, place))
    return [
        CurvePoints(learner=label, points=[_point(n, by_size[n]) for n in sorted(by_size)])
        for label, by_size in zip(labels, fits, strict=True)
    ]


def _point(n: int, fits: list[_Fit]) -> MeasuredPoint:
    runs: defaultdict[int, list[_Fit]] = defaultdict(list)
    for fit in fits:
        runs[fit[0].run].append(fit)
    err = _error(fits)
    squares = math.fsum((_error(run) - err) ** 2 for run in runs.values())
    # Kish's effective sample size: the plain count of rows unless classes are weighted.
    tested = math.fsum(s.weight for s, _ in fits) ** 2 / math.fsum(
        s.squared_weight for s, _ in fits
    )
    return MeasuredPoint(
        n=n,
        err=err,
        sd=math.sqrt(squares / (len(runs) - 1)) if len(runs) > 1 else None,
        runs=len(runs),
        n_test=max(round(tested / len(runs)), 1),
        train_err=_mean([s.train_err[i] for s, i in fits if s.train_err]),
        model_size=_mean([s.model_size[i] for s, i in fits if s.model_size]),
        vote_correlation=_correlation([s.vote_moments[i] for s, i in fits if s.vote_moments]),
    )


def _error(fits: list[_Fit]) -> float:
    loss = math.fsum(score.loss[place] for score, place in fits)
    return min(loss / math.fsum(score.weight for score, _ in fits), 1.0)


def _correlation(moments: list[tuple[float, float, float]]) -> float | None:
    if not moments:
        return None
    product, votes, classes = map(math.fsum, zip(*moments, strict=True))
    return min(product / math.sqrt(votes * classes), 1.0) if product > 1e-9 else 0.0


def _mean(values: list[float]) -> float | None:
    return math.fsum(values) / len(values) if values else None

"""Other ways to choose rows, from the scores of the same learner."""

import numpy as np
import skactiveml.pool
from skactiveml.base import SkactivemlClassifier

from benchmarks.choosing_problems import POOL, Problem
from nstar.learners.preparation import Preparation
from nstar.plans.scoring import margins

PEERS = {"Falcun": {}, "Clue": {"method": "margin_sampling"}}


class Known(SkactivemlClassifier):
    """Gives the scores that the pool has already."""

    def fit(self, X, y, sample_weight=None):
        return self

    def predict_proba(self, X):
        return self.scores


def _scores(problem: Problem, bought):
    n = problem.pilot
    train = np.concatenate([np.arange(n), n + np.array(bought, int)])
    return problem.fit(train, n + np.arange(POOL * n)).by_row()[0]


def margin_sampling(problem: Problem, size: int, rounds: int) -> list[int]:
    bought = []
    for _ in range(rounds * bool(size)):
        margin = margins(_scores(problem, bought))
        margin[bought] = np.inf
        bought += np.argsort(margin, kind="stable")[: size // rounds].tolist()
    return bought


def peer_rows(problem: Problem, name: str, size: int):
    n, rows = problem.pilot, np.arange((1 + POOL) * problem.pilot)
    X = Preparation(problem.examples, scale=True).fit(rows)(rows)
    y = np.where(rows < n, problem.examples.labels[rows], np.nan)
    model = Known()
    model.scores = _scores(problem, [])
    strategy = getattr(skactiveml.pool, name)(random_state=0, **PEERS[name])
    return strategy.query(X, y, model, False, batch_size=size) - n

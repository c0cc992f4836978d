"""Scores in descending order, for many separate rankings at once."""

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.metrics.scoring import Values


class Ranking:
    """Items with the same score in the same ranking share a level.

    Levels are numbered through the rankings in turn, from each one's highest score down.
    """

    def __init__(self, ranking: Ints, scores: Floats) -> None:
        order = np.argsort(-scores)
        narrow = ranking.astype(np.min_scalar_type(ranking.max()))  # which numpy sorts by radix
        order = order[np.argsort(narrow[order], kind="stable")]
        narrow, scores = narrow[order], scores[order]
        starts = np.append(True, (narrow[1:] != narrow[:-1]) | (scores[1:] != scores[:-1]))
        self.level = np.empty(len(order), np.int64)  # of each item
        self.level[order] = np.cumsum(starts) - 1
        self.ranking, self.score = narrow[starts].astype(np.int64), scores[starts]  # of each level
        counts = np.bincount(self.ranking)
        self._first = np.repeat(np.cumsum(counts) - counts, counts)

    def at(self, weights: Floats, is_positive: Values) -> tuple[Floats, Floats]:
        """The weight of the positive items at each level, and that of the others."""
        both = np.bincount(2 * self.level + is_positive, weights, 2 * len(self.score))
        return np.asarray(both[1::2], np.float64), np.asarray(both[::2], np.float64)

    def above(self, at_levels: Floats) -> Floats:
        """For each level, the sum over the higher levels of its ranking."""
        before = np.cumsum(at_levels) - at_levels
        return before - before[self._first]

    def total(self, at_levels: Floats, n_rankings: int) -> Floats:
        return np.asarray(np.bincount(self.ranking, at_levels, n_rankings), np.float64)

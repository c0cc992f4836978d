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
        ranking, scores = ranking[order], scores[order]
        starts = np.append(True, (ranking[1:] != ranking[:-1]) | (scores[1:] != scores[:-1]))
        self.level = np.empty(len(order), np.int64)  # of each item
        self.level[order] = np.cumsum(starts) - 1
        self.ranking = ranking[starts]  # of each level
        counts = np.bincount(self.ranking)
        self._first = np.repeat(np.cumsum(counts) - counts, counts)

    def at(self, weights: Values) -> Floats:
        """The items' weight at each level."""
        return np.asarray(np.bincount(self.level, weights), np.float64)

    def above(self, at_levels: Floats) -> Floats:
        """For each level, the sum over the higher levels of its ranking."""
        before = np.cumsum(at_levels) - at_levels
        return before - before[self._first]

    def total(self, at_levels: Floats, n_rankings: int) -> Floats:
        return np.asarray(np.bincount(self.ranking, at_levels, n_rankings), np.float64)

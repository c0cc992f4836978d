"""A table's vectors and plain columns, scaled so that neither drowns the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nstar.arrays import Ints
from nstar.examples import Block, Examples
from nstar.learners.preparation import Preparation
from nstar.learners.trees.compiling import Array

SHORTEST_EMBEDDING = 16  # a shorter vector is more likely coordinates, each with its own scale
HALF_WEIGHT_COLUMNS = 8  # so many plain columns together weigh half as much as a text or a vector
FARTHEST = 5  # standard deviations
SPREAD_ROWS = 100


def is_embedding(block: Block) -> bool:
    return block.type == "vector" and block.columns.stop - block.columns.start >= SHORTEST_EMBEDDING


def given_vectors(examples: Examples) -> list[Array]:
    """In single precision, a missing vector being zeros."""
    vectors = []
    for block in filter(is_embedding, examples.blocks):
        numbers = examples.features[:, block.columns]
        largest = max(np.fmax.reduce(numbers, axis=None), -np.fmin.reduce(numbers, axis=None))
        single = np.empty(numbers.shape, np.float32)
        np.ldexp(numbers, -np.frexp(largest)[1], out=single, casting="same_kind")  # no overflow
        vectors.append(np.nan_to_num(single, copy=False))
    return vectors


def variance(vectors: Array, train: Ints) -> float:
    """The mean squared distance from the centre, or 1 if there is none."""
    return float(vectors[train[:SPREAD_ROWS]].var(axis=0, dtype=float).sum()) or 1.0


class PlainColumns:
    """All but the texts and embeddings: standardised or one-hot, as fitted to training rows."""

    def __init__(self, examples: Examples) -> None:
        is_plain = np.ones(len(examples.n_values), bool)
        for block in examples.blocks:
            is_plain[block.columns] = block.type != "text" and not is_embedding(block)
        self.count = int(is_plain.sum())
        features, n_values = examples.features[:, is_plain], examples.n_values[is_plain]
        self._preparation = Preparation(
            replace(examples, features=features, n_values=n_values), scale=True
        )

    def matrix(self, rows: Ints, n: int) -> Array:
        """Fitted to the first n of the rows."""
        numbers = np.clip(self._preparation.fit(rows[:n])(rows), -FARTHEST, FARTHEST)
        numbers -= numbers[:n].mean(axis=0)
        return np.asarray(numbers / np.sqrt(self.count + HALF_WEIGHT_COLUMNS), np.float32)


def dense_matrix(plain: PlainColumns, vectors: Sequence[Array], rows: Ints, n: int) -> Array:
    """For a linear machine that trains on the first n rows. A constant lets it learn a bias."""
    parts = [np.full((len(rows), 1), 0.5, np.float32), plain.matrix(rows, n)]
    for each in vectors:
        part = each[rows]
        part -= part[:n].mean(axis=0)
        part /= np.sqrt(variance(each, rows[:n]))
        parts.append(part)
    return np.hstack(parts)

"""How much of each text `words` reads, so that a table of long texts fits in memory."""

from collections.abc import Sequence

import numpy as np

from nstar.arrays import Ints
from nstar.examples import Examples

MOST_READ, MOST_SPELT = 100_000, 2_000  # characters of one text
ALL_READ, ALL_SPELT = 60_000_000, 8_000_000  # of a table. Each makes some 25 million terms


def texts_of(examples: Examples) -> list[Sequence[str]]:
    return [block.texts.tolist() for block in examples.blocks if block.texts is not None]


def text_lengths(examples: Examples) -> Ints:
    return np.array([len(text) for texts in texts_of(examples) for text in texts], np.int64)


def reading_limits(examples: Examples) -> tuple[int, int]:
    """The characters of a text that give words, and those that give runs of characters."""
    lengths = text_lengths(examples)
    return _limit(lengths, MOST_READ, ALL_READ), _limit(lengths, MOST_SPELT, ALL_SPELT)


def _limit(lengths: Ints, most: int, in_all: int) -> int:
    while most > 100 and np.minimum(lengths, most).sum() > in_all:
        most = max(most // 2, 100)
    return most

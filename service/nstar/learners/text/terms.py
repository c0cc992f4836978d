"""Texts as counts of terms: words and pairs of words, and runs of 2 to 5 characters within words.

A term is known by a hash, so a text's terms never depend on the other texts.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nstar.learners.trees.compiling import Array, kernel, loop

HASH_BITS = 22
KINDS = 2  # of term: by words and by characters
SHORTEST_RUN, LONGEST_RUN = 2, 5
BATCH = 2_000

_SPACE, _LETTER, _ALONE, _OTHER = range(4)
_START, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


class Counts(NamedTuple):
    """Compressed by row. A row's terms ascend, so those of one kind and column stand together."""

    starts: Array  # (rows + 1,), int64
    terms: Array  # uint32: the hash, under the number of the part (a column and a kind)
    counts: Array  # uint8, held at 255


def count_terms(columns: Sequence[Sequence[str]], most_read: int, most_spelt: int) -> Counts:
    """Of each text's first `most_read` characters; runs come from the first `most_spelt`."""
    batches = []
    for first in range(0, len(columns[0]), BATCH):
        texts = [
            f" {unicodedata.normalize('NFKC', text[:most_read]).casefold()} "
            for row in zip(*(column[first : first + BATCH] for column in columns), strict=True)
            for text in row
        ]
        points = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
        ends = np.cumsum([0, *map(len, texts)])
        batches.append(_count(points, _roles(points), ends, len(columns), most_spelt))
    lengths, terms, counts = map(np.concatenate, zip(*batches, strict=True))
    return Counts(np.append(0, np.cumsum(lengths)), terms, counts)


def _roles(points: Array) -> Array:
    roles = np.bincount(points).astype(bool).astype(np.uint8)
    for point in np.flatnonzero(roles).tolist():
        roles[point] = _role(chr(point))
    return np.asarray(roles[points])


def _role(character: str) -> int:
    if character.isspace():
        return _SPACE
    category = unicodedata.category(character)
    # Chinese and Japanese put no spaces between words, so each sign is one, as is each emoji.
    if category == "So" or (category == "Lo" and unicodedata.east_asian_width(character) == "W"):
        return _ALONE
    return _LETTER if category[0] in "LMN" else _OTHER


@loop
def _mixed(digest: np.uint64, value: np.uint64) -> np.uint64:
    return (digest ^ (digest >> np.uint64(29)) ^ np.uint64(value)) * _PRIME


@loop
def _term(digest: np.uint64, part: int) -> int:
    return int(np.int64(digest >> np.uint64(64 - HASH_BITS))) + (part << HASH_BITS)


@loop
def _add_words(points: Array, roles: Array, part: int, terms: Array, size: int) -> int:
    word = previous = _START
    for i in range(len(points) - 1):
        if roles[i] != _LETTER and roles[i] != _ALONE:
            continue
        word = _mixed(word, points[i])
        if roles[i] == _ALONE or roles[i + 1] != _LETTER:
            terms[size] = _term(word, part)
            size += 1
            if previous != _START:
                terms[size] = _term(_mixed(_mixed(previous, _START), word), part)
                size += 1
            word, previous = _START, word
    return size


@loop
def _add_runs(points: Array, roles: Array, part: int, terms: Array, size: int) -> int:
    """A run may begin or end with the space beside its word."""
    for first in range(len(points) - 1):
        if roles[first] == _SPACE and roles[first + 1] == _SPACE:
            continue
        run = _START
        for i in range(first, min(first + LONGEST_RUN, len(points))):
            run = _mixed(run, np.uint64(0 if roles[i] == _SPACE else points[i]))
            if i - first + 1 >= SHORTEST_RUN:
                terms[size] = _term(run, part)
                size += 1
                if roles[i] == _SPACE:
                    break
    return size


@kernel
def _count(
    points: Array, roles: Array, ends: Array, n_columns: int, most_spelt: int
) -> tuple[Array, Array, Array]:
    """Each row's number of distinct terms, the terms and their counts."""
    lengths = np.zeros((len(ends) - 1) // n_columns, np.int64)
    terms = np.empty((LONGEST_RUN + 1) * len(points), np.uint32)
    counts, kept = np.empty(len(terms), np.uint8), 0
    for row in range(len(lengths)):
        first = size = kept
        for column in range(n_columns):
            start, end = ends[row * n_columns + column], ends[row * n_columns + column + 1]
            size = _add_words(points[start:end], roles[start:end], KINDS * column, terms, size)
            end = min(end, start + most_spelt)
            size = _add_runs(points[start:end], roles[start:end], KINDS * column + 1, terms, size)
        for term in np.sort(terms[first:size]):
            if kept > first and terms[kept - 1] == term:
                counts[kept - 1] = min(counts[kept - 1] + 1, 255)
            else:
                terms[kept], counts[kept] = term, 1
                kept += 1
        lengths[row] = kept - first
    return lengths, terms[:kept].copy(), counts[:kept].copy()

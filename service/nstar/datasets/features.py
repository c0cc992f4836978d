"""Columns as features. A row's features never depend on what the other rows hold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nstar.arrays import Floats, Ints
from nstar.examples import Block, Examples
from nstar.reading.categories import category_codes
from nstar.reading.vectors import vector_matrix
from nstar.schemas.tables import Column

_MOST_TEXT_CELLS = 2**25
SAMPLE_WORDS = 256  # the hashed words of a text in a quick look at some rows


def text_width(rows: int, columns: Sequence[Column]) -> int:
    """Features for one column of text: few beside other columns, which they would drown."""
    is_alone = all(column.type == "text" for column in columns)
    return max(16, min(512 if is_alone else 64, _MOST_TEXT_CELLS // rows))


def as_features(
    frame: pd.DataFrame, columns: Sequence[Column], rows: Ints, words: int
) -> tuple[Floats, Ints, tuple[Block, ...]]:
    """`Examples.features`, `n_values` and `blocks`. Each text is hashed into `words` features."""
    widths = [{"datetime": 4, "text": words}.get(c.type, c.length or 1) for c in columns]
    features = np.empty((len(rows), sum(widths)), order="F")
    blocks, start = [], 0
    for column, width in zip(columns, widths, strict=True):
        values, place, texts = frame[column.name], slice(start, start + width), None
        if column.type == "text":
            texts = _texts(values.array[rows], column.markers)
            if width:
                _hash_words(texts, features[:, place])
        else:
            for j, feature in enumerate(_numbers(column, values), start):
                features[:, j] = feature[rows]
        names = values.array.categories.drop(column.markers) if column.type == "nominal" else ()
        blocks.append(Block(column.name, column.type, place, texts, tuple(names)))
        start += width
    n_values = np.array([c.distinct if c.type == "nominal" else 0 for c in columns], np.int64)
    return features, np.repeat(n_values, widths), tuple(blocks)


def sample_of(examples: Examples, rows: Ints) -> Examples:
    """Some rows, in which every text has hashed words."""
    features, blocks = examples.features[rows], []
    for block in examples.blocks:
        if block.texts is not None and block.columns.start == block.columns.stop:
            words = np.empty((len(rows), SAMPLE_WORDS), order="F")
            _hash_words(block.texts[rows], words)
            features = np.hstack([features, words])
            block = replace(block, columns=slice(len(features.T) - SAMPLE_WORDS, len(features.T)))
        blocks.append(replace(block, texts=None))
    return Examples(
        features=np.asfortranarray(features),
        n_values=np.pad(examples.n_values, (0, len(features.T) - len(examples.n_values))),
        labels=examples.labels[rows],
        classes=examples.classes,
        groups=None if examples.groups is None else examples.groups[rows],
        targets=None if examples.targets is None else examples.targets[rows],
        blocks=tuple(blocks),
    )


def _numbers(column: Column, values: pd.Series) -> Sequence[Floats] | Floats:
    if column.type == "vector":
        return vector_matrix(values).T
    if column.type == "nominal":
        codes = category_codes(values.array, column.markers)
        return [np.where(codes < 0, np.nan, codes)]
    if column.type == "datetime":
        days = (values.to_numpy() - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        parts = (values.dt.month, values.dt.day_of_week, values.dt.hour)
        return [days, *(part.to_numpy(np.float64, na_value=np.nan) for part in parts)]
    return [values.to_numpy()]


def _texts(values: pd.Categorical, markers: list[str]) -> NDArray[np.object_]:
    texts = ["" if text in markers else text for text in values.categories.tolist()]
    return np.asarray(np.array([*texts, ""], object)[values.codes])  # the last serves code -1


def _hash_words(texts: NDArray[np.object_], out: Floats) -> None:
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

    codes, distinct = pd.factorize(texts)
    hasher = HashingVectorizer(
        n_features=out.shape[1], alternate_sign=False, binary=True, norm=None
    )
    hasher.transform(distinct)[codes].toarray(out=out)

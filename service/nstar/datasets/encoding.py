"""From a table and its roles to the numbers that learners take."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nstar.arrays import Ints
from nstar.datasets import leaks
from nstar.datasets.features import as_features, count_features, text_width
from nstar.datasets.identifiers import is_identifier
from nstar.datasets.roles import resolve_roles
from nstar.errors import InputError
from nstar.examples import Examples
from nstar.reading import missing
from nstar.reading.categories import category_codes, category_counts
from nstar.reading.cells import as_text
from nstar.reading.phrases import counted, listed, quoted
from nstar.reading.table import Table
from nstar.schemas.base import Notice
from nstar.schemas.tables import Column, Roles, TableSummary


@dataclass(frozen=True, eq=False)
class Encoded:
    examples: Examples
    warnings: list[Notice]  # what was left out or changed; `examine` adds the signs of a leak
    kept_rows: Ints  # positions in the frame
    sources: tuple[Column, ...]  # the column behind each feature


def encode(table: Table, roles: Roles) -> Encoded:
    roles = resolve_roles(table.summary, roles)
    columns = {column.name: column for column in table.summary.columns}
    warnings: list[Notice] = []

    labels, classes = _labels(table, columns[roles.label], warnings)
    usable = labels >= 0
    if unlabelled := np.count_nonzero(~usable):
        message = f"Left out {counted(unlabelled, 'row')} with no {quoted(roles.label)}."
        warnings.append(Notice(code="missing_labels", message=message))
    if roles.time is not None:
        undated = usable & table.frame[roles.time].isna().to_numpy()
        if undated.any():
            usable &= ~undated
            message = f"Left out {counted(undated.sum(), 'row')} with no {quoted(roles.time)}."
            warnings.append(Notice(code="missing_times", message=message))
    kept = np.flatnonzero(usable)
    rows = slice(None) if usable.all() else kept
    present = np.bincount(labels[rows], minlength=len(classes)) > 0
    if present.sum() < 2:
        raise InputError(
            f"The usable rows have fewer than two classes of {quoted(roles.label)}.", "label"
        )

    chosen = _feature_columns(table, roles, warnings)
    words = text_width(len(kept), all(column.type == "text" for column in chosen))
    sources = tuple(column for column in chosen for _ in range(count_features(column, words)))
    features = np.empty((len(kept), len(sources)), order="F")
    made = (
        part for column in chosen for part in as_features(column, table.frame[column.name], words)
    )
    for j, feature in enumerate(made):
        features[:, j] = feature[rows]
    warnings += _derivation_notes(chosen, words)

    examples = Examples(
        features=features,
        n_values=np.array([c.distinct if c.type == "nominal" else 0 for c in sources], np.int64),
        labels=(np.cumsum(present, dtype=np.int32) - 1)[labels[rows]],
        classes=tuple(
            name for name, is_present in zip(classes, present, strict=True) if is_present
        ),
        groups=None
        if roles.group is None
        else _groups(table, columns[roles.group], kept, warnings),
        times=None if roles.time is None else _ranks(table.frame[roles.time].to_numpy()[rows]),
    )
    return Encoded(examples, warnings, kept, sources)


def examine(summary: TableSummary, roles: Roles, encoded: Encoded) -> list[Notice]:
    """Signs that the measured error will be too low. Slower than `encode`: run it once a job."""
    warnings = leaks.telltale_columns(encoded.examples, encoded.sources)
    if roles.group is None:
        warnings += leaks.repeated_rows(encoded.examples, encoded.kept_rows)
        warnings += leaks.likely_groups(encoded.sources, summary.rows)
    return warnings


def _ranks(values: np.typing.ArrayLike) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _labels(table: Table, label: Column, warnings: list[Notice]) -> tuple[Ints, list[str]]:
    """Each row's class, or -1, and the classes in code-point order."""
    values = table.frame[label.name]
    if label.type == "numeric":
        codes, numbers = pd.factorize(values.to_numpy() + 0.0)  # adding 0 turns -0 into 0
        names = [as_text(number) for number in numbers.tolist()]
        return np.append(_ranks(names), -1)[codes], sorted(names)

    others = (column for column in table.summary.columns if column is not label)
    elsewhere = {word for column in others for word in column.markers}
    unlabelled = missing.missing_labels(category_counts(values.array), elsewhere)
    markers = [word for word in unlabelled if word in label.markers]
    classes = [name for name in values.array.categories.tolist() if name not in markers]
    if doubtful := [name for name in classes if name in missing.USUALLY or name == "None"]:
        message = (
            f"{listed(doubtful)} counts as a class of {quoted(label.name)}. If it means that a "
            "row has no label, read the file with it listed in `missing`."
        )
        warnings.append(Notice(code="class_like_missing", message=message))
    return category_codes(values.array, markers), classes


def _feature_columns(table: Table, roles: Roles, warnings: list[Notice]) -> list[Column]:
    taken = {roles.label, roles.group, roles.time, *roles.exclude}.difference(roles.keep)
    chosen, empty, identifiers = [], [], []
    for column in table.summary.columns:
        if column.name in taken:
            continue
        if not column.distinct:
            empty.append(column.name)
        elif column.name not in roles.keep and is_identifier(column, table.frame[column.name]):
            identifiers.append(column.name)
        else:
            chosen.append(column)
    notes = []
    if empty:
        notes.append(Notice(code="empty_columns", message=f"Left out {listed(empty)}: no values."))
    if identifiers:
        message = (
            f"Left out {listed(identifiers)}: an identifier or row number says nothing about new "
            "rows. If it is a real feature, name it in `keep`."
        )
        notes.append(Notice(code="identifier_columns", message=message))
    if not chosen:
        reasons = " ".join(note.message for note in notes)
        raise InputError(
            f"No column is left to predict {quoted(roles.label)} from. {reasons}", "label"
        )
    warnings += notes
    return chosen


def _derivation_notes(chosen: list[Column], words: int) -> list[Notice]:
    notes = []
    if dates := [column.name for column in chosen if column.type == "datetime"]:
        message = (
            f"Dates in {listed(dates)} became four features: the moment, month, weekday and hour. "
            "If the model will predict later rows from earlier ones, name the column as `time`."
        )
        notes.append(Notice(code="date_features", message=message))
    if texts := [column.name for column in chosen if column.type == "text"]:
        message = (
            f"Text in {listed(texts)} became {words} features of hashed words. A model made for "
            "text will do better, and its curve may differ."
        )
        notes.append(Notice(code="text_features", message=message))
    return notes


def _groups(table: Table, group: Column, kept: Ints, warnings: list[Notice]) -> Ints:
    values = table.frame[group.name]
    if values.dtype == "category":
        codes = category_codes(values.array, group.markers)[kept]
    else:
        codes = pd.factorize(values.to_numpy()[kept], sort=True)[0]
    if unknown := np.count_nonzero(codes < 0):  # kept together, they cannot leak into each other
        message = f"One group holds the {counted(unknown, 'row')} with no {quoted(group.name)}."
        warnings.append(Notice(code="missing_groups", message=message))
    return _ranks(codes)

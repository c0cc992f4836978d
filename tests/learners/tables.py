"""Generated tables, and short ways to fit them."""

from dataclasses import replace

import numpy as np
from pydantic import TypeAdapter

from nstar.examples import Examples
from nstar.learners.catalogue import bind
from nstar.schemas.learners import LearnerSpec


def spec_of(name, **params):
    return TypeAdapter(LearnerSpec).validate_python({"name": name, "params": params})


def examples_of(columns, labels, n_values=None):
    features = np.asfortranarray(np.column_stack(columns), float)
    labels = np.asarray(labels, np.int32)
    n_values = np.zeros(len(columns), int) if n_values is None else np.array(n_values)
    return Examples(features, n_values, labels, tuple(map(str, range(labels.max() + 1))))


def mixed_table(seed, rows=300, missing=0.1, classes=3):
    """Numbers with and without ties, and nominal columns with few values and with many."""
    rng = np.random.default_rng(seed)
    n_values = [0, 0, 0, 2, 4, 70]
    columns = [rng.normal(size=rows), rng.integers(6, size=rows), rng.integers(150, size=rows)]
    columns += [rng.integers(2, size=rows), rng.integers(4, size=rows)]
    columns += [rng.integers(12, size=rows) * 6]
    parts = [(column - column.mean()) / column.std() for column in columns[:3]]
    parts += [rng.normal(size=70)[column] for column in columns[3:]]
    signal = rng.uniform(0.2, 1, 6) @ parts + parts[0] * parts[4] + rng.normal(size=rows) / 2
    labels = np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes))
    holes = rng.random((6, rows)) < missing * rng.integers(2, size=(6, 1))
    return examples_of(list(np.where(holes, np.nan, columns)), labels, n_values)


def numbers_table(seed, rows=300):
    """The same columns, and a number that depends on some of each kind."""
    examples = mixed_table(seed, rows)
    x, noise = np.nan_to_num(examples.features), np.random.default_rng(seed).normal(size=rows)
    targets = 100 + 3 * x[:, 0] + x[:, 1] + 4 * (x[:, 4] == 2) + noise
    return replace(examples, labels=np.zeros(rows, np.int32), classes=(), targets=targets)


def fit(name, examples, train, test, sizes=None, calibrate=False, seed=0, **params):
    train, test = np.asarray(train), np.asarray(test)
    sizes = np.array(sizes or [len(train)])
    return bind(spec_of(name, **params), examples, calibrate).fit_prefixes(train, sizes, test, seed)


def predicted(fits):
    """Classes, (sizes, test rows)."""
    return fits.classes()[fits.line]


def errors(name, examples, train, test, **options):
    classes = predicted(fit(name, examples, train, test, **options))
    return np.mean(classes != examples.labels[np.asarray(test)], axis=1)

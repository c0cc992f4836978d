"""Pools points: the runs of one size, or neighbouring sizes."""

import numpy as np

from nstar.arrays import Floats, Ints

Columns = dict[str, Floats]  # NaN marks what is not known; n and runs are always known


def merge_sizes(points: Columns) -> Columns:
    """From points as they were given, in any order and with repeats, to one for each size."""
    if not np.count_nonzero(np.diff(points["n"]) <= 0):
        return points
    points = _without_copies(points)
    n, runs, value = points["n"], points["runs"], points["value"]
    sizes, group = np.unique(n, return_inverse=True)
    merged = pool(points, group)
    # Spread within the points plus spread between them. A point that is the mean of several
    # runs of unknown spread leaves the whole unknown.
    within = np.where(runs > 1, (runs - 1) * points["sd"] ** 2, 0)
    squares = np.bincount(group, within + runs * (value - merged["value"][group]) ** 2)
    pooled_sd = np.sqrt(squares / np.maximum(merged["runs"] - 1, 1))
    return merged | {"n": sizes, "sd": np.where(np.bincount(group) == 1, merged["sd"], pooled_sd)}


def _without_copies(points: Columns) -> Columns:
    """Where every point of a size stands k times, they were pasted again, not run again."""
    known = [
        np.nan_to_num(column, nan=-np.inf)
        for column in points.values()
        if not np.isnan(column).all()
    ]
    order = np.lexsort([*known, points["n"]])
    table = np.array(known)[:, order]
    firsts = np.flatnonzero(np.concatenate([[True], (table[:, 1:] != table[:, :-1]).any(axis=0)]))
    counts = np.diff(firsts, append=len(order))
    _, starts, size = np.unique(points["n"][order[firsts]], return_index=True, return_inverse=True)
    kept = np.repeat(order[firsts], counts // np.gcd.reduceat(counts, starts)[size])
    return {name: column[kept] for name, column in points.items()}


def pool(points: Columns, group: Ints) -> Columns:
    """Each group's runs in all, and the mean over them of what is known of every other column."""
    runs = points["runs"]

    def mean(values: Floats) -> Floats:
        known = ~np.isnan(values)
        weight = np.bincount(group, runs * known)
        total = np.bincount(group, np.where(known, values, 0) * runs)
        return np.asarray(total / np.where(weight > 0, weight, np.nan))

    means = {name: mean(column) for name, column in points.items()}
    return means | {"runs": np.bincount(group, runs).astype(np.float64)}

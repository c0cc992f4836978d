"""Pools points: the runs of one size, or neighbouring sizes."""

import numpy as np

from nstar.arrays import Floats, Ints

Columns = dict[str, Floats]  # NaN marks what is not known; n and runs are always known


def merge_sizes(points: Columns) -> Columns:
    """From points as they were given, in any order and with repeats, to one for each size."""
    n, runs, value = points["n"], points["runs"], points["value"]
    if not np.count_nonzero(n[1:] <= n[:-1]):
        return points
    sizes, group = np.unique(n, return_inverse=True)
    merged = pool(points, group)
    # Spread within the points plus spread between them. A point that is the mean of several
    # runs of unknown spread leaves the whole unknown.
    within = np.where(runs > 1, (runs - 1) * points["sd"] ** 2, 0)
    squares = np.bincount(group, within + runs * (value - merged["value"][group]) ** 2)
    pooled_sd = np.sqrt(squares / np.maximum(merged["runs"] - 1, 1))
    return merged | {"n": sizes, "sd": np.where(np.bincount(group) == 1, merged["sd"], pooled_sd)}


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

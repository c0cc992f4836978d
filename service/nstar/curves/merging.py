"""From points as they were given, in any order and with repeats, to one entry for each size."""

import numpy as np

from nstar.arrays import Floats

# The rows of a table of points. NaN marks what is not known; n, err and runs are always known.
COLUMNS = ("n", "err", "sd", "runs", "n_test", "train_err", "model_size", "vote_correlation")


def merge_sizes(table: Floats) -> Floats:
    """Sort a (COLUMNS, points) table by size, and pool the runs of points that share one."""
    if not np.count_nonzero(table[0, 1:] <= table[0, :-1]):
        return table
    n, err, sd, runs, *others = table
    sizes, group = np.unique(n, return_inverse=True)

    def total(values: Floats) -> Floats:
        return np.bincount(group, values, len(sizes)).astype(np.float64)

    def mean(values: Floats, weights: Floats = runs) -> Floats:
        known = ~np.isnan(values)
        weight = total(weights * known)
        return total(np.where(known, values, 0) * weights) / np.where(weight > 0, weight, np.nan)

    all_runs, mean_err = total(runs), np.minimum(mean(err), 1)
    # Spread within the points plus spread between them. A point that is the mean of several
    # runs of unknown spread leaves the whole unknown.
    within = np.where(runs > 1, (runs - 1) * sd**2, 0)
    squares = total(within + runs * (err - mean_err[group]) ** 2)
    pooled_sd = np.sqrt(squares / np.maximum(all_runs - 1, 1))
    alone = np.bincount(group) == 1
    return np.array(
        [
            sizes,
            mean_err,
            np.where(alone, mean(sd), pooled_sd),
            all_runs,
            *map(mean, others),
        ]
    )

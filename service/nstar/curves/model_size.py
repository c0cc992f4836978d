"""Trees go on growing after their error levels off (Frey and Fisher, sections 1 and 5)."""

import numpy as np

from nstar.arrays import Floats
from nstar.curves.lines import Line, fit_line
from nstar.curves.observations import Observations


def fit_growth(observations: Observations) -> Line | None:
    """Nodes as a straight line in n. None unless two sizes have a count; NaN is no count."""
    n, nodes = observations.n, observations.model_size
    if nodes is None:
        return None
    known = nodes >= 0
    return fit_line(n[known], nodes[known]) if np.count_nonzero(known) > 1 else None


def projected_nodes(growth: Line, n: Floats) -> Floats:
    """A tree has its root at least. A shrinking one is not promised to shrink for ever."""
    return np.maximum(growth.at(n if growth.slope >= 0 else np.minimum(n, growth.x_mean)), 1.0)


def stopping_size(observations: Observations, tolerance: float = 0.01) -> int | None:
    """Oates and Jensen's: the middle of the first three adjacent sizes whose mean error is
    within one point of the error with all the data."""
    err = observations.err
    level = (err[:-2] + err[1:-1] + err[2:] <= 3 * (err.item(-1) + tolerance)).nonzero()[0]
    return int(observations.n[level[0] + 1]) if len(level) else None

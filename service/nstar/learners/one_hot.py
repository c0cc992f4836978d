"""How wide a one-hot encoding may grow."""

import numpy as np

from nstar.examples import Examples

ONE_HOT_CELLS = 50_000_000
FEWEST_CATEGORIES, MOST_CATEGORIES = 8, 256


def category_limit(examples: Examples) -> int:
    """One-hot columns allowed for each nominal column. Its rarest values share the last."""
    cells = len(examples.labels) * max(1, int(np.count_nonzero(examples.n_values)))
    return min(max(ONE_HOT_CELLS // cells, FEWEST_CATEGORIES), MOST_CATEGORIES)

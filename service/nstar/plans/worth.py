"""k: how many random labels one chosen label is worth at first. ln k is taken to be normal.

The constants are fitted on the tuning tables of benchmarks/choosing.py.
"""

import math

SPREAD = 0.5  # the standard deviation of ln k
WORTH_CHOOSING = 1.1
_IN_ROUNDS = 0.3  # what ever smaller rounds add to ln k, as a share of it


def label_worth(concentration: float, skill: float, is_regression: bool) -> float:
    """The median k. `skill` is the share of the baseline's err that the model has removed."""
    if is_regression:
        return 1.3
    return max(min(concentration, 8) ** 0.7, 1)


def in_rounds(worth: float, rounds: int) -> float:
    """The same when the learner is trained again after each of several equal orders."""
    return math.pow(worth, 1 + _IN_ROUNDS * (1 - 1 / rounds))

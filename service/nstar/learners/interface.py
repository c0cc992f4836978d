"""What a protocol asks of a learner."""

from dataclasses import dataclass
from typing import Protocol

from nstar.arrays import Floats, Ints

TRAIN_ERROR_ROWS = 100  # enough for a hint to the forecast, and cheap beside the fit


@dataclass(frozen=True)
class Fits:
    """One fit for each size."""

    predictions: Ints  # (sizes, test rows), class indices
    train_err: Floats  # (sizes,), plain error on the first TRAIN_ERROR_ROWS training rows
    model_size: Floats  # (sizes,), nodes in the tree; NaN for a learner that is no single tree
    # (sizes, 3), from a forest. Over the test rows and the classes, each about its class's mean:
    # the sums of votes times true classes, of squared votes, and of squared true classes.
    vote_moments: Floats | None = None


class Learner(Protocol):
    """A learner bound to one set of examples, which it has encoded and sorted once."""

    def fit_prefixes(
        self, train: Ints, sizes: Ints, test: Ints, loss: Floats | None, seed: int
    ) -> Fits:
        """Fit on train[:n] for each n in ascending `sizes`, and predict the `test` rows.

        With `loss[true, predicted]`, predict the class of least expected loss. A fit depends on
        train[:n] and the seed alone, not on which other sizes are in the call.
        """
        ...

"""What planning asks of a forecast, whichever method made it."""

from typing import Protocol

from nstar.arrays import Floats


class Forecast(Protocol):
    """A distribution over the whole curve. Any n ≥ 1 may be asked; err stays within its range."""

    @property
    def horizon(self) -> float:
        """The largest size for which the method has been shown to hold."""
        ...

    def expected(self, n: Floats) -> Floats:
        """The central curve, which is beaten as often as not. Replies report it as the value."""
        ...

    def mean(self, n: Floats) -> Floats:
        """The mean err, smooth in n. Costs are worked out on it, and n* minimises them."""
        ...

    def quantiles(self, n: Floats, levels: Floats) -> Floats:
        """Shape (levels, sizes): the error at n is below each value with that probability."""
        ...

    def paths(self, n: Floats) -> Floats:
        """Shape (paths, sizes): equally likely whole curves, the same ones at every call.

        They answer questions that span sizes, such as the chance that a purchase loses money.
        """
        ...

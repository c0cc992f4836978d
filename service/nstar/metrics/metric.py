"""What nstar must know of a metric to forecast it, price it and speak of it."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    title: str  # as it stands in a sentence, after "the"
    higher_is_better: bool = False
    low: float = -math.inf
    high: float = math.inf
    aliases: tuple[str, ...] = ()  # other spellings, in lower case, scikit-learn's among them
    is_mean: bool = False  # of a loss on each prediction, which `per_error` can therefore price
    has_err: bool = False  # whether its distance from the best, over its range, is called `err`
    in_percent: bool = False  # how it is written; its values are fractions all the same
    also_out_of_100: bool = False  # whether people give it from 0 to 100 as often as from 0 to 1

    @property
    def best(self) -> float:
        """The value of a perfect model; infinite where there is none."""
        return self.high if self.higher_is_better else self.low

    @property
    def improve(self) -> str:
        return "rise" if self.higher_is_better else "fall"

    @property
    def worsen(self) -> str:
        return "fall" if self.higher_is_better else "rise"

    def write(self, value: float) -> str:
        """A value as a reader would write it."""
        if self.in_percent:
            if 0 < value < 1e-5:
                return "under 0.001%"
            return (
                f"{value:.{self._decimals(value) - 2}%}" if value >= 0.01 else f"{100 * value:.2g}%"
            )
        if self.higher_is_better and self.high == 1:
            return f"{value:.{self._decimals(value)}f}".replace("-", "−")
        return write_number(value)

    def _decimals(self, value: float) -> int:
        """Enough to tell a score that is nearly perfect from one that is."""
        short = 1 - value if self.higher_is_better else 1
        return min(max(3, 1 - math.floor(math.log10(short) + 1e-9)), 6) if short > 0 else 3


def write_number(value: float) -> str:
    """Three significant figures, and every whole digit."""
    return (f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}").replace("-", "−")

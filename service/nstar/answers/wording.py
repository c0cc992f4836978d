"""Numbers, sizes and metrics as a reader would write them."""

import math
from dataclasses import dataclass

from nstar.curves.trend import Shape
from nstar.metrics.link import POINT, Link
from nstar.metrics.metric import Metric, write_number
from nstar.schemas.points import Pilot


def amount(value: float) -> str:
    """Money, in whatever currency the costs were given."""
    if abs(value) >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}"


def outcome(saving: float, gains: str, loses: str) -> str:
    return f"{loses if saving < 0 else gains} {amount(abs(saving))}"


def chance(probability: float) -> str:
    """A forecast is never sure enough to say 0% or 100%."""
    if probability < 0.02:
        return "under 2%"
    return "over 98%" if probability > 0.98 else f"about {probability:.0%}"


def share(level: float) -> str:
    return f"{100 * level:g}%"


def capital(text: str) -> str:
    """With a capital, unless its first word is spelt like mAP."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


@dataclass(frozen=True)
class Words:
    """For sentences about one curve."""

    link: Link
    size_unit: str | None = None
    pilot: Pilot | None = None

    @property
    def metric(self) -> Metric:
        return self.link.metric

    @property
    def the(self) -> str:
        return f"the {self.metric.title}"

    @property
    def The(self) -> str:
        return f"The {self.metric.title}"

    @property
    def units(self) -> str:
        return self.size_unit or "examples"

    @property
    def unit(self) -> str:
        return self.units.removesuffix("s")

    def why(self, shape: Shape) -> str:
        """Why points of this shape do not show that more data helps."""
        improves, worsens = f"{self.metric.improve}s", f"{self.metric.worsen}s"
        return {
            "rising": f"{self.the} {worsens} as {self.units} are added",
            "turned": f"{self.the} improved at first, but has since got worse",
            "stopped": f"{self.the} improved at first, but has since levelled off",
            "at_chance": f"{self.the} may be no better than guessing, as happens "
            "both before a model takes off and when it never will",
            "level": f"{self.the} {improves} by no more than its noise",
        }[shape]

    def value(self, value: float) -> str:
        return self.metric.write(value)

    def err(self, err: float) -> str:
        return self.value(self.link.value(err))

    def size(self, count: int, kind: str = "") -> str:
        """1 example, or 200 more hours."""
        return " ".join(filter(None, [f"{count:,}", kind, self.unit if count == 1 else self.units]))

    def groups(self, count: int) -> int | None:
        """How many groups bring that many rows, where rows come by the group."""
        pilot = self.pilot
        return math.ceil(count * pilot.groups / pilot.rows) if pilot and pilot.groups else None

    def order(self, count: int, kind: str = "") -> str:
        """As `size`, and in groups too."""
        groups, column = self.groups(count), self.pilot and self.pilot.group
        if groups is None:
            return self.size(count, kind)
        of = f" of {column!r}" if column else ""
        return f"{self.size(count, kind)} (about {groups:,} new group{'s' * (groups > 1)}{of})"

    def step(self, gain: float) -> tuple[float, str]:
        """A round amount of the metric in which to quote the price of that gain, and its name."""
        if self.metric.in_percent:
            return POINT, f"percentage point of {self.metric.title}"
        if self.metric.high == 1:
            return POINT, f"point of {self.metric.title} (0.01)"
        step = 10.0 ** math.floor(math.log10(gain))
        size = "unit" if step == 1 else write_number(step) if step >= 100 else f"{step:g}"
        return step, f"{size} of {self.metric.title}"

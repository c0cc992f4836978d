"""The sizes at which one learner's expected error passes another's."""

from itertools import combinations
from typing import NamedTuple

from nstar.arrays import Floats
from nstar.planning.search import Function, edge, grid

_MARGIN = 1e-4  # a smaller lead is no lead, so curves that run together do not cross endlessly


class Crossing(NamedTuple):
    n: int
    before: str
    after: str


def crossings(curves: dict[str, Function], first: int, last: int) -> list[Crossing]:
    n = grid(first, last)
    errors = {name: curve(n) for name, curve in curves.items()}
    found = []
    for one, other in combinations(curves, 2):
        gap = errors[one] - errors[other]
        clear = (abs(gap) > _MARGIN).nonzero()[0]
        behind = gap[clear] > 0
        for i in (behind[1:] != behind[:-1]).nonzero()[0].tolist():
            before, after = (other, one) if behind[i] else (one, other)
            size = _last_ahead(curves[before], curves[after], n[clear[i : i + 2]])
            found.append(Crossing(size + 1, before, after))
    return sorted(found)


def _last_ahead(leader: Function, rival: Function, ends: Floats) -> int:
    return int(edge(lambda n: leader(n) - rival(n), 0, *ends.tolist()))

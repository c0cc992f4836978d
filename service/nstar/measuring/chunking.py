"""Cuts trials into chunks of about equal work. How they are cut never changes a score."""

from collections.abc import Callable, Sequence

from nstar.measuring.scores import Trial

LONGEST_SECONDS = 0.5
SHORTEST_SECONDS = 0.03  # below this, claiming and recording a chunk would cost as much as it does
CHUNKS_WANTED = 12


def cut_into_chunks(
    trials: Sequence[Trial], seconds: Callable[[Trial, int], float]
) -> list[list[Trial]]:
    """`seconds(trial, n)` estimates its fits at one size."""
    estimates = [[seconds(trial, n) for n in trial.sizes] for trial in trials]
    target = min(max(sum(map(sum, estimates)) / CHUNKS_WANTED, SHORTEST_SECONDS), LONGEST_SECONDS)
    pieces: list[tuple[Trial, float]] = []
    for trial, each in zip(trials, estimates, strict=True):
        pieces += [
            (trial.model_copy(update={"sizes": trial.sizes[part]}), sum(each[part]))
            for part in _runs_up_to(each, target)
        ]
    costs = [cost for _, cost in pieces]
    parts = _runs_up_to(costs, target)
    parts.sort(key=lambda part: -max(sum(costs[part]), target))  # a long one must not start last
    return [[trial for trial, _ in pieces[part]] for part in parts]


def _runs_up_to(costs: Sequence[float], limit: float) -> list[slice]:
    """Consecutive runs whose costs add to at most `limit`, or that hold one item."""
    parts, start, total = [], 0, 0.0
    for place, cost in enumerate(costs):
        if place > start and total + cost > limit:
            parts.append(slice(start, place))
            start, total = place, 0.0
        total += cost
    return [*parts, slice(start, len(costs))] if costs else []

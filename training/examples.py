"""Draw cases at random and turn them into arrays for the network."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from nstar.curves.learned.features import describe
from nstar.curves.learned.forecast import PIVOT
from nstar.curves.learned.grid import FUTURE, LAST
from nstar.curves.learned.smoothing import condense, smooth
from training import cases, shapes
from training.cases import Case, Known
from training.tables import Curve

Arrays = dict[str, Any]
Sources = Mapping[str, Sequence[Any]]

# The nodes at which the loss is taken: a few in the past, then ever further apart to the horizon.
PAST_NODES = np.array([8, 14, 24, 40, 56, 72])
FUTURE_NODES = np.concatenate([np.arange(LAST, LAST + 61, 5), np.arange(LAST + 70, LAST + 121, 10)])
FUTURE_U = np.concatenate([[0], FUTURE])[FUTURE_NODES - LAST]

# The share of cases of each kind, from each source of curves.
MIXTURE = {
    ("runs", "averaged"): 0.12,
    ("runs", "single"): 0.15,
    ("runs", "irregular"): 0.06,
    ("runs", "pilot"): 0.02,
    ("means", "means"): 0.11,
    ("means", "pilot"): 0.02,
    ("random curves", "averaged"): 0.09,
    ("random curves", "single"): 0.105,
    ("random curves", "irregular"): 0.03,
    ("deep curves", "published"): 0.04,
    ("pilots", "measured"): 0.14,
    ("pilots", "sheet"): 0.03,
    ("shapes", "law"): 0.03,
    ("shapes", "constant"): 0.03,
    ("shapes", "stopped"): 0.01,
    ("shapes", "take_off"): 0.008,
    ("shapes", "upside_down"): 0.004,
}


def draw_examples(sources: Sources, count: int, rng: np.random.Generator) -> Arrays:
    rows = []
    for (source, kind), share in MIXTURE.items():
        for origin in _picks(sources.get(source), round(share * count), rng):
            case = getattr(shapes, kind)(rng) if origin is None else _draw_case(kind, origin, rng)
            if len(case.points.n) >= 2:
                facts: Arrays = {"family": origin.family if origin else ""}
                if isinstance(origin, Known) and not origin.is_learnable:
                    facts["gains"] = 0.0
                rows.append(example_of(cases.rounded(case, rng)) | facts)
    return stacked(rows)


def feature_names() -> tuple[str, ...]:
    points = shapes.law(np.random.default_rng(0)).points
    return tuple(describe(points, smooth(points)))


def stacked(rows: Sequence[Arrays]) -> Arrays:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _picks(origins: Sequence[Any] | None, count: int, rng: np.random.Generator) -> list[Any]:
    if origins is None:
        return [None] * count
    weights = np.array([origin.weight for origin in origins])
    return [origins[i] for i in rng.choice(len(origins), count, p=weights / weights.sum())]


def _draw_case(kind: str, origin: Any, rng: np.random.Generator) -> Case:
    if isinstance(origin, Known):
        if kind == "published":
            return cases.disguised(cases.start_of(origin.case, rng), rng)
        if kind == "sheet":
            return cases.disguised(cases.as_a_sheet(origin.case, rng), rng)
        job_facts, votes = rng.random(2) < [0.05, 0.15]
        return cases.disguised(cases.without(origin.case, job_facts=job_facts, votes=votes), rng)
    return cases.disguised(_from_curve(kind, origin, rng), rng)


def _from_curve(kind: str, curve: Curve, rng: np.random.Generator) -> Case:
    per_step = 1 if curve.err_se is None else 4
    last = len(curve.n) - 1 - 2 * per_step
    if rng.random() < 0.5:
        end = cases.standard_end(curve) + int(rng.integers(-per_step, per_step + 1))
    else:
        end = int(rng.integers(per_step, last + 1))
    end = int(np.clip(end, per_step * (3 if kind in ("single", "pilot") else 1), last))
    if kind == "pilot":
        return cases.without(cases.pilot(curve, end, rng), job_facts=rng.random() < 0.25)
    if kind == "averaged":
        case = cases.averaged(curve, end)
    else:
        draw = {"single": cases.single, "irregular": cases.irregular, "means": cases.from_means}
        case = draw[kind](curve, end, rng)
    sd, n_test, job_facts = rng.random(3) < [0.25, 0.6 if kind == "single" else 0.3, 0.7]
    case = cases.without(case, sd=sd, n_test=n_test, job_facts=job_facts)
    return cases.as_another_metric(case, rng) if job_facts and rng.random() < 0.12 else case


def example_of(case: Case) -> Arrays:
    """An err with no bound is scaled to end at the pivot's rate, so that all weigh alike."""
    points = condense(case.points)
    smoothed = smooth(points)
    is_bounded, end = points.link.is_bounded, smoothed.curve[-1]
    u = np.concatenate([smoothed.nodes[PAST_NODES], FUTURE_U])
    truth = case.truth(points.n[-1] * np.exp(u))
    return {
        "features": np.array([*describe(points, smoothed).values()], np.float32),
        "past": smoothed.curve[PAST_NODES],
        "end": end,
        "is_bounded": float(is_bounded),
        "level_noise": smoothed.level_noise,
        "least_spread": smoothed.least_spread,
        "truth": truth if is_bounded else np.minimum(truth * np.exp(-end) * expit(PIVOT), 3),
        "gains": case.gains(),
    }

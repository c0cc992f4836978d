"""Draw cases at random and turn them into arrays for the network."""

import numpy as np

from nstar.curves.learned.features import describe
from nstar.curves.learned.grid import FUTURE, LAST
from nstar.curves.learned.sampling_error import level_noise, sampling_spread
from nstar.curves.learned.smoothing import condense, smooth
from nstar.curves.learned.trend import belief_in_fall
from training import cases

# The nodes at which the loss is taken: a few in the past, then every 2^(1/4) to the horizon.
PAST_NODES = np.array([8, 14, 24, 40, 56, 72])
FUTURE_NODES = np.arange(LAST, LAST + 121, 5)
FUTURE_U = np.concatenate([[0], FUTURE])[FUTURE_NODES - LAST]

# The share of cases of each kind, from each source of curves.
MIXTURE = {
    ("runs", "averaged"): 0.105,
    ("runs", "single"): 0.11,
    ("runs", "irregular"): 0.06,
    ("runs", "pilot"): 0.025,
    ("means", "means"): 0.075,
    ("means", "pilot"): 0.025,
    ("random curves", "averaged"): 0.135,
    ("random curves", "single"): 0.12,
    ("random curves", "irregular"): 0.04,
    ("real curves", "averaged"): 0.06,
    ("real curves", "single"): 0.055,
    ("real curves", "irregular"): 0.02,
    ("random pilots", "measured"): 0.06,
    ("real pilots", "measured"): 0.07,
    (None, "synthetic"): 0.04,
}


def draw_examples(sources: dict[str, list], count, rng) -> dict[str, np.ndarray]:
    rows = []
    for (source, kind), share in MIXTURE.items():
        for curve in _picks(sources.get(source), round(share * count), rng):
            case = _draw_case(kind, curve, rng)
            if len(case.points.n) >= 2:
                rows.append(example_of(case) | {"family": curve.family if curve else ""})
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _picks(curves, count, rng):
    if curves is None:
        return [None] * count
    weights = np.array([curve.weight for curve in curves])
    return [curves[i] for i in rng.choice(len(curves), count, p=weights / weights.sum())]


def _draw_case(kind, curve, rng):
    if kind == "synthetic":
        return cases.synthetic(rng)
    if kind == "measured":
        job_facts, votes = rng.random(2) < [0.1, 0.25]
        return cases.disguised(cases.without(curve.case, job_facts=job_facts, votes=votes), rng)
    per_step = 1 if curve.err_se is None else 4
    last = len(curve.n) - 1 - 2 * per_step
    if rng.random() < 0.5:
        end = cases.standard_end(curve) + rng.integers(-per_step, per_step + 1)
    else:
        end = rng.integers(per_step, last + 1)
    end = int(np.clip(end, per_step * (3 if kind in ("single", "pilot") else 1), last))
    if kind == "pilot":
        case = cases.without(cases.pilot(curve, end, rng), job_facts=rng.random() < 0.25)
        return cases.disguised(case, rng)
    if kind == "averaged":
        case = cases.averaged(curve, end)
    else:
        draw = {"single": cases.single, "irregular": cases.irregular, "means": cases.from_means}
        case = draw[kind](curve, end, rng)
    sd, n_test, job_facts = rng.random(3) < [0.25, 0.6 if kind == "single" else 0.3, 0.7]
    return cases.disguised(cases.without(case, sd=sd, n_test=n_test, job_facts=job_facts), rng)


def example_of(case):
    points = condense(case.points)
    smoothed = smooth(points)
    belief = belief_in_fall(points, smoothed)
    u = np.concatenate([smoothed.nodes[PAST_NODES], FUTURE_U])
    return {
        "features": describe(points, smoothed, belief).astype(np.float32),
        "past": smoothed.curve[PAST_NODES],
        "end": smoothed.curve[-1],
        "level_noise": level_noise(points, smoothed),
        "belief": belief,
        "sampling_spread": sampling_spread(points),
        "truth": case.truth(points.n[-1] * np.exp(u)),
    }

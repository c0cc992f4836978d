"""Cross-validation over families: each is forecast by a network that never saw it."""

import numpy as np

from nstar.curves.learned.forecast import learned_forecast
from training import cases
from training.scoring import MEASURES, PapersForecast, chances_of_loss, score

FOLDS = 4
CHANCE_BINS = np.array([0.05, 0.15, 0.3, 0.5])


def folds_of_families(curves):
    families = sorted({curve.family for curve in curves})
    order = np.random.default_rng(0).permutation(len(families))
    return {family: place % FOLDS for family, place in zip(families, order, strict=True)}


def validation_cases(sources):
    """By kind, a list of (curve, case). The first two kinds are the standard ones."""
    kinds = _cases_of(sources["runs"])
    of_tables = _cases_of(sources["real curves"])
    kinds |= {f"real tables, {kind}": of_tables[kind] for kind in ("averaged", "single")}
    for source in ("random pilots", "real pilots"):
        kinds[source] = [(pilot, pilot.case) for pilot in sources[source]]
    kinds["real pilots, without votes"] = [
        (pilot, cases.without(case, votes=True)) for pilot, case in kinds["real pilots"]
    ]
    return kinds


def _cases_of(with_runs):
    rng = np.random.default_rng(1)
    kinds = {}
    for curve in with_runs:
        end = cases.standard_end(curve)
        if end < 3:
            continue
        averaged, single = cases.averaged(curve, end), cases.single(curve, end, rng)
        drawn = {
            "averaged": cases.without(averaged, job_facts=True),
            "single": cases.without(single, n_test=True, job_facts=True),
            "averaged, with a job's facts": averaged,
        }
        far = np.searchsorted(curve.n, curve.n[-1] / 64)
        if far >= 3:
            drawn["averaged, 64 times ahead"] = cases.without(
                cases.averaged(curve, far), job_facts=True
            )
        for kind, case in drawn.items():
            if len(case.points.n) >= 3:
                kinds.setdefault(kind, []).append((curve, case))
    return kinds


def report(kinds, network_without):
    """`network_without` maps each family to a network that was not trained on it."""
    for kind, pairs in kinds.items():
        weights = np.array([curve.weight for curve, _ in pairs])
        shown = [case for _, case in pairs]
        learned = [learned_forecast(case.points, network_without[c.family]) for c, case in pairs]
        papers = [PapersForecast(case.points) for case in shown]
        print(f"{kind}: {len(pairs)} curves")
        for name, forecasts in (("papers", papers), ("learned", learned)):
            means = np.average(list(map(score, shown, forecasts)), axis=0, weights=weights)
            figures = "  ".join(f"{k} {v:6.2f}" for k, v in zip(MEASURES, means, strict=True))
            print(f"  {name:8} {figures}")
        print("  chance of loss, forecast -> seen (purchases):", _reliability(shown, learned))


def _reliability(shown, forecasts):
    chance, lost = np.array([p for ps in map(chances_of_loss, shown, forecasts) for p in ps]).T
    bins = np.digitize(chance, CHANCE_BINS)
    return ", ".join(
        f"{chance[rows].mean():.0%} -> {lost[rows].mean():.0%} ({rows.sum()})"
        for rows in (bins == k for k in np.unique(bins))
    )

"""What a report's advice rests on: its assumptions, its points and their provenance."""

import json
import math
from typing import Any

from nstar.answers.wording import examples, rate, share
from nstar.report.charts import formula, spread
from nstar.report.contents import Case
from nstar.schemas.costs import Costs
from nstar.schemas.reports import Table
from nstar.schemas.results import Result

MOST_ROWS = 20

Facts = dict[str, str]


def assumptions(case: Case) -> Facts:
    request = case.request
    facts = {"Examples you already have": f"{case.owned:,}"}
    if request.costs:
        facts |= _prices(request.costs)
    if request.pilot and request.pilot.error_scale != 1:
        facts["The dearest kind of error costs"] = f"{request.pilot.error_scale:g} times that"
    if request.budget is not None:
        facts["Budget"] = _exact(request.budget)
    if request.max_n is not None:
        facts["Most examples there could be"] = f"{request.max_n:,}"
    if request.target_err is not None:
        sure = f", with {share(request.confidence)} confidence" if request.confidence else ""
        facts["Target error rate"] = rate(request.target_err) + sure
    if case.result:
        facts["Learner"] = str(request.learner)
    if measured := case.curve.measured:
        facts["Sizes measured"] = f"{measured[0]:,} to {examples(measured[1])}"
    else:
        facts["Error, taken as exact"] = formula(case.curve)
    return facts


def measurements(case: Case) -> Table | None:
    if case.curve.fits is None:
        return None
    seen = case.curve.fits.observations
    shown = spread(len(seen.n), MOST_ROWS)
    cells = {
        "Examples": [f"{n:,.0f}" for n in seen.n[shown]],
        "Error rate": [rate(err) for err in seen.err[shown]],
        "Standard deviation": ["" if math.isnan(sd) else rate(sd) for sd in seen.sd[shown]],
        "Runs": [f"{runs:,.0f}" if seen.runs.max() > 1 else "" for runs in seen.runs[shown]],
    }
    cells = {name: column for name, column in cells.items() if any(column)}
    part = "" if len(shown) == len(seen.n) else f", {len(shown)} of {len(seen.n):,} sizes"
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    return Table(title=f"The measured points{part}", columns=list(cells), rows=rows)


def provenance(result: Result) -> Facts:
    record, pilot = result.provenance, result.pilot
    job = record.specification
    facts = {
        "Labelled rows": f"{pilot.rows:,}",
        "Column to predict": job["label"],
        "Classes": pilot.classes,
        "Error of always guessing one class": rate(result.baseline_err),
        "Groups kept together": job.get("group"),
        "Ordered in time by": job.get("time"),
        "Columns left out": ", ".join(job.get("exclude", [])),
        "Columns kept": ", ".join(job.get("keep", [])),
        "Learners": "; ".join(_named(s["name"], s.get("params", {})) for s in job["learners"]),
        "Protocol": _named(job["protocol"]["name"], job["protocol"]),
        "Metric": job.get("metric"),
        "Costs of errors": job.get("error_costs") and _written(job["error_costs"]),
        "Seed": str(record.seed),
        "Dataset hash": record.dataset_hash,
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    return {name: str(value) for name, value in facts.items() if value}


def _prices(costs: Costs) -> Facts:
    reach = "each, for the whole order" if costs.tier_pricing == "all_units" else "each"
    facts = {
        "Cost of one labelled example": _exact(costs.per_example),
        **{
            f"From {examples(tier.from_quantity)}": f"{_exact(tier.per_example)} {reach}"
            for tier in costs.tiers
        },
        "Cost of one wrong prediction": _exact(costs.per_error),
        "Predictions the model will make": _exact(costs.score_set_size),
    }
    extras = {
        "setup": "Fixed cost of an order",
        "min_order": "Smallest order",
        "batch_size": "Orders come in batches of",
        "per_node": "Cost of each node in the tree",
    }
    given = costs.model_dump(exclude_defaults=True)
    return facts | {label: _exact(given[name]) for name, label in extras.items() if name in given}


def _exact(value: float) -> str:
    """An assumption is shown as it was given, where a result would be rounded."""
    return f"{value:,.15g}"


def _named(name: str, options: dict[str, Any]) -> str:
    given = [f"{k} {_written(v)}" for k, v in options.items() if k != "name" and v is not None]
    return f"{name} ({', '.join(given)})" if given else name


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

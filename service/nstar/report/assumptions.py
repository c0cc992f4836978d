"""What a report's advice rests on: its assumptions, its points and their provenance."""

import json
import math
from typing import Any

from nstar.answers.purchase import ends
from nstar.answers.wording import Words, capital, share
from nstar.metrics.metric import write_number
from nstar.report.charts import formula, spread
from nstar.report.contents import Contents
from nstar.schemas.costs import Costs, Uncertain
from nstar.schemas.metrics import metric_of
from nstar.schemas.reports import ReportTable
from nstar.schemas.results import Result

MOST_ROWS = 20

Facts = dict[str, str]


def assumptions(contents: Contents) -> Facts:
    request, words, target = contents.request, contents.curve.words, contents.target
    facts = {f"{capital(words.units)} you already have": f"{contents.owned:,}"}
    if request.costs:
        facts |= _prices(request.costs, words)
    elif request.per_example is not None:
        facts[f"Cost of one labelled {words.unit}"] = _exact(request.per_example)
    if request.pilot and request.pilot.error_scale != 1:
        facts["The dearest kind of error costs"] = f"{request.pilot.error_scale:g} times that"
    if request.budget is not None:
        facts["Budget"] = _exact(request.budget)
    if request.max_n is not None:
        facts[f"Most {words.units} there could be"] = f"{request.max_n:,}"
    if target:
        sure = f", with {share(request.confidence)} confidence" if request.confidence else ""
        facts[f"Target {words.metric.title}"] = words.value(target.target_value) + sure
    if request.learner:
        facts["Learner"] = request.learner
    if measured := contents.curve.measured:
        facts["Sizes measured"] = f"{measured[0]:,} to {words.size(measured[1])}"
    else:
        facts[f"{capital(words.metric.title)}, taken as exact"] = formula(contents.curve)
    return facts


def measurements(contents: Contents) -> ReportTable | None:
    if contents.curve.fits is None:
        return None
    seen = contents.curve.fits.observations
    shown = spread(len(seen.n), MOST_ROWS)
    words, spreads = contents.curve.words, seen.sd[shown] * abs(seen.link.span)
    write = words.value if words.metric.in_percent else write_number
    cells = {
        capital(words.units): [f"{n:,.0f}" for n in seen.n[shown]],
        capital(words.metric.title): [words.err(err) for err in seen.err[shown]],
        "Standard deviation": ["" if math.isnan(sd) else write(sd) for sd in spreads],
        "Runs": [f"{runs:,.0f}" if seen.runs.max() > 1 else "" for runs in seen.runs[shown]],
    }
    cells = {name: column for name, column in cells.items() if any(column)}
    part = "" if len(shown) == len(seen.n) else f", {len(shown)} of {len(seen.n):,} sizes"
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    return ReportTable(title=f"The measured points{part}", columns=list(cells), rows=rows)


def provenance(result: Result) -> Facts:
    record, pilot = result.provenance, result.pilot
    job, metric = record.specification, metric_of(result.metric)
    facts = {
        "Labelled rows": f"{pilot.rows:,}",
        "Column to predict": job["label"],
        "Classes": pilot.classes,
        f"{capital(metric.title)} with no model": pilot.baseline is not None
        and metric.write(pilot.baseline),
        "Groups kept together": job.get("group"),
        "Ordered in time by": job.get("time"),
        "Columns left out": ", ".join(job.get("exclude", [])),
        "Columns kept": ", ".join(job.get("keep", [])),
        "Learners": "; ".join(_named(s["name"], s.get("params", {})) for s in job["learners"]),
        "Protocol": _named(job["protocol"]["name"], job["protocol"]),
        "Metric": metric.name,
        "Class of interest": result.positive_class
        if metric.name in ("f1", "average_precision", "recall_at_precision")
        else None,
        "Shares of the classes in use": job.get("class_shares") and _written(job["class_shares"]),
        "Costs of errors": job.get("error_costs") and _written(job["error_costs"]),
        "Seed": str(record.seed),
        "Dataset hash": record.dataset_hash,
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    return {name: str(value) for name, value in facts.items() if value}


def _prices(costs: Costs, words: Words) -> Facts:
    reach = "each, for the whole order" if costs.tier_pricing == "all_units" else "each"
    facts = {
        f"Cost of one labelled {words.unit}": _exact(costs.per_example),
        **{
            f"From {words.size(tier.from_quantity)}": f"{_exact(tier.per_example)} {reach}"
            for tier in costs.tiers
        },
    }
    mistake = (
        "wrong prediction"
        if words.metric.has_err
        else f"unit of {words.metric.title} in one prediction"
    )
    extras = {
        "per_error": f"Cost of one {mistake}",
        "score_set_size": "Predictions the model will make",
        "per_point": f"Worth of improving {words.the} by 0.01",
        "setup": "Fixed cost of an order",
        "min_order": "Smallest order",
        "batch_size": "Orders come in batches of",
        "per_node": "Cost of each node in the tree",
    }
    given = costs.model_dump(exclude_defaults=True)
    return facts | {
        label: _exact(getattr(costs, name)) for name, label in extras.items() if name in given
    }


def _exact(value: float | Uncertain) -> str:
    """An assumption is shown as it was given, where a result would be rounded."""
    return " to ".join(f"{end:,.15g}" for end in dict.fromkeys(ends(value)))


def _named(name: str, options: dict[str, Any]) -> str:
    given = [f"{k} {_written(v)}" for k, v in options.items() if k != "name" and v is not None]
    return f"{name} ({', '.join(given)})" if given else name


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

"""`nstar plan`: from a file to advice, here or on a service."""

import argparse
import json
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nstar.errors import InputError
from nstar.python.planner import Planner, validated
from nstar.schemas.base import Notice, Reply
from nstar.schemas.costs import Costs
from nstar.schemas.measurement import Result
from nstar.schemas.points import Point
from nstar.schemas.questions import CompareReply, OptimizeReply, TargetReply, TargetRequest
from nstar.schemas.tables import ReadOptions

OUT_OF_REACH = 3
CLIENT_RETRIES = 6
_MEASURING = ("group", "time", "exclude", "keep", "metric", "seed")


class Plan(Reply):
    """What `--json` prints."""

    advice: OptimizeReply | None
    target: TargetReply | None
    comparison: CompareReply | None
    learner: str | None
    points: list[Point]
    warnings: list[Notice]
    result: Result | None


def plan(arguments: argparse.Namespace) -> int:
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    costs = _costs(given)
    terms = _pick(given, ("owned", "max_n", "budget", "method"))
    goal = _pick(given, ("target_err", "confidence"))
    price = {"costs": costs} if costs else _pick(given, ("per_example",))
    _check_before_measuring(arguments, terms | goal | price)
    planner, options = _planner(arguments.url), _pick(given, ReadOptions.model_fields)

    result, learner, comparison = None, None, None
    if arguments.label is None:
        sheet = planner.read_points(arguments.file, **options)
        points, warnings = sheet.points, sheet.warnings
        terms.setdefault("owned", max(point.n for point in points))
    else:
        measurement = _measurement(given) | (
            {"costs": costs} | _pick(given, ("max_n", "budget")) if costs else {}
        )
        result = planner.measure(arguments.file, arguments.label, options=options, **measurement)
        terms["pilot"] = result.pilot
        curves = {curve.learner: curve.points for curve in result.curves}
        learner = min(curves, key=lambda name: curves[name][-1].err or 0)
        if costs and len(curves) > 1:
            named = [{"learner": name, "points": points} for name, points in curves.items()]
            comparison = planner.compare(curves=named, costs=costs, **terms)
            learner = comparison.best
        points, warnings = curves[learner], result.warnings

    advice = planner.optimize(points=points, costs=costs, **terms) if costs else None
    target = planner.target(points=points, **terms, **goal, **price) if goal else None
    doubts = [notice for answer in (advice, target) if answer for notice in answer.warnings]
    made = Plan(
        advice=advice,
        target=target,
        comparison=comparison,
        learner=learner,
        points=points,
        warnings=list({notice.message: notice for notice in [*warnings, *doubts]}.values()),
        result=result,
    )
    print(made.model_dump_json(indent=2) if arguments.json else _sentences(made), flush=True)
    _publish(arguments, made, {"points": points, "costs": costs} | terms | goal)
    within_limits = target and target.within_limits
    missed = target and not (target.reachable and (not within_limits or within_limits.enough))
    return OUT_OF_REACH if missed else 0


def _planner(url: str | None) -> Planner:
    if url is None:
        from nstar.python.local import Local

        return Local()
    from nstar.python.client import Client

    return Client(url, retries=CLIENT_RETRIES)


def _costs(given: dict[str, Any]) -> Costs | None:
    """None when there is only a target, with or without a price for an example."""
    fields = _pick(given, Costs.model_fields)
    if "tier" in given:
        fields["tiers"] = [{"from_quantity": n, "per_example": x} for n, x in given["tier"]]
    if "target_err" in given and fields.keys() <= {"per_example"}:
        return None
    required = [name for name, field in Costs.model_fields.items() if field.is_required()]
    if absent := [_flag(name) for name in required if name not in fields]:
        raise InputError(f"Give {', '.join(absent)} to find the best size, or --target-err alone.")
    return validated(Costs, fields)


def _check_before_measuring(arguments: argparse.Namespace, question: dict[str, Any]) -> None:
    """A slip should not cost the wait for a curve."""
    any_curve = {"power_law": {"a": 1, "b": 1}, "target_err": 0}
    validated(TargetRequest, any_curve | question)
    if arguments.confidence is not None and arguments.target_err is None:
        raise InputError("--confidence is the chance of reaching --target-err, so give that too.")
    if arguments.label is None:
        for name in (*_MEASURING, "learner", "protocol", "error_cost"):
            if getattr(arguments, name) is not None:
                raise InputError(f"{_flag(name)} is for a dataset, so give --label too.")
    if arguments.report and not Path(arguments.report).resolve().parent.is_dir():
        raise InputError(f"The folder of --report {arguments.report} does not exist.")
    if arguments.report and Path(arguments.report).resolve() == Path(arguments.file).resolve():
        raise InputError("--report would overwrite the input file. Give it another name.")
    if arguments.mlflow and arguments.label is None:
        raise InputError("--mlflow logs a measured dataset, so give --label too.")


def _measurement(given: dict[str, Any]) -> dict[str, Any]:
    fields = _pick(given, _MEASURING)
    if "learner" in given:
        fields["learners"] = [_name_or_json(text, "--learner") for text in given["learner"]]
    if "protocol" in given:
        fields["protocol"] = _name_or_json(given["protocol"], "--protocol")
    if "error_cost" in given:
        fields["error_costs"] = defaultdict(dict)
        for true, predicted, times in given["error_cost"]:
            fields["error_costs"][true][predicted] = times
    return fields


def _name_or_json(text: str, flag: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith("{") else {"name": text}
    except ValueError as error:
        raise InputError(f"{flag} is not valid JSON: {error}") from None


def _sentences(made: Plan) -> str:
    blocks = [answer.summary for answer in (made.advice, made.target, made.comparison) if answer]
    sizes = [point.n for point in made.points]
    source = f"{made.learner} on {made.result.pilot.rows:,} rows" if made.result else "the sheet"
    blocks.append(
        [f"Based on {source}: {len(sizes)} points from {min(sizes):,} to {max(sizes):,} examples."]
    )
    blocks.append([f"Warning: {notice.message}" for notice in made.warnings])
    return "\n\n".join("\n".join(map(_line, block)) for block in blocks if block)


def _line(sentence: str) -> str:
    """Users' column names must not reach the terminal as control codes."""
    printable = "".join(c if c.isprintable() else " " for c in sentence)
    return textwrap.fill(printable, 100, subsequent_indent="  ")


def _publish(arguments: argparse.Namespace, made: Plan, question: dict[str, Any]) -> None:
    if not (arguments.report or arguments.mlflow):
        return
    from nstar.report.document import render_report
    from nstar.schemas.reports import ReportRequest

    report = render_report(validated(ReportRequest, question), made.result)
    if arguments.report:
        Path(arguments.report).write_text(report, encoding="utf-8")
    if arguments.mlflow and made.result:
        from nstar.python.tracking import log_to_mlflow

        log_to_mlflow(made.result, report=report)


def _pick(given: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")

"""`nstar plan`: from a file to advice, here or on a service."""

import argparse
import json
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from nstar.errors import InputError, NstarError
from nstar.report.contents import Case, make_case
from nstar.schemas.base import Notice, Reply
from nstar.schemas.costs import Costs
from nstar.schemas.points import Point
from nstar.schemas.problems import validated
from nstar.schemas.questions import CompareReply, OptimizeReply, TargetReply, TargetRequest
from nstar.schemas.reports import ReportRequest
from nstar.schemas.results import Result
from nstar.schemas.tables import PointSheet, ReadOptions
from nstar.sdk.planner import Planner

OUT_OF_REACH = 3
CLIENT_RETRIES = 6
_MEASURING = {"group", "time", "exclude", "keep", "metric", "seed"}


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
    question = _pick(given, ("owned", "max_n", "budget", "method", "target_err", "confidence"))
    costs = _costs(given)
    question |= {"costs": costs} if costs else _pick(given, ("per_example",))
    _check_before_measuring(arguments, question)

    result, warnings = None, []
    if arguments.label is None:
        sheet = _read_sheet(arguments, _pick(given, ReadOptions.model_fields))
        points, warnings = sheet.points, sheet.warnings
        question.setdefault("owned", max(point.n for point in points))
    else:
        options = _pick(given, ReadOptions.model_fields.keys() - _MEASURING)
        terms = _pick(question, ("costs", "max_n", "budget")) if costs else {}
        with _planner(arguments.url) as planner:
            result = planner.measure(
                arguments.file, arguments.label, options=options, **_measurement(given), **terms
            )
        points = result.curves[0].points  # the case takes the best learner's from the result
    case = make_case(validated(ReportRequest, question | {"points": points}), result)

    made = Plan(
        advice=case.advice,
        target=case.target,
        comparison=case.comparison,
        learner=case.request.learner,
        points=case.request.points or [],
        warnings=warnings + case.warnings(),
        result=result,
    )
    print(made.model_dump_json(indent=2) if arguments.json else _sentences(made), flush=True)
    _publish(arguments, case)
    return OUT_OF_REACH if case.target and not _is_within_reach(case.target) else 0


def _read_sheet(arguments: argparse.Namespace, options: dict[str, Any]) -> PointSheet:
    try:
        with _planner(arguments.url) as planner:
            return planner.read_points(arguments.file, **options)
    except NstarError as error:
        if error.field in ("size_column", "score_column", "file"):
            error.detail += " If the file is a dataset, name the column to predict with --label."
        raise


def _is_within_reach(target: TargetReply) -> bool:
    return target.reachable and (target.within_limits is None or target.within_limits.enough)


def _planner(url: str | None) -> AbstractContextManager[Planner]:
    if url is None:
        from nstar.sdk.local import Local

        return nullcontext(Local())
    from nstar.sdk.client import Client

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
        for name in (*sorted(_MEASURING - {"metric"}), "learner", "protocol", "error_cost"):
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


def _publish(arguments: argparse.Namespace, case: Case) -> None:
    if not (arguments.report or arguments.mlflow):
        return
    from nstar.report.document import render_case
    from nstar.sdk.tracking import log_to_mlflow

    report = render_case(case)
    if arguments.report:
        Path(arguments.report).write_text(report, encoding="utf-8")
    if arguments.mlflow and case.result:
        log_to_mlflow(case.result, report=report)


def _pick(given: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")

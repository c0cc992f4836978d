"""Asks every question that a report answers."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from nstar.answers.compare import compare
from nstar.answers.curve import Curve, curve_from, read_curve, read_points
from nstar.answers.optimize import advise
from nstar.answers.problem import size_limits
from nstar.answers.target import target
from nstar.errors import InputError
from nstar.schemas.base import Notice
from nstar.schemas.problems import validated
from nstar.schemas.questions import (
    CompareReply,
    CompareRequest,
    OptimizeReply,
    TargetReply,
    TargetRequest,
)
from nstar.schemas.reports import ReportRequest
from nstar.schemas.results import Result

OUTLOOK = 4  # times the present size: how far to look ahead when nothing is to be bought

Question = TypeVar("Question", bound=BaseModel)


@dataclass
class Case:
    request: ReportRequest  # holds points or a power law
    curve: Curve
    owned: int
    advice: OptimizeReply | None
    target: TargetReply | None
    result: Result | None = None
    comparison: CompareReply | None = None
    learners: dict[str, Curve] = field(default_factory=dict)  # a job's, if it has several

    @property
    def present(self) -> int:
        """The size to look ahead from."""
        return self.owned or (self.curve.measured or (1, 1000))[1]

    def warnings(self) -> list[Notice]:
        sources = (self.result, self.curve, self.advice, self.target)
        return list({n.message: n for s in sources if s for n in s.warnings}.values())


def make_case(request: ReportRequest, result: Result | None = None) -> Case:
    """With a result, the curve is that of `request.learner`, or else of the best learner."""
    comparison, learners = None, {}
    if result is not None:
        request = _with_job_terms(request, result)
        if len(result.curves) > 1:
            learners = {
                curve.learner: curve_from(read_points(curve.points, False), request)
                for curve in result.curves
            }
            comparison = _compare(request, result)
        request = _with_job_curve(request, result, comparison)
    if request.budget is not None and request.costs is None and request.per_example is None:
        raise InputError("A `budget` needs a price: give `costs` or `per_example`.", "budget")
    if request.target_err is None and request.confidence is not None:
        raise InputError("`confidence` describes a target: give `target_err`.", "confidence")
    curve = read_curve(request)
    return Case(
        request,
        curve,
        size_limits(request, request.pilot)[0],
        advise(curve, request) if request.costs else None,
        None if request.target_err is None else target(_ask(TargetRequest, request)),
        result,
        comparison,
        learners,
    )


def _with_job_terms(request: ReportRequest, result: Result) -> ReportRequest:
    terms: dict[str, Any] = {"pilot": request.pilot or result.pilot}
    if request.costs is None:
        job = result.provenance.specification
        for name in ("costs", "max_n", "budget"):
            terms[name] = job.get(name) if (given := getattr(request, name)) is None else given
    return _ask(ReportRequest, request, **terms)


def _compare(request: ReportRequest, result: Result) -> CompareReply | None:
    if request.costs is None:
        return None
    curves = result.named_curves()
    return compare(_ask(CompareRequest, request, curves=curves, job_id=None, percent=False))


def _with_job_curve(
    request: ReportRequest, result: Result, comparison: CompareReply | None
) -> ReportRequest:
    most_accurate = min(result.curves, key=lambda curve: curve.points[-1].err or 0)
    learner = request.learner or (comparison.best if comparison else most_accurate.learner)
    source = {
        "points": result.points_of(learner),
        "job_id": None,
        "power_law": None,
        "percent": False,
    }
    return request.model_copy(update=source | {"learner": learner})


def _ask(question: type[Question], request: ReportRequest, **changes: Any) -> Question:
    """Another question, from the fields that it shares with the request."""
    shared = {name: value for name, value in request if name in question.model_fields}
    return validated(question, shared | changes)

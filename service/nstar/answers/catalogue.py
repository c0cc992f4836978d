"""Every question that is answered at once. Routes and clients are made from this table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from nstar.answers.backtest import backtest
from nstar.answers.compare import compare
from nstar.answers.fit import fit
from nstar.answers.optimize import optimize
from nstar.answers.outlook import outlook
from nstar.answers.progressive import progressive
from nstar.answers.project import project
from nstar.answers.review import review
from nstar.answers.target import target
from nstar.schemas import fits, questions
from nstar.schemas.points import CurveOptions, CurveReply


class Question(NamedTuple):
    request: type[CurveOptions]
    reply: type[CurveReply]
    answer: Callable[[Any], CurveReply]
    summary: str


QUESTIONS: dict[str, Question] = {
    "fit": Question(fits.FitRequest, fits.FitReply, fit, "Fit each formula to a curve"),
    "project": Question(
        fits.ProjectRequest, fits.ProjectReply, project, "Forecast the metric at other sizes"
    ),
    "outlook": Question(
        questions.OutlookRequest,
        questions.OutlookReply,
        outlook,
        "See what 2, 4 and 8 times the data would bring",
    ),
    "optimize": Question(
        questions.OptimizeRequest,
        questions.OptimizeReply,
        optimize,
        "Find how many examples to buy",
    ),
    "target": Question(
        questions.TargetRequest,
        questions.TargetReply,
        target,
        "Find the size that reaches a target",
    ),
    "backtest": Question(
        fits.BacktestRequest,
        fits.BacktestReply,
        backtest,
        "Test how well a curve's start predicts its rest",
    ),
    "progressive": Question(
        questions.ProgressiveRequest,
        questions.ProgressiveReply,
        progressive,
        "Replay progressive sampling on a curve",
    ),
    "review": Question(
        questions.ReviewRequest,
        questions.ReviewReply,
        review,
        "Check the last forecast against new points",
    ),
    "compare": Question(
        questions.CompareRequest,
        questions.CompareReply,
        compare,
        "Choose between a better model and more data",
    ),
}

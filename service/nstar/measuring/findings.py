"""From a study's scores to its result: curves, fits, advice and warnings."""

import math
import platform
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from nstar.answers.compare import compare
from nstar.answers.curve import observations_from, read_points
from nstar.answers.fit import fit
from nstar.answers.optimize import optimize
from nstar.curves.learned.votes import read_votes
from nstar.measuring.scores import Score, curves_from
from nstar.measuring.study import Study
from nstar.schemas.base import Notice
from nstar.schemas.curves import CurvePoints
from nstar.schemas.fits import FitRequest
from nstar.schemas.points import Pilot
from nstar.schemas.questions import CompareRequest, OptimizeRequest
from nstar.schemas.results import MeasuredCurve, Provenance, Result

ONE_SIDED_95 = 1.645


def result_of(study: Study, scores: Sequence[Score], dataset_hash: str | None) -> Result:
    measurement, baseline = study.measurement, study.loss.baseline()
    curves = curves_from(scores, study.labels)
    pilot = Pilot(
        rows=len(study.examples.labels),
        classes=len(study.examples.classes),
        majority_share=1 - baseline if measurement.error_costs is None else None,
        error_scale=study.loss.scale,
    )
    terms: dict[str, Any] | None = None
    comparison = None
    if measurement.costs is not None:
        terms = {name: getattr(measurement, name) for name in ("costs", "max_n", "budget")}
        if len(curves) > 1:
            named = [dict(curve) for curve in curves]
            comparison = compare(
                CompareRequest.model_validate({"curves": named, "pilot": pilot} | terms)
            )
    return Result(
        curves=[_fitted(curve, pilot, terms) for curve in curves],
        comparison=comparison,
        pilot=pilot,
        baseline_err=baseline,
        warnings=[
            *study.warnings(),
            *(_no_skill(c, pilot, baseline) for c in curves if not _has_skill(c, baseline)),
        ],
        provenance=Provenance(
            specification=measurement.model_dump(mode="json"),
            seed=measurement.seed,
            dataset_hash=dataset_hash,
            versions=_versions(),
        ),
    )


def _fitted(curve: CurvePoints, pilot: Pilot, terms: dict[str, Any] | None) -> MeasuredCurve:
    source = {"points": curve.points, "pilot": pilot}
    fitted = fit(FitRequest.model_validate(source | {"method": "power"}))
    advice = None if terms is None else optimize(OptimizeRequest.model_validate(source | terms))
    return MeasuredCurve(**dict(curve), a=fitted.a, b=fitted.b, r2=fitted.r2, advice=advice)


def _has_skill(curve: CurvePoints, baseline: float) -> bool:
    """Whether the last error is below the baseline by more than its own sampling error."""
    last = curve.points[-1]
    err = last.err or 0.0
    return err + ONE_SIDED_95 * math.sqrt(err * (1 - err) / (last.n_test or 1)) < baseline


def _no_skill(curve: CurvePoints, pilot: Pilot, baseline: float) -> Notice:
    last = curve.points[-1]
    votes = read_votes(observations_from(read_points(curve.points, False), pilot, "points"))
    outlook = (
        "But its votes follow the labels ever more closely, so more examples may change that."
        if votes and votes.belief_in_learning
        else "Better features or another learner may help more than more data."
    )
    return Notice(
        code="no_better_than_majority",
        message=f"With {last.n:,} examples, {curve.learner} is no better than always guessing the "
        f"majority class, as far as these rows can tell: {last.err:.1%} error against "
        f"{baseline:.1%}. {outlook}",
    )


@cache
def _versions() -> dict[str, str]:
    packages = ("nstar", "numpy", "scipy", "scikit-learn", "numba", "pandas")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}

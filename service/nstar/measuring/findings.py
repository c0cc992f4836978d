"""From a study's scores to its result."""

from collections.abc import Sequence

from nstar.answers import results
from nstar.measuring.scores import Score, curves_from
from nstar.measuring.study import Study
from nstar.schemas.curves import Measured
from nstar.schemas.points import MeasuredPilot
from nstar.schemas.results import Result


def result_of(study: Study, scores: Sequence[Score], dataset_hash: str | None) -> Result:
    measurement = study.measurement
    pilot = MeasuredPilot(
        rows=len(study.examples.labels),
        classes=len(study.examples.classes),
        majority_share=1 - study.loss.baseline() if measurement.error_costs is None else None,
        error_scale=study.loss.scale,
    )
    curves = curves_from(scores, study.labels)
    measured = Measured(curves=curves, pilot=pilot, warnings=study.warnings())
    return results.result_of(measurement, measured, dataset_hash)

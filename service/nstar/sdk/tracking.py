"""Logs a result to MLflow. Needs the `mlflow` extra."""

import re
import time
from contextlib import nullcontext
from importlib.util import find_spec

from nstar.errors import NstarError
from nstar.report.document import render_report
from nstar.schemas.reports import ReportRequest
from nstar.schemas.results import Result

_ADVICE = ("n_star", "additional", "data_cost", "total_cost", "expected_saving", "chance_of_loss")


def log_to_mlflow(result: Result, *, report: str | None = None) -> str:
    """Log to the active run, or to a new one, and return the run's id.

    Each curve becomes a metric whose step is the training size. `report` replaces the default.
    """
    if find_spec("mlflow") is None:
        raise NstarError("Logging to MLflow needs nstar's `mlflow` extra: pip install '.[mlflow]'.")
    import mlflow
    from mlflow.entities import Metric

    provenance, now = result.provenance, int(time.time() * 1000)
    metrics = []
    for curve in result.curves:
        name = re.sub(r"[^\w.-]", "_", curve.learner)
        figures = {"a": curve.a, "b": curve.b}
        if curve.advice is not None:
            figures |= {figure: getattr(curve.advice, figure) for figure in _ADVICE}
        metrics += [Metric(f"{name}/err", point.err or 0, now, point.n) for point in curve.points]
        metrics += [Metric(f"{name}/{figure}", value, now, 0) for figure, value in figures.items()]
    parameters = provenance.specification | {
        "dataset_hash": provenance.dataset_hash,
        "rows": result.pilot.rows,
        "version": provenance.versions["nstar"],
    }
    active = mlflow.active_run()
    with nullcontext(active) if active else mlflow.start_run(run_name="nstar") as run:
        mlflow.log_params({f"nstar.{k}": v for k, v in parameters.items() if v not in (None, [])})
        mlflow.MlflowClient().log_batch(run.info.run_id, metrics=metrics)
        mlflow.log_text(result.model_dump_json(indent=2), "nstar/result.json")
        mlflow.log_text(report or _report_of(result), "nstar/report.html")
        return str(run.info.run_id)


def _report_of(result: Result) -> str:
    """The result supplies the best learner's curve, in place of the points named here."""
    return render_report(ReportRequest(points=result.curves[0].points), result)

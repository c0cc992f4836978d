"""Logs a result to MLflow. Needs the `mlflow` extra."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec

from nstar.errors import NstarError
from nstar.report.document import render_report
from nstar.schemas.metrics import metric_of
from nstar.schemas.reports import ReportRequest
from nstar.schemas.results import MeasuredCurve, Result
from nstar.urls import without_secrets_in

_ADVICE = (
    "n_star",
    "additional",
    "order_now",
    "data_cost",
    "total_cost",
    "expected_saving",
    "chance_of_loss",
)


def log_to_mlflow(result: Result, *, report: str | None = None) -> str:
    """Log to the active run, or to a new one, and return the run's id.

    Each curve becomes a metric whose step is the training size. `report` replaces the default.
    MLflow never changes a parameter, so a second result goes to a run nested in the active one.
    """
    if find_spec("mlflow") is None:
        raise NstarError("Logging to MLflow needs nstar's `mlflow` extra: pip install '.[mlflow]'.")
    import mlflow
    from mlflow.entities import Metric

    provenance, now = result.provenance, int(time.time() * 1000)
    metrics = []
    for curve in result.curves:
        name = _key(curve.learner)
        figures = {"a": curve.a, "b": curve.b}
        if curve.outlook is not None:
            metric = _key(metric_of(result.metric).name)
            figures[f"{metric}_now"] = curve.outlook.value_now
            figures |= {
                f"{metric}_at_{s.n // curve.outlook.owned}x": s.value for s in curve.outlook.steps
            }
        if curve.advice is not None:
            figures |= {figure: getattr(curve.advice, figure) for figure in _ADVICE}
        for metric, points in _series(result, curve).items():
            metrics += [Metric(f"{name}/{metric}", value, now, n) for n, value in points]
        metrics += [Metric(f"{name}/{figure}", value, now, 0) for figure, value in figures.items()]
    parameters = provenance.specification | {
        "dataset_hash": provenance.dataset_hash,
        "metric": result.metric,
        "task": result.task,
        "rows": result.pilot.rows,
        "version": provenance.versions["nstar"],
    }
    report = report or render_report(ReportRequest(), result)
    with _run() as run_id:
        mlflow.log_params({f"nstar.{k}": v for k, v in parameters.items() if v not in (None, [])})
        mlflow.MlflowClient().log_batch(run_id, metrics=metrics)
        mlflow.log_text(result.model_dump_json(indent=2), "nstar/result.json")
        mlflow.log_text(report, "nstar/report.html")
        return run_id


def _series(result: Result, curve: MeasuredCurve) -> dict[str, list[tuple[int, float]]]:
    """Each metric's curve by its name, and an error rate's as `err` too. Recalls are too many."""
    others = (name for name in curve.metrics if not name.startswith("recall:"))
    series = {
        _key(name): [(p.n, p.value or 0) for p in result.points_of(curve.learner, name)]
        for name in (metric_of(result.metric).name, *others)
    }
    return series | {"err": [(p.n, p.err) for p in curve.points if p.err is not None]}


def _key(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)


@contextmanager
def _run() -> Iterator[str]:
    """The id of a run that holds no result yet. MLflow's links go to standard error."""
    import mlflow

    try:
        active = mlflow.active_run()
        if active and "nstar.version" not in mlflow.get_run(active.info.run_id).data.params:
            yield active.info.run_id
            return
        with redirect_stdout(sys.stderr), mlflow.start_run(run_name="nstar", nested=True) as run:
            yield run.info.run_id
    except Exception as error:  # each of MLflow's stores raises its own kinds
        raise NstarError(
            "MLflow did not take the result. Check MLFLOW_TRACKING_URI. "
            f"MLflow said: {without_secrets_in(str(error))}"
        ) from None

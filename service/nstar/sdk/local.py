"""Every call in this process, with no server. What only measuring needs loads on first use."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from nstar.answers.catalogue import QUESTIONS
from nstar.errors import InputError
from nstar.schemas.points import CurveOptions
from nstar.schemas.problems import validated
from nstar.schemas.results import Result
from nstar.schemas.tables import PointSheet, ReadOptions
from nstar.sdk.planner import FilePath, Planner
from nstar.sdk.questions import Answer
from nstar.settings import load_settings


class Local(Planner):
    def measure(
        self,
        data: Any,
        label: Any,
        *,
        estimator: Any = None,
        options: Mapping[str, Any] | None = None,
        progress: bool = True,
        **measurement: Any,
    ) -> Result:
        """Measure curves on a DataFrame, an array or a file, read with `options`.

        `label`, `group` and `time` each name a column or give a value for each row. With
        `estimator`, that scikit-learn classifier or pipeline is measured in place of `learners`.
        Other keywords are those of a job.
        """
        from nstar.sdk.progress import progress_bar
        from nstar.sdk.studies import measure_here

        own = {name: measurement.pop(name, None) for name in ("scoring", "test_dataset")}
        with progress_bar(progress) as report:
            fields = measurement | {"label": label}
            return measure_here(data, fields, report, estimator=estimator, options=options, **own)

    def read_points(self, path: FilePath, **options: Any) -> PointSheet:
        """Read measured points from a file."""
        from nstar.sheets.points import read_points

        return read_points(
            Path(path), Path(path).name, validated(ReadOptions, options), load_settings()
        )

    def _ask(self, name: str, request: CurveOptions, reply: type[Answer]) -> Answer:
        if request.job_id is not None:
            raise InputError("Jobs live on a service: ask a Client, or give `points`.", "job_id")
        return cast(Answer, QUESTIONS[name].answer(request))


_local = Local()
backtest = _local.backtest
compare = _local.compare
fit = _local.fit
measure = _local.measure
optimize = _local.optimize
outlook = _local.outlook
progressive = _local.progressive
project = _local.project
read_points = _local.read_points
review = _local.review
target = _local.target

"""Every call in this process, with no server. What only measuring needs loads on first use."""

from pathlib import Path
from typing import Any, cast

from nstar.answers.catalogue import QUESTIONS
from nstar.errors import InputError
from nstar.schemas.points import CurveOptions
from nstar.schemas.results import Result
from nstar.schemas.tables import PointSheet, ReadOptions
from nstar.sdk.planner import FilePath, Planner
from nstar.sdk.questions import Answer
from nstar.settings import load_settings


class Local(Planner):
    def _measure(self, data: Any, fields: dict[str, Any], progress: bool) -> Result:
        from nstar.sdk.progress import progress_bar
        from nstar.sdk.studies import measure_here

        if "train" in fields:
            from nstar.sdk.training import measure_training  # it imports scikit-learn

            with progress_bar(progress) as report:
                return measure_training(data, fields, report)
        if stray := fields.keys() & {"runs", "record", "same_model"}:
            raise InputError(f"`{min(stray)}` is for a function given as `train`.", min(stray))
        apart = ("estimator", "scoring", "test_dataset", "options")
        own = {name: fields.pop(name, None) for name in apart}
        with progress_bar(progress) as report:
            return measure_here(data, fields, report, **own)

    def _read_points(self, path: FilePath, options: ReadOptions) -> PointSheet:
        from nstar.sheets.points import read_points

        return read_points(Path(path), Path(path).name, options, load_settings())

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

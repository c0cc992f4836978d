"""Every call in this process, with no server. What only measuring needs loads on first use."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from nstar.answers.catalogue import QUESTIONS
from nstar.errors import InputError
from nstar.schemas.measurement import Measurement
from nstar.schemas.points import CurveOptions
from nstar.schemas.problems import validated
from nstar.schemas.results import Result
from nstar.schemas.tables import PointSheet, ReadOptions
from nstar.sdk.planner import FilePath, Planner
from nstar.sdk.questions import Answer
from nstar.settings import load_settings

if TYPE_CHECKING:
    from nstar.measuring.study import Study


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
        from nstar.measuring.findings import result_of
        from nstar.measuring.in_process import run_study
        from nstar.sdk.progress import progress_bar

        with progress_bar(progress) as report:
            reading = validated(ReadOptions, options or {})
            study, content_hash = _study(data, estimator, reading, measurement | {"label": label})
            result = result_of(study, run_study(study, load_settings(), report), content_hash)
        if estimator is not None:
            result.provenance.specification["learners"] = [{"name": repr(estimator)}]
        return result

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


def _study(
    data: Any, estimator: Any, options: ReadOptions, fields: dict[str, Any]
) -> tuple["Study", str | None]:
    import pandas as pd

    from nstar.datasets.format import content_hash
    from nstar.measuring.study import study_of
    from nstar.reading.files import read_table
    from nstar.reading.table import table_from_frame

    # Roles given as values become columns, under names that no table is likely to use.
    given = {
        f"({role})": pd.Series(fields[role]).reset_index(drop=True)
        for role in ("label", "group", "time")
        if pd.api.types.is_list_like(fields.get(role))
    }
    measurement = validated(Measurement, fields | {name[1:-1]: name for name in given})
    if isinstance(data, str | PathLike):
        if given or estimator is not None:
            raise InputError(
                "With a file, name its columns and use `learners`; or pass a DataFrame."
            )
        table = read_table(Path(data), Path(data).name, options, load_settings())
        return study_of(table, measurement), content_hash(table)
    rows = data.shape[0] if hasattr(data, "shape") else len(data)
    for name, values in given.items():
        if len(values) != rows:
            raise InputError(f"There are {rows:,} rows and {len(values):,} values of {name[1:-1]}.")
    if estimator is not None:
        from nstar.measuring.own_estimator import study_of_estimator

        return study_of_estimator(estimator, data, given, measurement), None
    table = table_from_frame(pd.DataFrame(data).reset_index(drop=True).assign(**given), options)
    return study_of(table, measurement), content_hash(table)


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

"""A measurement in this process, from whatever a Python user holds to its result."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from nstar.answers.job_costs import check_costs
from nstar.answers.results import result_of
from nstar.datasets.format import content_hash
from nstar.errors import InputError
from nstar.measuring.in_process import run_study
from nstar.measuring.study import Study, named_learners, study_of
from nstar.reading.files import read_table
from nstar.reading.frames import as_frame
from nstar.reading.table import Table, table_from_frame
from nstar.schemas.measurement import Measurement
from nstar.schemas.plugins import check_offered
from nstar.schemas.problems import validated
from nstar.schemas.results import Result
from nstar.schemas.tables import ReadOptions
from nstar.settings import load_settings

if TYPE_CHECKING:
    from nstar.measuring.own_estimator import Rows
    from nstar.measuring.own_scoring import OwnScoring

_ROLES = ("label", "group", "time")


def measure_here(
    data: Any,
    fields: Mapping[str, Any],
    report: Callable[[int, int], None],
    *,
    estimator: Any = None,
    scoring: Any = None,
    test_dataset: Any = None,
    options: Mapping[str, Any] | None = None,
) -> Result:
    """`fields` are those of a Measurement, where a role may also be a value for each row.

    `test_dataset` is given as `data` is; or as (inputs, labels), where the label is given so.
    """
    reading, fields = validated(ReadOptions, options or {}), dict(fields)
    own = None if scoring is None else _own_scoring(scoring, fields)
    rows, test_rows, fields = rows_and_roles(data, test_dataset, fields)
    measurement = validated(Measurement, fields)
    check_offered(measurement.learners)
    if estimator is not None and "learners" in fields:
        raise InputError("Give `estimator` or `learners`, not both.", "learners")

    study: Study
    if estimator is not None and not isinstance(data, str | PathLike):
        from nstar.measuring.own_estimator import study_of_estimator  # it imports scikit-learn

        if isinstance(test_dataset, str | PathLike):
            raise InputError("Give `test_dataset` as the dataset is given.", "test_dataset")
        study, data_hash = study_of_estimator(estimator, rows, test_rows, measurement, own), None
    else:
        table, test_table = _table(*rows, reading), test_rows and _table(*test_rows, reading)
        if estimator is not None:
            from nstar.measuring.estimator_on_table import study_on_table

            study = study_on_table(estimator, table, test_table, measurement, own)
        else:
            learners, own_metric = (own.learners, own.metric) if own else (named_learners, None)
            study = study_of(table, measurement, test_table, learners, own_metric, report)
        data_hash = content_hash(table)
        del table, test_table
    check_costs(measurement, study.metric, study.rows, study.not_trees)
    result = result_of(
        study.measurement, study.measured(run_study(study, load_settings(), report)), data_hash
    )
    if estimator is not None:
        name = getattr(estimator, "__name__", repr(estimator))
        result.provenance.specification["learners"] = [{"name": name}]
    if scoring is not None:
        result.provenance.specification["scoring"] = str(scoring)
    return result


def rows_and_roles(
    data: Any, test: Any, fields: dict[str, Any]
) -> tuple["Rows", "Rows | None", dict[str, Any]]:
    """Roles given as values become columns, under names that no table is likely to use."""
    as_values = [role for role in _ROLES if pd.api.types.is_list_like(fields.get(role))]
    rows = _rows(data, {role: fields[role] for role in as_values})
    test_rows = None if test is None else _test_rows(test, as_values)
    return rows, test_rows, fields | {role: f"({role})" for role in as_values}


def _own_scoring(scoring: Any, fields: dict[str, Any]) -> "OwnScoring | None":
    """Sets the metric in `fields`, where `scoring` names one that every job measures."""
    from nstar.measuring.own_scoring import read_scoring  # it imports scikit-learn

    read = read_scoring(scoring, fields.pop("metric", None))
    if not isinstance(read, str):
        return read
    fields["metric"] = read
    if scoring in ("f1", "average_precision") and fields.get("positive_class") is None:
        fields["positive_class"] = "1"  # as in scikit-learn
    return None


def _rows(data: Any, values: Mapping[str, Any]) -> tuple[Any, dict[str, pd.Series]]:
    given = {f"({role})": pd.Series(each).reset_index(drop=True) for role, each in values.items()}
    if isinstance(data, str | PathLike):
        if given:
            raise InputError("With a file, name its columns; or pass a DataFrame.")
        return data, given
    rows = data.shape[0] if hasattr(data, "shape") else len(data)
    for name, each in given.items():
        if len(each) != rows:
            raise InputError(f"There are {rows:,} rows and {len(each):,} values of {name[1:-1]}.")
    return data, given


def _test_rows(test: Any, as_values: list[str]) -> tuple[Any, dict[str, pd.Series]]:
    parts = test if isinstance(test, tuple) else (test,)
    if len(parts) != 1 + len(as_values):
        form = f"a tuple (inputs, {', '.join(as_values)})" if as_values else "a DataFrame or a file"
        raise InputError(f"Give `test_dataset` as the dataset is given: {form}.", "test_dataset")
    return _rows(parts[0], dict(zip(as_values, parts[1:], strict=True)))


def _table(data: Any, given: Mapping[str, pd.Series], options: ReadOptions) -> Table:
    if isinstance(data, str | PathLike):
        return read_table(Path(data), Path(data).name, options, load_settings())
    return table_from_frame(as_frame(data).reset_index(drop=True).assign(**given), options)

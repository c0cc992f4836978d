"""Which series of a sheet hold the sizes, the scores and the names of the curves."""

import re
from collections.abc import Iterable

from nstar.errors import InputError
from nstar.metrics.classes import ACCURACY, COST, ERROR
from nstar.metrics.metric import Metric
from nstar.reading.names import find_name, unique_names
from nstar.reading.phrases import listed
from nstar.sheets.headings import Meaning, read_heading
from nstar.sheets.series import Series

_MODEL = re.compile("(?i)model|learner|classifier|regressor|estimator|algorithm|method|curve")


def reported(metric: Metric | None) -> Metric | None:
    """An accuracy is reported as the error that it leaves."""
    return ERROR if metric == ACCURACY else metric


def meaning(series: Iterable[Series], *meanings: Meaning) -> list[Series]:
    return [one for one in series if one.says.meaning in meanings]


def named(series: list[Series], name: str, field: str) -> Series:
    names = unique_names(one.heading for one in series)
    return series[names.index(find_name(name, names, field))]


def size_series(series: list[Series]) -> Series:
    if not any(one.heading for one in series):
        return series[0]
    found = meaning(series, "n")
    found = [one for one in found if one.says.size_unit is None] or found
    found = [one for one in found if re.search("(?i)^n$|train", one.heading)] or found
    if len(found) != 1:
        raise InputError(
            f"Which of {listed(one.heading for one in found or series)} holds the training sizes? "
            "Head it n, size or samples, or name it in `size_column`.",
            "size_column",
        )
    return found[0]


def score_series(series: list[Series], size: Series, wanted: Metric | None) -> list[Series]:
    """One series, or one for each run. `series` is without the sizes."""
    found = meaning(series, "score", "run")
    if size.heading or any(one.heading for one in series):  # then a column with none is an index
        is_across = size.heading == "n" and not meaning(series, "score")
        found = [one for one in found if one.heading or is_across]
    unknown = [one for one in meaning(series, "") if one.has_numbers]
    if wanted is None and (unknown or len(found) > 1):  # a cost is then what the labels cost
        found = [one for one in found if one.says.metric != COST]

    fitting = [one for one in found if reported(one.says.metric) == reported(wanted or ERROR)]
    if wanted is None and not fitting:
        fitting = found
    elif wanted is not None and not fitting:
        fitting = [one for one in found if one.says.metric is None]
        if not found and len(unknown) == 1:
            return unknown
    fitting = [one for one in fitting if one.says.metric == ERROR] or fitting
    metrics = {one.says.metric.name for one in fitting if one.says.metric}
    if len(metrics) > 1:
        raise InputError(
            f"The sheet has several metrics: {listed(sorted(metrics))}. Set `metric` to one.",
            "metric",
        )

    runs, scores = meaning(fitting, "run"), meaning(fitting, "score")
    # Runs that name no metric are those of a mean that does.
    runs = runs or [one for one in meaning(found, "run") if fitting and not one.says.metric]
    if len({one.heading for one in scores}) == 1 and (len(scores) > 1 or len(runs) < 2):
        return scores
    if len(runs) > 1 or (runs and not scores):
        return runs
    headings = listed(one.heading for one in scores or series or [size])
    raise InputError(
        f"Which of {headings} holds the {wanted.title if wanted else 'scores'}? Head one column "
        "with a metric, such as err, accuracy or f1; or number the runs (run 1, run 2); or name "
        "one column in `score_column`, and say what it holds in `metric`.",
        "score_column",
    )


def curve_names(series: list[Series], size: Series) -> list[str] | None:
    """Each row's curve, if some column tells models or their settings apart."""
    keys = []
    for one in meaning(series, ""):
        values, sizes = set(one.cells), len(set(size.cells))
        pairs = len(set(zip(one.cells, size.cells, strict=True)))
        is_crossed = len(values) > 1 and pairs >= len(values) * max(2, 0.75 * sizes)
        # A column of models may instead name the one fit at each size.
        is_model = _MODEL.search(one.heading) and pairs > min(sizes, len(values))
        if is_crossed and all(read_heading(value).metric for value in values):
            raise InputError(
                f"{one.name} names several metrics: {listed(sorted(values))}. Give each a column.",
                "file",
            )
        if is_crossed or is_model:
            if "" in values:
                raise InputError(f"{one.name} tells curves apart, and has an empty cell.", "file")
            keys.append([f"{one.heading} {c}" if one.has_numbers else c for c in one.cells])
    return [", ".join(parts) for parts in zip(*keys, strict=True)] or None

"""The points as CSV."""

import math

from nstar.answers.curve import read_points
from nstar.curves.merging import COLUMNS
from nstar.errors import InputError
from nstar.report.contents import make_case
from nstar.schemas.reports import ReportRequest
from nstar.schemas.results import Result


def points_csv(request: ReportRequest, result: Result | None = None) -> str:
    """A row for each size. Every cell is empty or a number with no sign, so none is a formula."""
    request = request if result is None else make_case(request, result).request
    if request.points is None:
        raise InputError("A power law has no points: give `points` or `job_id`.", "power_law")
    table = read_points(request.points, request.percent)
    known = {
        name: ["" if math.isnan(value) else f"{abs(value):.15g}" for value in column]
        for name, column in zip(COLUMNS, table.tolist(), strict=True)
        if not all(map(math.isnan, column))
    }
    rows = [list(known), *zip(*known.values(), strict=True)]
    return "".join(",".join(row) + "\r\n" for row in rows)

"""What will the error be at these sizes?"""

import numpy as np

from nstar.answers import warnings
from nstar.answers.curve import read_curve
from nstar.arrays import Floats
from nstar.curves.forecast import Forecast
from nstar.curves.model_size import projected_nodes
from nstar.schemas.fits import ProjectReply, ProjectRequest


def band(
    forecast: Forecast, n: Floats, level: float, expected: list[float] | None = None
) -> list[tuple[float, float, float]]:
    """(expected, low, high) at each size. A narrow band is stretched to hold the expected error."""
    low, high = forecast.quantiles(n, np.array([(1 - level) / 2, (1 + level) / 2])).tolist()
    expected = expected or forecast.expected(n).tolist()
    return [
        (err, min(below, err), max(above, err))
        for err, below, above in zip(expected, low, high, strict=True)
    ]


def project(request: ProjectRequest) -> ProjectReply:
    curve, sizes = read_curve(request), request.sizes
    n = np.array(sizes, np.float64)
    nodes = projected_nodes(curve.growth, n).tolist() if curve.growth else [None] * len(sizes)
    rows = [
        {"n": size, "err": err, "low": low, "high": high, "model_size": model_size}
        for size, (err, low, high), model_size in zip(
            sizes, band(curve.forecast, n, request.level), nodes, strict=True
        )
    ]
    curve.warnings += warnings.about_sizes(curve.forecast, curve.measured, min(sizes), max(sizes))
    return ProjectReply.model_validate(
        curve.header() | {"level": request.level, "projections": rows}
    )

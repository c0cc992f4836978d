"""What will the metric be at these sizes?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nstar.answers.curve import Curve, read_curve
from nstar.curves.model_size import projected_nodes
from nstar.schemas.fits import ProjectReply, ProjectRequest


def project(request: ProjectRequest) -> ProjectReply:
    curve = read_curve(request)
    rows = projections(curve, request.sizes, request.level)
    return ProjectReply.model_validate(
        curve.header(*request.sizes) | {"level": request.level, "projections": rows}
    )


def projections(curve: Curve, sizes: Sequence[float], level: float) -> list[dict[str, Any]]:
    n = np.array(sizes, np.float64)
    nodes = projected_nodes(curve.growth, n).tolist() if curve.growth else [None] * len(sizes)
    rows = []
    for size, (err, *edges), model_size in zip(sizes, curve.band(n, level), nodes, strict=True):
        low, high = curve.link.values_between(*edges)
        rows.append(
            curve.valued(err) | {"n": size, "low": low, "high": high, "model_size": model_size}
        )
    return rows

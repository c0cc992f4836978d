"""Published curves of deep networks. The file's fields are described in docs/training.md."""

import gzip
import json
from collections import Counter
from pathlib import Path

from nstar.answers.points import metric_asked, observations_from, read_columns
from nstar.schemas.points import CurveRequest
from training.cases import Case, Known

_METRICS = {"error": "error", "log_loss": "loss", "1-score": "map"}


def read_deep_curves(path: Path) -> list[Known]:
    with gzip.open(path, "rt") as lines:
        published = [json.loads(line) for line in lines]
    members = Counter(curve["family"] for curve in published)
    curves = []
    for curve in published:
        for point in curve["points"]:
            loss = point.pop("err")
            point["value"] = 1 - loss if curve["metric"] == "1-score" else loss
        sent = CurveRequest.model_validate(
            {"points": curve["points"], "metric": _METRICS[curve["metric"]]}
        )
        points = observations_from(read_columns(sent.points or [], sent), metric_asked(sent), None)
        source = curve["family"].partition("-")[0]  # one paper's families are related
        case = Case(points, points.n, points.err)
        curves.append(Known(source, curve["family"], case, members[curve["family"]] ** -0.5))
    return curves

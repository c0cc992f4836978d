"""The curves of a job that is still running."""

from nstar.measuring.scores import SCORES, curves_from
from nstar.schemas.curves import CurvePoints


def partial_curves(spec: str, scores: str) -> list[CurvePoints]:
    """From the JSON of a job's spec, and one JSON array of the scores recorded so far."""
    return curves_from(SCORES.validate_json(scores))

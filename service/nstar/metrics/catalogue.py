"""A metric's name to the metric."""

import re

from nstar.metrics import classes, external, numbers
from nstar.metrics.metric import Metric

METRICS = {m.name: m for m in (*classes.METRICS, *numbers.METRICS, *external.METRICS)}
_SPELLINGS = {name: m for m in METRICS.values() for name in (m.name, *m.aliases)}


def find_metric(name: str) -> Metric | None:
    """By any usual spelling: `mAP`, `ROC AUC`, `f1_score`, `neg_mean_absolute_error`."""
    if name.startswith("recall:"):
        return classes.class_recall(name.removeprefix("recall:"))
    spelling = re.sub(r"[\s_@-]+", "_", name.strip().lower()).removeprefix("neg_")
    return _SPELLINGS.get(spelling) or _SPELLINGS.get(spelling.removesuffix("_score"))

"""What the headings of a sheet of points mean."""

import re
from itertools import pairwise
from typing import Literal

from nstar.reading.names import words

Meaning = Literal[
    "n", "score", "run", "sd", "runs", "n_test", "train_err", "model_size", "vote_correlation",
    "run_id", "other", "",
]  # fmt: skip
Metric = Literal["error", "accuracy"]

_ERROR = {"err", "errs", "error", "errors", "misclassification", "misclassified", "incorrect"}
_ACCURACY = {"acc", "accuracy", "accuracies", "correct", "score", "scores"}
_SIZE = {
    *("n", "size", "sizes", "sample", "samples", "examples", "rows", "instances", "cases"),
    *("count", "records", "observations", "labels", "labelled", "labeled", "images"),
    *("ntrain", "nsamples", "trainsize", "samplesize"),
}
_TRAIN = {"train", "training", "resubstitution"}
_TEST = {"test", "testing", "val", "valid", "validation", "holdout", "eval"}
_RUN = {"run", "fold", "seed", "repeat", "repetition", "rep", "trial", "split", "r", "column"}
_SD = {"sd", "std", "stdev", "stddev", "deviation", "dev", "sigma"}
_PERCENT = {"%", "percent", "percentage", "pct"}
_FILLER = {"rate", "id", "no", "number", "num", "of", "#", "cv", *_PERCENT}
_OTHER = {
    *("se", "sem", "stderr", "ci", "low", "lower", "high", "upper", "min", "max", "bar", "margin"),
    *("var", "variance", "time", "times", "seconds", "epoch", "epochs", "batch", "cost", "loss"),
    *("f", "auc", "roc", "mse", "rmse", "mae", "squared", "absolute", "precision", "recall"),
}
_NOT_EXAMPLES = {"features", "classes", "estimators", "neighbors", "params", "parameters"}


def metric_of(heading: str) -> Metric | None:
    found = set(words(heading))
    is_error = found & _ERROR or re.search(r"(?i)\b1(00)? ?[-−] ?acc", heading)
    return "error" if is_error else "accuracy" if found & _ACCURACY else None


def says_percent(heading: str) -> bool:
    return bool(_PERCENT.intersection(words(heading)))


def meaning_of(heading: str) -> Meaning:
    """`score` is an error or accuracy, `run` is one of several, and "" is an unknown heading."""
    parts = words(heading)
    found = {word for word in parts if not word.isdigit()} - _FILLER
    is_numbered = any(map(str.isdigit, parts[1:] or parts))
    if found & _OTHER or any(a in ("standard", "std") and b in _ERROR for a, b in pairwise(parts)):
        return "other"
    if found & _SD or "±" in heading:
        return "other" if found & _TRAIN else "sd"
    if metric_of(heading):
        if found & _TRAIN:
            return "train_err"
        is_run = is_numbered and (found & _RUN or found <= _ERROR | _ACCURACY | _TEST)
        return "run" if is_run else "score"
    if found <= _RUN or (is_numbered and found <= _RUN | _TEST):
        return "run" if is_numbered or not heading else "run_id"
    if found & {"runs", "repeats", "repetitions", "folds", "trials", "seeds"}:
        return "runs"
    if found == {"vote", "correlation"}:
        return "vote_correlation"
    if "nodes" in found or (found & {"model", "tree"} and "size" in found):
        return "model_size"
    if found & _SIZE and found & _TEST:
        return "n_test"
    if found & _SIZE and not found & _NOT_EXAMPLES:
        return "other" if says_percent(heading) or "fraction" in found else "n"
    return ""

"""What the headings of a sheet of points mean."""

import re
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Literal

from nstar.metrics.catalogue import METRICS, find_metric
from nstar.metrics.classes import ACCURACY, ERROR
from nstar.metrics.metric import Metric
from nstar.reading.names import words

# `score` holds a metric, `run` holds it for one of several runs, and "" is an unknown heading.
Meaning = Literal[
    "n", "score", "run", "sd", "se", "runs", "n_test", "train_err", "model_size",
    "vote_correlation", "run_id", "other", "",
]  # fmt: skip

_MOST_WORDS = 30
_SPELLINGS = {
    **{
        "".join(words(spelling)): metric
        for metric in METRICS.values()
        for spelling in (metric.name, metric.title, *metric.aliases)
    },
    **dict.fromkeys(("errs", "errors", "misclassification", "misclassified", "incorrect"), ERROR),
    **dict.fromkeys(("accuracies", "correct"), ACCURACY),
}
_COMPLEMENT = re.compile(r"(?<![\w.])1(00)? ?[-−] ?(?=[^\W\d])")
_SIZE = {
    *("n", "size", "sizes", "sample", "samples", "examples", "rows", "instances", "cases"),
    *("count", "records", "observations", "labels", "labelled", "labeled", "images"),
    *("ntrain", "nsamples", "trainsize", "samplesize", "documents", "sentences", "utterances"),
}
_SIZE_UNITS = {"hours", "minutes", "tokens", "words", "characters", "frames"}
_TRAIN = {"train", "training", "resubstitution"}
_TEST = {"test", "testing", "val", "valid", "validation", "holdout", "eval"}
_RUN = {"run", "fold", "seed", "repeat", "repetition", "rep", "trial", "split", "r", "column"}
_SD = {"sd", "std", "stdev", "stddev", "deviation", "dev", "sigma"}
_PERCENT = {"%", "percent", "percentage", "pct"}
_FILLER = {"rate", "id", "no", "number", "num", "of", "#", "cv", *_PERCENT}
_SCORE = {"score", "scores"}
_ANY_METRIC = {"mean", "average", "value", *_SCORE}
_OTHER = {
    *("se", "sem", "stderr", "ci", "low", "lower", "high", "upper", "min", "max", "bar", "margin"),
    *("var", "variance", "time", "times", "seconds", "epoch", "epochs", "batch"),
}
_NO_RATE = {"squared", "absolute", "abs", "relative", "calibration", "rms", "reconstruction"}
_NOT_EXAMPLES = {"features", "class", "classes", "estimators", "neighbors", "params", "parameters"}


@dataclass(frozen=True)
class Heading:
    meaning: Meaning
    metric: Metric | None = None
    is_complement: bool = False  # as in 1 − F1
    in_percent: bool = False
    says_score: bool = False
    size_unit: str | None = None


def says_percent(text: str) -> bool:
    return bool(_PERCENT.intersection(words(text)))


def read_heading(text: str, wanted: Metric | None = None) -> Heading:
    """`wanted` is known by its name too, though it be the user's own."""
    if wanted is not None and text.casefold() == wanted.name.casefold():
        return Heading("score", wanted)
    if text.startswith("recall:"):
        return Heading("score", find_metric(text))
    text, complements = _COMPLEMENT.subn("", text)
    parts = [word for word in words(text)[:_MOST_WORDS] if word != "avg"]
    metric, rest = _metric_among(parts, wanted)
    is_standard_error = any(
        first in ("standard", "std") and _SPELLINGS.get(second) == ERROR
        for first, second in pairwise(parts)
    )
    return Heading(
        meaning="other" if is_standard_error else _meaning(text, metric, rest),
        metric=metric,
        is_complement=bool(complements),
        in_percent=bool(_PERCENT.intersection(rest)),
        says_score=bool(_SCORE.intersection(rest)),
        size_unit=min(_SIZE_UNITS.intersection(rest), default=None),
    )


def _metric_among(parts: list[str], wanted: Metric | None) -> tuple[Metric | None, list[str]]:
    """The metric that the longest run of words spells, and the other words."""
    spellings = _SPELLINGS | ({"".join(words(wanted.name)): wanted} if wanted else {})
    for start, end in sorted(combinations(range(len(parts) + 1), 2), key=lambda s: s[0] - s[1]):
        metric = spellings.get("".join(parts[start:end]))
        if metric is not None and not (metric == ERROR and _NO_RATE.intersection(parts)):
            return metric, parts[:start] + parts[end:]
    return None, parts


def _meaning(text: str, metric: Metric | None, parts: list[str]) -> Meaning:
    found = {word for word in parts if not word.isdigit()} - _FILLER
    is_numbered = any(map(str.isdigit, parts if metric else parts[1:] or parts))
    if text == "se":
        return "se"
    if found & _OTHER:
        return "other"
    if found & _SD or "±" in text:
        return "other" if found & _TRAIN else "sd"
    if metric or (found & _ANY_METRIC and found <= _ANY_METRIC | _TRAIN | _TEST | _RUN):
        if found & _TRAIN:
            return "train_err"
        # A bare number tells runs apart in acc_2, and metrics in BLEU-2 and acc@5.
        is_bare = metric in (ERROR, ACCURACY, None) and "@" not in text and found <= _TEST | _SCORE
        return "run" if is_numbered and (found & _RUN or is_bare) else "score"
    if found <= _RUN or (is_numbered and found <= _RUN | _TEST):
        return "run" if is_numbered or not text else "run_id"
    if found & {"runs", "repeats", "repetitions", "folds", "trials", "seeds"}:
        return "runs"
    if found == {"vote", "correlation"}:
        return "vote_correlation"
    if "nodes" in found or (found & {"model", "tree"} and "size" in found):
        return "model_size"
    if found & _SIZE and found & _TEST:
        return "n_test"
    if found & (_SIZE | _SIZE_UNITS) and not found & (_NOT_EXAMPLES | _TEST):
        return "other" if says_percent(text) or "fraction" in found else "n"
    return ""

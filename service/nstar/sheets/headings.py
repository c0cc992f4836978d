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
    "n", "share", "total", "classes", "score", "run", "sd", "se", "runs", "n_test", "train_err",
    "model_size", "vote_correlation", "run_id", "setting", "status", "other", "",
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
_TRACKER_PREFIX = re.compile(r"(?i)^(params?|metrics|tags|config|summary)[./_]")
_SIZE = {
    *("n", "size", "sizes", "sample", "samples", "examples", "rows", "instances", "cases"),
    *("count", "records", "observations", "labels", "labelled", "labeled", "images"),
    *("ntrain", "nsamples", "trainsize", "samplesize", "documents", "sentences", "utterances"),
    *("docs", "shot", "shots", "nrows"),
}
_SIZE_UNITS = {"hours", "minutes", "tokens", "words", "characters", "frames"}
_TRAIN = {"train", "training", "resubstitution"}
_TEST = {"test", "testing", "val", "valid", "validation", "holdout", "eval", "cv", "oob", "cross"}
_REPEAT = {"fold", "seed", "repeat", "repetition", "rep", "trial", "replicate", "iteration"}
_RUN = {"run", "split", "r", "column", "random", "state", *_REPEAT}
_SD = {"sd", "std", "stdev", "stddev", "deviation", "dev", "sigma"}
_PERCENT = {"%", "percent", "percentage", "pct"}
_FILLER = {"rate", "id", "no", "number", "num", "of", "#", *_PERCENT}
_SCORE = {"score", "scores"}
_ANY_METRIC = {"mean", "average", "value", *_SCORE}
_OTHER = {
    *("se", "sem", "stderr", "ci", "low", "lower", "high", "upper", "min", "max", "bar", "margin"),
    *("var", "variance", "time", "times", "seconds", "second", "gap", "diff", "delta"),
}
_BOOKKEEPING = {
    *("sec", "runtime", "duration", "user", "created", "date", "timestamp", "device", "host"),
    *("sweep", "commit", "notes", "uri"),
}
_SETTING = {"epoch", "epochs", "step", "steps", "batch"}
_SHARE = {"fraction", "frac", "share", "proportion", "portion", "ratio"}
_OF_DATA = {"data", "dataset", "set", "subset", "abs", "used", *_SIZE, *_TRAIN}
# Words that may differ between the columns of one model.
_STATISTIC = {"neg", *_TRAIN, *_TEST, *_RUN, *_SD, *_FILLER, *_ANY_METRIC, "standard", "se"}
_NO_RATE = {"squared", "absolute", "abs", "relative", "calibration", "rms", "reconstruction"}
_NOT_EXAMPLES = {"features", "class", "classes", "estimators", "neighbors", "params", "parameters"}
_NOT_EXAMPLES |= {"hidden", "embedding", "vocab", "kernel", "window", "layers", "jobs", "image"}


@dataclass(frozen=True)
class Heading:
    meaning: Meaning
    metric: Metric | None = None
    is_complement: bool = False  # as in 1 − F1
    in_percent: bool = False
    says_score: bool = False
    size_unit: str | None = None
    per_class: bool = False
    rows: str = ""  # the word for the rows that were scored, such as val or test
    model: str = ""  # the other words, which may name a model


def says_percent(text: str) -> bool:
    return bool(_PERCENT.intersection(words(text)))


def read_heading(text: str, wanted: Metric | None = None) -> Heading:
    """`wanted` is known by its name too, though it be the user's own."""
    if wanted is not None and text.casefold() == wanted.name.casefold():
        return Heading("score", wanted)
    if text.startswith("recall:"):
        return Heading("score", find_metric(text))
    text, is_complement = _without_complement(_TRACKER_PREFIX.sub("", text))
    parts = [word for word in words(text)[:_MOST_WORDS] if word != "avg"]
    metric, rest = _metric_among(parts, wanted)
    is_standard_error = any(
        first in ("standard", "std") and _SPELLINGS.get(second) == ERROR
        for first, second in pairwise(parts)
    )
    return Heading(
        meaning="other" if is_standard_error else _meaning(text, metric, rest),
        metric=metric,
        is_complement=is_complement,
        in_percent=bool(_PERCENT.intersection(rest)),
        says_score=bool(_SCORE.intersection(rest)),
        size_unit=min(_SIZE_UNITS.intersection(rest), default=None),
        per_class=_is_per_class(rest),
        rows=min(_TEST.intersection(rest), default=""),
        model=" ".join(
            word
            for before, word in pairwise(["", *rest])
            if word not in _STATISTIC and not (word.isdigit() and before in _RUN)
        ),
    )


def _without_complement(text: str) -> tuple[str, bool]:
    """The 1 is a number in `test 1 - F1` and `error (1 - accuracy)`, and a name in `run 1 - F1`."""
    if found := _COMPLEMENT.search(text):
        before = [word for word in words(text[: found.start()]) if word not in _SPELLINGS]
        is_set_apart = text[: found.start()].rstrip().endswith(("(", "[", "=", ":"))
        if is_set_apart or set(before) <= _TEST | _TRAIN | _ANY_METRIC | _FILLER | {"avg"}:
            return " ".join([*before, text[found.end() :]]), True
    return text, False


def names_rows(text: str) -> bool:
    """Whether a cell says which rows were scored, as `train` and `validation score` do."""
    found = set(words(text)) - _ANY_METRIC - {"set"}
    return bool(found) and found <= _TRAIN | _TEST


def _is_per_class(parts: list[str]) -> bool:
    return bool({"shot", "shots"}.intersection(parts)) or any(
        first in ("per", "each", *_SIZE) and second in ("class", "label", "category", "intent")
        for first, second in pairwise(parts)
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
    if text.casefold() in ("status", "state"):
        return "status"
    is_limit = parts[:1] in (["max"], ["min"]) and found - _OTHER - _STATISTIC  # as max_depth
    if (found & _SETTING or is_limit) and not metric:
        return "setting"
    if found & _OTHER or (found & _BOOKKEEPING and not metric):
        return "other"
    if metric and parts[-1:] == ["count"]:
        return "runs"
    if found & _SD or "±" in text:
        return "other" if found & _TRAIN else "sd"
    is_held_out = bool(found) and found <= _TEST and not is_numbered and "num" not in parts
    if (
        metric
        or is_held_out
        or (found & _ANY_METRIC and found <= _ANY_METRIC | _TRAIN | _TEST | _RUN)
    ):
        if found & _TRAIN:
            return "train_err"
        # A bare number tells runs apart in acc_2, and metrics in BLEU-2 and acc@5.
        is_bare = metric in (ERROR, ACCURACY, None) and "@" not in text and found <= _TEST | _SCORE
        return "run" if is_numbered and (found & _RUN or is_bare) else "score"
    if found <= _OF_DATA | _SHARE and (found & _SHARE or says_percent(text)):
        return "share"
    if found & _REPEAT and not is_numbered:
        return "run_id"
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
    if _is_per_class(parts):
        return "n"
    if found in ({"classes"}, {"n", "classes"}, {"ways"}, {"n", "way"}):
        return "classes"
    if found & {"total", "full"} and found <= _OF_DATA | {"total", "full"}:
        return "total"
    if found & (_SIZE | _SIZE_UNITS) and not found & (_NOT_EXAMPLES | _TEST):
        return "other" if says_percent(text) or found & _SHARE else "n"
    if found and found <= _TRAIN:
        return "train_err"
    return "setting" if found & _SHARE else ""

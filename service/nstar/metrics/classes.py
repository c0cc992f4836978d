"""The metrics that a job measures for a classifier."""

from nstar.metrics.metric import Metric

ERROR = Metric(
    name="error",
    title="error",
    low=0,
    high=1,
    aliases=("err", "error_rate", "zero_one_loss"),
    is_mean=True,
    has_err=True,
    in_percent=True,
)
ACCURACY = Metric(
    name="accuracy",
    title="accuracy",
    higher_is_better=True,
    low=0,
    high=1,
    aliases=("acc",),
    is_mean=True,
    has_err=True,
    in_percent=True,
)
# In multiples of `per_error`. Its range ends at a job's dearest mistake.
COST = Metric(name="cost", title="cost for each prediction", low=0, is_mean=True, has_err=True)


def _score(name: str, title: str, *aliases: str) -> Metric:
    return Metric(name=name, title=title, higher_is_better=True, low=0, high=1, aliases=aliases)


def class_recall(name: str) -> Metric:
    return _score(f"recall:{name}", f"recall of {name!r}")


METRICS = (
    ERROR,
    ACCURACY,
    COST,
    Metric(
        name="balanced_error",
        title="balanced error",
        low=0,
        high=1,
        is_mean=True,
        has_err=True,
        in_percent=True,
    ),
    _score("auc", "AUC", "roc_auc", "auroc", "auc_roc", "roc_auc_ovr"),
    _score("average_precision", "average precision", "pr_auc", "auc_pr", "auprc"),
    _score("f1", "F1"),
    _score("macro_f1", "macro-F1", "f1_macro"),
    _score("recall_at_precision", "recall at the required precision"),
    Metric(
        name="log_loss",
        title="log loss",
        low=0,
        aliases=("logloss", "cross_entropy", "nll"),
        is_mean=True,
    ),
    Metric(
        name="brier",
        title="Brier score",
        low=0,
        high=2,
        aliases=("brier_score", "brier_score_loss"),
        is_mean=True,
    ),
)

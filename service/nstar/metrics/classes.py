"""The metrics that a job measures for a classifier. The first is the default."""

from functools import partial

import numpy as np

from nstar.arrays import Floats, Ints
from nstar.metrics.metric import Metric
from nstar.metrics.ranking import Ranking
from nstar.metrics.scoring import ClassCases, ClassMetric, Estimate, Values, cheapest, likeliest


def _error(cases: ClassCases) -> Estimate:
    return cases.mean(cases.decided != cases.truth)


def _accuracy(cases: ClassCases) -> Estimate:
    return cases.mean(cases.decided == cases.truth)


def _cheapest(cases: ClassCases) -> Ints:
    assert cases.costs is not None
    return cheapest(cases.scores @ cases.costs)


def _cost(cases: ClassCases) -> Estimate:
    assert cases.costs is not None
    return cases.mean(cases.costs[cases.truth, _cheapest(cases)])


def _likeliest_at_even_shares(cases: ClassCases) -> Ints:
    return likeliest(cases.scores * (1 / cases.priors).take(cases.fold, axis=0))


def _balanced_error(cases: ClassCases) -> Estimate:
    errors, influence = cases.class_means(_likeliest_at_even_shares(cases) != cases.truth)
    present = np.count_nonzero(cases.class_weights, axis=1)
    return Estimate(np.nansum(errors, axis=1) / present, influence / present[cases.fit])


def _mean_f1(cases: ClassCases, among: Values) -> Estimate:
    """From the counts of all folds together: a mean of each fold's F1 would be biased."""
    right = cases.decided == cases.truth
    decided = cases.fit * cases.n_classes + cases.decided
    either = cases.class_weights + cases.class_totals(cell=decided)
    counted = among * (either > 0)
    slope = np.where(counted, 1 / (either * counted.sum(axis=1, keepdims=True)), 0)
    hits = 2 * cases.class_totals(right)
    drag = np.where(counted, slope * hits / either, 0)
    value = np.where(counted.any(axis=1), (slope * hits).sum(axis=1), np.nan)
    return Estimate(
        value, 2 * right * slope.take(cases.cell) - drag.take(cases.cell) - drag.take(decided)
    )


def _f1(cases: ClassCases) -> Estimate:
    return _mean_f1(cases, np.arange(cases.n_classes) == cases.positive)


def _macro_f1(cases: ClassCases) -> Estimate:
    return _mean_f1(cases, np.ones(cases.n_classes))


def _auc(cases: ClassCases) -> Estimate:
    """Of each class against the rest, averaged; or of the positive class alone.

    Only rows of the same fold are compared, since the folds' models score on different scales.
    """
    first, k = (0, cases.n_classes) if cases.positive is None else (cases.positive, 1)
    scores, own_column = cases.scores[:, first : first + k], cases.truth - first
    n_folds = len(cases.priors)
    model, n_rankings = cases.fit * n_folds + cases.fold, cases.n_fits * n_folds * k

    # Most of a row's scores are 0, or lie below all of that class's own. Those go unsorted.
    own = np.flatnonzero((own_column >= 0) & (own_column < k))
    lowest = np.full(n_rankings, np.inf)
    np.minimum.at(lowest, model[own] * k + own_column[own], scores[own, own_column[own]])
    is_ranked = scores >= np.maximum(lowest, np.nextafter(0, 1)).reshape(-1, k).take(model, axis=0)
    is_ranked[np.arange(len(scores)), np.clip(own_column, 0, k - 1)] = True
    item = np.flatnonzero(is_ranked)
    case = item // k
    column = item - case * k
    is_own = column == own_column[case]
    ranking = Ranking(model[case] * k + column, scores.take(item))
    of_level, is_zero = ranking.ranking, ranking.score == 0
    own_at, other_at = ranking.at(cases.weight[case], is_own)
    n_own = ranking.total(own_at, n_rankings)
    n_other = np.repeat(np.bincount(model, cases.weight, n_rankings // k), k) - n_own
    others_above = ranking.above(other_at)
    other_at = np.where(is_zero, n_other[of_level] - others_above, other_at)

    # The pairs that a row ranks wrongly, a tie counting half.
    wrong_as_own = others_above + other_at / 2
    wrong_as_other = n_own[of_level] - ranking.above(own_at) - own_at / 2
    wrong_at_zero = ranking.total(own_at * is_zero, n_rankings) / 2
    shape = cases.n_fits, n_folds, k
    pairs = (n_own * n_other).reshape(shape).sum(axis=1)
    wrong = ranking.total(own_at * wrong_as_own, n_rankings).reshape(shape).sum(axis=1)
    has_pairs = pairs > 1e-9 * pairs.max()
    missed, n_counted = np.where(has_pairs, wrong / pairs, 0), has_pairs.sum(axis=1, keepdims=True)
    auc = 1 - missed.sum(axis=1) / n_counted[:, 0]

    # A row's influence is its expected wrong pairs less its actual ones: first as if it went
    # unsorted in every ranking, then corrected for those in which it stands.
    slope = np.where(has_pairs, 1 / (pairs * n_counted), 0)
    missed, slope = (np.repeat(each, n_folds, axis=0).ravel() for each in (missed, slope))
    at_zero = slope * (missed * n_own - wrong_at_zero)
    as_other = (missed * n_own)[of_level] - wrong_as_other
    as_own = (missed * n_other)[of_level] - wrong_as_own
    corrections = slope[of_level] * np.array([as_other, as_own]) - at_zero[of_level]
    corrected = np.bincount(case, corrections.take(ranking.level + is_own * len(of_level)))
    return Estimate(auc, at_zero.reshape(-1, k).sum(axis=1)[model] + corrected)


class _Thresholds:
    """Each distinct score for the positive class, as a threshold for flagging rows.

    The folds are ranked together: a precision among a fold's few positive rows would flatter.
    """

    def __init__(self, cases: ClassCases) -> None:
        self.ranking = ranking = Ranking(cases.fit, cases.scores[:, cases.positive])
        self.is_positive = cases.truth == cases.positive
        self.found_at, others_at = ranking.at(cases.weight, self.is_positive)
        self.found = ranking.above(self.found_at) + self.found_at
        self.flagged = self.found + ranking.above(others_at) + others_at
        self.precision = self.found / self.flagged
        self.positives = cases.class_weights[:, cases.positive]


def _average_precision(cases: ClassCases) -> Estimate:
    each = _Thresholds(cases)
    ranking, level = each.ranking, each.ranking.level

    def at_and_below(values: Floats) -> Floats:
        return ranking.total(values, cases.n_fits)[cases.fit] - ranking.above(values)[level]

    value = ranking.total(each.found_at * each.precision, cases.n_fits) / each.positives
    leverage = each.found_at / each.flagged
    as_positive = each.precision[level] - value[cases.fit] + at_and_below(leverage)
    influence = each.is_positive * as_positive - at_and_below(leverage * each.precision)
    return Estimate(value, influence / each.positives[cases.fit])


def _recall_at_precision(cases: ClassCases) -> Estimate:
    """The highest recall of any threshold that has the required precision."""
    each, required = _Thresholds(cases), cases.required_precision
    fit_of_level = each.ranking.ranking
    firsts = np.searchsorted(fit_of_level, np.arange(cases.n_fits))

    def found_with(precision: Floats) -> Floats:
        precise = each.precision >= precision[fit_of_level] - 1e-9
        return np.maximum.reduceat(each.found * precise, firsts)

    found = found_with(np.full(cases.n_fits, required))
    # The threshold moves with the sample too. How far that moves the recall is judged from
    # precisions a standard error to either side.
    flagged = np.maximum(found, 1) / required
    reach = np.sqrt((required * (1 - required) + 1 / flagged) / flagged)
    slope = (found_with(required - reach) - found_with(required + reach)) / (2 * reach * flagged)
    is_flagged = each.flagged[each.ranking.level] <= flagged[cases.fit]
    recall = found / each.positives
    influence = each.is_positive * (is_flagged * (found > 0)[cases.fit] - recall[cases.fit])
    influence += is_flagged * (each.is_positive - required) * slope[cases.fit]
    return Estimate(recall, influence / each.positives[cases.fit])


def _probability_of_truth(cases: ClassCases) -> Floats:
    return cases.scores[np.arange(len(cases.truth)), cases.truth]


def _log_loss(cases: ClassCases) -> Estimate:
    given = _probability_of_truth(cases)
    floored = np.where(given > 0, np.maximum(given, np.finfo(float).eps), cases.least_probability)
    return cases.mean(-np.log(floored))


def _brier(cases: ClassCases) -> Estimate:
    """As scikit-learn has it: summed over the classes, but with two only one of them counts."""
    squares = np.einsum("ij,ij->i", cases.scores, cases.scores)
    summed = np.maximum(squares - 2 * _probability_of_truth(cases) + 1, 0)
    return cases.mean(summed / 2 if cases.n_classes == 2 else summed)


_rate = partial(ClassMetric, low=0, high=1, is_mean=True, has_err=True, in_percent=True)
_score = partial(ClassMetric, higher_is_better=True, low=0, high=1)

ERROR = _rate(
    name="error", title="error", aliases=("err", "error_rate", "zero_one_loss"), estimate=_error
)
ACCURACY = _rate(
    name="accuracy", title="accuracy", higher_is_better=True, aliases=("acc",), estimate=_accuracy
)
# In multiples of `per_error`. Its range ends at a job's dearest mistake.
COST = ClassMetric(
    name="cost",
    title="cost for each prediction",
    low=0,
    is_mean=True,
    has_err=True,
    estimate=_cost,
    decide=_cheapest,
    needs="error_costs",
)
METRICS = (
    ERROR,
    ACCURACY,
    COST,
    _rate(
        name="balanced_error",
        title="balanced error",
        estimate=_balanced_error,
        decide=_likeliest_at_even_shares,
        evens_classes=True,
    ),
    _score(
        name="auc",
        title="AUC",
        aliases=("roc_auc", "auroc", "auc_roc", "roc_auc_ovr"),
        estimate=_auc,
    ),
    _score(
        name="average_precision",
        title="average precision",
        aliases=("pr_auc", "auc_pr", "auprc"),
        estimate=_average_precision,
        needs="positive_class",
    ),
    _score(name="f1", title="F1", estimate=_f1, needs="positive_class"),
    _score(name="macro_f1", title="macro-F1", aliases=("f1_macro",), estimate=_macro_f1),
    _score(
        name="recall_at_precision",
        title="recall at the required precision",
        estimate=_recall_at_precision,
        needs="positive_class",
    ),
    ClassMetric(
        name="log_loss",
        title="log loss",
        low=0,
        aliases=("logloss", "cross_entropy", "nll"),
        is_mean=True,
        estimate=_log_loss,
        needs="probabilities",
    ),
    ClassMetric(
        name="brier",
        title="Brier score",
        low=0,
        high=2,
        aliases=("brier_score", "brier_score_loss"),
        is_mean=True,
        estimate=_brier,
        needs="probabilities",
    ),
)


def class_recall(name: str) -> Metric:
    title = f"recall of {name!r}"
    return Metric(name=f"recall:{name}", title=title, higher_is_better=True, low=0, high=1)

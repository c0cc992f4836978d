"""Score forecasts on cases, in percent."""

import numpy as np
from scipy.stats import t as student

RATIOS = np.array([[3], [10], [30], [100]])  # |S|·C_err / C_tr, as multiples of the largest size
BAND = np.array([0.05, 0.95])
MEASURES = ("mae", "regret", "interval", "coverage")


class PapersForecast:
    """A line through log err and log n, with its prediction interval."""

    def __init__(self, points):
        self.x, y = np.log(points.n), np.log(np.maximum(points.err, 1e-4))
        self.line = np.polyfit(self.x, y, 1)
        self.variance = np.sum((y - np.polyval(self.line, self.x)) ** 2) / (len(y) - 2)

    def expected(self, n):
        return np.minimum(np.exp(np.polyval(self.line, np.log(n))), 1)

    def quantiles(self, n, levels):
        count = len(self.x)
        leverage = (1 + (np.log(n) - self.x.mean()) ** 2 / self.x.var()) / count
        half = student.ppf(levels, count - 2)[:, None] * np.sqrt(self.variance * (1 + leverage))
        return np.minimum(self.expected(n) * np.exp(half), 1)


def score(case, forecast):
    """MEASURES, over evenly spaced sizes from the last one shown to the last one known."""
    n = np.linspace(case.points.n[-1], case.true_n[-1], 43).clip(case.true_n[0], case.true_n[-1])
    truth, err, (low, high) = case.truth(n), forecast.expected(n), forecast.quantiles(n, BAND)
    miss = np.maximum(low - truth, 0) + np.maximum(truth - high, 0)
    every = np.union1d(n, case.true_n[case.true_n > n[0]])
    advised = (every / n[-1] + RATIOS * forecast.expected(every)).argmin(axis=1)
    cost = every / n[-1] + RATIOS * case.truth(every)
    regret = cost[np.arange(len(RATIOS)), advised] / cost.min(axis=1) - 1
    parts = np.abs(err - truth)[1:], regret, (high - low + 20 * miss)[1:], miss[1:] == 0
    return [100 * part.mean() for part in parts]


def chances_of_loss(case, forecast):
    """For each price at which a purchase is advised: its forecast chance of loss, and the fact."""
    n = np.geomspace(case.points.n[-1], case.true_n[-1], 30).clip(case.true_n[0], case.true_n[-1])
    advised = (n / n[-1] + RATIOS * forecast.expected(n)).argmin(axis=1)
    paths, truth = forecast.paths(n), case.truth(n)
    return [
        (np.mean(paths[:, 0] - paths[:, i] < needed), truth[0] - truth[i] < needed)
        for i, needed in zip(advised, (n[advised] - n[0]) / n[-1] / RATIOS[:, 0], strict=True)
        if i > 0
    ]

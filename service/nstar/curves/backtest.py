"""How well the start of a curve predicts its rest: Frey and Fisher's section 4, Last's 3.3.1."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri

from nstar.arrays import Floats
from nstar.curves.observations import Observations


class ChiSquare(NamedTuple):
    statistic: float
    df: int
    critical_value: float
    p_value: float
    rejected: bool


class Judgement(NamedTuple):
    mean_abs_diff: float
    sd_abs_diff: float | None
    chi_square: ChiSquare | None
    pearson_p_value: float | None


def start_length(n: Floats, fraction: float) -> int:
    """Sizes up to the one nearest that share of the largest: 15 on both papers' grids."""
    return max(int(abs(n - fraction * n.item(-1)).argmin()) + 1, 2)


def judge(
    rest: Observations, projected: Floats, parameters: list[int], alpha: float
) -> list[Judgement]:
    """A judgement for each row of `projected`, which came from that many fitted parameters.

    The chi-square divides by the observed variance over the runs. Where that is unknown or zero
    it takes the sampling variance of the test set, and failing that leaves the size out.
    """
    count = len(rest.n)
    distances = abs(projected - rest.err)
    squares = distances * distances
    means = distances.sum(axis=1) / count
    scatter = distances - means[:, None]
    sds = np.sqrt((scatter * scatter).sum(axis=1) / max(count - 1, 1))

    variance = np.where(rest.sd > 1e-12, rest.sd**2, rest.sampling_variance())
    usable = variance > 1e-24
    statistics = squares.dot(1 / np.where(usable, variance, np.inf))
    usable_count = int(np.count_nonzero(usable))

    pearson = chdtrc(max(count - 1, 1), (squares / np.maximum(projected, 1e-30)).sum(axis=1))
    return [
        Judgement(
            mean,
            sd if count > 1 else None,
            _chi_square(statistic, usable_count - fitted, alpha),
            p_value if least > 0 else None,
        )
        for mean, sd, statistic, fitted, p_value, least in zip(
            means.tolist(),
            sds.tolist(),
            statistics.tolist(),
            parameters,
            pearson.tolist(),
            projected.min(axis=1).tolist(),
            strict=True,
        )
    ]


def _chi_square(statistic: float, df: int, alpha: float) -> ChiSquare | None:
    if df < 1:
        return None
    critical = float(chdtri(df, alpha))
    return ChiSquare(statistic, df, critical, float(chdtrc(df, statistic)), statistic > critical)

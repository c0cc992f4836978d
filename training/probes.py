"""A few fixed cases, whose forecasts by the training code are saved with the weights.

A test asks the serving code for the same, so any drift between the two fails it.
"""

from dataclasses import replace

import numpy as np

from nstar.curves.observations import Observations
from nstar.metrics.catalogue import METRICS
from nstar.metrics.link import Link
from training.cases import Case

Z = np.array([-1.6, 0.0, 1.6])


def probe_cases() -> list[Case]:
    n = np.array([50.0, 100, 200, 400, 900])
    err, ones = np.array([0.34, 0.27, 0.245, 0.2, 0.19]), np.ones(5)
    plain = Observations(n, err, np.nan * ones, ones, np.nan * ones, np.nan * ones)
    averaged = replace(plain, sd=err / 9, runs=10 * ones, n_test=2000 * ones, train_err=err / 3)
    pilot = replace(
        averaged, se=err / 15, vote_correlation=0.7 - err, classes=3, baseline=0.6, pilot_rows=1000
    )
    return [
        Case(replace(points, link=Link(METRICS[metric], 1.0)), n, err)
        for points in (plain, averaged, pilot, replace(plain, err=np.maximum(err - 0.2, 0)))
        for metric in ("error", "f1", "mae")
    ]

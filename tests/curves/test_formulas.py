import numpy as np
import pytest
from scipy import optimize, stats

from nstar.curves.bands import FittedForecast
from nstar.curves.floor import fit_floor
from nstar.curves.formulas import FORMULAS, FormulaFits
from nstar.curves.merging import merge_sizes
from nstar.curves.observations import Observations


def noisy_curve(seed):
    rng = np.random.default_rng(seed)
    n = np.unique(np.geomspace(10, 10 ** rng.uniform(2, 6), rng.integers(4, 30)).round())
    err = rng.uniform(0.1, 0.7) * (n / 10) ** -rng.uniform(0.05, 1.2) + rng.uniform(0, 0.2)
    return n, np.minimum(err * np.exp(rng.normal(0, rng.choice([0.01, 0.1]), len(n))), 1)


def fits_of(n, err):
    unknown = np.full(len(n), np.nan)
    return FormulaFits(Observations(n, err, unknown, np.ones(len(n)), unknown, unknown))


@pytest.mark.parametrize(
    ("name", "x", "y", "formula"),
    [
        ("power", np.log, np.log, lambda n, a, b: a * n**-b),
        ("linear", np.array, np.array, lambda n, a, b: a * n + b),
        ("logarithmic", np.log, np.array, lambda n, a, b: a * np.log(n) + b),
        ("exponential", np.array, np.log, lambda n, a, b: a * b**n),
    ],
)
def test_straightened_fits_match_scipy(name, x, y, formula):
    for seed in range(20):
        n, err = noisy_curve(seed)
        fit, line = fits_of(n, err)[name], stats.linregress(x(n), y(err))
        assert fit.r2 == pytest.approx(line.rvalue**2)
        assert fit.t_test() == pytest.approx((line.slope / line.stderr, line.pvalue), rel=1e-6)
        assert y(fit.at(n)) == pytest.approx(line.intercept + line.slope * x(n))
        assert formula(n, **fit.params()) == pytest.approx(fit.at(n))


def test_no_start_finds_a_better_floor_fit():
    for seed in range(25):
        n, err = noisy_curve(seed)

        def residuals(p, n=n, err=err):
            return np.sqrt(n / n.sum()) * (p[0] * (n / n[0]) ** -p[1] + p[2] - err)

        bounds = ([0, 0.002, 0], [np.inf, 8, 1])
        rivals = [
            optimize.least_squares(residuals, [0.3, b, 0.05], bounds=bounds) for b in (0.1, 2)
        ]
        loss = n / n.sum() @ (fit_floor(n, err).at(n) - err) ** 2
        assert loss <= 2 * min(rival.cost for rival in rivals) * (1 + 1e-6), seed


@pytest.mark.parametrize("truth", [(2, 0.5, 0.1), (0.9, 0.05, 0.2), (500, 2, 0.01), (1, 0.3, 0)])
def test_an_exact_floor_is_recovered(truth):
    (a, b, c), n = truth, np.geomspace(50, 5000, 7)
    fit = fit_floor(n, a * n**-b + c)
    assert (fit.a, fit.b, fit.c) == pytest.approx(truth, rel=1e-5, abs=1e-7)


def test_a_rising_curve_gets_a_level_floor():
    fit = fit_floor(np.array([100.0, 300, 600]), np.array([0.1, 0.2, 0.3]))
    assert (fit.a, fit.c) == pytest.approx((0, 0.25))


@pytest.mark.parametrize("name", FORMULAS)
def test_paths_and_bands_tell_the_same_story(name):
    fits = fits_of(*noisy_curve(3))
    forecast, n = FittedForecast(fits[name], fits), fits.observations.n[-1] * np.array([0.3, 1, 2])
    low, high = forecast.quantiles(n, np.array([0.1, 0.9]))
    paths = forecast.paths(n)
    assert np.mean(paths <= high, axis=0) == pytest.approx(0.9, abs=0.04)
    assert np.mean(paths < low, axis=0) == pytest.approx(np.where(low > 0, 0.1, 0), abs=0.04)


def test_merged_points_have_the_statistics_of_all_their_runs():
    rng, nan = np.random.default_rng(0), np.nan
    groups = [rng.uniform(0.1, 0.3, runs) for runs in (5, 1, 3)]
    rows = [
        [100, g.mean(), g.std(ddof=1) if len(g) > 1 else nan, len(g), 50, nan, nan] for g in groups
    ]
    lone = [20, 0.4, 0.05, 1, nan, 0.1, 7]
    names = "n", "value", "sd", "runs", "n_test", "train_err", "model_size"
    columns = merge_sizes(dict(zip(names, np.array([*rows, lone]).T, strict=True)))
    merged, runs = np.transpose(list(columns.values())), np.concatenate(groups)
    pooled = [100, runs.mean(), runs.std(ddof=1), 9, 50, nan, nan]
    np.testing.assert_allclose(merged, [lone, pooled])

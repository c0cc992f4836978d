"""The learned forecast, against closed forms and against itself."""

import numpy as np
import pytest
from scipy.special import ndtr

from nstar.curves.learned.forecast import learned_forecast
from nstar.curves.learned.network import WEIGHTS, shipped_network
from nstar.curves.observations import Observations
from nstar.curves.trend import CLEAR, counted_on
from training.examples import FUTURE_U, feature_names
from training.probes import Z, probe_cases

BAND = np.array([0.05, 0.95])
DOUBLINGS = 100 * 2.0 ** np.arange(5)
FIFTEEN = np.geomspace(100, 10_000, 15)
EVERYWHERE = np.geomspace(1, 1e15, 400)


def observed(n, err, sd=np.nan, runs=1, n_test=np.nan, train_err=np.nan, **facts):
    columns = np.broadcast_arrays(n, err, sd, runs, n_test, train_err)
    return Observations(*(np.array(column, float) for column in columns), **facts)


def forecast_of(*columns, **known):
    return learned_forecast(observed(*columns, **known))


def noisy_law(seed=0, noise=0.02):
    return (0.08 + FIFTEEN**-0.35) * np.exp(np.random.default_rng(seed).normal(0, noise, 15))


def width(forecast, n):
    low, high = forecast.quantiles(np.array(n, float), BAND)
    return high - low


def test_the_weights_are_small_and_name_the_features_that_are_served():
    assert WEIGHTS.stat().st_size < 1_000_000
    assert shipped_network().features == feature_names()


def test_serving_gives_the_forecasts_that_training_saved_with_the_weights():
    for case, trained in zip(probe_cases(), np.load(WEIGHTS)["probes"], strict=True):
        forecast, n = learned_forecast(case.points), case.points.n[-1] * np.exp(FUTURE_U)
        served = [forecast.mean(n), *forecast.quantiles(n, ndtr(Z))]
        assert np.array(served) == pytest.approx(trained[:-1], rel=2e-3, abs=1e-5)
        assert forecast.chance_of_gain == pytest.approx(trained[-1, 0], abs=1e-3)


@pytest.mark.parametrize("n", [np.geomspace(100, 1600, 10), FIFTEEN, np.arange(1, 1001) * 20.0])
@pytest.mark.parametrize(
    ("a", "b", "c"), [(2, 0.5, 0), (2, 0.5, 0.1), (0.6, 0.12, 0), (9, 1, 0.02)]
)
def test_a_long_exact_law_is_continued(n, a, b, c):
    ahead = n[-1] * np.array([0.3, 1, 2, 10, 100, 1000])
    assert forecast_of(n, a * n**-b + c).expected(ahead) == pytest.approx(
        a * ahead**-b + c, rel=0.01
    )


def test_a_law_with_slight_noise_is_continued_roughly():
    err = 2 * FIFTEEN**-0.5 * np.exp(np.random.default_rng(0).normal(0, 0.005, 15))
    ahead = np.array([2e4, 4e4, 1e5])
    assert forecast_of(FIFTEEN, err).expected(ahead) == pytest.approx(2 * ahead**-0.5, rel=0.2)


def test_precise_points_are_followed_whatever_their_shape():
    err = np.array([0.4, 0.38, 0.2, 0.12, 0.11])
    forecast = forecast_of(DOUBLINGS, err, sd=0.005, runs=25)
    assert forecast.expected(DOUBLINGS) == pytest.approx(err, abs=0.003)


@pytest.mark.parametrize("count", [30, 10_000])
def test_noise_is_smoothed_away(count):
    n = np.geomspace(100, 100_000, count)
    truth = 0.1 + n**-0.3
    err = truth + np.random.default_rng(0).normal(0, 0.01, count)
    missed = forecast_of(n, err).expected(n) - truth
    assert np.abs(missed).mean() < 0.75 * np.abs(err - truth).mean()


@pytest.mark.parametrize(
    ("n", "err"),
    [
        ([100, 400, 1600], [0.8, 0.9, 0.95]),
        ([100, 400, 1600], [0.3, 0.3, 0.3]),
        ([100, 200], [0.5, 0.5]),
        ([100, 200], [0.0, 0.0]),
        (DOUBLINGS, [0.7, 0.82, 0.8, 0.9, 0.93]),
        (DOUBLINGS, [0.5, 0.49, 0.51, 0.5, 0.505]),
        (DOUBLINGS, [0.5, 0.52, 0.48, 0.51, 0.49]),
        (DOUBLINGS, [0.47, 0.56, 0.45, 0.55, 0.5]),
        (DOUBLINGS, [0.3, 0.31, 0.29, 0.31, 0.3]),
        (DOUBLINGS, [0.7, 0.85, 0.78, 0.88, 0.86]),
        (np.geomspace(100, 10_000, 40), 0.3 + 0.02 * (-1) ** np.arange(40)),
    ],
)
def test_a_flat_or_rising_curve_shows_no_clear_gain(n, err):
    assert forecast_of(n, err).chance_of_gain < CLEAR


@pytest.mark.parametrize("err", [[0.8, 0.9, 0.95], [0.3, 0.3, 0.3], [0.05, 0.05, 0.05]])
def test_no_gain_is_planned_on_where_one_is_unlikely(err):
    points = observed([100, 400, 1600], err)
    forecast = learned_forecast(points)
    planned = counted_on(forecast, points, forecast.chance_of_gain)
    assert np.ptp(planned.mean(np.geomspace(1600, 1e12, 200))) == 0


def test_a_tilt_within_a_pilots_luck_shows_no_clear_gain():
    n = 270 / np.sqrt(2) ** np.arange(8, -1, -1)
    assert forecast_of(n, np.linspace(0.51, 0.495, 9), pilot_rows=300).chance_of_gain < CLEAR


def test_a_fall_toward_guessing_the_majority_shows_no_clear_gain():
    n = 450 / np.sqrt(2) ** np.arange(9, -1, -1)
    noise, signal = (
        forecast_of(
            n,
            np.linspace(0.28, 0.21, 10),
            n_test=500,
            pilot_rows=500,
            baseline=baseline,
            vote_correlation=votes,
        )
        for baseline, votes in ((0.2, np.zeros(10)), (0.4, np.linspace(0.4, 0.6, 10)))
    )
    assert noise.chance_of_gain < CLEAR < signal.chance_of_gain


def test_zero_error_means_below_the_tests_resolution():
    n, err = np.array([100.0, 400, 1600]), [0.1, 0.05, 0]
    coarse, fine = (forecast_of(n, err, n_test=size) for size in (100, 2000))
    assert fine.expected(n)[-1] < coarse.expected(n)[-1] < 0.02
    low, high = forecast_of(n, err).quantiles(np.array([3200.0]), BAND)[:, 0]
    assert low == 0
    assert 0.002 < high < 0.1


def test_a_pilot_with_two_mistakes_cannot_rule_out_zero_error():
    n = np.array([100.0, 200, 450, 900, 1800])
    few, many = (forecast_of(n, 1.8 / n, pilot_rows=rows) for rows in (2000, 200_000))
    assert few.quantiles(np.array([3000.0]), BAND)[0] < 0.1 / 2000
    assert many.quantiles(np.array([3000.0]), BAND)[0] > 0.2 / 2000


def test_a_small_pilot_with_no_mistakes_cannot_rule_out_a_few():
    forecast = forecast_of([10, 15, 25, 36], 0.0, runs=3, n_test=40, pilot_rows=40, baseline=0.5)
    assert forecast.quantiles(np.array([40.0]), BAND)[1] > 0.5 / 40


def test_far_past_the_horizon_the_curve_still_falls_and_the_band_widens():
    forecast = forecast_of([50, 100, 200], [0.35, 0.29, 0.26])
    n = forecast.horizon * np.array([1 / 16, 1, 30, 1000])
    assert forecast.horizon == 64 * 200
    assert (forecast.expected(n)[1:] < 0.99 * forecast.expected(n)[:-1]).all()
    assert (np.diff(width(forecast, n)) > 0).all()
    assert width(forecast, [1e7]) > 0.15


def test_the_best_size_moves_smoothly_with_the_costs():
    n = np.geomspace(3000, 1e7, 20_000)
    err = forecast_of(FIFTEEN, noisy_law(noise=0.005)).mean(n)
    best = np.array([n[np.argmin(n + w * err)] for w in np.geomspace(4e6, 4e8, 200)])
    assert best[-1] > 10 * best[0]
    assert np.abs(np.diff(np.log(best))).max() < 0.08  # the costs move by 0.023 a step


def test_paths_quantiles_and_the_mean_agree():
    forecast = forecast_of(FIFTEEN, noisy_law())
    n, levels = np.geomspace(10, 1e8, 30), np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    quantiles, paths = forecast.quantiles(n, levels), forecast.paths(n)
    assert quantiles[2] == pytest.approx(forecast.expected(n))
    is_tested = (n >= FIFTEEN[-1]) & (n <= forecast.horizon)
    assert paths.mean(axis=0)[is_tested] == pytest.approx(forecast.mean(n)[is_tested], rel=0.02)
    below = (paths[:, None] <= quantiles).mean(axis=0)
    assert np.abs(below - levels[:, None])[quantiles > 0].max() < 0.07
    assert forecast.paths(n[7:9]) == pytest.approx(paths[:, 7:9])


def test_paths_are_neither_parallel_nor_independent():
    paths = forecast_of(FIFTEEN, noisy_law()).paths(np.array([1e4, 1.05e4, 2e5]))
    _, near, far = np.corrcoef(paths.T)[0]
    assert near > 0.97
    assert 0 < far < 0.8


def test_a_small_pilot_has_a_band_as_wide_as_its_sampling_error():
    n = 270 / np.sqrt(2) ** np.arange(8, -1, -1)
    err = 0.12 + 0.8 * n**-0.4
    known = {"sd": 0.005, "runs": 20, "n_test": 300}
    binomial = 2 * 1.645 * np.sqrt(err[-1] * (1 - err[-1]) / 300)
    pilot = width(forecast_of(n, err, pilot_rows=300, **known), [300])
    assert 0.8 * binomial < pilot < 1.6 * binomial
    assert width(forecast_of(n, err, **known), [300]) < 0.7 * pilot


def test_noisier_runs_widen_the_band():
    steady, shaky = (forecast_of(FIFTEEN, noisy_law(), sd=sd, runs=5) for sd in (0.002, 0.05))
    assert width(shaky, [2e4]) > 1.2 * width(steady, [2e4])


def odd_observations(rng):
    count = rng.choice([2, 3, 5, 49, 300])
    first = rng.choice([1, 10, 1e6, 1e12])
    n = first + np.cumsum(np.ceil(rng.random(count) ** 3 * rng.choice([1, 100, 1e9]))) - 1
    err = [
        rng.random(count),
        rng.choice([0, 1e-300, 1e-9, 0.5, 1], count),
        np.full(count, rng.choice([0, 1e-12, 0.5, 1])),
        (n / n[0]) ** -rng.uniform(0, 8),
    ][rng.integers(4)]

    def sometimes(*values):
        return rng.choice([np.nan, *values], rng.choice([1, count]))

    return observed(
        n,
        err,
        sd=sometimes(0, 0.01, 1),
        runs=rng.choice([1, 2, 1e6], rng.choice([1, count])),
        n_test=sometimes(1, 1e12),
        train_err=sometimes(0, 1),
        classes=rng.choice([None, 1, 2, 100_000]),
        baseline=rng.choice([None, 1 - 1e-6, 0]),
        pilot_rows=rng.choice([None, None, 1, 10**9]),
    )


def test_any_points_give_an_ordered_band_of_some_width_inside_0_and_1():
    rng = np.random.default_rng(0)
    for _ in range(600):
        forecast = learned_forecast(odd_observations(rng))
        low, high = forecast.quantiles(EVERYWHERE, BAND)
        err, paths = forecast.expected(EVERYWHERE), forecast.paths(EVERYWHERE[::20])
        assert ((low >= 0) & (high <= 1) & (err >= 0) & (err <= 1)).all()
        assert (low < high).all()
        assert ((paths >= 0) & (paths <= 1)).all()

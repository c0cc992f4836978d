"""What the network is told about a curve, by name. Anything not known is 0, beside a flag.

No feature depends on the unit of a metric, or on that of n unless a pilot says that it is rows.
"""

import math

import numpy as np
from scipy.special import expit

from nstar.curves.learned.smoothing import ROUNDING, Smoothed, straighten
from nstar.curves.observations import Observations

Features = dict[str, float]

_LOOK_BACK = np.array([-0.35, -0.7, -1.05, -1.4, -2.1, -2.8, -4.2])  # in u


def describe(points: Observations, smoothed: Smoothed) -> Features:
    end, metric = smoothed.curve.item(-1), points.link.metric
    worst = float(smoothed.y.max())
    return {
        **_shape(smoothed),
        "end": end,
        "end_rate": expit(end),
        "worst": worst,
        "worst_rate": expit(worst),
        "ends_at_zero": points.err.item(-1) == 0,
        "log_range": math.log(0.1 - smoothed.u.item(0)),
        "log_last_gap": math.log(0.05 - smoothed.u.item(-2)),
        "log_points": math.log(len(points.n)),
        "two_points": len(points.n) == 2,
        "log_roughness": math.log(smoothed.roughness),
        "log_runs": math.log(min(points.runs.item(-1), 25)),
        "error_rate": metric.has_err,
        "unbounded": not points.link.is_bounded,
        "other_mean": metric.is_mean and not metric.has_err,
        **_sampling(points, smoothed),
        **_training_error(points, smoothed, expit(end)),
        **_classes(points, smoothed),
        **_scores(points, smoothed),
    }


def _shape(smoothed: Smoothed) -> Features:
    """Heights above the end of the smoothed curve, and its slopes."""
    u, y, end = smoothed.u, smoothed.y, smoothed.curve.item(-1)
    earlier = np.interp(np.maximum(_LOOK_BACK, u[0]), smoothed.nodes, smoothed.curve) - end
    measured = np.interp(_LOOK_BACK[:4], u, y) - end
    small = {f"smoothed_{i}": height for i, height in enumerate(earlier.tolist())}
    small |= {f"measured_{i}": height for i, height in enumerate(measured.tolist())}
    small |= {
        "last": y[-1] - end,
        "first": y[0] - end,
        "least": y.min() - end,
        "most": y.max() - end,
    }
    plain: Features = {}
    for i, (line, slope_se) in enumerate(smoothed.trends):
        small |= {
            f"line_end_{i}": line.intercept - end,
            f"small_slope_{i}": 3 * line.slope,
            f"slope_se_{i}": slope_se,
            f"misfit_{i}": 2 * math.sqrt(line.misfit**2 + ROUNDING),
        }
        plain |= {f"slope_{i}": line.slope, f"slope_t_{i}": math.asinh(line.slope / slope_se / 2)}
    return {name: math.asinh(10 * value) for name, value in small.items()} | plain


def _sampling(points: Observations, smoothed: Smoothed) -> Features:
    # In a pilot, sd and n_test mean something different under each protocol.
    rows = points.pilot_rows or math.nan
    stated = smoothed.stated_noise + (math.nan if points.pilot_rows else ROUNDING)
    test_noise = math.nan if points.pilot_rows else smoothed.test_noise
    return (
        _if_known(
            "sd",
            last=math.log(stated.item(-1)) + 7,
            late=math.log(stated[-3:].sum() / len(stated[-3:])) + 7,
            middle=math.log(stated.item(len(stated) // 2)) + 7,
        )
        | _if_known("test", precision=-math.log(test_noise) - 4)
        | _if_known(
            "pilot",
            log_rows=math.log(rows) - 6,
            log_noise=math.log(smoothed.pilot_noise or 1) + 2,
            noise=smoothed.pilot_noise,
        )
    )


def _training_error(points: Observations, smoothed: Smoothed, err: float) -> Features:
    last, err = points.train_err.item(-1), max(err, 1e-12)
    before, long_before = np.interp([-0.7, -2.1], smoothed.u, points.train_err).tolist()
    share, share_before, share_long_before = (min(e / err, 2) for e in (last, before, long_before))
    return _if_known(
        "train",
        share=share,
        gap=math.asinh(30 * (err - last)),
        growth=3 * (share - share_before),
        long_growth=3 * (share - share_long_before),
    )


def _classes(points: Observations, smoothed: Smoothed) -> Features:
    guessing = math.nan
    if points.baseline is not None:
        guessing = straighten(
            np.array([max(points.baseline, 0.001)]), points.link.is_bounded
        ).item()
    above = smoothed.curve.item(-1) - guessing
    return _if_known("classes", log=math.log((points.classes or math.nan) / 2)) | _if_known(
        "baseline",
        rate=expit(guessing),
        above=math.asinh(5 * above) / 2,
        above_t=math.asinh(above / smoothed.level_noise) / 2,
    )


def _scores(points: Observations, smoothed: Smoothed) -> Features:
    """With a rare class, a learner's scores follow the labels long before its error falls."""
    correlation = points.vote_correlation
    if correlation is None or not points.pilot_rows:
        correlation = np.full(len(points.n), math.nan)
    ends = np.interp([0, -0.7, -1.4], smoothed.u, correlation)
    last, half, quarter = np.arctanh(0.995 * ends).tolist()
    tested = np.fmin(points.n_test.item(-1), points.pilot_rows or math.nan)
    return _if_known(
        "scores",
        correlation=ends.item(0),
        last=last,
        gain=math.asinh(10 * (last - half)),
        long_gain=math.asinh(10 * (last - quarter)),
        clarity=math.asinh(ends.item(0) * math.sqrt(tested) / 2),
    )


def _if_known(group: str, **values: float) -> Features:
    is_known = math.isfinite(sum(values.values()))
    named = {f"{group}_{name}": value if is_known else 0.0 for name, value in values.items()}
    return named | {f"{group}_known": is_known}

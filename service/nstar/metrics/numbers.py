"""The metrics that a job measures for a regression."""

from nstar.metrics.metric import Metric

METRICS = (
    Metric(name="mae", title="MAE", low=0, aliases=("mean_absolute_error",), is_mean=True, power=2),
    Metric(name="rmse", title="RMSE", low=0, aliases=("root_mean_squared_error",), power=2),
    Metric(name="mse", title="MSE", low=0, aliases=("mean_squared_error",), is_mean=True),
    Metric(
        name="r2", title="R²", higher_is_better=True, high=1, aliases=("r²", "r_squared", "r^2")
    ),
)

"""A method's name to its forecast."""

from nstar.curves.bands import FittedForecast
from nstar.curves.forecast import Forecast
from nstar.curves.formulas import Fits
from nstar.curves.learned.forecast import learned_forecast


def forecast_by(method: str, fits: Fits) -> Forecast:
    if method == "auto":
        return learned_forecast(fits.observations)
    return FittedForecast(fits[method], fits)

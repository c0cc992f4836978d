"""A method's name to its forecast."""

from nstar.curves.bands import FittedForecast
from nstar.curves.forecast import Forecast
from nstar.curves.formulas import Fits


def forecast_by(method: str, fits: Fits) -> Forecast:
    return FittedForecast(fits["power_floor" if method == "auto" else method], fits)

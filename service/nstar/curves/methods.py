"""A method's name to its forecast."""

from nstar.curves.bands import FittedForecast
from nstar.curves.forecast import Forecast
from nstar.curves.formulas import FormulaFits
from nstar.curves.learned.forecast import learned_forecast
from nstar.curves.learned.rates import FromRates, as_rates


def forecast_by(method: str, fits: FormulaFits) -> Forecast:
    if method == "auto":
        return FromRates(learned_forecast(as_rates(fits.observations)), fits.observations.link)
    return FittedForecast(fits[method], fits)

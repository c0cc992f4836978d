"""Which formula describes the curve, and has the fit settled?"""

from typing import Any

import numpy as np

from nstar.answers.curve import read_curve
from nstar.curves.formulas import FORMULAS, Formula, best_formula
from nstar.curves.lines import Line
from nstar.curves.model_size import projected_nodes, stopping_size
from nstar.curves.stability import stability
from nstar.schemas.fits import FitReply, FitRequest


def fit(request: FitRequest) -> FitReply:
    curve = read_curve(request)
    reply, unit = curve.header(), curve.link.formula_unit
    if curve.fits is None:
        given = {"formula": FORMULAS["power"], "params": curve.power.params(unit), "r2": 1}
        reply |= {"r2": 1, "models": {"power": given}, "best": "power"}
        return FitReply.model_validate(
            reply | {"stability": None, "stopping_size": None, "model_size": None}
        )
    formulas = {name: curve.fits[name] for name in FORMULAS}
    settling, stop = stability(curve.fits), stopping_size(curve.fits.observations)
    reply |= {
        "r2": curve.fits.power.r2,
        "models": {name: _describe(name, formula, unit) for name, formula in formulas.items()},
        "best": best_formula(formulas, len(curve.fits.log_n)),
        "stability": {
            "stable": settling.stable,
            "change": settling.change and settling.change * unit,
            "projected_at": settling.projected_at,
            "steps": [
                step._asdict()
                | curve.valued(step.projected_err, "projected_value", "projected_err")
                for step in settling.steps
            ],
        },
        "stopping_size": stop,
        "model_size": curve.growth and _describe_growth(curve.growth, stop),
    }
    return FitReply.model_validate(reply)


def _describe(name: str, formula: Formula, unit: float) -> dict[str, Any]:
    t, p_value = formula.t_test()
    return {
        "formula": FORMULAS[name],
        "params": formula.params(unit),
        "r2": formula.r2,
        "t": t,
        "p_value": p_value,
    }


def _describe_growth(growth: Line, stop: int | None) -> dict[str, Any]:
    return {
        "intercept": growth.intercept,
        "slope": growth.slope,
        "r2": growth.r2,
        "at_stopping_size": stop and projected_nodes(growth, np.array([float(stop)])).item(),
    }

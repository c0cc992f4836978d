"""What would 2, 4 and 8 times the data bring? It needs no costs."""

from typing import Any

import numpy as np

from nstar.answers.curve import Curve, read_curve
from nstar.answers.project import projections
from nstar.answers.purchase import prices_given, size_limits
from nstar.answers.summaries.outlook import outlook_summary
from nstar.errors import InputError
from nstar.metrics.link import POINT
from nstar.schemas.questions import OutlookReply, OutlookRequest, Priced

MULTIPLES = (2, 4, 8)


def outlook(request: OutlookRequest) -> OutlookReply:
    return look_ahead(read_curve(request), request, request.level)


def look_ahead(curve: Curve, terms: Priced, level: float = 0.9) -> OutlookReply:
    owned, max_n = size_limits(terms, curve.held)
    if not owned:
        raise InputError("The outlook multiplies the examples you have: give `owned`.", "owned")
    prices, sizes = prices_given(terms), [owned * times for times in MULTIPLES]
    if prices and terms.budget is not None and (bands := prices.bands(max_n - owned, terms.budget)):
        sizes.append(owned + bands[-1].last)
    now, *rows = projections(curve, [owned, *sizes], level)
    steps = []
    for row in rows:
        more = row["n"] - owned
        price = prices.price(prices.round_up(more)) if prices else None
        steps.append(_step(curve, now, row, price, terms.budget if price is None else price))
    reply = OutlookReply.model_validate(
        curve.header(owned, *sizes)
        | {
            "summary": [],
            "owned": owned,
            "value_now": now["value"],
            "level": level,
            "steps": steps[: len(MULTIPLES)],
            "budget_buys": steps[-1] if len(steps) > len(MULTIPLES) else None,
        }
    )
    reply.summary = outlook_summary(reply, terms, curve)
    return reply


def _step(
    curve: Curve, now: dict[str, Any], row: dict[str, Any], price: float | None, spent: float | None
) -> dict[str, Any]:
    link, more = curve.link, row["n"] - now["n"]
    err_now, err = curve.planned.mean(np.array([now["n"], row["n"]], np.float64)).tolist()
    gain, gains = (err_now - err) * abs(link.span), curve.falls and err_now - err > 1e-9
    return row | {
        "additional": more,
        "additional_groups": curve.words.groups(more),
        "gain": gain,
        "data_cost": price,
        "cost_per_point": spent * POINT / gain if gains and spent is not None else None,
        "test_rows_to_prove": curve.rows_to_prove(err_now, err) if gains else None,
    }

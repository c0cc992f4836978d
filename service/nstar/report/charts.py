"""The charts, as Vega-Lite specifications. The page draws them, and `images` exports them."""

from collections.abc import Sequence

import numpy as np

from nstar.answers.curve import Curve
from nstar.answers.problem import purchase_problem
from nstar.answers.project import band
from nstar.answers.wording import rate, share
from nstar.arrays import Floats, Ints
from nstar.curves.formulas import power_law
from nstar.report import drawing as draw
from nstar.report.contents import OUTLOOK, Case
from nstar.report.drawing import Row, Spec, layer, quantity
from nstar.schemas.costs import Costs
from nstar.schemas.curves import CurvePoints
from nstar.schemas.points import MAX_SIZE
from nstar.schemas.questions import OptimizeReply
from nstar.schemas.reports import Chart

LINE_ROWS = 60
MOST_DOTS = 150
MEASURED, FORECAST, POWER_LAW = "Measured", "Forecast", "Power law"
TOTAL, ERRORS, DATA, NEAR = "Total", "Errors", "Data", "Within 1% of least"

_AT_SIZE = {"n": ("Examples", ",.0f")}
_ERROR_TIP = draw.tooltip(**_AT_SIZE, err=("Error", ".3~p"))


def learning_chart(case: Case) -> Chart:
    curve, request, advice = case.curve, case.request, case.advice
    buying = advice.n_star if advice and advice.additional else None
    needed = case.target.n if case.target else None
    sizes = _sizes(curve, case, [buying, needed])
    line = [
        {"n": n, "err": err, "low": low, "high": high, "series": FORECAST}
        for n, (err, low, high) in zip(
            sizes.tolist(), band(curve.forecast, sizes, request.level), strict=True
        )
    ]
    dots = _dots(curve, MEASURED)
    goal = [] if request.target_err is None else [{"err": request.target_err}]
    y = draw.error_axis(
        [row["err"] for row in line + dots + goal],
        [row[edge] for row in line for edge in ("low", "high")],
    )
    err = {"y": quantity("err", **y)}
    layers = [layer(line, "line", err, strokeWidth=2.5)]
    colours = {FORECAST: draw.BLUE}
    caption = f"The power law as it was given: error = {formula(curve)}."
    if dots:
        shade = f"{share(request.level)} band"
        colours = {MEASURED: draw.INK, **colours, shade: draw.PALE_BLUE, POWER_LAW: draw.ORANGE}
        floor, ceiling = y["scale"]["domain"]
        by_law = power_law(curve.a, curve.b).at(sizes)
        law = [
            {"n": n, "err": value, "series": POWER_LAW}
            for n, value in zip(sizes.tolist(), by_law.tolist(), strict=True)
            if floor <= value <= ceiling
        ]
        edges = {"y": quantity("low", **y), "y2": {"field": "high"}}
        range_tip = _ERROR_TIP + draw.tooltip(low=("At best", ".3~p"), high=("At worst", ".3~p"))
        layers = [
            layer([row | {"series": shade} for row in line], "area", edges, opacity=0.75),
            layer(law, "line", err, strokeWidth=1.5, strokeDash=[6, 4]),
            *layers,
            layer(line, "circle", err | {"tooltip": range_tip}, size=300, opacity=0),
            layer(dots, "circle", err | {"tooltip": _ERROR_TIP}, size=_dot(dots), opacity=1),
        ]
        caption = (
            f"The shading is the forecast's {shade}. For comparison, the dashed line is the "
            f"classic power law fitted to the same points, {formula(curve)}."
        )
    for row in goal:
        across = err | {"x": {"value": 0}, "color": {"value": draw.GREEN}}
        name = {"text": {"value": f"Target {rate(row['err'])}"}}
        layers += [
            layer(goal, "rule", across | {"x2": {"value": "width"}}, strokeDash=[2, 3]),
            layer(goal, "text", across | name, align="left", dx=4, dy=-8, fontSize=12),
        ]
    if sizes[0] <= case.owned:
        layers += draw.upright(case.owned, "Today", draw.MUTED, "right")
    if buying:
        layers += draw.upright(buying, "n*", draw.GREEN, "left")
    x = draw.size_axis(sizes[0], sizes[-1])
    spec = draw.chart(caption, layers, x=x, color=draw.series(colours))
    return Chart(title="What more data does to the error", caption=caption, spec=spec)


def cost_chart(case: Case, costs: Costs, advice: OptimizeReply) -> Chart:
    problem = purchase_problem(case.curve, costs, case.request, case.request.pilot)
    owned, near, round_up = advice.owned, advice.near_optimal, problem.prices.round_up
    last = max(2 * advice.n_star, 1.3 * near.high, owned + 4 * round_up(1), 10)
    # With nothing owned, the cost of having no model would dwarf the rest of the curve.
    first = owned or max(advice.n_star / 8, 1)
    steps = np.union1d(np.geomspace(first, last, LINE_ROWS), np.linspace(first, last, LINE_ROWS))
    orders = {round_up(round(n) - owned) for n in steps.tolist()} | {advice.additional}
    outcomes = problem.outcomes(sorted(owned + order for order in orders))
    rows = [outcome._asdict() for outcome in outcomes]
    parts = {ERRORS: "error_cost", DATA: "data_cost", TOTAL: "total_cost"}
    y = quantity(
        "cost", title="Expected cost", axis={"labelExpr": draw.SHORT_NUMBER, "tickCount": 6}
    )
    totals = [row | {"cost": row["total_cost"], "series": TOTAL} for row in rows]
    tip = draw.tooltip(**_AT_SIZE, **{field: (name, ",.4~r") for name, field in parts.items()})
    optimum = [row for row in totals if row["n"] == advice.n_star]
    shade = [{"n": max(near.low, rows[0]["n"]), "to": near.high, "series": NEAR}]
    layers = [
        layer(shade, "rect", {"x2": {"field": "to"}}, opacity=0.7),
        *(
            layer(
                [{"n": row["n"], "cost": row[field], "series": name} for row in rows],
                "line",
                {"y": y},
                strokeWidth=3 if name == TOTAL else 1.5,
            )
            for name, field in parts.items()
        ),
        *draw.upright(advice.n_star, f"n* = {advice.n_star:,}", draw.GREEN, "left"),
        layer(totals, "circle", {"y": y, "tooltip": tip}, size=300, opacity=0),
        layer(optimum, "circle", {"y": y, "color": {"value": draw.GREEN}}, size=130, opacity=1),
    ]
    y["scale"] = {"domain": [0, 1.12 * max(row["total_cost"] for row in rows) or 1]}
    x = quantity(
        "n",
        title=f"{draw.SIZES} in all",
        scale={"domain": [rows[0]["n"], rows[-1]["n"]], "nice": False, "zero": False},
        axis={"labelExpr": draw.SHORT_NUMBER, "tickCount": 5, "tickMinStep": 1},
    )
    allowed = " that your limits allow" if advice.limited_by else ""
    caption = (
        "More examples cost more to buy, and leave fewer errors to pay for. "
        f"n* is the size with the least total{allowed}."
    )
    if round_up(1) > 1:
        caption += " The lines join the orders that the price list allows."
    if not case.curve.falls:
        caption = "The measured error does not fall, so no saving from more data is counted on."
    colours = {TOTAL: draw.BLUE, ERRORS: draw.ORANGE, DATA: draw.MUTED, NEAR: draw.PALE_GREEN}
    spec = draw.chart(caption, layers, x=x, color=draw.series(colours))
    return Chart(title="What each size would cost", caption=caption, spec=spec)


def learners_chart(case: Case) -> Chart:
    ranking = case.comparison.ranking if case.comparison else []
    optima = [{"n": row.n_star, "err": row.err, "series": row.learner} for row in ranking]
    lines, dots = [], []
    for name, curve in case.learners.items():
        sizes = _sizes(curve, case, [row.n_star for row in ranking])
        expected = curve.forecast.expected(sizes).tolist()
        lines += [
            {"n": n, "err": err, "series": name}
            for n, err in zip(sizes.tolist(), expected, strict=True)
        ]
        dots += _dots(curve, name)
    optima = [row for row in optima if row["n"]]
    err = {"y": quantity("err", **draw.error_axis(row["err"] for row in lines + dots))}
    marked = err | {"tooltip": [{"field": "series", "title": "Learner"}, *_ERROR_TIP]}
    layers = [
        layer(lines, "line", err, strokeWidth=2),
        layer(dots, "circle", marked, size=_dot(dots), opacity=0.8),
        layer(optima, "point", marked, shape="diamond", filled=True, size=190, opacity=1),
    ]
    caption = "Dots are measured and lines are forecast."
    caption += " A diamond marks each learner's own n*." if optima else ""
    palette = draw.PALETTE * len(case.learners)
    x = draw.size_axis(min(row["n"] for row in lines), max(row["n"] for row in lines))
    colours = draw.series(dict(zip(case.learners, palette, strict=False)))
    spec = draw.chart(caption, layers, x=x, color=colours)
    return Chart(title="A better model, or more data?", caption=caption, spec=spec)


def progress_chart(curves: Sequence[CurvePoints]) -> Chart:
    """Its dataset `points` has rows of `learner`, `n` and `err`, which a viewer may replace."""
    points = [{"learner": c.learner, "n": p.n, "err": p.err} for c in curves for p in c.points]
    caption = "Each dot is the error of models trained on that many examples."
    spec = draw.chart(
        caption,
        [{"mark": {"type": "line", "point": {"size": 45}, "strokeWidth": 1.5}}],
        x=quantity(
            "n",
            title=f"{draw.SIZES} (log scale)",
            scale={"type": "log", "nice": False, "padding": 12},
            axis={"values": draw.round_numbers(1, 1e8, (1, 2, 5)), "labelExpr": draw.SHORT_NUMBER},
        ),
        y=quantity("err", title="Error rate", axis={"format": ".3~p", "tickCount": 6}),
        color={"field": "learner", "type": "nominal", "title": None, "sort": None},
    )
    spec |= {"data": {"name": "points"}, "datasets": {"points": points}}
    return Chart(title="The curve so far", caption=caption, spec=spec)


def formula(curve: Curve) -> str:
    return f"{curve.a:.3g}·n^{-curve.b + 0.0:.3g}".replace("^-", "^−")


def spread(count: int, most: int) -> Ints:
    """At most `most` of `count` indices, evenly spaced, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int32)


def _sizes(curve: Curve, case: Case, marked: list[int | None]) -> Floats:
    """From the first measurement to past everything that the chart marks."""
    smallest, largest = curve.measured or (max(case.present / 10, 1), 1)
    marks = [n for n in marked if n]
    last = max(OUTLOOK * max(case.present, largest), 1.6 * max(marks, default=1))
    return np.geomspace(min([smallest, *marks]), min(last, 2 * MAX_SIZE), LINE_ROWS)


def _dots(curve: Curve, name: str) -> list[Row]:
    if curve.fits is None:
        return []
    seen = curve.fits.observations
    return [
        {"n": seen.n.item(i), "err": seen.err.item(i), "series": name}
        for i in spread(len(seen.n), MOST_DOTS)
    ]


def _dot(dots: list[Spec]) -> int:
    return 42 if len(dots) < 50 else 16

"""Lays a case out for a reader. The advice itself is worded in `answers.advice`."""

import numpy as np

from nstar.answers.curve import Curve
from nstar.answers.problem import purchase_problem
from nstar.answers.project import band
from nstar.answers.wording import amount, chance, examples, rate, share
from nstar.report.charts import cost_chart, learners_chart, learning_chart
from nstar.report.contents import OUTLOOK, Case
from nstar.schemas.costs import Costs
from nstar.schemas.questions import OptimizeReply
from nstar.schemas.reports import Briefing, Chart, ChartName, Figure, Section, Table


def brief(case: Case) -> Briefing:
    advice, costs = case.advice, case.request.costs
    on_target = case.target.summary if case.target else []
    headline, *rest = advice.summary if advice else on_target or [_outlook(case)]
    sections = [_section("learning", learning_chart(case), _forecasts(case))]
    if advice and costs:
        orders = _orders(case, costs, advice)
        sections.append(_section("cost", cost_chart(case, costs, advice), orders))
    if case.learners:
        verdict = case.comparison.summary if case.comparison else []
        sections.append(_section("learners", learners_chart(case), _ranking(case), verdict))
    return Briefing(
        headline=headline,
        lead=rest[:2] + (on_target if advice else []),
        figures=_figures(advice, case) if advice else [],
        details=rest[2:],
        warnings=case.warnings(),
        charts=sections,
        learner=case.request.learner if case.result else None,
        advice=advice,
        target=case.target,
        comparison=case.comparison,
    )


def _section(
    name: ChartName, chart: Chart, table: Table | None, sentences: list[str] | None = None
) -> Section:
    return Section(name=name, table=table, sentences=sentences or [], **dict(chart))


def _errors_ahead(curve: Curve, case: Case) -> list[float]:
    return list(curve.forecast.expected(np.array([1.0, OUTLOOK]) * case.present).tolist())


def _outlook(case: Case) -> str:
    now, later = map(rate, _errors_ahead(case.curve, case))
    start = f"The error is about {now} with {examples(case.present)}"
    if not case.curve.falls:
        return f"{start}, and nothing shows that more would lower it."
    return f"{start}, and should be {later} with {OUTLOOK * case.present:,}."


def _figures(advice: OptimizeReply, case: Case) -> list[Figure]:
    if not advice.additional:
        price = advice.break_even_price
        shown = [
            ("Examples to buy", "0", f"keep the {advice.owned:,} you have"),
            ("Error rate", rate(advice.err), _between(*map(rate, dict(advice.err_range).values()))),
            ("Cost of errors", amount(advice.error_cost), "over the model's life"),
            ("Break-even price", amount(price) if price else "none", "for one example"),
        ]
    else:
        saving = advice.saving_range
        shown = [
            ("Examples to buy", f"{advice.additional:,}", f"{advice.n_star:,} in all"),
            (
                "Cost of the data",
                amount(advice.data_cost),
                f"{amount(advice.data_cost / advice.additional)} for each",
            ),
            (
                "Expected saving",
                amount(advice.expected_saving),
                _between(amount(saving.low), amount(saving.high)),
            ),
        ]
        if case.curve.measured:
            odds = chance(advice.chance_of_loss).removeprefix("about ")
            shown.append(("Chance of a loss", odds, "on this purchase"))
    return [Figure(label=label, value=value, note=note) for label, value, note in shown]


def _between(low: str, high: str) -> str:
    return "" if low == high else f"likely {low} to {high}".replace("-", "−")


def _forecasts(case: Case) -> Table:
    sizes = [case.present * times for times in (1, 2, 4, 8, 16)]
    level = case.request.level
    errors = band(case.curve.forecast, np.array(sizes, np.float64), level)
    shown = 3 if case.curve.measured else 2  # a power law that was given has no band
    return Table(
        title="The error at larger sizes",
        columns=["Examples", "Expected error", f"{share(level)} band"][:shown],
        rows=[
            [f"{n:,}", rate(err), f"{rate(low)} to {rate(high)}"][:shown]
            for n, (err, low, high) in zip(sizes, errors, strict=True)
        ],
    )


def _orders(case: Case, costs: Costs, advice: OptimizeReply) -> Table:
    """The advised order beside smaller and larger ones, as far as the limits allow."""
    problem = purchase_problem(case.curve, costs, case.request, case.request.pilot)
    others = [round((advice.additional or case.present) * times) for times in (0.25, 0.5, 2)]
    rounded = {problem.prices.round_up(order) for order in others}
    allowed = {q for q in rounded if any(b.first <= q <= b.last for b in problem.bands)}
    orders = sorted(allowed | {0, advice.additional})
    return Table(
        title="Orders compared",
        columns=["Buy", "Error rate", "Data cost", "Error cost", "Total", "Saving"],
        rows=[
            [
                f"{row.additional:,}" if row.additional else "Nothing",
                rate(row.err),
                *map(amount, (row.data_cost, row.error_cost, row.total_cost)),
                amount(advice.total_cost_now - row.total_cost).replace("-", "−")
                if row.additional
                else "",
            ]
            for row in problem.outcomes([advice.owned + order for order in orders])
        ],
        chosen=orders.index(advice.additional),
    )


def _ranking(case: Case) -> Table:
    if case.comparison is None:
        errors = {name: _errors_ahead(curve, case) for name, curve in case.learners.items()}
        columns = ["Learner", "Error today", f"With {OUTLOOK * case.present:,}"]
        rows = [[name, *map(rate, errors[name])] for name in sorted(errors, key=errors.__getitem__)]
    else:
        columns = ["Learner", "Error today", "Buy", "Error then", "Total cost"]
        rows = [
            [r.learner, rate(r.err_now), f"{r.additional:,}", rate(r.err), amount(r.total_cost)]
            for r in case.comparison.ranking
        ]
    chosen = 0 if case.comparison else None
    return Table(title="Learners compared", columns=columns, rows=rows, chosen=chosen)

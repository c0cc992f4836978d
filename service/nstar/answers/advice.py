"""The answers in plain sentences. The command line, the page and the report print these."""

from nstar.answers.curve import Curve
from nstar.answers.wording import amount, chance, examples, rate, share
from nstar.schemas.questions import (
    CompareReply,
    OptimizeReply,
    OptimizeRequest,
    ReviewReply,
    TargetReply,
    TargetRequest,
)

_NO_FALL = "the error does not fall as examples are added"


def purchase_advice(reply: OptimizeReply, request: OptimizeRequest, curve: Curve) -> list[str]:
    if not curve.falls:
        return [f"{_buy_none(reply)}: {_NO_FALL}, so nothing shows that more would pay."]
    uncertain = curve.measured is not None
    say = _buy(reply, request, uncertain) if reply.additional else _do_not_buy(reply, request)
    if reply.limited_by == "budget" and reply.additional:
        say.append("The budget holds the order back: a larger one would save more.")
    if reply.limited_by == "max_n" and reply.additional:
        say.append(f"The limit of {request.max_n:,} examples holds the order back.")
    if (most := reply.budget_buys) and most.n > reply.n_star:
        say.append(
            f"The budget could bring the error down to {rate(most.err)} with "
            f"{examples(most.n)}, but the extra ones would cost more than they save."
        )
    if first := reply.first_batch:
        say.append(
            f"To lower the risk, order {first.additional:,} of them first, at a cost of "
            f"{amount(first.data_cost)}, and measure again at {examples(first.n)} before "
            "deciding on the rest."
        )
    if curve.measured and request.owned is None and request.pilot is None:
        say.append(
            f"This counts every example as still to be bought. If you hold the "
            f"{curve.measured[1]:,} that were measured, say so with `owned`."
        )
    return say


def _buy(reply: OptimizeReply, request: OptimizeRequest, uncertain: bool) -> list[str]:
    saving, price = amount(reply.expected_saving), amount(reply.data_cost)
    if reply.owned:
        say = [
            f"Buy {examples(reply.additional, 'more')}, making {reply.n_star:,} in all, "
            f"at a cost of {price}.",
            f"The error should fall from {rate(reply.err_now)} to {rate(reply.err)}, which saves "
            f"an expected {saving} after paying for the data.",
        ]
    else:
        say = [
            f"Buy {examples(reply.additional)} at a cost of {price}.",
            f"The error should then be {rate(reply.err)}, and data and errors together should "
            f"cost {amount(reply.total_cost)}: {saving} less than having no model.",
        ]
    if uncertain:
        level, low, high = share(request.level), reply.saving_range.low, reply.saving_range.high
        worst = f"a loss of {amount(-low)}" if low < 0 else amount(low)
        say.append(
            f"The chance that the purchase loses money is {chance(reply.chance_of_loss)}. With "
            f"{level} confidence the outcome lies between {worst} and {amount(high)} saved."
        )
        if reply.n_star_range.low < reply.n_star_range.high:
            say.append(
                f"With the same confidence, the best size lies between {reply.n_star_range.low:,} "
                f"and {examples(reply.n_star_range.high)}."
            )
    if reply.near_optimal.low < reply.near_optimal.high:
        say.append(
            f"The exact number matters little: any size from {reply.near_optimal.low:,} to "
            f"{reply.near_optimal.high:,} is expected to cost within 1% of the least."
        )
    if reply.owned and reply.order_break_even_price and reply.break_even_price:
        this, any_order = amount(reply.order_break_even_price), amount(reply.break_even_price)
        smaller = "" if this == any_order else f", and above {any_order} no order does"
        say.append(f"This order pays at any price up to {this} an example{smaller}.")
    return say


def _buy_none(reply: OptimizeReply) -> str:
    return "Buy no more examples" if reply.owned else "Buy no examples"


def _do_not_buy(reply: OptimizeReply, request: OptimizeRequest) -> list[str]:
    reason = {
        "budget": "the budget allows no order that would pay, though a larger one would",
        "max_n": f"the limit of {request.max_n or 0:,} leaves no room for an order",
        None: "no order is expected to save as much as it costs",
    }[reply.limited_by]
    say = [f"{_buy_none(reply)}: {reason}."]
    if reply.owned:
        say.append(
            f"With the {reply.owned:,} you have, the error should be {rate(reply.err)}, at an "
            f"expected cost of {amount(reply.total_cost)}."
        )
    if reply.break_even_price and not reply.limited_by:
        say.append(
            f"Buying would pay at a price below {amount(reply.break_even_price)} an example."
        )
    if reply.n_star_range.high > reply.n_star:
        say.append(
            "If the curve turns out better than expected, the best size could be as much as "
            f"{examples(reply.n_star_range.high)}."
        )
    return say


def target_advice(reply: TargetReply, request: TargetRequest, curve: Curve) -> list[str]:
    goal = f"An error of {rate(reply.target_err)}"
    sure = f" with {share(reply.confidence)} confidence" if reply.confidence else ""
    if reply.n is None:
        cap = f" within {examples(request.max_n)}" if request.max_n else ""
        best = f"the least that can be {'promised' if sure else 'expected'} is "
        reason = best + rate(reply.least_err) if curve.falls else _NO_FALL
        say = [f"{goal} is unreachable{sure}{cap}: {reason}."]
    elif not reply.additional:
        say = [f"{goal} is met{sure} by the {examples(reply.owned)} you have."]
    else:
        more = f", which is {reply.additional:,} more than you have" if reply.owned else ""
        price = "" if reply.data_cost is None else f", at a cost of {amount(reply.data_cost)}"
        say = [f"{goal} takes {examples(reply.n)}{more}{price}."]
    if reply.chance is not None and curve.measured:
        say.append(f"The chance of meeting it at that size is {chance(reply.chance)}.")
    if limit := reply.within_limits:
        odds = f" and the chance of meeting the target is {chance(limit.chance)}"
        say.append(
            f"The {'limit' if request.budget is None else 'budget'} allows {examples(limit.n)} "
            f"in all, where the error should be {rate(limit.err)}{odds if curve.measured else ''}."
        )
    return say


def review_advice(reply: ReviewReply) -> list[str]:
    count, last = len(reply.points), reply.points[-1]
    inside = sum(point.position == "inside" for point in reply.points)
    above = sum(point.position == "above" for point in reply.points)
    if reply.came_true:
        verdict = "The forecast came true"
    else:
        verdict = f"The forecast was too {'hopeful' if 2 * above >= count - inside else 'cautious'}"
    fell = f"{inside} of {count} new sizes fell inside"
    if count == 1:
        fell = f"the new measurement fell {last.position}"
    return [
        f"{verdict}: {fell} its {share(reply.level)} band.",
        f"At {examples(last.n)} the error was {rate(last.err)}, against a forecast of "
        f"{rate(last.expected)} ({rate(last.low)} to {rate(last.high)}).",
        *(reply.advice.summary if reply.advice else []),
    ]


def comparison_advice(reply: CompareReply) -> list[str]:
    best, *others = reply.ranking
    more = examples(best.additional, "more" if reply.owned else "")
    order = (
        f"{more} at a cost of {amount(best.data_cost)}" if best.additional else "no more examples"
    )
    say = [
        f"Use {best.learner} and buy {order}: the error should be {rate(best.err)}, and the "
        f"total cost {amount(best.total_cost)}."
    ]
    if others:
        second = others[0]
        say.append(
            f"The next best is {second.learner}, which with {examples(second.n_star)} should cost "
            f"{amount(second.total_cost - best.total_cost)} more."
        )
    if others and reply.owned:
        now = next(row for row in reply.ranking if row.learner == reply.best_now)
        beaten = [row.learner for row in others if row.total_cost > now.total_cost_now]
        if now is not best:
            say.append(
                f"With only the {reply.owned:,} you have, {now.learner} is best, at an error of "
                f"{rate(now.err_now)}. {best.learner} needs the extra data to win."
            )
        if beaten:
            say.append(
                f"A better model beats more data: {now.learner} with the examples you have costs "
                f"less than {' or '.join(beaten)} with any purchase."
            )
    for rival in others[:3]:
        pair = {best.learner, rival.learner}
        if passes := [c for c in reply.crossings if {c.before, c.after} == pair]:
            last = passes[-1]
            say.append(
                f"{last.after} {'overtakes' if last.measured else 'should overtake'} "
                f"{last.before} at about {examples(last.n)}."
            )
    return say

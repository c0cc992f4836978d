"""A better model, or more data?"""

from nstar.answers.curve import Curve
from nstar.answers.summaries.opening import opened
from nstar.answers.summaries.unclear import cannot_tell
from nstar.answers.wording import amount
from nstar.schemas.costs import Costs
from nstar.schemas.questions import CompareReply


def comparison_summary(reply: CompareReply, curve: Curve, costs: Costs) -> list[str]:
    words, (best, *others) = curve.words, reply.ranking
    more = words.order(best.additional, "more" if reply.owned else "")
    order = (
        f"{more} at a cost of {amount(best.data_cost)}"
        if best.additional
        else f"no more {words.units}"
    )
    say = [
        f"Use {best.learner} and buy {order}: {words.the} should be {words.value(best.value)}, and "
        f"the total cost {amount(best.total_cost)}."
    ]
    if best.verdict == "unclear":
        use = f"Use {best.learner}, with {words.the} at {words.value(best.value_now)}."
        say = [use, *cannot_tell(curve, best, costs)]
    if others:
        second = others[0]
        say.append(
            f"The next best is {second.learner}, which with {words.size(second.n_star)} should "
            f"cost {amount(second.total_cost - best.total_cost)} more."
        )
    if others and reply.owned:
        now = next(row for row in reply.ranking if row.learner == reply.best_now)
        beaten = [row.learner for row in others if row.total_cost > now.total_cost_now]
        if now is not best:
            say.append(
                f"With only the {reply.owned:,} you have, {now.learner} is best, with {words.the} "
                f"at {words.value(now.value_now)}. {best.learner} needs the extra data to win."
            )
        if beaten:
            say.append(
                f"A better model beats more data: {now.learner} with the {words.units} you have "
                f"costs less than {' or '.join(beaten)} with any purchase."
            )
    for rival in others[:3]:
        pair = {best.learner, rival.learner}
        if passes := [c for c in reply.crossings if {c.before, c.after} == pair]:
            last = passes[-1]
            say.append(
                f"{last.after} {'overtakes' if last.measured else 'should overtake'} "
                f"{last.before} at about {words.size(last.n)}."
            )
    return opened(curve, say)

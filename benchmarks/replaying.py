"""Plays a plan's rounds in one thread, with a labeller who knows every label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nstar.answers.results import result_of
from nstar.measuring.scores import Score
from nstar.measuring.study import study_of
from nstar.plans.conclusion import conclude
from nstar.plans.scoring import count_parts, score_part
from nstar.plans.state import PlanState
from nstar.schemas.plans import Conclusion
from nstar.schemas.results import Result


def measure(state: PlanState) -> Result:
    study, scores = (
        study_of(state.random_table, state.random_measurement, state.test),
        list[Score](),
    )
    while chunks := study.next_chunks(scores, 10**6):
        scores += [score for chunk in chunks for score in study.run(chunk)]
    return result_of(study.measurement, study.measured(scores), None)


@dataclass
class Round:
    state: PlanState

    @cached_property
    def steps(self):
        result = measure(self.state)
        lineup = self.state.line_up(result)
        parts = range(count_parts(self.state))
        return lineup, result, [score_part(self.state, lineup, part) for part in parts]

    def conclude(self, size: int | None = None, **terms) -> Conclusion:
        """`terms` replace the plan's costs or limits, on which the fits do not depend."""
        state = replace(self.state, measurement=self.state.measurement.model_copy(update=terms))
        return conclude(state, *self.steps, size)

    def after(
        self, conclusion: Conclusion, truth: Sequence, returned: int | None = None
    ) -> "Round":
        """The next round, once the first rows of the order, or all, have their labels."""
        new = {row: truth[row] for row in conclusion.order.rows[:returned]}
        state = self.state
        return Round(
            replace(state, labels={**state.labels, **new}, earlier=[*state.earlier, conclusion])
        )

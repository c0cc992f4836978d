"""What measuring a round takes from its ledger, on a service or in this process."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from nstar.answers.job_costs import check_costs
from nstar.answers.results import result_of
from nstar.datasets.format import content_hash
from nstar.measuring.in_process import run_study
from nstar.measuring.lineup import Lineup, embed_here
from nstar.measuring.study import Learners, named_learners, study_of
from nstar.plans.conclusion import conclude
from nstar.plans.scoring import count_parts, score_part
from nstar.plans.state import PlanState
from nstar.rounds.ledger import Ledger
from nstar.schemas.plans import Conclusion, Scored
from nstar.schemas.results import Result
from nstar.settings import Settings


def state_of(ledger: Ledger) -> PlanState:
    """For its last round."""
    earlier = [each.conclusion for each in ledger.rounds[:-1] if each.conclusion]
    state = PlanState(
        ledger.measurement, ledger.pilot, ledger.pool, ledger.test, ledger.labels, earlier
    )
    state.check()
    return state


def conclusion_of(
    state: PlanState,
    lineup: Lineup,
    result: Result,
    scored: Sequence[Scored],
    size: int | None,
    learners: Learners = named_learners,
) -> Conclusion:
    """With the measurement's warnings among its own."""
    in_order = sorted(scored, key=lambda each: each.part)
    conclusion = conclude(state, lineup, result, in_order, size, learners=learners)
    warnings = {each.message: each for each in (*conclusion.warnings, *result.warnings)}
    return conclusion.model_copy(update={"warnings": [*warnings.values()]})


def measure_round(
    ledger: Ledger, settings: Settings, report: Callable[[int, int], None], learners: Learners
) -> Result:
    """Gives the last round its conclusion, with no store and no workers."""
    state, record = state_of(ledger), ledger.rounds[-1]
    study = study_of(
        state.random_table, state.random_measurement, state.test, learners, report=report
    )
    check_costs(study.measurement, study.metric, study.rows, study.not_trees)
    measured = study.measured(run_study(study, settings, report))
    result = result_of(study.measurement, measured, content_hash(ledger.pilot))
    lineup = embed_here(state.line_up(result), report)
    with ThreadPoolExecutor(settings.cores) as threads:
        score = partial(score_part, state, lineup, learners=learners)
        scored = list(threads.map(score, range(count_parts(state))))
    record.conclusion = conclusion_of(state, lineup, result, scored, record.order_size, learners)
    return result

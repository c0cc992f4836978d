"""A round's second stage: once its curve is measured, chunks score the pool, and one concludes."""

from dataclasses import replace

from pydantic import TypeAdapter

from nstar.jobs.ledgers import open_ledger
from nstar.jobs.vectors import JobVectors
from nstar.jobs.work import Claim, Finished, Measured, Outcome, Planned
from nstar.measuring.lineup import Lineup
from nstar.plans.scoring import count_parts, score_part
from nstar.rounds.steps import conclusion_of, state_of
from nstar.schemas.plans import Scored
from nstar.schemas.results import Result
from nstar.settings import Settings
from nstar.store.plans import StoredPlan

_PART = "part "
_SCORED = TypeAdapter(list[Scored])


class Concluding:
    def __init__(self, settings: Settings, plan: StoredPlan, result: str) -> None:
        ledger = open_ledger(settings, plan)
        self._settings = settings
        self._state, self._order_size = state_of(ledger), ledger.rounds[-1].order_size
        self._result = Result.model_validate_json(result)
        self._lineup = self._state.line_up(self._result)
        self._has_vectors = not self._lineup.batches
        self._pool_hash = plan.hashes["pool"]

    def run(self, claim: Claim) -> Outcome:
        if not self._has_vectors:
            beside_pool = replace(claim, dataset_hash=self._pool_hash or claim.dataset_hash)
            step = JobVectors(self._settings, beside_pool, self._lineup).advance()
            if not isinstance(step, Lineup):
                return step
            self._lineup, self._has_vectors = step, True
        if claim.trials is not None:
            part = score_part(self._state, self._lineup, int(claim.trials.removeprefix(_PART)))
            return Measured(_SCORED.dump_json([part]).decode(), fits=1)
        scored = _SCORED.validate_json(claim.scores or "[]")
        if not scored and (parts := count_parts(self._state)):
            return Planned([f"{_PART}{part}" for part in range(parts)], parts)
        conclusion = conclusion_of(
            self._state, self._lineup, self._result, scored, self._order_size
        )
        return Finished(self._result.model_dump_json(), conclusion.model_dump_json())

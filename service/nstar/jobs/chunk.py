"""The one function that every back end runs for a chunk. Its outcome depends on the claim alone."""

import pyarrow as pa

from nstar.answers.job_costs import check_costs
from nstar.answers.results import result_of
from nstar.jobs.ledgers import open_ledger
from nstar.jobs.rounds import Concluding
from nstar.jobs.vectors import JobVectors
from nstar.jobs.work import Claim, Finished, Measured, Outcome, Planned, Staged
from nstar.measuring.lineup import Lineup, line_up
from nstar.measuring.scores import SCORES, TRIALS, count_fits
from nstar.measuring.study import Study, study_from
from nstar.rounds.steps import state_of
from nstar.schemas.jobs import JobSpec
from nstar.settings import Settings
from nstar.store.storage import Storage

# The job that this process worked on last, so that its table is read, encoded and sorted once.
# It is a lineup for as long as it has texts to embed.
_open_job: dict[tuple[str, bool], Study | Lineup | Concluding] = {}


def run_chunk(settings: Settings, claim: Claim) -> Outcome:
    stage = claim.job_id, claim.result is None
    if stage not in _open_job:
        _open_job.clear()
        _open_job[stage] = _open(settings, claim)
        pa.default_memory_pool().release_unused()  # Arrow would keep what the table held
    study = _open_job[stage]
    if isinstance(study, Concluding):
        return study.run(claim)
    if isinstance(study, Lineup):
        step = JobVectors(settings, claim, study).advance()
        if not isinstance(step, Lineup):
            return step
        study = _open_job[stage] = study_from(step)
    if claim.trials is not None:
        scores = study.run(TRIALS.validate_json(claim.trials))
        return Measured(SCORES.dump_json(scores).decode(), count_fits(scores))
    scores = SCORES.validate_json(claim.scores or "[]")
    if chunks := study.next_chunks(scores, settings.max_fits):
        return Planned([TRIALS.dump_json(c).decode() for c in chunks], sum(map(count_fits, chunks)))
    result = result_of(study.measurement, study.measured(scores), claim.dataset_hash)
    return (Staged if claim.plan else Finished)(result.model_dump_json())


def _open(settings: Settings, claim: Claim) -> Study | Lineup | Concluding:
    if claim.plan is None:
        storage, spec = Storage(settings), JobSpec.model_validate_json(claim.spec)
        test_table = storage.get(claim.test_dataset_hash) if claim.test_dataset_hash else None
        lineup = line_up(storage.get(claim.dataset_hash), spec, test_table)
    elif claim.result is None:
        state = state_of(open_ledger(settings, claim.plan))
        lineup = line_up(state.random_table, state.random_measurement, state.test)
    else:
        return Concluding(settings, claim.plan, claim.result)
    study = study_from(lineup)  # a job that cannot be run is refused before it embeds
    check_costs(lineup.measurement, study.metric, study.rows, study.not_trees)
    return lineup if lineup.batches else study

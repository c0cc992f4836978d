"""The one function that every back end runs for a chunk. Its outcome depends on the claim alone."""

import pyarrow as pa

from nstar.answers.job_costs import check_costs
from nstar.answers.results import result_of
from nstar.jobs.work import Claim, Finished, Measured, Outcome, Planned
from nstar.measuring.scores import SCORES, TRIALS, count_fits
from nstar.measuring.study import Study, study_of
from nstar.schemas.jobs import JobSpec
from nstar.settings import Settings
from nstar.store.storage import Storage

# The job that this process worked on last, so that its table is read, encoded and sorted once.
_open_study: dict[str, Study] = {}


def run_chunk(settings: Settings, claim: Claim) -> Outcome:
    spec = JobSpec.model_validate_json(claim.spec)
    if claim.job_id not in _open_study:
        _open_study.clear()
        _open_study[claim.job_id] = _study(Storage(settings), claim, spec)
        pa.default_memory_pool().release_unused()  # Arrow would keep what the table held
    study = _open_study[claim.job_id]
    if claim.trials is not None:
        scores = study.run(TRIALS.validate_json(claim.trials))
        return Measured(SCORES.dump_json(scores).decode(), count_fits(scores))
    scores = SCORES.validate_json(claim.scores or "[]")
    if chunks := study.next_chunks(scores, settings.max_fits):
        return Planned([TRIALS.dump_json(c).decode() for c in chunks], sum(map(count_fits, chunks)))
    return Finished(result_of(spec, study.measured(scores), claim.dataset_hash).model_dump_json())


def _study(storage: Storage, claim: Claim, spec: JobSpec) -> Study:
    test_table = storage.get(claim.test_dataset_hash) if claim.test_dataset_hash else None
    study = study_of(storage.get(claim.dataset_hash), spec, test_table)
    check_costs(spec, study.metric, study.rows, study.not_trees)
    return study

"""The order of work, from the real queue driven by chunks that only claim to have taken time."""

import time
from collections import Counter, deque

import pytest

from nstar.jobs.sharing import YOUNG_SECONDS, Standing, in_order, must_give_way
from tests.jobs.stand_ins import MEASURED, new_job, planned


def run(queue, cores, chunks):
    """The claims in order, when every chunk takes half a second."""
    running, claims = deque(), []
    for _ in range(chunks):
        while len(running) < cores:
            running.append(queue.claim())
        claims.append(claim := running.popleft())
        queue.record(claim, MEASURED if claim.trials else planned(100), 0.5 if claim.trials else 0)
        time.sleep(0.001)  # SQLite's clock counts milliseconds
    for claim in running:
        queue.release(claim)
    return claims


def test_keys_share_equally_and_every_job_advances(settings, store, queue):
    crowd = [new_job(settings, store, "A") for _ in range(6)]
    served = Counter(claim.job_id for claim in run(queue, 2, 66))
    assert min(served[job] for job in crowd) >= 8  # so none is young any more

    alone = new_job(settings, store, "B")
    assert queue.claim(spare=True).owner == "B"
    store.jobs.delete("B", alone)
    alone = new_job(settings, store, "B")
    for cores in (1, 4):
        served = Counter(claim.job_id for claim in run(queue, cores, 32))
        assert served[alone] == 16
        assert all(served[job] for job in crowd)


def job(owner, running=0, young=False, waiting=True):
    return Standing(0, owner, running, waiting, 0 if young else YOUNG_SECONDS, 0, 0)


def test_a_spare_slot_serves_only_those_who_have_nothing():
    new, left_out = job("A", young=True), job("B")
    jobs = [job("A", 2, young=True), job("A"), new, left_out, job("C", waiting=False)]
    assert in_order(jobs, spare=True) == [left_out, new]


@pytest.mark.parametrize(
    ("running", "waiting", "gives_way"),
    [
        ({"A": 4}, job("B"), True),
        ({"A": 4}, job("A", young=True), True),
        ({"A": 4}, job("A"), False),
        ({"A": 1, "B": 3}, job("B", young=True), False),
        (dict.fromkeys("ABCD", 1), job("E", young=True), True),
        (dict.fromkeys("ABCD", 1), job("E"), False),  # or the two would swap for ever
    ],
)
def test_when_a_spare_slot_is_given_up(running, waiting, gives_way):
    jobs = [job(owner, count, waiting=False) for owner, count in running.items()]
    assert must_give_way([*jobs, waiting], "A") == gives_way

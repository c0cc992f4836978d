"""Runs a study on this process's threads, with no store and no server."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from threadpoolctl import threadpool_limits

from nstar.measuring.scores import Score, count_fits
from nstar.measuring.study import Study
from nstar.settings import Settings


def run_study(study: Study, settings: Settings, report: Callable[[int, int], None]) -> list[Score]:
    """`report(done, total)` hears of the fits as they are made."""
    scores: list[Score] = []
    done = total = 0
    # A chunk's thread hands its folds to the others, so that even one long chunk fills the cores.
    threads, fitting = ThreadPoolExecutor(settings.cores), ThreadPoolExecutor(settings.cores)
    run = partial(study.run, map_folds=fitting.map)
    # Learners set both of these around a fit, which is not safe across threads unless the
    # state that each puts back is the one set here.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        try:
            while chunks := study.next_chunks(scores, settings.max_fits):
                total += sum(map(count_fits, chunks))
                report(done, total)
                for new in threads.map(run, chunks):
                    scores += new
                    done += count_fits(new)
                    report(done, total)
        finally:
            for pool in (threads, fitting):
                pool.shutdown(wait=False, cancel_futures=True)
    return scores

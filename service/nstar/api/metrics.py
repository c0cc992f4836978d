"""Prometheus metrics. Requests are this process's; jobs are those of the key that asks."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from nstar.store.database import Database
from nstar.store.statistics import RECENT_JOBS, statistics

BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        requests = Counter(
            "nstar_http_requests",
            "Requests.",
            ["method", "route", "status"],
            registry=self.registry,
        )
        seconds = Histogram(
            "nstar_http_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=BUCKETS,
            registry=self.registry,
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(route).observe(seconds)

    def watch(self, database: Database) -> None:
        self._database = database

    def text_for(self, owner: str) -> bytes:
        jobs = _JobCollector(self._database, owner)
        return generate_latest(self.registry) + generate_latest(jobs)


class _JobCollector(Collector):
    def __init__(self, database: Database, owner: str) -> None:
        self._database = database
        self._owner = owner

    def collect(self) -> Iterator[Metric]:
        try:
            found = statistics(self._database, self._owner)
        except SQLAlchemyError:
            return  # the request metrics are still worth having
        yield GaugeMetricFamily("nstar_queue_depth", "Chunks waiting.", found.waiting_chunks)
        unfinished = GaugeMetricFamily("nstar_jobs", "Unfinished jobs.", labels=["status"])
        for status, count in found.unfinished_jobs.items():
            unfinished.add_metric([status], count)
        yield unfinished
        times = Metric(
            "nstar_job_seconds", f"Submission to end, over the last {RECENT_JOBS} jobs.", "summary"
        )
        for status in sorted({status for status, _ in found.recent_jobs}):
            seconds = [taken for ended, taken in found.recent_jobs if ended == status]
            for level in (0.5, 0.9, 0.99):
                labels = {"status": status, "quantile": str(level)}
                times.add_sample(times.name, labels, float(np.quantile(seconds, level)))
        yield times

"""Prometheus metrics."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from sonokine.jobs.scheduler import Scheduler

DURATION_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics:
    """One application's metrics, in a registry of their own."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.request_count = Counter(
            "sonokine_requests", "Requests answered", ["route", "status"], registry=self.registry
        )
        self.request_seconds = Histogram(
            "sonokine_request_seconds", "Whole requests", ["route"], buckets=DURATION_BUCKETS_S, registry=self.registry
        )
        self.stage_seconds = Histogram(
            "sonokine_stage_seconds",
            "Each stage",
            ["route", "stage"],
            buckets=DURATION_BUCKETS_S,
            registry=self.registry,
        )
        memory = scheduler.memory
        gauges: list[tuple[str, str, Callable[[], float]]] = [
            ("queue_depth", "Jobs being uploaded, waiting, running or sent", lambda: len(memory.buffers)),
            ("running_jobs", "Jobs in a worker process", lambda: scheduler.running_job_count),
            ("idle_workers", "Workers that can take a job", lambda: len(scheduler.pool.idle_workers)),
            ("replaced_workers", "Workers replaced since the start", lambda: scheduler.pool.replacement_count),
            ("memory_bytes", "Private memory of the server and its workers", lambda: memory.used_bytes),
            ("memory_limit_bytes", "The memory budget", lambda: memory.limit_bytes),
        ]
        for name, description, read_value in gauges:
            Gauge(f"sonokine_{name}", description, registry=self.registry).set_function(read_value)

"""Report how a job progresses: the time in each stage, and whether it turns out to be large."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class JobProgress:
    """How far a job has run.

    Attributes:
        stage_seconds: The total time spent in each stage so far.
        report_stage: Called with each stage's name as it starts.
        report_large_job: Called by `declare_large_job`.
    """

    stage_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    report_stage: Callable[[str], None] | None = None
    report_large_job: Callable[[], None] | None = None


current_progress: ContextVar[JobProgress | None] = ContextVar("progress", default=None)


def declare_large_job() -> None:
    """State that the current job will take about a second or more, before that work starts.

    A server that is already running its share of large jobs ends this one here, and runs it again later.
    """
    progress = current_progress.get()
    if progress and progress.report_large_job:
        progress.report_large_job()


@contextmanager
def time_stage(name: str) -> Iterator[None]:
    """Add the duration of the block to the stage `name` of the current job."""
    progress = current_progress.get() or JobProgress()
    if progress.report_stage:
        progress.report_stage(name)
    start_time = time.perf_counter()
    yield
    progress.stage_seconds[name] += time.perf_counter() - start_time

"""Run a server's jobs in worker processes, within its limits on time and memory."""

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sonokine.core.allocator import release_freed_memory
from sonokine.core.cgroups import read_memory_limit
from sonokine.core.errors import DecodeError, QueueFullError, RequestTimeoutError, SonokineError, TooLargeError
from sonokine.core.limits import MIB
from sonokine.core.logs import log_event
from sonokine.core.settings import Settings
from sonokine.core.timing import JobProgress, current_progress
from sonokine.jobs.workers.memory import SMALL_UPLOAD_BYTES, MemoryBudget, Phase, RequestBuffer, create_memory_error
from sonokine.jobs.workers.messages import (
    JobDeferral,
    JobRequest,
    LargeJobDecision,
    LargeJobNotice,
    Outcome,
    ReplyHeader,
    StageReport,
    WorkerBugError,
    WorkerSetup,
)
from sonokine.jobs.workers.pool import WorkerPool
from sonokine.jobs.workers.process import WorkerExitError, WorkerProcess

LARGE_JOB_BYTES = 2048 * MIB  # the budget in which the largest allowed job runs beside a small one
CUDA_MEMORY_FACTOR = 3  # each worker also holds CUDA's libraries and context in host memory
MIN_WORKER_COUNT = 2  # one for a large job, and one for the small requests beside it
CORES_PER_WORKER = 2  # a usual job gains little from more
LARGE_JOB_S = 1  # a job that has run for longer is presumed to be large
MAX_DEFERRAL_S = 10  # after this, presumed-large jobs no longer delay a large one, which they could otherwise starve
MAX_WAITING_FRACTION = 0.5  # of request_seconds; a job that started later would probably time out, and waste its work
CANCELLATION_GRACE_S = 0.5  # a short job ends sooner than its worker could be replaced
MIN_POLL_INTERVAL_S = 0.01
MAX_POLL_INTERVAL_S = 0.25
MAX_ALLOCATION_BYTES_PER_S = 8192 * MIB  # sets how soon the free memory could be used up
IDLE_POLL_INTERVAL_S = 1
MAX_RETAINED_BYTES = 128 * MIB  # an idle worker that has grown by more is replaced when memory runs out


@dataclass(eq=False)
class _Job:
    """A request, from the end of its upload until its worker is free again.

    Attributes:
        is_large: Whether the job is known to be large. If not, its upload is kept so that it can run again.
        is_preempted: Whether its worker was killed to free memory, and it is to run again.
    """

    request: JobRequest
    buffer: RequestBuffer
    progress: JobProgress
    is_large: bool
    reply: asyncio.Future[ReplyHeader] = field(default_factory=asyncio.Future)
    arrival_time: float = field(default_factory=time.monotonic)
    stage: str | None = None
    is_preempted: bool = False

    def record_stage(self, report: StageReport) -> None:
        """Copy the worker's progress to the request."""
        self.stage = report.stage
        self.progress.stage_seconds.update(report.stage_seconds)

    def report_failure(self, error: Exception) -> None:
        """Raise `error` in the request, or abort the request if its response has started."""
        if not self.reply.done():
            self.reply.set_exception(error)
        elif not self.reply.cancelled() and self.buffer.phase is Phase.DOWNLOADING:
            self.buffer.evict_request()


def _create_crash_error(stage: str | None, exit_code: int) -> SonokineError:
    is_killed_externally = exit_code == -getattr(signal, "SIGKILL", signal.SIGTERM)
    if stage == "decode" and not is_killed_externally:
        return DecodeError(
            "The decoder crashed on this upload, which is probably damaged. Save or copy it again.",
            code="decoder_crashed",
        )
    return SonokineError(
        f"The worker process ended with exit code {exit_code} during this job, and is being replaced. Send the job "
        "again; if it fails again, check the server's memory and report a bug.",
        code="worker_crashed",
    )


def _get_large_job_bytes(uses_cuda: bool) -> int:
    return LARGE_JOB_BYTES * (CUDA_MEMORY_FACTOR if uses_cuda else 1)


def _count_workers(settings: Settings, limit_bytes: int) -> int:
    if settings.workers:
        return settings.workers
    count_by_memory = MIN_WORKER_COUNT * limit_bytes // _get_large_job_bytes(settings.device == "cuda")
    if count_by_memory == 0:
        return 1
    return max(MIN_WORKER_COUNT, min(settings.threads // CORES_PER_WORKER, count_by_memory))


class Scheduler:
    """Runs jobs in order of arrival, except that large ones leave a worker free for small ones.

    Every worker has `settings.threads` threads, so a lone job has every core and concurrent ones share them.

    Args:
        setup: The settings, and the engine that the workers run.

    Attributes:
        pool: The worker processes.
        memory: The budget of the whole process tree.
    """

    def __init__(self, setup: WorkerSetup) -> None:
        self._settings = setup.settings
        self._configured_bytes = self._settings.memory_mb * MIB if self._settings.memory_mb else read_memory_limit()
        default_bytes = _get_large_job_bytes(self._settings.device == "cuda")
        self.memory = MemoryBudget(self._configured_bytes or default_bytes)
        self.pool = WorkerPool(setup, _count_workers(self._settings, self.memory.limit_bytes), self._dispatch_jobs)
        self._uses_cuda = False
        self._max_large_job_count = 1
        self._waiting_jobs: list[_Job] = []
        self._running_jobs: dict[_Job, WorkerProcess] = {}  # the oldest first
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_requests = asyncio.Event()

    @property
    def running_job_count(self) -> int:
        return len(self._running_jobs)

    async def start(self) -> None:
        """Start the workers and wait for their warm-up, unless that has been done.

        Raises:
            SetupError: If a worker does not start.
        """
        if self._tasks:
            return
        try:
            await self.pool.start()
        except BaseException:
            await self.pool.close()
            raise
        self._uses_cuda = any(model.device == "cuda" for model in self.pool.models)
        large_job_bytes = _get_large_job_bytes(self._uses_cuda)
        self.memory.limit_bytes = self._configured_bytes or large_job_bytes
        self._max_large_job_count = max(1, min(self.pool.size - 1, self.memory.limit_bytes // large_job_bytes))
        self._tasks.add(asyncio.create_task(self._monitor_workers()))
        log_event(logging.INFO, "workers ready", workers=self.pool.size, memory_mb=self.memory.limit_bytes // MIB)

    async def close(self) -> None:
        """Stop the running jobs and the workers."""
        self._waiting_jobs.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._tasks.clear()
        await self.pool.close()

    @contextmanager
    def admit_request(self, cancel_request: Callable[[], None]) -> Iterator[RequestBuffer]:
        """Yield the buffer of a new request. On exit, it is freed and the request's job is stopped.

        Raises:
            QueueFullError: If `settings.queue` requests have been admitted.
        """
        if len(self.memory.buffers) >= self._settings.queue:
            raise QueueFullError("The job queue is full. Try again in a moment.")
        buffer = RequestBuffer(cancel_request)
        self.memory.buffers.add(buffer)
        self._has_requests.set()
        try:
            yield buffer
        finally:
            self.memory.buffers.remove(buffer)
            buffer.close()

    async def run_job(self, request: JobRequest, buffer: RequestBuffer) -> ReplyHeader:
        """Run `request` on the upload in `buffer`, into which the reply's content then arrives.

        Raises:
            SonokineError: If the job fails or waits too long, its worker crashes, or the time limit passes.
            WorkerBugError: If the job raises any other exception.
        """
        progress = current_progress.get() or JobProgress()
        job = _Job(request, buffer, progress, is_large=buffer.byte_count > SMALL_UPLOAD_BYTES)
        buffer.set_phase(Phase.WAITING)
        self._waiting_jobs.append(job)
        self._dispatch_jobs()
        timeout_s = self._settings.request_seconds
        try:
            async with asyncio.timeout(timeout_s):
                return await job.reply
        except TimeoutError:
            raise RequestTimeoutError(
                f"The job did not finish within request_seconds={timeout_s:g}. Send fewer frames, or try later."
            ) from None
        finally:
            with suppress(ValueError):
                self._waiting_jobs.remove(job)

    def _can_start(self, job: _Job) -> bool:
        if job.buffer.close_time is not None or job.reply.done():
            return False
        is_overdue = job.buffer.phase_seconds > MAX_DEFERRAL_S
        large_job_count = sum(
            other.is_large or (other.buffer.phase_seconds > LARGE_JOB_S and not is_overdue)
            for other in self._running_jobs
        )
        return not job.is_large or large_job_count < self._max_large_job_count

    def _expire_waiting_jobs(self) -> None:
        max_waiting_s = MAX_WAITING_FRACTION * self._settings.request_seconds
        for job in self._waiting_jobs:
            if time.monotonic() > job.arrival_time + max_waiting_s:
                message = f"No worker became free within {max_waiting_s:g} s, so the job has not run. Try again later."
                job.report_failure(QueueFullError(message, code="queue_timeout"))

    def _dispatch_jobs(self) -> None:
        self.pool.replace_exited_workers()
        for job in list(self._waiting_jobs):
            if not self.pool.idle_workers:
                return
            if not self._can_start(job):
                continue
            self._waiting_jobs.remove(job)
            job.progress.stage_seconds["queue"] += job.buffer.phase_seconds
            job.buffer.set_phase(Phase.RUNNING)
            self._running_jobs[job] = self.pool.idle_workers.pop()
            task = asyncio.create_task(self._supervise_job(job, self._running_jobs[job]))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _supervise_job(self, job: _Job, worker: WorkerProcess) -> None:
        """Run `job`, and then make `worker` or its replacement available."""
        try:
            await self._execute_job(job, worker)
        except WorkerExitError:
            await self._handle_exit(job, worker)
        except Exception as error:
            worker.kill()
            job.report_failure(error)
        del self._running_jobs[job]
        if worker.is_alive:
            self.pool.idle_workers.append(worker)
        else:
            self.pool.replace_worker(worker)
        self._dispatch_jobs()

    async def _receive_outcome(self, job: _Job, worker: WorkerProcess) -> Outcome:
        """Wait for the end of `job`. If it turns out to be large, it continues only where a large job could start."""
        outcome = await worker.receive_outcome(job.record_stage)
        if not isinstance(outcome, LargeJobNotice):
            return outcome
        if not job.is_preempted and sum(other.is_large for other in self._running_jobs) < self._max_large_job_count:
            job.is_large = True
            job.buffer.take_blocks()
        await worker.send_message(LargeJobDecision(can_continue=job.is_large))
        return await worker.receive_outcome(job.record_stage)

    def _requeue_as_large(self, job: _Job) -> None:
        """Put `job`, whose upload has been kept, first in the queue, unless its request has ended."""
        if not job.reply.done():
            job.is_preempted = False
            job.is_large = True
            job.buffer.set_phase(Phase.WAITING)
            self._waiting_jobs.insert(0, job)

    async def _execute_job(self, job: _Job, worker: WorkerProcess) -> None:
        buffer = job.buffer
        await worker.send_message(job.request, buffer.take_blocks() if job.is_large else buffer.blocks.copy())
        if job.is_large:
            release_freed_memory()
        outcome = await self._receive_outcome(job, worker)
        if job.is_preempted:
            raise WorkerExitError  # the outcome was sent just before the worker was killed
        if isinstance(outcome, JobDeferral):
            return self._requeue_as_large(job)
        if isinstance(outcome, Exception):
            if self._uses_cuda and isinstance(outcome, WorkerBugError):
                worker.kill()  # some CUDA errors persist for the life of the process
            return job.report_failure(outcome)

        assert isinstance(outcome, ReplyHeader)
        buffer.take_blocks()
        if not job.reply.done():
            buffer.set_phase(Phase.DOWNLOADING)
            job.reply.set_result(outcome)
        remaining_bytes = outcome.byte_count
        while remaining_bytes:
            # The worker frees an array only once all of it has been read, so reading ahead holds it twice.
            while self.memory.is_low and buffer.byte_count > SMALL_UPLOAD_BYTES and not worker.is_killed:
                await asyncio.sleep(MIN_POLL_INTERVAL_S)
            block = await worker.receive_block(remaining_bytes)
            remaining_bytes -= len(block)
            buffer.append_block(block)

    async def _handle_exit(self, job: _Job, worker: WorkerProcess) -> None:
        exit_code = await worker.close()
        if job.is_preempted and not job.reply.done():
            self._requeue_as_large(job)
        elif not job.reply.done() or (job.buffer.phase is Phase.DOWNLOADING and job.buffer.close_time is None):
            log_event(logging.ERROR, "worker crashed", job=job.request.job_name, stage=job.stage, exit_code=exit_code)
            job.report_failure(_create_crash_error(job.stage, exit_code))

    def _stop_job(self, job: _Job, reason: str) -> None:
        log_event(logging.WARNING, "job stopped", job=job.request.job_name, stage=job.stage, reason=reason)
        self._running_jobs[job].kill()

    async def _monitor_workers(self) -> None:
        while True:
            self._expire_waiting_jobs()
            self._dispatch_jobs()
            for job, worker in self._running_jobs.items():
                worker.scan_children()
                close_time = job.buffer.close_time
                if not worker.is_alive:
                    worker.kill()  # a surviving child could hold the socket open
                elif close_time is not None and time.monotonic() > close_time + CANCELLATION_GRACE_S:
                    self._stop_job(job, "request ended")
            self.memory.update_usage(worker.measure_memory() for worker in self.pool.workers)
            if self.memory.free_bytes < 0:
                self._reclaim_memory()
            if self.memory.buffers or self._running_jobs:
                exhaustion_s = self.memory.free_bytes / MAX_ALLOCATION_BYTES_PER_S
                await asyncio.sleep(min(max(exhaustion_s, MIN_POLL_INTERVAL_S), MAX_POLL_INTERVAL_S))
            else:
                self._has_requests.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._has_requests.wait(), IDLE_POLL_INTERVAL_S)

    def _reclaim_memory(self) -> None:
        """Free memory, losing the least work: from an idle worker, else from buffers, else from a running job."""
        for worker in self.pool.idle_workers:
            if worker.measure_memory() > worker.initial_bytes + MAX_RETAINED_BYTES:
                return self.pool.replace_worker(worker)
        self.memory.evict_buffers()
        jobs = [job for job, worker in reversed(self._running_jobs.items()) if not worker.is_killed]
        if self.memory.free_bytes >= 0 or not jobs:
            return
        job = min(jobs, key=lambda job: (job.buffer.close_time is None, job.is_large))
        self._stop_job(job, "memory")
        if len(jobs) > 1 and not job.is_large and not job.reply.done():
            job.is_preempted = True
        elif len(jobs) > 1 or any(buffer.byte_count for buffer in self.memory.buffers - {job.buffer}):
            job.report_failure(create_memory_error())
        else:
            limit_mb = self.memory.limit_bytes // MIB
            message = f"The job needs more memory than memory_mb={limit_mb}. Send fewer frames, or raise that setting."
            job.report_failure(TooLargeError(message, code="out_of_memory"))

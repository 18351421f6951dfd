"""A fixed number of worker processes, each replaced as soon as it ends."""

import asyncio
import logging
from collections.abc import Callable

from sonokine.core.errors import SonokineError
from sonokine.core.logs import log_event
from sonokine.jobs.workers.messages import ListedModel, WorkerSetup
from sonokine.jobs.workers.process import WorkerProcess

RESTART_DELAY_S = 5  # after a replacement has failed to start
EXIT_TIMEOUT_S = 2


class WorkerPool:
    """Starts, replaces and stops workers.

    Args:
        setup: The configuration of each worker.
        size: The number of workers.
        on_ready: Called when a replacement has become idle.

    Attributes:
        workers: Every worker, including those that are starting.
        idle_workers: Those that can take a job. The last was used most recently, so its memory is already mapped.
        models: The models that the workers serve.
        replacement_count: How many workers have been replaced.
    """

    def __init__(self, setup: WorkerSetup, size: int, on_ready: Callable[[], None]) -> None:
        self.size = size
        self.workers: set[WorkerProcess] = set()
        self.idle_workers: list[WorkerProcess] = []
        self.models: list[ListedModel] = []
        self.replacement_count = 0
        self._setup = setup
        self._on_ready = on_ready
        self._has_start_failed = False
        self._start_tasks: set[asyncio.Task[None]] = set()

    @property
    def is_available(self) -> bool:
        """False while no worker is ready and replacements fail to start."""
        return not self._has_start_failed or any(worker.initial_bytes for worker in self.workers)

    async def _start_worker(self) -> None:
        worker = WorkerProcess()
        self.workers.add(worker)
        try:
            await worker.wait_until_ready(self._setup)
        except SonokineError:
            await self._remove_worker(worker)
            raise
        self.models = worker.models
        self.idle_workers.insert(0, worker)

    async def _remove_worker(self, worker: WorkerProcess) -> None:
        await worker.close()
        self.workers.discard(worker)

    async def start(self) -> None:
        """Start every worker, and wait until each is ready.

        Raises:
            SetupError: If one does not start.
        """
        self._start_tasks = {asyncio.create_task(self._start_worker()) for _ in range(self.size)}
        await asyncio.gather(*self._start_tasks)

    async def _start_replacement(self, worker: WorkerProcess) -> None:
        await self._remove_worker(worker)
        while True:
            try:
                await self._start_worker()
            except (SonokineError, OSError) as error:
                self._has_start_failed = True
                log_event(logging.ERROR, "worker did not start", cause=str(error))
                await asyncio.sleep(RESTART_DELAY_S)
            else:
                self._has_start_failed = False
                return self._on_ready()

    def replace_worker(self, worker: WorkerProcess) -> None:
        """Kill `worker`, which no job may be using, and start another in the background."""
        worker.kill()
        if worker in self.idle_workers:
            self.idle_workers.remove(worker)
        self.replacement_count += 1
        task = asyncio.create_task(self._start_replacement(worker))
        self._start_tasks.add(task)
        task.add_done_callback(self._start_tasks.discard)

    def replace_exited_workers(self) -> None:
        """Replace each idle worker whose process has ended."""
        for worker in [worker for worker in self.idle_workers if not worker.is_alive]:
            log_event(logging.ERROR, "idle worker exited")
            self.replace_worker(worker)

    async def close(self) -> None:
        """Stop every worker."""
        for task in self._start_tasks:
            task.cancel()
        await asyncio.gather(*self._start_tasks, return_exceptions=True)
        await asyncio.gather(*(worker.close(EXIT_TIMEOUT_S * (worker in self.idle_workers)) for worker in self.workers))
        self.workers.clear()
        self.idle_workers.clear()

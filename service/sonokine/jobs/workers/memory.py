"""One memory budget for a server's uploads, jobs and replies.

A compressed upload does not show how much memory its job needs, so the processes are measured rather than predicted.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from enum import Enum, auto

import psutil

from sonokine.core.allocator import TRIM_THRESHOLD_BYTES, release_freed_memory
from sonokine.core.errors import QueueFullError
from sonokine.core.limits import MAX_UPLOAD_BYTES, MIB

# The rest is for what is not measured: the libraries' shared pages, and allocations between two measurements.
USABLE_FRACTION = 7 / 8
LOW_MEMORY_FRACTION = 1 / 16
SMALL_UPLOAD_BYTES = 16 * MIB  # a 1920×384 pair as float64 is 11 MiB
SLOW_TRANSFER_S = 10


def measure_private_bytes(process: psutil.Process) -> int:
    """Return the resident bytes of `process`, less file-backed pages where the platform reports them; 0 if it ended."""
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return memory.rss - getattr(memory, "shared", 0)


def create_memory_error() -> QueueFullError:
    """Return the error for a request that would fit in memory if the server were idle."""
    return QueueFullError("Other requests are using the server's memory. Try again in a moment.", code="memory_full")


class Phase(Enum):
    """What an admitted request is doing."""

    UPLOADING = auto()
    WAITING = auto()
    RUNNING = auto()
    DOWNLOADING = auto()


class RequestBuffer:
    """The bytes that the server holds for one request: first its upload, then the unsent part of its reply.

    Args:
        cancel_request: Ends the request: with a 503 if its response has not started, else by closing its connection.

    Attributes:
        blocks: The content, in order.
        byte_count: The total length of `blocks`.
        close_time: When the request ended, by `time.monotonic`; None until then.
    """

    def __init__(self, cancel_request: Callable[[], None]) -> None:
        self.blocks: deque[bytes] = deque()
        self.byte_count = 0
        self.close_time: float | None = None
        self._cancel_request = cancel_request
        self._has_blocks = asyncio.Event()
        self._peak_byte_count = 0
        self.set_phase(Phase.UPLOADING)

    def set_phase(self, phase: Phase) -> None:
        """Enter `phase`, and restart `phase_seconds`."""
        self.phase = phase
        self._phase_start_time = time.monotonic()

    @property
    def phase_seconds(self) -> float:
        return time.monotonic() - self._phase_start_time

    @property
    def is_slow_transfer(self) -> bool:
        return self.phase in (Phase.UPLOADING, Phase.DOWNLOADING) and self.phase_seconds > SLOW_TRANSFER_S

    def append_block(self, block: bytes) -> None:
        """Add `block`, or discard it if the request has ended."""
        if self.close_time is None:
            self.blocks.append(block)
            self.byte_count += len(block)
            self._peak_byte_count = max(self._peak_byte_count, self.byte_count)
            self._has_blocks.set()

    def take_blocks(self) -> deque[bytes]:
        """Remove and return every block."""
        blocks = self.blocks
        self.blocks = deque()
        self.byte_count = 0
        return blocks

    async def stream_blocks(self, byte_count: int) -> AsyncIterator[bytes]:
        """Remove and yield blocks as they arrive, until they total `byte_count`."""
        while byte_count:
            while not self.blocks:
                self._has_blocks.clear()
                await self._has_blocks.wait()
            block = self.blocks.popleft()
            self.byte_count -= len(block)
            byte_count -= len(block)
            yield block

    def close(self) -> None:
        """Free the content. A job that is still running for this request will be stopped."""
        if self.close_time is None:
            self.close_time = time.monotonic()
            self.take_blocks()
            if self._peak_byte_count > TRIM_THRESHOLD_BYTES:
                release_freed_memory()

    def evict_request(self) -> None:
        """Free the content, and end the request."""
        if self.close_time is None:
            self.close()
            self._cancel_request()


class MemoryBudget:
    """Compares the memory of the server's process tree with its limit.

    Args:
        limit_bytes: The limit.

    Attributes:
        used_bytes: The private memory of the process tree, at the last measurement.
        buffers: One for each admitted request.
    """

    def __init__(self, limit_bytes: int) -> None:
        self.limit_bytes = limit_bytes
        self.used_bytes = 0
        self.buffers: set[RequestBuffer] = set()
        self._process = psutil.Process()

    @property
    def free_bytes(self) -> int:
        """What may still be allocated; negative when the budget is exceeded."""
        return int(USABLE_FRACTION * self.limit_bytes) - self.used_bytes

    @property
    def is_low(self) -> bool:
        return self.free_bytes < LOW_MEMORY_FRACTION * self.limit_bytes

    def update_usage(self, worker_byte_counts: Iterable[int]) -> None:
        """Measure this process, and add the workers' memory."""
        worker_bytes = sum(worker_byte_counts)
        self.used_bytes = worker_bytes + measure_private_bytes(self._process)
        if self.is_low:
            release_freed_memory()
            self.used_bytes = worker_bytes + measure_private_bytes(self._process)

    def check_upload(self, buffer: RequestBuffer, byte_count: int) -> None:
        """Refuse to let the upload in `buffer` grow to `byte_count` if that would not fit now.

        Other uploads count by the bytes that have arrived, so a slow one reserves nothing. A large upload must also
        leave half of the budget to the jobs.
        """
        other_bytes = sum(other.byte_count for other in self.buffers if other is not buffer)
        max_buffered_bytes = max(MAX_UPLOAD_BYTES, self.limit_bytes // 2)
        exceeds_fraction = byte_count > SMALL_UPLOAD_BYTES and other_bytes + byte_count > max_buffered_bytes
        # With no other request, waiting would not help; the scheduler reports a job that cannot fit.
        exceeds_budget = bool(self.buffers - {buffer}) and byte_count - buffer.byte_count > self.free_bytes
        if exceeds_fraction or exceeds_budget:
            raise create_memory_error()

    def evict_buffers(self) -> None:
        """End requests until the budget is met: slow transfers, then uploads that have not run; the largest first."""
        candidates = [
            buffer
            for buffer in self.buffers
            if buffer.byte_count and (buffer.is_slow_transfer or buffer.phase in (Phase.UPLOADING, Phase.WAITING))
        ]
        candidates.sort(key=lambda buffer: (buffer.is_slow_transfer, buffer.byte_count))
        while candidates and self.free_bytes < 0:
            buffer = candidates.pop()
            self.used_bytes -= buffer.byte_count
            buffer.evict_request()
        release_freed_memory()

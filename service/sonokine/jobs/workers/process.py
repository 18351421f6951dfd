"""The server's handle on one worker process."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import psutil

from sonokine.core.errors import SetupError
from sonokine.core.limits import MIB
from sonokine.core.logs import log_event
from sonokine.core.temporary import remove_temporary_directories
from sonokine.jobs.workers import messages
from sonokine.jobs.workers.memory import measure_private_bytes

BLOCK_BYTES = MIB  # the download timeout applies to each block of a reply
CHILD_SCAN_INTERVAL_S = 0.25  # listing a process's children reads the whole process table


class WorkerExitError(Exception):
    """The worker process ended or was killed."""


class WorkerProcess:
    """A process that runs one job at a time. Its methods raise `WorkerExitError` once it has ended.

    Attributes:
        models: The models that it has loaded.
        initial_bytes: Its private memory after the warm-up.
        is_killed: Whether `kill` has been called.
    """

    def __init__(self) -> None:
        self.models: list[messages.ListedModel] = []
        self.initial_bytes = 0
        self.is_killed = False
        self._socket, worker_socket = socket.socketpair()
        self._socket.setblocking(False)
        with worker_socket:
            for end in (self._socket, worker_socket):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BLOCK_BYTES)
            worker_socket.set_inheritable(True)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sonokine.jobs.workers.main", str(worker_socket.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                close_fds=False,  # Windows has no pass_fds; every other descriptor is non-inheritable
                start_new_session=True,
            )
        self._root = psutil.Process(self._process.pid)
        self._children: list[psutil.Process] = []
        self._child_scan_time = time.monotonic()

    @property
    def is_alive(self) -> bool:
        return not self.is_killed and self._process.poll() is None

    async def wait_until_ready(self, setup: messages.WorkerSetup) -> None:
        """Configure the worker, and wait until its models have loaded and run.

        Raises:
            SetupError: If they do not.
        """
        try:
            await self.send_message(setup)
            outcome = await self.receive_outcome()
        except WorkerExitError:
            raise SetupError(
                f"A worker process ended with exit code {await self.close()} while loading the models. "
                "Check the available memory, and run `sonokine strain` on the example files to see the cause.",
                code="worker_start_failed",
            ) from None
        if isinstance(outcome, Exception):
            raise outcome
        assert isinstance(outcome, messages.WorkerReady)
        self.models = outcome.models
        self.initial_bytes = self.measure_memory()

    async def send_message(self, message: messages.Message, blocks: deque[bytes] | None = None) -> None:
        """Send `message`, then `blocks`, which is emptied so that each is freed once it has been sent."""
        loop = asyncio.get_running_loop()
        self._child_scan_time = time.monotonic()
        try:
            await loop.sock_sendall(self._socket, messages.encode_message(message))
            while blocks:
                await loop.sock_sendall(self._socket, blocks.popleft())
        except ConnectionError:
            raise WorkerExitError from None

    async def receive_block(self, max_byte_count: int) -> bytes:
        """Return between 1 and `max_byte_count` bytes."""
        with suppress(ConnectionError):
            if block := await asyncio.get_running_loop().sock_recv(self._socket, min(max_byte_count, BLOCK_BYTES)):
                return block
        raise WorkerExitError

    async def _receive_bytes(self, byte_count: int) -> bytes:
        data = b""
        while len(data) < byte_count:
            data += await self.receive_block(byte_count - len(data))
        return data

    async def receive_outcome(
        self, record_stage: Callable[[messages.StageReport], None] | None = None
    ) -> messages.Outcome:
        """Return the next outcome. Until then, log the worker's events and pass its stages to `record_stage`."""
        while True:
            [byte_count] = messages.LENGTH_PREFIX.unpack(await self._receive_bytes(messages.LENGTH_PREFIX.size))
            message = pickle.loads(await self._receive_bytes(byte_count))
            if isinstance(message, messages.LogEvent):
                log_event(message.level, message.message, **message.fields)
            elif not isinstance(message, messages.StageReport):
                return message
            elif record_stage:
                record_stage(message)

    def scan_children(self) -> None:
        """Update the list of the worker's descendants, unless that was done recently."""
        if time.monotonic() > self._child_scan_time + CHILD_SCAN_INTERVAL_S:
            self._child_scan_time = time.monotonic()
            with suppress(psutil.Error):
                self._children = self._root.children(recursive=True)

    def measure_memory(self) -> int:
        """Return the private bytes of the worker and its descendants. A killed worker's are about to be freed."""
        return 0 if self.is_killed else sum(map(measure_private_bytes, [self._root, *self._children]))

    def kill(self) -> None:
        """Kill the worker and its descendants."""
        if self.is_killed:
            return
        self.is_killed = True
        with suppress(psutil.Error):
            self._children += self._root.children(recursive=True)
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):  # macOS raises the latter for a group of zombies
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in (self._root, *self._children):  # a descendant may have left the process group
            with suppress(psutil.Error):
                process.kill()

    async def close(self, timeout_s: float = 0) -> int:
        """Give the worker `timeout_s` to exit, kill what remains, and return its exit code."""
        self._socket.close()
        try:
            if timeout_s:
                with suppress(subprocess.TimeoutExpired):
                    await asyncio.to_thread(self._process.wait, timeout_s)
        finally:
            self.kill()
            assert self._process.stdin
            self._process.stdin.close()
        return await asyncio.to_thread(self._reap_processes)

    def _reap_processes(self) -> int:
        exit_code = self._process.wait()
        if sys.platform != "win32":
            # As process 1 of a container, the server inherits the worker's children.
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-self._process.pid, 0)
        remove_temporary_directories(self._process.pid)
        return exit_code

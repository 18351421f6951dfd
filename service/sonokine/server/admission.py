"""Admission control. Access, the size, the queue and the memory are checked before the body is read."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonokine.core import limits
from sonokine.core.errors import SonokineError, UploadTimeoutError
from sonokine.core.settings import Settings
from sonokine.jobs.scheduler import Scheduler
from sonokine.jobs.workers.memory import MemoryBudget, RequestBuffer, create_memory_error
from sonokine.server import access
from sonokine.server.problems import create_error_response

MIN_UPLOAD_BYTES_PER_SECOND = 10_000  # a slower upload could hold its queue slot indefinitely
BUFFER_KEY = "sonokine.buffer"  # the key in an admitted request's scope that holds its RequestBuffer


class _LimitedConnection:
    """One request's `receive` and `send`, with limits on the upload's size and on the rate of both transfers."""

    def __init__(
        self, receive: Receive, send: Send, buffer: RequestBuffer, memory: MemoryBudget, timeout_s: float
    ) -> None:
        self.has_response = False
        self._receive = receive
        self._send = send
        self._buffer = buffer
        self._memory = memory
        self._timeout_s = timeout_s
        self._deadline = time.monotonic() + timeout_s
        self._received_bytes = 0
        self._is_uploaded = False

    def check_upload(self, byte_count: int) -> None:
        limits.check_upload_size("The upload", byte_count)
        self._memory.check_upload(self._buffer, byte_count)

    async def receive(self) -> Message:
        if self._is_uploaded:
            return await self._receive()
        try:
            async with asyncio.timeout(self._deadline - time.monotonic()):
                message = await self._receive()
        except TimeoutError:
            raise UploadTimeoutError(
                f"Upload timed out: too little data received within stall_seconds={self._timeout_s:g}. Send it again."
            ) from None
        byte_count = len(message.get("body", b""))
        # Data extends the deadline only up to one timeout from now, so a fast start does not pay for a slow remainder.
        extended_deadline = self._deadline + byte_count / MIN_UPLOAD_BYTES_PER_SECOND
        self._deadline = min(extended_deadline, time.monotonic() + self._timeout_s)
        self._received_bytes += byte_count
        self._is_uploaded = not message.get("more_body")
        self.check_upload(self._received_bytes)
        return message

    async def send(self, message: Message) -> None:
        self.has_response = True
        try:
            async with asyncio.timeout(self._timeout_s):
                await self._send(message)
        except TimeoutError:
            raise ClientDisconnect from None


class AdmissionMiddleware:
    """Refuses requests that lack access or exceed the queue or the memory budget, and times out slow transfers."""

    def __init__(self, app: ASGIApp, settings: Settings, scheduler: Scheduler) -> None:
        self._app = app
        self._settings = settings
        self._scheduler = scheduler

    def _check_access(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        if self._settings.api_key is not None:
            if "/v1/" in scope["path"]:
                access.check_api_key(headers, self._settings.api_key.get_secret_value())
        elif not scope["path"].startswith("/health/"):  # load balancers probe under names of their own
            access.check_host(headers, self._settings)
            if scope["method"] == "POST":
                access.check_origin(headers)

    async def _run_admitted(self, scope: Scope, receive: Receive, send: Send) -> None:
        eviction = asyncio.timeout(None)  # used as a cancellation scope: it expires only when it is rescheduled
        try:
            async with eviction:
                with self._scheduler.admit_request(lambda: eviction.reschedule(0)) as buffer:
                    timeout_s = self._settings.stall_seconds
                    connection = _LimitedConnection(receive, send, buffer, self._scheduler.memory, timeout_s)
                    connection.check_upload(int(Headers(scope=scope).get("content-length", 0)))
                    await self._app({**scope, BUFFER_KEY: buffer}, connection.receive, connection.send)
        except TimeoutError:
            if not eviction.expired():
                raise
            raise (ClientDisconnect() if connection.has_response else create_memory_error()) from None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            self._check_access(scope)
            is_job = scope["method"] == "POST" and "/v1/" in scope["path"]
            await (self._run_admitted if is_job else self._app)(scope, receive, send)
        except SonokineError as error:
            await create_error_response(error)(scope, receive, send)

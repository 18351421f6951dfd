"""The outermost middleware: a request id, a log line and metrics for each request, and a 500 for any bug.

The log holds nothing that a client wrote, except a well-formed request id: no file name, field, address or error
message.
"""

import json
import logging
import re
import time
import uuid
from datetime import UTC, datetime
from typing import override

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonokine.core.errors import SonokineError
from sonokine.core.logs import describe_exception, log_event
from sonokine.core.timing import JobProgress, current_progress
from sonokine.jobs.specs import JOBS
from sonokine.jobs.workers.messages import WorkerBugError
from sonokine.server.metrics import Metrics
from sonokine.server.problems import create_error_response

LOGGED_ROUTES = {*(job.route for job in JOBS.values()), "/v1/models"}
CLIENT_CLOSED_REQUEST = 499  # nginx's status for a client that disconnects before the response
REQUEST_ID_PATTERN = re.compile(r"[0-9a-fA-F-]{16,40}")


class JsonLinesFormatter(logging.Formatter):
    """Formats a record as one JSON object, with the fields that `log_event` attached."""

    @override
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        return json.dumps(entry | getattr(record, "fields", {}))


def _get_request_id(scope: Scope) -> str:
    client_id = Headers(scope=scope).get("x-request-id", "")
    return client_id if REQUEST_ID_PATTERN.fullmatch(client_id) else uuid.uuid4().hex


def _convert_to_ms(seconds: float) -> float:
    return round(1e3 * seconds, 1)


class TelemetryMiddleware:
    """Records each request, and sets the headers that every response has."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id = _get_request_id(scope)
        status = CLIENT_CLOSED_REQUEST
        bug_fields = {}
        progress = JobProgress()
        current_progress.set(progress)
        start_time = time.perf_counter()

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.update({"X-Request-Id": request_id, "X-Content-Type-Options": "nosniff"})
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except ClientDisconnect:
            status = CLIENT_CLOSED_REQUEST
        except Exception as error:
            bug_fields = {"bug": list(error.args) if isinstance(error, WorkerBugError) else describe_exception(error)}
            if status == CLIENT_CLOSED_REQUEST:  # no response has been started
                internal_error = SonokineError(f"This is a bug in sonokine. The log has it under request {request_id}.")
                await create_error_response(internal_error)(scope, receive, send_with_headers)

        route = scope["path"] if scope["path"] in LOGGED_ROUTES else "other"
        elapsed_s = time.perf_counter() - start_time
        stage_seconds = dict(progress.stage_seconds)
        self._metrics.request_count.labels(route, status).inc()
        self._metrics.request_seconds.labels(route).observe(elapsed_s)
        for stage, seconds in stage_seconds.items():
            self._metrics.stage_seconds.labels(route, stage).observe(seconds)
        if route in LOGGED_ROUTES or bug_fields:
            log_event(
                logging.ERROR if bug_fields else logging.INFO,
                "request",
                id=request_id,
                route=route,
                status=status,
                ms=_convert_to_ms(elapsed_s),
                stage_ms={stage: _convert_to_ms(seconds) for stage, seconds in stage_seconds.items()},
                **bug_fields,
            )

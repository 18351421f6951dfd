"""One route for each job."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse

from sonokine.core.formats import MEDIA_TYPES
from sonokine.jobs.interface import WARNINGS_HEADER
from sonokine.jobs.scheduler import Scheduler
from sonokine.jobs.spec import AnyJobSpec
from sonokine.jobs.specs import JOBS
from sonokine.jobs.workers.memory import RequestBuffer
from sonokine.jobs.workers.messages import JobRequest
from sonokine.server import forms
from sonokine.server.admission import BUFFER_KEY
from sonokine.server.multipart import read_form
from sonokine.server.openapi import describe_operation

MAX_HEADER_WARNING_LENGTH = 400  # nginx buffers 4 kB of response headers by default


async def _run_until_disconnect[T](request: Request, coroutine: Coroutine[Any, Any, T]) -> T:
    """Return the result of `coroutine`, or cancel it and raise ClientDisconnect. The body must have been read."""
    result_task = asyncio.create_task(coroutine)
    disconnect_task = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([result_task, disconnect_task], return_when=asyncio.FIRST_COMPLETED)
        if not result_task.done():
            raise ClientDisconnect
        return result_task.result()
    finally:
        result_task.cancel()
        disconnect_task.cancel()


def _create_endpoint(job: AnyJobSpec, scheduler: Scheduler) -> Callable[[Request], Awaitable[Response]]:
    async def handle_request(request: Request) -> Response:
        buffer: RequestBuffer = request.scope[BUFFER_KEY]
        parts = await read_form(job, request, buffer)
        forms.check_file_fields(job, parts)
        fields = forms.read_text_fields(job, parts)
        output_format = forms.negotiate_format(job, fields.pop("format", None), request.headers.get("accept", ""))
        job.options.parse_fields(fields)  # report an invalid option without queueing

        job_request = JobRequest(job.name, forms.list_uploads(parts), fields, output_format)
        reply = await _run_until_disconnect(request, scheduler.run_job(job_request, buffer))
        headers = {
            "Content-Length": str(reply.byte_count),
            "Content-Disposition": f'attachment; filename="{job.download_name or job.name}.{output_format}"',
            WARNINGS_HEADER: json.dumps([warning[:MAX_HEADER_WARNING_LENGTH] for warning in reply.warnings]),
        }
        blocks = buffer.stream_blocks(reply.byte_count)
        return StreamingResponse(blocks, headers=headers, media_type=MEDIA_TYPES[output_format])

    return handle_request


def create_job_router(scheduler: Scheduler) -> APIRouter:
    """Return a router with a POST route for each job in JOBS."""
    router = APIRouter(tags=["jobs"])
    for job in JOBS.values():
        router.add_api_route(
            job.route,
            _create_endpoint(job, scheduler),
            methods=["POST"],
            response_class=Response,
            summary=job.summary,
            operation_id=job.name,
            openapi_extra=describe_operation(job),
        )
    return router

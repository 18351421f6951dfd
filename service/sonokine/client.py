"""Run jobs on a server. The methods and results are those of the in-process functions."""

import io
import json
import os
import time
from typing import Any, NamedTuple, override

import httpx
import numpy as np

from sonokine.core.allocator import raise_dynamic_thresholds
from sonokine.core.errors import InvalidInputError, SetupError, SonokineError, get_error_type
from sonokine.core.uploads import Files, Upload
from sonokine.io.writers.npy import write_npy
from sonokine.jobs.interface import WARNINGS_HEADER, EncodedResult, Interface
from sonokine.jobs.results.base import Result
from sonokine.jobs.spec import AnyJobSpec, JobSpec

DEFAULT_RETRY_DELAY_S = 1
MAX_RETRY_DELAY_S = 30


class _Reply(NamedTuple):
    """A response, and its content."""

    response: httpx.Response
    content: bytes


def _encode_upload(field: str, upload: Upload) -> bytes:
    if isinstance(upload.data, bytes):
        return upload.data
    if upload.data.dtype.hasobject:
        raise InvalidInputError(f"{upload.name} is not an array of numbers.", code="non_numeric_array", field=field)
    return b"".join(write_npy(upload.data))


def _create_authorization_headers(api_key: str) -> dict[bytes, bytes]:
    """Validate `api_key` here, because httpx would quote an invalid header in its error."""
    api_key = api_key.strip()  # a .env file with CRLF line endings appends a carriage return
    if not api_key.isprintable():
        raise SetupError(
            "The API key holds a control character. Copy it again.", code="invalid_api_key", field="api_key"
        )
    return {b"Authorization": f"Bearer {api_key}".encode()} if api_key else {}


def _get_retry_delay_s(response: httpx.Response) -> int:
    retry_after = response.headers.get("Retry-After", "")
    return min(int(retry_after), MAX_RETRY_DELAY_S) if retry_after.isdecimal() else DEFAULT_RETRY_DELAY_S


def _create_error(reply: _Reply) -> SonokineError:
    """Return the error that a failed `reply` reports. A proxy's responses are not problem documents."""
    response = reply.response
    error_type = get_error_type(response.status_code)
    if response.headers.get("Content-Type") != "application/problem+json":
        return error_type(f"The server answered {response.status_code} {response.reason_phrase}.")
    problem = json.loads(reply.content)
    return error_type(problem["detail"], code=problem.get("code"), field=problem.get("field"))


class Client(Interface):
    """Runs jobs on a sonokine server.

    Args:
        url: The server's base URL.
        api_key: The server's key; by default, SONOKINE_API_KEY.
        timeout_s: The timeout of each network operation.
        retries: How many times a request is repeated while the server answers 503.
    """

    def __init__(
        self, url: str = "http://127.0.0.1:8000", api_key: str | None = None, timeout_s: float = 300, retries: int = 20
    ) -> None:
        headers = _create_authorization_headers(api_key or os.environ.get("SONOKINE_API_KEY", ""))
        raise_dynamic_thresholds()
        self._retry_count = retries
        self._http_client = httpx.Client(base_url=url, timeout=timeout_s, headers=headers)

    @override
    def close(self) -> None:
        self._http_client.close()

    def _send_once(self, method: str, route: str, **content: Any) -> _Reply:
        # A response that reads itself holds its content twice, and keeps it until the next garbage collection.
        received = io.BytesIO()
        try:
            with self._http_client.stream(method, route, **content) as response:
                received.writelines(response.iter_bytes())
            return _Reply(response, received.getvalue())
        except httpx.TransportError as error:
            url = self._http_client.base_url.copy_with(userinfo=b"")
            raise SonokineError(
                f"No response from {url}: {error}. Is `sonokine serve` running there?",
                code="connection_failed",
            ) from None

    def _send_request(self, method: str, route: str, **content: Any) -> _Reply:
        reply = self._send_once(method, route, **content)
        for _ in range(self._retry_count):
            if reply.response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                break
            time.sleep(_get_retry_delay_s(reply.response))
            reply = self._send_once(method, route, **content)
        if not reply.response.is_success:
            raise _create_error(reply)
        return reply

    def models(self) -> list[dict[str, Any]]:
        """Return the server's model cards, each with `default` and `device`."""
        return list(json.loads(self._send_request("GET", "/v1/models").content)["models"])

    @override
    def encode_result(self, job: AnyJobSpec, files: Files, fields: dict[str, Any], output_format: str) -> EncodedResult:
        options = job.options.parse_fields(fields).model_dump(exclude_unset=True)
        text_fields = {name: ",".join(map(str, np.atleast_1d(value).tolist())) for name, value in options.items()}
        # httpx sends a file object in blocks; sending large bytes takes it quadratic time.
        parts = [
            (field, (upload.name, io.BytesIO(_encode_upload(field, upload))))
            for field, uploads in files.items()
            for upload in uploads
        ]
        reply = self._send_request("POST", job.route, data=text_fields | {"format": output_format}, files=parts)
        return EncodedResult([reply.content], json.loads(reply.response.headers.get(WARNINGS_HEADER, "[]")))

    @override
    def compute_result[ResultT: Result](
        self, job: JobSpec[Any, ResultT], files: Files, fields: dict[str, Any], result_type: type[ResultT]
    ) -> ResultT:
        return result_type.decode(b"".join(self.encode_result(job, files, fields, job.formats[0]).chunks))

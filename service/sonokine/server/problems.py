"""Every error as application/problem+json (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from sonokine.core.errors import SonokineError

PROBLEM_MEDIA_TYPE = "application/problem+json"
HEADERS_BY_STATUS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.REQUEST_TIMEOUT: {"Connection": "close"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


class Problem(BaseModel):
    """The body of an error response."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy")
    code: str = Field(description="A stable identifier of the cause")
    field: str | None = Field(None, description="The field at fault, where there is one")


def _replace_surrogates(text: str) -> str:
    """A client's file and field names may hold lone surrogates, which JSON in UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def create_problem(status: int, detail: str, code: str, field: str | None = None) -> Problem:
    """Return the body of an error response with this `status`."""
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=_replace_surrogates(detail),
        code=code,
        field=field and _replace_surrogates(field),
    )


def _create_response(problem: Problem, headers: Mapping[str, str]) -> Response:
    return Response(problem.model_dump_json(exclude_none=True), problem.status, headers, PROBLEM_MEDIA_TYPE)


def create_error_response(error: SonokineError) -> Response:
    """Return the response that reports `error`."""
    problem = create_problem(error.status, str(error), error.code, error.field)
    return _create_response(problem, HEADERS_BY_STATUS.get(error.status, {}))


async def handle_error(_: Request, error: Exception) -> Response:
    """Return the response to a SonokineError, or to an HTTPException from routing or multipart parsing."""
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return _create_response(create_problem(error.status_code, error.detail, code), error.headers or {})
    assert isinstance(error, SonokineError)
    return create_error_response(error)

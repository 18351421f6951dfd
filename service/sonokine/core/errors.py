"""Errors that a user can correct.

A message names the parameter or file, its value, and the remedy. It never quotes the contents of an upload.
"""

from typing import ClassVar


class SonokineError(Exception):
    """The base class of every error that sonokine raises on purpose.

    Attributes:
        code: A stable snake_case identifier of the cause, for programs to branch on.
        field: The option or file field at fault, or None if no single field is.
        status: The status that the HTTP API gives this category of error.
    """

    default_code: ClassVar[str] = "internal_error"
    status: ClassVar[int] = 500

    def __init__(self, message: str, *, code: str | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.default_code
        self.field = field


class SetupError(SonokineError):
    """The service or a training run cannot start as configured."""

    default_code = "invalid_configuration"


class BadRequestError(SonokineError):
    """The request is malformed."""

    default_code = "bad_request"
    status = 400


class UnauthorizedError(SonokineError):
    """The API key is missing or wrong."""

    default_code = "unauthorized"
    status = 401


class ForbiddenError(SonokineError):
    """A server with no API key does not accept the request's Host or Origin."""

    default_code = "forbidden"
    status = 403


class UploadTimeoutError(SonokineError):
    """The client stopped sending the request body."""

    default_code = "upload_timeout"
    status = 408


class TooLargeError(SonokineError):
    """The input exceeds a documented limit."""

    default_code = "limit_exceeded"
    status = 413


class DecodeError(SonokineError):
    """A file is empty, damaged or in an unsupported format."""

    default_code = "decode_failed"
    status = 415


class InvalidInputError(SonokineError):
    """The input was decoded, but is unusable or ambiguous."""

    default_code = "invalid_input"
    status = 422


class QueueFullError(SonokineError):
    """The server cannot accept another job now."""

    default_code = "queue_full"
    status = 503


class RequestTimeoutError(SonokineError):
    """The job exceeded the time limit."""

    default_code = "request_timeout"
    status = 504


def get_error_type(status: int) -> type[SonokineError]:
    """Return the error class that the HTTP API reports as `status`, or the base class if there is none."""
    error_types = SonokineError.__subclasses__()
    return next((error_type for error_type in error_types if vars(error_type).get("status") == status), SonokineError)

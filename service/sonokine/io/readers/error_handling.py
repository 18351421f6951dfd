"""Translation of what readers raise into errors that are safe to send to a client."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sonokine.core.errors import DecodeError, SonokineError, TooLargeError
from sonokine.core.logs import describe_exception, log_event


@contextmanager
def translate_decode_errors(name: str, format_description: str) -> Iterator[None]:
    """Replace any foreign exception by a SonokineError, and log the cause.

    Libraries raise every type of exception on a damaged file, and their messages may quote it. So neither the error
    nor the log gets the message, and the log does not get `name`, which may identify a patient.

    Args:
        name: The file's name, for the error.
        format_description: A fixed noun phrase for the file's format, such as "a DICOM file".
    """
    try:
        yield
    except SonokineError:
        raise
    except Exception as error:
        log_event(logging.WARNING, "decode failed", file_format=format_description, cause=describe_exception(error))
        if isinstance(error, MemoryError):
            raise TooLargeError(
                f"{name} is too large to decode in the available memory. Send fewer or smaller frames.",
                code="out_of_memory",
            ) from None
        raise DecodeError(
            f"{name} is {format_description}, but it is truncated or damaged. Save or copy it again.",
            code="damaged_file",
        ) from None


@contextmanager
def set_default_error_field(field: str) -> Iterator[None]:
    """Set `field` on any SonokineError that has none. Readers know a file's name, but not the field that sent it."""
    try:
        yield
    except SonokineError as error:
        error.field = error.field or field
        raise


def create_external_data_error(name: str, remedy: str) -> DecodeError:
    """Return the error for a file that refers to data outside itself."""
    return DecodeError(f"{name} refers to data in another file, which is never opened. {remedy}", code="external_data")

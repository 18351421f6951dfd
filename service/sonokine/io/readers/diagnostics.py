"""Suppression of the log records and warnings in which libraries quote an upload.

Both filters act only inside `suppress_diagnostics`, and only on its thread, so the caller's own use of those libraries
logs and warns as before. Logger levels and `warnings.catch_warnings` would act on the whole process.
"""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LIBRARY_PREFIXES = ("pydicom", "nibabel")

_is_suppressing = ContextVar("is_suppressing", default=False)


class _SuppressedWarningMeta(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return _is_suppressing.get()


class _SuppressedWarning(Warning, metaclass=_SuppressedWarningMeta):
    """A filter category that matches every warning inside `suppress_diagnostics`, and none elsewhere."""


def _is_record_allowed(record: logging.LogRecord) -> bool:
    return not _is_suppressing.get()


@contextmanager
def suppress_diagnostics() -> Iterator[None]:
    """Discard this thread's warnings, and its log records from the libraries in LIBRARY_PREFIXES."""
    for logger_name in list(logging.root.manager.loggerDict):
        if logger_name.startswith(LIBRARY_PREFIXES):
            logging.getLogger(logger_name).addFilter(_is_record_allowed)  # This adds no duplicate.
    if not warnings.filters or warnings.filters[0][2] is not _SuppressedWarning:
        warnings.filterwarnings("ignore", category=_SuppressedWarning)
    token = _is_suppressing.set(True)
    try:
        yield
    finally:
        _is_suppressing.reset(token)

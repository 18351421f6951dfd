"""Logging that cannot hold patient data."""

import logging
import traceback
from pathlib import Path

MAX_LOGGED_FRAME_COUNT = 8

logger = logging.getLogger("sonokine")
logger.addHandler(logging.NullHandler())


def describe_exception(error: BaseException) -> list[str]:
    """Return the type of `error` and the innermost `file:line` entries of its traceback.

    The exception's message is omitted, because libraries quote file contents in theirs.
    """
    frames = traceback.extract_tb(error.__traceback__)[-MAX_LOGGED_FRAME_COUNT:]
    return [type(error).__name__, *(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)]


def log_event(level: int, message: str, **fields: object) -> None:
    """Log a fixed `message` with structured `fields`, which must hold nothing that a user supplied."""
    logger.log(level, message, extra={"fields": fields})

"""Identify training data by its contents, so that a run resumes on a moved copy but not on edited files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

FINGERPRINT_LENGTH = 16  # hexadecimal digits


def _hash_file(path: Path) -> str | None:
    """Return the SHA-256 of a file's contents, or None if it is unreadable, which its decoder reports later."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def compute_content_fingerprint(paths: Iterable[Path], *parameters: object) -> str:
    """Return a short digest of the files' contents. Their names, locations and timestamps do not affect it.

    Args:
        paths: The files, in an order that is significant.
        parameters: Anything else that determines the training data. Each needs a reproducible `repr`.
    """
    description = repr([[_hash_file(path) for path in paths], parameters])
    return hashlib.sha256(description.encode()).hexdigest()[:FINGERPRINT_LENGTH]

"""The type that every writer returns, and how it reaches a file."""

import errno
import os
import secrets
import shutil
from pathlib import Path

import numpy as np

from sonokine.core.arrays import Array

# The consecutive parts of an encoded file. Large arrays are sent without being copied into one buffer.
type Chunks = list[bytes | memoryview]


def view_bytes(values: Array) -> memoryview:
    """Return the bytes of `values` in C order, copying them only if they are not contiguous."""
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8).data


def write_atomically(path: str | Path, chunks: Chunks) -> None:
    """Write `chunks` to `path`, so that a failure leaves any earlier file intact and no temporary file.

    A symbolic link is written through, and an existing file keeps its permissions.

    Raises:
        OSError: The write failed, or the existing file is read-only. The error names `path`.
    """
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            # A pipe or a device must not be replaced by a regular file.
            with target.open("wb") as file:
                file.writelines(chunks)
        else:
            _replace_file(target.resolve(), chunks)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _replace_file(target: Path, chunks: Chunks) -> None:
    target_exists = target.exists()
    if target_exists and not os.access(target, os.W_OK):
        # A rename would ignore the file's write protection.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    # `tempfile` is not used, because it creates files with mode 0600 whatever the umask.
    temporary_path = target.with_name(f".sonokine-{secrets.token_hex(8)}.tmp")
    try:
        with temporary_path.open("xb") as file:
            if target_exists:
                shutil.copymode(target, temporary_path)
            file.writelines(chunks)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)

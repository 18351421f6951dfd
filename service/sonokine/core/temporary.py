"""Temporary directories that can be found and removed after the process that made them has been killed."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

PREFIX_FORMAT = "sonokine-{pid}-"


def create_temporary_directory() -> tempfile.TemporaryDirectory[str]:
    """Return a context manager for a private directory, for a library that can only use paths."""
    return tempfile.TemporaryDirectory(prefix=PREFIX_FORMAT.format(pid=os.getpid()))


def remove_temporary_directories(pid: int) -> None:
    """Remove the directories that the ended process `pid` left."""
    with suppress(FileNotFoundError):  # raised where no temporary directory is writable
        for directory in Path(tempfile.gettempdir()).glob(PREFIX_FORMAT.format(pid=pid) + "*"):
            shutil.rmtree(directory, ignore_errors=True)

"""Recognize a DICOM medium: the directory tree that a scanner exports to a disc or a USB drive."""

from pathlib import Path

DICOMDIR_NAME = "DICOMDIR"


def is_dicom_medium(path: Path) -> bool:
    """Return whether `path` is a directory that holds a DICOMDIR file, in any case."""
    return any(path.glob(DICOMDIR_NAME, case_sensitive=False))

"""Turn the arrays, paths and directories that a Python or command-line user gives into uploads."""

from collections.abc import Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import DecodeError, InvalidInputError, TooLargeError
from sonokine.core.file_names import IGNORED_FILE_PATTERN, sort_by_name
from sonokine.core.uploads import Files, Upload
from sonokine.jobs.dicom_media import DICOMDIR_NAME, is_dicom_medium
from sonokine.jobs.results.profile import ProfileResult

type Source = Array | str | PathLike[str] | Sequence[Any] | ProfileResult

MAX_LISTED_FILE_COUNT = 3 * limits.MAX_FILE_COUNT  # file managers add hidden files beside the frames


def _read_files(field: str, paths: list[Path], directory: Path | None = None) -> list[Upload]:
    """Read `paths`, after checking the limits. Each is named by its path within `directory`, or by its file name."""
    label = paths[0].name if len(paths) == 1 else f"The set of {len(paths)} files in {field}"
    try:
        limits.check_upload_size(label, sum(path.stat().st_size for path in paths))
        return [Upload(path.relative_to(directory or path.parent).as_posix(), path.read_bytes()) for path in paths]
    except OSError as error:
        raise DecodeError(
            f"{error.filename} cannot be read: {error.strerror}.", code="file_not_readable", field=field
        ) from None


def _list_files(directory: Path) -> list[Path]:
    """Return the files in `directory`, and those below it if it is a DICOM medium or has none of its own."""
    paths = [path for path in directory.iterdir() if path.is_file()]
    if is_dicom_medium(directory) or all(IGNORED_FILE_PATTERN.search(path.name) for path in paths):
        return list(islice(filter(Path.is_file, directory.rglob("*")), MAX_LISTED_FILE_COUNT + 1))
    return paths


def _read_path(field: str, path: Path) -> list[Upload]:
    """Return the file at `path`, or the files in that directory. A DICOMDIR file stands for its directory."""
    directory = path.parent if path.name.upper() == DICOMDIR_NAME and path.is_file() else path
    if not directory.is_dir():
        return _read_files(field, [path])
    paths = sort_by_name(_list_files(directory), str)
    if not paths:
        raise DecodeError(f"{directory} is a directory with no files in it.", code="empty_directory", field=field)
    if len(paths) > MAX_LISTED_FILE_COUNT:
        raise TooLargeError(
            f"{directory} holds too many files; the limit is {limits.MAX_FILE_COUNT} frames.",
            code="too_many_files",
            field=field,
        )
    return _read_files(field, paths, directory)


def _convert_source(field: str, source: Source) -> list[Upload]:
    if isinstance(source, ProfileResult):
        return [Upload(field, b"".join(source.encode("json")))]
    if isinstance(source, str | PathLike):
        return _read_path(field, Path(source))
    if isinstance(source, Sequence) and not source:
        raise InvalidInputError(f"{field} is an empty list. Give frames or paths.", code="empty_input", field=field)
    if isinstance(source, Sequence) and all(isinstance(item, str | PathLike) for item in source):
        return _read_files(field, [Path(item) for item in source])
    try:
        return [Upload(field, np.asarray(source))]
    except ValueError:
        raise InvalidInputError(
            f"The frames of {field} differ in size. Give one array, or paths.", code="frame_size_mismatch", field=field
        ) from None


def collect_uploads(**sources: Source | None) -> Files:
    """Return the uploads of each file field whose source is not None.

    Args:
        **sources: By field name: an array, a path, a directory, a list of paths, or a profile.
    """
    return {field: _convert_source(field, source) for field, source in sources.items() if source is not None}

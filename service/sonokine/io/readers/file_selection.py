"""Selection and ordering of the files of one sweep, among those of a request, a directory or an archive."""

import re
from collections import Counter
from operator import attrgetter
from pathlib import PureWindowsPath

from sonokine.core.errors import InvalidInputError
from sonokine.core.file_names import IGNORED_FILE_PATTERN, sort_by_name
from sonokine.core.uploads import Upload
from sonokine.io.readers.detached_data import attach_data_files
from sonokine.io.readers.detection import DICOM_FORMAT, detect_format
from sonokine.io.readers.error_handling import translate_decode_errors

DICOM_INDEX_NAME = "DICOMDIR"
MIN_SERIES_FILE_COUNT = 8  # Fewer files with a common name are not taken for a sweep of their own.
# The first of exactly two numbers, as in scan1_007, scan_1_007 or a_1_frame_7. In t_1_05 it could be part of a time.
SERIES_WORD_PATTERN = "(?:sweep|scan|series|sequence|clip|cine|video|run|trial)"
SERIES_NUMBER_PATTERN = re.compile(
    rf"\D*?(?:(?:[a-z]{{3}}|{SERIES_WORD_PATTERN}[_ -](?=\d\d?\D))(\d+)[_ -]|(\d+)[_ -]*[a-z]{{3}}\D*)\d+\D*"
)


def sort_data_files(uploads: list[Upload]) -> list[Upload]:
    """Return `uploads` in name order, without what file managers add, and with each header joined to its data."""
    data_files = [upload for upload in uploads if not IGNORED_FILE_PATTERN.search(upload.name.replace("\\", "/"))]
    return sort_by_name(attach_data_files(data_files), attrgetter("name"))


def select_sweep_files(name: str, uploads: list[Upload]) -> list[Upload]:
    """Return one cine, or the images of one sweep in name order.

    Args:
        name: A label for all of `uploads`. Messages give no path, as directories are often named after patients.
        uploads: Files under their real names, with or without directories.
    """
    files = sort_data_files(uploads)
    if any(PureWindowsPath(upload.name).name.upper() == DICOM_INDEX_NAME for upload in uploads):
        return _select_from_dicom_medium(name, files)
    if len(files) > 1 and not _is_dicom(files[0]):  # DICOM images state their series themselves.
        _check_single_series(name, [PureWindowsPath(file.name.casefold()) for file in files])
    return files


def _is_dicom(upload: Upload) -> bool:
    return isinstance(upload.data, bytes) and detect_format(upload.data) is DICOM_FORMAT


def _select_from_dicom_medium(name: str, files: list[Upload]) -> list[Upload]:
    """Return the only cine of a medium, or else its single images. Reports and viewer programs are left out."""
    from sonokine.io.readers.dicom import count_image_frames

    cines: list[Upload] = []
    images: list[Upload] = []
    for file in filter(_is_dicom, files):
        with translate_decode_errors(f"a file of {name}", DICOM_FORMAT.description):
            frame_count = count_image_frames(name, bytes(file.data))
        if frame_count:
            (cines if frame_count > 1 else images).append(file)
    if len(cines) > 1:
        raise InvalidInputError(
            f"{name} is a DICOM medium with {len(cines)} cines. Send the file of one cine.", code="multiple_series"
        )
    if not cines and not images:
        raise InvalidInputError(
            f"{name} has a DICOMDIR, but no image. Send the whole directory or its zip archive, or the cine alone.",
            code="no_pixel_data",
        )
    return cines or images


def _check_single_series(name: str, paths: list[PureWindowsPath]) -> None:
    directory_count = len({path.parent for path in paths})
    if 1 < directory_count < len(paths):  # One directory for each frame is one sweep.
        raise InvalidInputError(
            f"{name} holds files in {directory_count} directories. Send one sweep's images alone, in one directory.",
            code="multiple_series",
        )
    file_counts = Counter(_get_series_key(path.name) for path in paths)
    series_count = sum(count >= MIN_SERIES_FILE_COUNT for count in file_counts.values())
    if series_count > 1:
        raise InvalidInputError(
            f"The file names of {name} form {series_count} numbered series, so they are not one sweep. "
            "Send one sweep's images alone, with names that differ only in their frame number.",
            code="multiple_series",
        )


def _get_series_key(file_name: str) -> tuple[str, str | None]:
    """Return what the names of one series share: their letters, and the number of the series if they have one."""
    match = SERIES_NUMBER_PATTERN.fullmatch(file_name)
    return "".join(filter(str.isalpha, file_name)), match and (match[1] or match[2])

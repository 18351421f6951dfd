"""Headers whose data is in a second file (.mhd and .nhdr).

The name in a header is only ever compared with the names of the other uploads. No path is opened.
"""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

from sonokine.core import limits
from sonokine.core.errors import DecodeError, InvalidInputError
from sonokine.core.uploads import Upload
from sonokine.io.readers.detection import METAIMAGE_FORMAT, NRRD_FORMAT, detect_format
from sonokine.io.readers.metaimage import LAST_HEADER_LINE_PATTERN, MAX_HEADER_BYTES

METAIMAGE_SKIP_PATTERN = re.compile(rb"^HeaderSize *= *(?P<count>-?\d{1,12})\s*?\n", re.MULTILINE)
NRRD_END_PATTERN = re.compile(rb"\n\r?\n")
NRRD_DATA_FILE_PATTERN = re.compile(rb"^data ?file: *(?P<data_file>[^\r\n]*)\r?\n", re.MULTILINE)
NRRD_SKIP_PATTERN = re.compile(rb"^byte ?skip: *(?P<count>-?\d{1,12})\s*?\n", re.MULTILINE)
NRRD_LINE_SKIP_PATTERN = re.compile(rb"^line ?skip: *0*[1-9]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class _DetachedHeader:
    """A header that names a data file.

    Attributes:
        attached_text: The header as it would precede the data in a single file.
        data_name: The data file's name, as the header gives it.
        skipped_bytes: The length of the data file's own header. It is negative if the header does not state it.
    """

    attached_text: bytes
    data_name: str
    skipped_bytes: int


def attach_data_files(uploads: list[Upload]) -> list[Upload]:
    """Replace each detached header and its data file by the equivalent single file, under the header's name.

    Other uploads keep their order. A header that comes with no data file is returned as it is, and its reader
    refuses it.

    Args:
        uploads: The files of one field, under their real names, with or without directories.
    """
    if len(uploads) < 2:
        return uploads
    headers = {index: header for index, upload in enumerate(uploads) if (header := _parse_header(upload))}
    if not headers:
        return uploads
    candidates = {_get_path(upload.name): index for index, upload in enumerate(uploads) if index not in headers}
    joined = dict(enumerate(uploads))
    for index, header in headers.items():
        data_index = _find_data_file(uploads[index].name, header.data_name, candidates)
        if data_index is None:
            continue
        if joined.pop(data_index, None) is None:
            raise InvalidInputError(
                f"{uploads[index].name} names the same data file as another header. Give each data file its own name.",
                code="shared_data_file",
            )
        joined[index] = _join_files(uploads[index].name, header, uploads[data_index])
    return list(joined.values())


def _get_path(name: str) -> PureWindowsPath:
    """Return `name` as a path that accepts either separator, and compares without case."""
    return PureWindowsPath(name)


def _parse_header(upload: Upload) -> _DetachedHeader | None:
    if not isinstance(upload.data, bytes):
        return None
    file_format = detect_format(upload.data)
    if file_format is METAIMAGE_FORMAT:
        return _parse_metaimage_header(upload.data)
    return _parse_nrrd_header(upload.data) if file_format is NRRD_FORMAT else None


def _parse_metaimage_header(data: bytes) -> _DetachedHeader | None:
    last_line = LAST_HEADER_LINE_PATTERN.search(data, 0, MAX_HEADER_BYTES)
    if last_line is None or last_line["data_file"].upper() == b"LOCAL":
        return None
    text, skipped_bytes = _remove_skip_field(data[: last_line.start()], METAIMAGE_SKIP_PATTERN)
    return _DetachedHeader(text + b"ElementDataFile = LOCAL\n", _decode_name(last_line["data_file"]), skipped_bytes)


def _parse_nrrd_header(data: bytes) -> _DetachedHeader | None:
    end = NRRD_END_PATTERN.search(data, 0, MAX_HEADER_BYTES)
    text = data[: end.start() if end else MAX_HEADER_BYTES].rstrip() + b"\n"
    data_file_line = NRRD_DATA_FILE_PATTERN.search(text)
    if data_file_line is None:
        return None
    text, skipped_bytes = _remove_skip_field(NRRD_DATA_FILE_PATTERN.sub(b"", text), NRRD_SKIP_PATTERN)
    if NRRD_LINE_SKIP_PATTERN.search(text):
        skipped_bytes = -1
    return _DetachedHeader(text + b"\n", _decode_name(data_file_line["data_file"]), skipped_bytes)


def _remove_skip_field(text: bytes, pattern: re.Pattern[bytes]) -> tuple[bytes, int]:
    """Return `text` without the field that matches `pattern`, and that field's value or 0."""
    skip_field = pattern.search(text)
    return pattern.sub(b"", text), int(skip_field["count"]) if skip_field else 0


def _decode_name(name: bytes) -> str:
    return name.decode(errors="replace").strip()


def _find_data_file(header_name: str, data_name: str, candidates: dict[PureWindowsPath, int]) -> int | None:
    """Return the index of the upload beside the header that has `data_name`; or, after a rename, the header's stem."""
    header_path = _get_path(header_name)
    data_path = _get_path(data_name)
    paths = [header_path.parent / data_path, header_path.parent / data_path.name]
    paths += [
        header_path.parent / (header_path.stem + "".join(data_path.suffixes[-suffix_count:])) for suffix_count in (1, 2)
    ]
    return next((candidates[path] for path in paths if path in candidates), None)


def _join_files(name: str, header: _DetachedHeader, data_file: Upload) -> Upload:
    if header.skipped_bytes < 0:
        raise DecodeError(
            f"{name} does not give the offset of its data in bytes. Save it as one .mha or .nrrd file.",
            code="external_data",
        )
    data = data_file.data if isinstance(data_file.data, bytes) else data_file.data.tobytes()
    limits.check_decoded_size(name, len(data))
    return Upload(name, b"".join([header.attached_text, memoryview(data)[header.skipped_bytes :]]))

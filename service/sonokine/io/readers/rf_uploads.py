"""Grouping and ordering of the uploads of one RF field: headers with their data, sidecars, and one file per frame."""

import io
import re
import tarfile
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from sonokine.core import limits
from sonokine.core.errors import DecodeError, InvalidInputError
from sonokine.core.file_names import IGNORED_FILE_PATTERN, sort_by_name
from sonokine.core.uploads import Upload
from sonokine.io.readers.detached_data import attach_data_files
from sonokine.io.readers.detection import detect_format
from sonokine.io.readers.error_handling import translate_decode_errors

PAIR_NAME_TOKENS = (("pre", "post"), ("before", "after"))
TAR_SIGNATURE = re.compile(rb".{257}ustar", re.DOTALL)
MAX_TAR_MEMBER_COUNT = 64  # A Clarius package has about seven.
SIDECAR_NAME_PATTERN = re.compile(r"\.(ya?ml|tgc)$", re.IGNORECASE)
CLARIUS_NAME_PATTERN = re.compile(r"(?:^|[_/])(?P<data_type>rf|iq|env)\.raw(\.lzo)?$", re.IGNORECASE)
CLARIUS_DATA_TYPES = ("rf", "iq", "env")  # by preference
DATA_EXTENSION_PATTERN = re.compile(r"(\.raw)?(\.lzo)?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class RfUpload:
    """A file of frames, and the Clarius sidecar that came with it."""

    upload: Upload
    sidecar: Upload | None = None


def group_uploads(uploads: list[Upload]) -> list[RfUpload]:
    """Return the files of frames among `uploads`, in time order."""
    if not uploads:
        raise InvalidInputError("The list of frames is empty. Send at least two frames.", code="empty_input")
    uploads = [upload for upload in uploads if not IGNORED_FILE_PATTERN.search(upload.name)] or uploads
    if len(uploads) == 1 and _is_tar_archive(uploads[0]):
        return _unpack_clarius_package(uploads[0])
    return _attach_sidecars(attach_data_files(uploads))


def is_one_recording(uploads: list[Upload]) -> bool:
    """Return whether `uploads` are a data file and its header or sidecar."""
    if len(uploads) != 2:
        return False
    sidecar_count = sum(bool(SIDECAR_NAME_PATTERN.search(upload.name)) for upload in uploads)
    return sidecar_count == 1 or len(attach_data_files(uploads)) == 1


def is_named_pair(pre_name: str, post_name: str) -> bool:
    """Return whether the names differ only as pre and post, or as before and after."""
    pre_name = pre_name.lower()
    post_name = post_name.lower()
    return pre_name != post_name and any(
        post_name.replace(post_token, pre_token) == pre_name for pre_token, post_token in PAIR_NAME_TOKENS
    )


def _attach_sidecars(uploads: list[Upload]) -> list[RfUpload]:
    sidecars = {upload.name.lower(): upload for upload in uploads if SIDECAR_NAME_PATTERN.search(upload.name)}
    data_files = [upload for upload in uploads if upload.name.lower() not in sidecars] or uploads
    if len(data_files) == 1 and len(sidecars) == 1 and len(uploads) == 2 and not min(sidecars).endswith(".tgc"):
        return [RfUpload(data_files[0], *sidecars.values())]
    return [
        RfUpload(upload, sidecars.get(DATA_EXTENSION_PATTERN.sub(".yml", upload.name.lower(), count=1)))
        for upload in _sort_in_time_order(_select_clarius_data(data_files))
    ]


def _select_clarius_data(uploads: list[Upload]) -> list[Upload]:
    """Of a Clarius export, keep the best type of data, and only the unpacked form of a file that came in both."""
    matches = [match for upload in uploads if (match := CLARIUS_NAME_PATTERN.search(upload.name))]
    if len(matches) < len(uploads):
        return uploads
    data_types = [match["data_type"].lower() for match in matches]
    best_type = min(data_types, key=CLARIUS_DATA_TYPES.index)
    packed_names = {f"{upload.name}.lzo" for upload in uploads}
    return [
        upload
        for upload, data_type in zip(uploads, data_types, strict=True)
        if data_type == best_type and upload.name not in packed_names
    ]


def _sort_in_time_order(uploads: list[Upload]) -> list[Upload]:
    ordered = sort_by_name(uploads, lambda upload: upload.name)
    names = [upload.name for upload in ordered]
    if len(names) == 2 and is_named_pair(names[1], names[0]):  # "post" sorts before "pre", "after" before "before".
        return ordered[::-1]
    has_numbers = any(re.search(r"\d", PurePosixPath(name).stem) for name in names)
    if not has_numbers and names != [upload.name for upload in uploads]:
        raise InvalidInputError(
            f"The order of {names[0]} and the other files is ambiguous: their names are neither numbered nor in "
            "alphabetical order. Number them, or send two frames as pre and post.",
            code="ambiguous_frame_order",
        )
    return ordered


def _is_tar_archive(upload: Upload) -> bool:
    data = upload.data
    return isinstance(data, bytes) and bool(TAR_SIGNATURE.match(data)) and detect_format(data) is None


def _unpack_clarius_package(package: Upload) -> list[RfUpload]:
    with (
        translate_decode_errors(package.name, "a tar archive"),
        tarfile.open(fileobj=io.BytesIO(bytes(package.data)), mode="r:") as archive,
    ):
        members = [
            member
            for member in islice(archive, MAX_TAR_MEMBER_COUNT)
            if member.isfile() and not IGNORED_FILE_PATTERN.search(member.name)
        ]
        limits.check_decoded_size(package.name, sum(member.size for member in members))
        uploads = [
            Upload(member.name, file.read())
            for member in members
            if CLARIUS_NAME_PATTERN.search(member.name) or SIDECAR_NAME_PATTERN.search(member.name)
            if (file := archive.extractfile(member))
        ]
    data_files = [upload for upload in uploads if not SIDECAR_NAME_PATTERN.search(upload.name)]
    if not data_files or len(_select_clarius_data(data_files)) > 1:
        raise DecodeError(
            f"{package.name} is a tar archive, but not a Clarius package of one recording. Unpack it first.",
            code="unexpected_archive",
        )
    [source] = _attach_sidecars(uploads)
    # Members may be named after patients, so messages use the package's name.
    sidecar = source.sidecar and Upload(f"the .yml file in {package.name}", source.sidecar.data)
    return [RfUpload(Upload(package.name, source.upload.data), sidecar)]

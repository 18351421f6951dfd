"""Zip archives."""

import io
import zipfile
from collections.abc import Callable

from sonokine.core import limits
from sonokine.core.errors import DecodeError, TooLargeError
from sonokine.core.uploads import Upload
from sonokine.io.readers.detection import ZIP_FORMAT, detect_format
from sonokine.io.readers.error_handling import translate_decode_errors
from sonokine.io.readers.file_selection import sort_data_files

MAX_MEMBER_COUNT = 3 * limits.MAX_FILE_COUNT  # Leaves room for directories and for what file managers add.
# zipfile bounds how much it decompresses at a time for these two methods alone.
SUPPORTED_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
ENCRYPTED_FLAG = 0x1


def open_archive(name: str, data: bytes) -> zipfile.ZipFile:
    """Open a zip archive, after checking its member count and that each member can be decompressed safely."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    if len(members) > MAX_MEMBER_COUNT:
        raise TooLargeError(
            f"{name} holds {len(members)} entries; the limit is {limits.MAX_FILE_COUNT} files. Send fewer frames.",
            code="too_many_files",
        )
    for member in members:
        if member.compress_type not in SUPPORTED_COMPRESSION_METHODS or member.flag_bits & ENCRYPTED_FLAG:
            raise DecodeError(
                f"{name} is encrypted, or uses an unsupported compression method. "
                "Zip it again with Deflate and no password.",
                code="unsupported_compression",
            )
    return archive


def is_npz(archive: zipfile.ZipFile) -> bool:
    """Return whether every member of `archive` is a top-level npy file."""
    return all(member_name.endswith(".npy") and "/" not in member_name for member_name in archive.namelist())


def extract_files(
    upload: Upload, select_files: Callable[[list[Upload]], list[Upload]] = sort_data_files
) -> list[Upload]:
    """Return the files in a zip archive. For an npz or any other upload, return `[upload]`.

    Args:
        upload: Any file.
        select_files: Filters and orders the archive's members, which it gets under their real paths.
    """
    if not isinstance(upload.data, bytes) or detect_format(upload.data) is not ZIP_FORMAT:
        return [upload]
    with translate_decode_errors(upload.name, ZIP_FORMAT.description):
        archive = open_archive(upload.name, upload.data)
        members = [member for member in archive.infolist() if not member.is_dir()]
        if members and is_npz(archive):
            return [upload]
        limits.check_decoded_size(upload.name, sum(member.file_size for member in members))
        files = select_files([Upload(member.filename, read_member(archive, member)) for member in members])
    if not files:
        raise DecodeError(f"{upload.name} is an empty archive. Zip the frames again.", code="empty_archive")
    # Directories are often named after patients, so messages number the files instead.
    return [Upload(f"file {number} of {upload.name}", file.data) for number, file in enumerate(files, 1)]


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Decompress `member`, never past the size that it declares."""
    with archive.open(member) as file:
        return file.read(member.file_size)

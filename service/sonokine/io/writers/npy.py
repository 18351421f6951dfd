"""NumPy's npy and npz formats, written without copying the arrays.

`numpy.savez` copies every array three times, which slows the default strain request by more than 5 %
(benchmarks/npz_writer.py).
"""

import io
import struct
from collections.abc import Mapping

import numpy as np
from numpy.lib import format as npy_format
from zlib_ng import zlib_ng

from sonokine.core.arrays import Array
from sonokine.core.parallel import parallel_map
from sonokine.io.writers.base import Chunks, view_bytes

# The records are those of PKWARE's APPNOTE.TXT, in the sections given. "x" is a zero byte, for a field left unset.
# 4.3.7: version needed, (flags, compression, time), date, CRC-32, both sizes, name length, (extra field length).
MEMBER_FIELDS = struct.Struct("<H6xH3IH2x")
# 4.3.12: signature, version made by, MEMBER_FIELDS, (comment length, disk, attributes), offset of the local header.
DIRECTORY_ENTRY = struct.Struct(f"<4sH{MEMBER_FIELDS.size}s10xI")
# 4.3.16: signature, (disks), member count on this disk and in all, directory size and offset, (comment length).
DIRECTORY_END = struct.Struct("<4s4x2H2I2x")
LOCAL_HEADER_SIGNATURE = b"PK\3\4"
DIRECTORY_ENTRY_SIGNATURE = b"PK\1\2"
DIRECTORY_END_SIGNATURE = b"PK\5\6"
ZIP_VERSION = 20  # 2.0
ZIP_EPOCH_DATE = 0x21  # 1980-01-01, so that equal arrays give equal files


def write_npy(values: Array) -> Chunks:
    """Encode `values` as an npy file in C order."""
    values = np.require(values, requirements="C")
    header = io.BytesIO()
    npy_format.write_array_header_1_0(header, npy_format.header_data_from_array_1_0(values))
    return [header.getvalue(), view_bytes(values)]


def write_npz(arrays: Mapping[str, Array]) -> Chunks:
    """Encode `arrays`, of under 4 GiB in all, as an uncompressed zip of npy files."""
    members = [write_npy(values) for values in arrays.values()]
    checksums = parallel_map(_compute_checksum, members)
    chunks: Chunks = []
    directory = b""
    offset = 0
    for name, member, checksum in zip(arrays, members, checksums, strict=True):
        file_name = f"{name}.npy".encode()
        size = sum(map(len, member))
        fields = MEMBER_FIELDS.pack(ZIP_VERSION, ZIP_EPOCH_DATE, checksum, size, size, len(file_name))
        local_header = LOCAL_HEADER_SIGNATURE + fields + file_name
        chunks += [local_header, *member]
        directory += DIRECTORY_ENTRY.pack(DIRECTORY_ENTRY_SIGNATURE, ZIP_VERSION, fields, offset) + file_name
        offset += len(local_header) + size
    directory_end = DIRECTORY_END.pack(DIRECTORY_END_SIGNATURE, len(members), len(members), len(directory), offset)
    return [*chunks, directory, directory_end]


def _compute_checksum(chunks: Chunks) -> int:
    checksum = 0
    for chunk in chunks:
        checksum = zlib_ng.crc32(chunk, checksum)
    return checksum

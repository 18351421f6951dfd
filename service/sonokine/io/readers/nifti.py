"""NIfTI-1 and NIfTI-2, plain or gzipped."""

import io
import math

import nibabel
import numpy as np
from zlib_ng import gzip_ng

from sonokine.core import limits
from sonokine.core.errors import DecodeError
from sonokine.io.readers.base import FileContents
from sonokine.io.readers.binary import MAX_TRAILING_BYTES, decode_array
from sonokine.io.readers.diagnostics import suppress_diagnostics

GZIP_SIGNATURE = b"\x1f\x8b"
NIFTI1_MAGIC_FIELD = slice(344, 348)
NIFTI2_MAGIC_FIELD = slice(4, 8)
MM_PER_UNIT = {"meter": 1000, "micron": 0.001}


@suppress_diagnostics()
def read_nifti(name: str, data: bytes) -> FileContents:
    """Read a NIfTI file. Its one array has the slowest axis first, and a last axis for channels if it is in colour."""
    stream = io.BytesIO(data)
    with gzip_ng.open(stream) if data.startswith(GZIP_SIGNATURE) else stream as file:
        header = _parse_header(name, file.read(nibabel.Nifti2Header.sizeof_hdr))
        shape = tuple(int(length) for length in reversed(header.get_data_shape()))
        dtype = header.get_data_dtype()
        byte_count = math.prod(shape) * dtype.itemsize
        limits.check_decoded_size(name, header.get_data_offset() + byte_count)
        file.seek(header.get_data_offset())
        # One byte more than is allowed, so that `decode_array` detects excess data.
        payload = file.read(byte_count + MAX_TRAILING_BYTES + 1)
    values = decode_array(name, payload, shape, dtype)
    if dtype.names:  # RGB or RGBA records
        values = values.view(np.uint8).reshape(*shape, -1)
    spatial_unit, _ = header.get_xyzt_units()
    mm_per_unit = MM_PER_UNIT.get(spatial_unit, 1)
    axis_spacings = [mm_per_unit * float(spacing) for spacing in header.get_zooms()]
    return FileContents.from_volume(values, axis_spacings, header={})


def _parse_header(name: str, leading_bytes: bytes) -> nibabel.Nifti1Header:
    if b"n+2" in leading_bytes[NIFTI2_MAGIC_FIELD]:
        return nibabel.Nifti2Header(leading_bytes[: nibabel.Nifti2Header.sizeof_hdr])
    if b"n+1" in leading_bytes[NIFTI1_MAGIC_FIELD]:
        return nibabel.Nifti1Header(leading_bytes[: nibabel.Nifti1Header.sizeof_hdr])
    raise DecodeError(f"{name} is gzipped, but not NIfTI. Decompress it first.", code="unsupported_format")

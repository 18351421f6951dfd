"""MetaImage with its data in the same file (.mha).

ITK's reader is not used, because it takes only paths, and follows the paths in a header.
"""

import re

import numpy as np

from sonokine.core.limits import MIB
from sonokine.io.readers.base import FileContents, Header
from sonokine.io.readers.binary import decode_array
from sonokine.io.readers.error_handling import create_external_data_error

DTYPES_BY_ELEMENT_TYPE = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
    "LONG": "i4",
    "ULONG": "u4",
    "LONG_LONG": "i8",
    "ULONG_LONG": "u8",
    "FLOAT": "f4",
    "DOUBLE": "f8",
}
LAST_HEADER_LINE_PATTERN = re.compile(rb"^ElementDataFile *= *(?P<data_file>[^\r\n]*?) *(\r?\n|\Z)", re.MULTILINE)
MAX_HEADER_BYTES = 32 * MIB  # A tracked sequence has several header lines for each frame.


def read_metaimage(name: str, data: bytes) -> FileContents:
    """Read a MetaImage file. Its one array has the slowest axis first, and a last axis for channels."""
    last_line = LAST_HEADER_LINE_PATTERN.search(data, 0, MAX_HEADER_BYTES)
    if last_line is None:
        raise ValueError("the header has no ElementDataFile line")
    if last_line["data_file"].upper() != b"LOCAL":
        raise create_external_data_error(name, "Send that file with it, or save it as one .mha file.")
    header = _parse_header(data[: last_line.start()])

    axis_lengths = [int(length) for length in header["DimSize"].split()]
    channel_count = int(header.get("ElementNumberOfChannels", 1))
    shape = (*reversed(axis_lengths), channel_count)
    is_big_endian = _get_flag(header, "BinaryDataByteOrderMSB") or _get_flag(header, "ElementByteOrderMSB")
    byte_order = ">" if is_big_endian else "<"
    element_type = header["ElementType"].removeprefix("MET_").removesuffix("_ARRAY")  # The suffix marks channels.
    dtype = np.dtype(byte_order + DTYPES_BY_ELEMENT_TYPE[element_type])

    payload = memoryview(data)[last_line.end() :]
    values = decode_array(name, payload, shape, dtype, compressed=_get_flag(header, "CompressedData"))
    axis_spacings = [float(spacing) for spacing in header.get("ElementSpacing", "").split()]
    return FileContents.from_volume(values, axis_spacings, header)


def _parse_header(header_bytes: bytes) -> Header:
    header = {}
    for line in header_bytes.decode("latin-1").splitlines():
        key, _, value = line.partition("=")
        header[key.strip()] = value.strip()
    return header


def _get_flag(header: Header, key: str) -> bool:
    return header.get(key, "").lower() == "true"

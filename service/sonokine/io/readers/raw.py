"""Raw binary, whose layout the options describe."""

import math

import numpy as np

from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.rf_input import RfInputOptions
from sonokine.io.readers.base import UNNAMED_ARRAY, FileContents, LazyArray, format_shape
from sonokine.io.readers.binary import decode_frames


def read_raw_binary(name: str, data: bytes, options: RfInputOptions) -> FileContents:
    """Return the array that the `raw_` options describe, without copying it."""
    if not (options.raw_shape and options.raw_type):
        raise InvalidInputError(
            "Raw binary needs both raw_shape and raw_type.",
            code="incomplete_raw_layout",
            field="raw_type" if options.raw_shape else "raw_shape",
        )
    dtype = np.dtype(options.raw_type).newbyteorder("<")
    header_bytes = options.raw_frame_header_bytes
    frame_axis_count = 3 if options.iq_layout == "last-axis" else 2
    has_frame_headers = header_bytes > 0 and len(options.raw_shape) > frame_axis_count
    shape = options.raw_shape if has_frame_headers else (1, *options.raw_shape)
    expected_bytes = math.prod(shape) * dtype.itemsize + shape[0] * header_bytes
    payload = memoryview(data)[options.raw_offset_bytes :]
    if len(payload) != expected_bytes:
        raise InvalidInputError(
            f"{name} holds {len(payload)} bytes after raw_offset_bytes={options.raw_offset_bytes}, but "
            f"raw_shape={format_shape(options.raw_shape)}, raw_type={options.raw_type} and "
            f"raw_frame_header_bytes={header_bytes} need {expected_bytes}. Check all four.",
            code="raw_size_mismatch",
            field="raw_shape",
        )
    values = decode_frames(name, payload, shape, dtype, header_bytes).reshape(options.raw_shape)
    return FileContents({UNNAMED_ARRAY: LazyArray.from_array(values)}, frames_first=has_frame_headers)

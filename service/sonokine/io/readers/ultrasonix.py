"""Ultrasonix RF (.rf), laid out as the maker's RPread reads it."""

import struct
from typing import NamedTuple

import numpy as np

from sonokine.io.readers.base import UNNAMED_ARRAY, FileContents, LazyArray
from sonokine.io.readers.binary import decode_frames

# Of 19 int32: type, frames, lines, samples, bits; four corners, probe and transmit frequency; sampling rate, frame
# rate; line density and an extra value.
HEADER = struct.Struct("<4x3I4x40x2I8x")
FRAME_TAG_BYTES = 4  # Software before version 6 writes a frame number before each frame.
SAMPLE_TYPE = np.dtype("<i2")


class _Header(NamedTuple):
    frame_count: int
    line_count: int
    sample_count: int
    sampling_hz: int
    frame_rate_hz: int


def read_ultrasonix(name: str, data: bytes) -> FileContents:
    """Read an RF file. Its one array is (frame, sample, line). The header does not give the distance between lines."""
    header = _Header(*HEADER.unpack_from(data))
    shape = (header.frame_count, header.line_count, header.sample_count)
    payload = memoryview(data)[HEADER.size :]
    untagged_bytes = header.frame_count * header.line_count * header.sample_count * SAMPLE_TYPE.itemsize
    tag_bytes = 0 if len(payload) == untagged_bytes else FRAME_TAG_BYTES
    frames = decode_frames(name, payload, shape, SAMPLE_TYPE, tag_bytes)
    return FileContents(
        {UNNAMED_ARRAY: LazyArray.from_array(frames.swapaxes(1, 2))},
        frames_first=True,
        rf_metadata={"depth_axis": 0, "sampling_mhz": header.sampling_hz / 1e6, "frame_rate_hz": header.frame_rate_hz},
    )

"""Size-checked decoding of the binary data that follows a header."""

import math
from typing import Any

import numpy as np
from zlib_ng import zlib_ng

from sonokine.core import limits
from sonokine.core.arrays import Array

ZLIB_OR_GZIP_WINDOW_BITS = 32 + zlib_ng.MAX_WBITS  # zlib's flag for detecting either header.
MAX_TRAILING_BYTES = 2  # A final line break is harmless.


def decompress_exactly(name: str, stream: bytes | memoryview, byte_count: int) -> bytes:
    """Decompress a zlib or gzip `stream` that must hold `byte_count` bytes, without ever allocating for more."""
    limits.check_decoded_size(name, byte_count)
    decompressor = zlib_ng.decompressobj(wbits=ZLIB_OR_GZIP_WINDOW_BITS)
    decompressed = decompressor.decompress(stream, byte_count + 1)
    if len(decompressed) != byte_count or not decompressor.eof:
        raise ValueError("the stream does not have its declared size")
    return decompressed


def decode_array(
    name: str, payload: bytes | memoryview, shape: tuple[int, ...], dtype: np.dtype[Any], *, compressed: bool = False
) -> Array:
    """Return the row-major array in `payload`, as a read-only view where it is not compressed.

    Args:
        name: The file's name, for error messages.
        payload: Everything after the header.
        shape: The shape that the header declares.
        dtype: The type that the header declares.
        compressed: Whether `payload` is a zlib or gzip stream.
    """
    element_count = math.prod(shape)
    byte_count = element_count * dtype.itemsize
    limits.check_decoded_size(name, byte_count)
    if min(shape, default=0) < 0:
        raise ValueError("the header declares a negative length")
    if compressed:
        payload = decompress_exactly(name, payload, byte_count)
    elif len(payload) > byte_count + MAX_TRAILING_BYTES:
        raise ValueError("the payload is longer than the header declares")
    return np.frombuffer(payload, dtype, element_count).reshape(shape)


def decode_frames(
    name: str, payload: memoryview, shape: tuple[int, ...], dtype: np.dtype[Any], frame_header_bytes: int
) -> Array:
    """Return a read-only view of the frames in `payload`, each of which follows a header of its own.

    Args:
        name: The file's name, for error messages.
        payload: Everything after the file's header.
        shape: The row-major shape that the file declares, with the frame axis first.
        dtype: The type that the file declares.
        frame_header_bytes: The length of each frame's header.
    """
    frame_count, *frame_shape = shape
    record_bytes = frame_header_bytes + math.prod(frame_shape) * dtype.itemsize
    records = decode_array(name, payload, (frame_count, record_bytes), np.dtype(np.uint8))
    return records[:, frame_header_bytes:].view(dtype).reshape(shape)

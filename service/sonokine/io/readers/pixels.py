"""Size limits and colour conversion for B-mode frames, whatever their format."""

import math

import cv2
import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import TooLargeError

RGB_CHANNEL_COUNT = 3
RGBA_CHANNEL_COUNT = 4


def check_frame_limits(name: str, shape: tuple[int, ...], bytes_per_pixel: int = 1) -> None:
    """Raise TooLargeError if `shape`, (frame, row, column), exceeds a limit. Call this before decoding any pixel."""
    frame_count, row_count, column_count = shape
    if max(row_count, column_count) > limits.MAX_IMAGE_SIDE:
        raise TooLargeError(
            f"{name} is {row_count} by {column_count} pixels; the limit is {limits.MAX_IMAGE_SIDE} a side. Crop it.",
            code="image_too_large",
        )
    if frame_count > limits.MAX_SWEEP_FRAMES:
        raise TooLargeError(
            f"{name} exceeds the limit of {limits.MAX_SWEEP_FRAMES} frames. Send a shorter clip.",
            code="too_many_frames",
        )
    limits.check_decoded_size(name, math.prod(shape) * bytes_per_pixel)


def convert_to_grayscale(colour_frame: Array) -> Array:
    """Return the luminance of an RGB or RGBA frame, (row, column, channel): uint8 for uint8, and otherwise float32."""
    rgb = colour_frame[..., :RGB_CHANNEL_COUNT]
    if rgb.dtype != np.uint8:
        rgb = rgb.astype(np.float32)
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2GRAY))

"""Convert frames to the input of a hip model."""

import math

import cv2
import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array, Float32
from sonokine.hip_dysplasia.network_interface import ORIENTATION_COUNT, SIZE_MULTIPLE

ROTATION_COUNT = ORIENTATION_COUNT // 2


def compute_resized_shape(shape: tuple[int, ...], long_side: int, aspect_ratio: float = 1.0) -> tuple[int, int]:
    """Return the rows and columns that `prepare_frames` fills, for frames of `shape` (row, column)."""
    row_count, column_count = shape
    width = column_count * aspect_ratio
    scale = long_side / max(row_count, width)
    return max(1, round(row_count * scale)), max(1, round(width * scale))


def prepare_frames(frames: Array, long_side: int, aspect_ratio: float = 1.0) -> Float32:
    """Resize frames to square pixels, and pad them with black at the right and the bottom.

    Args:
        frames: Grey levels, uint8, shape (frame, row, column).
        long_side: The number of pixels along the longer side of the result, before padding.
        aspect_ratio: The spacing of the columns of `frames` over that of its rows.

    Returns:
        Values from 0 to 1, shape (frame, 1, row, column), with sides that are multiples of `SIZE_MULTIPLE`.
    """
    row_count, column_count = compute_resized_shape(frames.shape[1:], long_side, aspect_ratio)
    padded_shape = [math.ceil(side / SIZE_MULTIPLE) * SIZE_MULTIPLE for side in (row_count, column_count)]
    is_reduction = row_count * column_count < frames[0].size
    interpolation = cv2.INTER_AREA if is_reduction else cv2.INTER_LINEAR
    images = np.zeros((len(frames), 1, *padded_shape), np.float32)
    for image, frame in zip(images, frames, strict=True):
        image[0, :row_count, :column_count] = cv2.resize(frame, (column_count, row_count), interpolation=interpolation)
    images /= MAX_GREY_LEVEL
    return images


def apply_orientation(images: Array, orientation: int) -> Array:
    """Return a view of `images`, shape (..., row, column), mirrored if `orientation` is 4 or more and then rotated.

    The rotation is `orientation` quarter turns anticlockwise.
    """
    mirrored = images[..., ::-1] if orientation >= ROTATION_COUNT else images
    return np.rot90(mirrored, orientation % ROTATION_COUNT, axes=(-2, -1))


def undo_orientation(images: Array, orientation: int) -> Array:
    """Return the inverse of `apply_orientation`. A reflection is its own inverse."""
    return apply_orientation(images, orientation if orientation >= ROTATION_COUNT else -orientation % ROTATION_COUNT)

"""Array types and indexing helpers that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonokine.core.errors import InvalidInputError

type Array = NDArray[Any]
type Float32 = NDArray[np.float32]
type Box = tuple[int, int, int, int]  # top, bottom, left, right; bottom and right are exclusive

MAX_GREY_LEVEL = 255
MIN_WINDOW_SIDE = 2


def crop_window(image: Array, box: Box, field: str) -> Array:
    """Return the part of `image` inside `box`.

    Args:
        image: Shape (..., row, column).
        box: The window that a user requested.
        field: The option that holds `box`, for the error.

    Raises:
        InvalidInputError: If `box` is too small or exceeds the image.
    """
    top, bottom, left, right = box
    row_count, column_count = image.shape[-2:]
    if not (top + MIN_WINDOW_SIDE <= bottom <= row_count and left + MIN_WINDOW_SIDE <= right <= column_count):
        raise InvalidInputError(
            f"{field}={top},{bottom},{left},{right} must be top,bottom,left,right, at least {MIN_WINDOW_SIDE} apart "
            f"and within {row_count} by {column_count}.",
            code="window_out_of_range",
            field=field,
        )
    return image[..., top:bottom, left:right]


def make_index_grid(image: Array) -> tuple[Float32, Float32]:
    """Return the row indices, shape (row, 1), and the column indices, shape (column,), of a 2D `image`."""
    row_count, column_count = image.shape[:2]
    return np.arange(row_count, dtype=np.float32)[:, None], np.arange(column_count, dtype=np.float32)

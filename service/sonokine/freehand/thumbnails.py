"""Small copies of frames, which keep the anatomy and average out noise and speckle."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from sonokine.core.arrays import Array

THUMBNAIL_SHAPE = (32, 32)


def create_thumbnail(image: Array) -> Array:
    """Return the area average of the uint8 `image`, which is no smaller: float32, shape THUMBNAIL_SHAPE."""
    # An integral image is several times faster than OpenCV's area interpolation at a fractional scale.
    # Its 32-bit sums may wrap, which leaves their differences exact.
    corner_indices, cell_areas = _locate_cells(*image.shape)
    corner_sums = cv2.integral(image, sdepth=cv2.CV_32S).take(corner_indices)
    band_sums = corner_sums[1:] - corner_sums[:-1]
    return ((band_sums[:, 1:] - band_sums[:, :-1]) / cell_areas).astype(np.float32)


def create_thumbnails(frames: Array, indices: Iterable[int]) -> Array:
    """Return the thumbnails of `frames` at `indices`, shape (index, row, column)."""
    return np.array([create_thumbnail(frames[index]) for index in indices])


@lru_cache
def _locate_cells(row_count: int, column_count: int) -> tuple[Array, Array]:
    """Return the flat indices of the cells' corners in an integral image, and the cells' areas."""
    row_edges, column_edges = (
        np.linspace(0, pixel_count, cell_count + 1).round().astype(int)
        for pixel_count, cell_count in zip((row_count, column_count), THUMBNAIL_SHAPE, strict=True)
    )
    corner_indices = row_edges[:, None] * (column_count + 1) + column_edges
    return corner_indices, np.outer(np.diff(row_edges), np.diff(column_edges))

"""Thumbnails are area averages, at every frame size."""

import numpy as np

from sonokine.core.limits import MAX_IMAGE_SIDE
from sonokine.freehand.thumbnails import THUMBNAIL_SHAPE, create_thumbnail


def test_thumbnail_is_the_mean_of_each_cell():
    row_count, column_count = THUMBNAIL_SHAPE
    cells = np.random.default_rng(0).integers(256, size=(row_count, 3, column_count, 5), dtype=np.uint8)
    thumbnail = create_thumbnail(cells.reshape(3 * row_count, -1))
    np.testing.assert_allclose(thumbnail, cells.mean(axis=(1, 3)), rtol=1e-6)


def test_thumbnail_of_the_largest_white_frame_is_white():
    frame = np.full((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE), 255, np.uint8)
    np.testing.assert_array_equal(create_thumbnail(frame), np.full(THUMBNAIL_SHAPE, 255))

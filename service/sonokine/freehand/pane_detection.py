"""Separate the panes of a screen that shows two or more live images."""

import cv2
import numpy as np

from sonokine.core.arrays import Array

MIN_PANE_AREA_FRACTION = 0.2  # of all the panes' area
NEAR_FIELD_FRACTION = 0.1  # of the depth
MIN_NEAR_FIELD_CONTRAST = 8  # grey levels
# Duplicate panes are compared on every few rows or columns, at their full resolution in the other direction.
COMPARED_LINE_COUNT = 16
MAX_GAP_FRACTION = 0.2  # of the extent of both panes
MAX_DIFFERENCE = 10  # grey levels; clipping keeps a colour box in one pane from dominating
MIN_DUPLICATE_CORRELATION = 0.6
MIN_PANE_SIDE = 48  # pixels


def split_panes(image_mask: Array, samples: Array, mean_level: Array) -> list[Array]:
    """Return a mask for each pane, from left to right or from top to bottom.

    Args:
        image_mask: The pixels of all live images: uint8 and not empty, shape (row, column).
        samples: Two or more frames from across the sweep, uint8, shape (frame, row, column).
        mean_level: Their mean, shape (row, column).
    """
    panes = _split_at_gaps(image_mask, mean_level)
    return panes if len(panes) > 1 else _split_duplicates(image_mask, samples)


def _split_at_gaps(image_mask: Array, mean_level: Array) -> list[Array]:
    """Split at the runs of empty columns, except for shadows, which have the near field of the image above them."""
    _, top, _, row_count = cv2.boundingRect(image_mask)
    near_field = mean_level[max(0, top - 1) : top + max(1, round(NEAR_FIELD_FRACTION * row_count))]
    has_near_field = near_field.max(axis=0) > mean_level.min() + MIN_NEAR_FIELD_CONTRAST
    column_areas = image_mask.sum(axis=0, dtype=np.int32)
    column_labels = np.cumsum((column_areas == 0) & ~has_near_field)
    areas = np.bincount(column_labels, column_areas)
    pane_labels = np.flatnonzero(areas >= MIN_PANE_AREA_FRACTION * areas.sum())
    return [image_mask * (column_labels == label) for label in pane_labels]


def _split_duplicates(image_mask: Array, samples: Array) -> list[Array]:
    """Split into two panes that show the same changes, as B-mode beside or above its own colour mode does."""
    left, top, column_count, row_count = cv2.boundingRect(image_mask)
    box = np.s_[top : top + row_count, left : left + column_count]
    change = samples[len(samples) // 2][box].astype(np.float32) - samples[0][box]
    rows, columns = np.ogrid[: image_mask.shape[0], : image_mask.shape[1]]
    for lines, positions in ((change, columns - left), (change.T, rows - top)):
        offset = _find_duplicate_offset(lines[:: max(1, len(lines) // COMPARED_LINE_COUNT)])
        if offset:
            return [image_mask * (positions < lines.shape[1] - offset), image_mask * (positions >= offset)]
    return [image_mask]


def _find_duplicate_offset(lines: Array) -> int | None:
    """Return the offset at which the end of `lines`, shape (line, position), repeats their start, if there is one."""
    length = lines.shape[1]
    if length < 2 * MIN_PANE_SIDE:
        return None
    # Differences remove layers and changes of gain, which are alike across a single image.
    detail = np.diff(lines, axis=1).clip(-MAX_DIFFERENCE, MAX_DIFFERENCE)
    offsets = np.arange(length // 2, round(length * (1 + MAX_GAP_FRACTION) / 2))
    power = (np.abs(np.fft.rfft(detail, 2 * length)) ** 2).sum(axis=0)
    covariances = np.fft.irfft(power)[offsets]
    offset = int(offsets[covariances.argmax()])
    norm_product = np.linalg.norm(detail[:, :-offset]) * np.linalg.norm(detail[:, offset:])
    return offset if covariances.max() > MIN_DUPLICATE_CORRELATION * norm_product else None

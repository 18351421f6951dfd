"""What the readers of B-mode formats return beside their frames."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array, Box
from sonokine.core.warnings import ResultWarning
from sonokine.io.readers.base import FileContents

LIVE_CHANGE_FRACTION = 0.25  # A region is live if it changes at least this fraction as much as the most active one.
CHANGE_SAMPLE_FRAMES = 16
CHANGE_SAMPLE_STRIDE = 4


@dataclass(frozen=True, slots=True)
class ImageRegion:
    """An ultrasound image that a file declares within its frames.

    Attributes:
        box: Its position.
        spacing_mm: The spacing of its rows and of its columns, or None if that is invalid.
    """

    box: Box
    spacing_mm: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class CineContents(FileContents):
    """The contents of a DICOM, video or image file.

    Attributes:
        regions: The declared tissue regions, largest first.
        pixel_aspect_ratio: The spacing of columns over that of rows.
        get_colour_mask: Returns `Sweep.colour_mask`, once the frames are loaded.
        warnings: The faults that did not prevent decoding.
    """

    regions: tuple[ImageRegion, ...] = ()
    pixel_aspect_ratio: float = 1.0
    get_colour_mask: Callable[[], Array | None] = lambda: None
    warnings: tuple[ResultWarning, ...] = ()


def select_live_region(regions: tuple[ImageRegion, ...], frames: Array, crop: Box | None) -> ImageRegion:
    """Return the region that holds the centre of `crop`, or else the first one that is not frozen.

    Args:
        regions: At least one region, in order of preference.
        frames: Shape (frame, row, column).
        crop: The user's option.
    """
    if crop:
        regions = tuple(region for region in regions if _contains_centre(region.box, crop)) or regions
    if len(regions) == 1 or len(frames) == 1:
        return regions[0]
    changes = np.array([_measure_change(frames, region.box) for region in regions])
    return regions[np.argmax(changes >= LIVE_CHANGE_FRACTION * changes.max())]


def _contains_centre(box: Box, inner_box: Box) -> bool:
    top, bottom, left, right = box
    row, column = np.reshape(inner_box, (2, 2)).mean(axis=1)
    return bool(top <= row < bottom and left <= column < right)


def _measure_change(frames: Array, box: Box) -> float:
    """Return the mean absolute change inside `box`, between frames sampled from the whole cine."""
    top, bottom, left, right = box
    frame_stride = max(1, len(frames) // CHANGE_SAMPLE_FRAMES)
    samples = frames[::frame_stride, top:bottom:CHANGE_SAMPLE_STRIDE, left:right:CHANGE_SAMPLE_STRIDE]
    return float(np.abs(np.diff(samples.astype(np.float32), axis=0)).mean())

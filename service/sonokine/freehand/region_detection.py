"""Find the ultrasound image among the text, rulers and borders of a screen capture: it is the part that changes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from sonokine.core.arrays import Array, Box
from sonokine.freehand.noise_detection import find_noise_pixels
from sonokine.freehand.pane_detection import split_panes

SAMPLED_PAIR_COUNT = 16
REPEAT_SAMPLING_ROW_COUNT = 12  # repeated frames are identified on at least this many rows
KERNELS_PER_SIDE = 40  # morphological kernels are this many times smaller than the shorter side of the image

# Compression makes static text flicker slightly, so activity thresholds are fractions of the typical activity.
TYPICAL_ACTIVITY_QUANTILE = 0.9
MIN_MOVING_ACTIVITY = 0.06
MAX_BRIGHT_TEXT_ACTIVITY = 0.15
MAX_FAINT_TEXT_ACTIVITY = 0.02
# Contrasts are in grey levels.
MIN_BRIGHT_TEXT_CONTRAST = 100
MIN_FAINT_TEXT_CONTRAST = 25
MIN_NEAR_FIELD_CONTRAST = 2

MIN_SATURATED_LEVEL = 230  # a video's white is 235
MIN_UNCOLOURED_AREA = 0.15  # of the moving pixels; colour is excluded only if this much remains to be measured
PANE_AREA_TOLERANCE = 0.1  # the first pane is selected unless another is larger by this fraction

# A connected component belongs to the image if its area is at least this fraction of the largest component's.
MIN_COMPONENT_AREA = 0.25
MIN_ALIGNED_COMPONENT_AREA = 0.04  # for one directly above or below the largest
MAX_STATIC_NEAR_FIELD = 0.15  # ring-down and gel may fill this fraction of the depth without changing


@dataclass(frozen=True, slots=True)
class Region:
    """A rectangle of a frame, and the pixels in it that show moving tissue.

    Attributes:
        top: The index of the first row.
        left: The index of the first column.
        row_count: The number of rows.
        column_count: The number of columns.
        moving: Boolean, shape (rows, columns); false on overlays, outside a sector, in shadow and in a colour box.
        outline: Boolean, shape (rows, columns); the convex hull of the ultrasound image, with its static near field.
        pane_count: The number of live images on the screen, of which this is one.
    """

    top: int
    left: int
    row_count: int
    column_count: int
    moving: Array
    outline: Array
    pane_count: int = 1

    @classmethod
    def create_empty(cls, rectangle: tuple[int, int, int, int]) -> Self:
        """Return a region with no moving pixels, from (top, left, rows, columns)."""
        top, left, rows, columns = rectangle
        empty_mask = np.zeros((rows, columns), bool)
        return cls(top, left, rows, columns, empty_mask, empty_mask)

    @property
    def box(self) -> Box:
        """The bounds as (top, bottom, left, right)."""
        return self.top, self.top + self.row_count, self.left, self.left + self.column_count

    def crop_images(self, images: Array) -> Array:
        """Return a view of this region of `images`, shape (..., row, column)."""
        top, bottom, left, right = self.box
        return images[..., top:bottom, left:right]


def find_region(
    frames: Array, search_area: Region | None = None, keep_bounds: bool = False, colour_mask: Array | None = None
) -> Region | None:
    """Detect the ultrasound region of a cine.

    Args:
        frames: Grey levels, uint8, shape (frame, row, column), with two or more frames.
        search_area: The rectangle to search; the whole frame by default.
        keep_bounds: Take `search_area` as the region, and only find the moving pixels in it.
        colour_mask: The pixels that are coloured in any frame, Boolean, shape (row, column).

    Returns:
        The region in the pixels of `frames`, or None if nothing moves.
    """
    _, row_count, column_count = frames.shape
    area = search_area or Region.create_empty((0, 0, row_count, column_count))
    samples = _sample_frames(area.crop_images(frames))
    activity, mean_level = _measure_activity(samples)
    is_grey = np.ones(activity.shape, bool) if colour_mask is None else ~area.crop_images(colour_mask)
    activity[find_noise_pixels(activity, mean_level, samples)] = 0
    changing, moving = _find_moving_pixels(activity, mean_level, is_grey)

    # Opening removes clocks, counters and traces.
    kernel_side = _compute_kernel_side(changing, minimum=3)
    kernel = np.ones((kernel_side, kernel_side), np.uint8)
    solid = changing if keep_bounds else cv2.morphologyEx(changing, cv2.MORPH_OPEN, kernel)
    if not solid.any():
        return None
    panes = [solid] if keep_bounds else split_panes(_select_image_components(solid), samples, mean_level)
    image_mask = _select_pane(panes, is_grey)
    hull = fill_convex_hull(image_mask)
    # A clock may run in a corner of the bounding box, beside a sector.
    moving &= cv2.dilate(hull, kernel, iterations=2) > 0
    _add_static_near_field(hull, image_mask, mean_level, kernel_side)

    left, top, columns, rows = (0, 0, area.column_count, area.row_count) if keep_bounds else cv2.boundingRect(hull)
    box = np.s_[top : top + rows, left : left + columns]
    outline = fill_convex_hull(_add_saturated_echoes(hull[box] | moving[box], mean_level[box], kernel)) > 0
    moving = _exclude_colour(moving[box], ~is_grey[box])
    return Region(area.top + top, area.left + left, rows, columns, moving, outline, len(panes))


def fill_convex_hull(mask: Array) -> Array:
    """Return a uint8 image that is 1 within the convex hull of the non-empty `mask`, and 0 elsewhere."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.convexHull(np.concatenate(contours))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull, 1)


def _sample_frames(frames: Array) -> Array:
    """Return frames spaced evenly over the sweep. Repeated frames do not change the selection."""
    subsampled = frames[:, :: max(1, frames.shape[1] // REPEAT_SAMPLING_ROW_COUNT)]
    differs_from_previous = (subsampled[1:] != subsampled[:-1]).any(axis=(1, 2))
    candidates = np.flatnonzero(np.r_[True, differs_from_previous])
    if len(candidates) < 2:
        candidates = np.arange(len(frames))
    selection = np.unique(np.linspace(0, len(candidates) - 1, SAMPLED_PAIR_COUNT + 1).round().astype(int))
    return frames[candidates[selection]]


def _measure_activity(samples: Array) -> tuple[Array, Array]:
    """Return each pixel's activity (its mean absolute change between `samples`) and its mean grey level."""
    total_change = np.zeros(samples.shape[1:], np.float32)
    for earlier, later in pairwise(samples):
        cv2.accumulate(cv2.absdiff(earlier, later), total_change)
    return total_change / (len(samples) - 1), samples.sum(axis=0, dtype=np.uint16) / np.float32(len(samples))


def _find_moving_pixels(activity: Array, mean_level: Array, is_grey: Array) -> tuple[Array, Array]:
    """Return the pixels that change (uint8), and those of them that are not near overlaid text (Boolean)."""
    is_active = activity > 0
    if not is_active.any():
        return np.zeros(activity.shape, np.uint8), np.zeros(activity.shape, bool)
    is_active_grey = is_active & is_grey
    nonzero_activity = activity[is_active_grey if is_active_grey.any() else is_active]
    typical_activity = np.quantile(nonzero_activity[::3], TYPICAL_ACTIVITY_QUANTILE)  # subsampled for speed
    changing = cv2.medianBlur((activity > MIN_MOVING_ACTIVITY * typical_activity).astype(np.uint8), 3)

    stroke_width = _compute_stroke_width(mean_level)
    stroke_contrast = cv2.morphologyEx(mean_level, cv2.MORPH_TOPHAT, np.ones((stroke_width, stroke_width), np.uint8))
    bright_text = (activity < MAX_BRIGHT_TEXT_ACTIVITY * typical_activity) & (
        stroke_contrast > MIN_BRIGHT_TEXT_CONTRAST
    )
    faint_text = (activity < MAX_FAINT_TEXT_ACTIVITY * typical_activity) & (stroke_contrast > MIN_FAINT_TEXT_CONTRAST)
    return changing, (changing > 0) & ~_dilate_to_blocks(bright_text | faint_text)


def _select_image_components(solid: Array) -> Array:
    """Return a uint8 mask of the connected components of the non-empty `solid` that form the ultrasound image."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(solid)
    foreground = statistics[1:]  # label 0 is the background
    areas = foreground[:, cv2.CC_STAT_AREA]
    widths = foreground[:, cv2.CC_STAT_WIDTH]
    centres = foreground[:, cv2.CC_STAT_LEFT] + widths / 2
    largest = areas.argmax()

    # Components above and below the largest belong to the same image, separated by a cyst or a shadow.
    is_aligned = np.abs(centres - centres[largest]) < widths[largest] / 2
    min_area_fractions = np.where(is_aligned, MIN_ALIGNED_COMPONENT_AREA, MIN_COMPONENT_AREA)
    is_selected = areas >= min_area_fractions * areas[largest]
    return np.r_[False, is_selected][np.asarray(labels, np.int32)].astype(np.uint8)


def _select_pane(panes: list[Array], is_grey: Array) -> Array:
    """Return the pane with the largest area without colour."""
    areas = np.array([np.count_nonzero(pane & is_grey) for pane in panes])
    return panes[np.argmax(areas >= (1 - PANE_AREA_TOLERANCE) * areas.max())]


def _exclude_colour(moving: Array, colour_mask: Array) -> Array:
    """Return `moving` without the colour boxes; if they leave too little, without the coloured pixels alone."""
    if not colour_mask.any():
        return moving
    stroke_width = _compute_stroke_width(moving)
    boxes = cv2.dilate(colour_mask.astype(np.uint8), np.ones((stroke_width, stroke_width), np.uint8))
    contours, _ = cv2.findContours(boxes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        cv2.fillConvexPoly(boxes, cv2.convexHull(contour), 1)
    candidates = (moving & (boxes == 0), moving & ~colour_mask)
    return next((mask for mask in candidates if mask.sum() >= MIN_UNCOLOURED_AREA * moving.sum()), moving)


def _add_static_near_field(hull: Array, image_mask: Array, mean_level: Array, edge_row_count: int) -> None:
    """Extend `hull` upwards, in place, over a thin band that is bright but does not change."""
    _, top, _, row_count = cv2.boundingRect(image_mask)
    top_edge_columns = np.flatnonzero(image_mask[top : top + edge_row_count].any(axis=0))
    static_rows = _count_static_rows(mean_level, top, top_edge_columns)
    if static_rows <= MAX_STATIC_NEAR_FIELD * row_count:
        hull[top - static_rows : top, top_edge_columns] = 1


def _add_saturated_echoes(hull: Array, mean_level: Array, kernel: Array) -> Array:
    """Return `hull` with the solid saturated areas that touch it, which are static although they are echoes."""
    saturated = cv2.morphologyEx((mean_level >= MIN_SATURATED_LEVEL).astype(np.uint8), cv2.MORPH_OPEN, kernel)
    if not saturated.any():
        return hull
    _, labels = cv2.connectedComponents(hull | saturated)
    return np.isin(labels, np.unique(labels[hull > 0]))


def _count_static_rows(mean_level: Array, top: int, column_indices: Array) -> int:
    """Return the number of consecutive rows just above row `top` that are mostly not black at `column_indices`."""
    if top == 0:
        return 0
    is_bright = mean_level[:top, column_indices] > mean_level.min() + MIN_NEAR_FIELD_CONTRAST
    dark_rows = np.flatnonzero(~(np.median(is_bright, axis=1) > 0.5))
    return top - 1 - int(dark_rows[-1]) if dark_rows.size else top


def _compute_kernel_side(image: Array, minimum: int) -> int:
    """Return an odd kernel size in proportion to the size of `image`."""
    return max(minimum, min(image.shape) // KERNELS_PER_SIDE) | 1


def _compute_stroke_width(image: Array) -> int:
    """Return an upper bound on the width of a stroke of text, in pixels."""
    return _compute_kernel_side(image, minimum=5)


def _dilate_to_blocks(strokes: Array) -> Array:
    """Cover strokes of text with solid blocks, because a mask in the shape of the strokes would still be legible."""
    stroke_width = _compute_stroke_width(strokes)
    kernel = np.ones((2 * stroke_width - 1, 3 * stroke_width), np.uint8)
    return cv2.dilate(strokes.astype(np.uint8), kernel) > 0

"""Find the frames in which the probe is off the skin.

In air, the lens reflects the whole pulse. Below the reverberation bands at the top, the image is then dark and
featureless, and only its noise changes.
"""

import numpy as np

from sonokine.core.arrays import Array
from sonokine.freehand.thumbnails import THUMBNAIL_SHAPE, create_thumbnail, create_thumbnails

# The echo level is measured between these fractions of the depth: below the reverberation, and above the far field,
# where the time-gain compensation amplifies noise.
ECHO_DEPTH_FRACTIONS = (0.15, 0.6)
ECHO_SAMPLING_SIDE = 16  # that band is subsampled to at least this many pixels a side
BLACK_QUANTILE = 0.02
TISSUE_LEVEL_QUANTILE = 0.95  # of the frames' echo levels
MAX_AIR_LEVEL_FRACTION = 0.45  # of the tissue's echo level

# An air frame departs from a laterally uniform image, or from the adjacent air frames, by less than this.
MAX_AIR_DEVIATION_FRACTION = 0.1  # of the tissue's echo level
MIN_AIR_DEVIATION = 4  # grey levels
DEVIATION_QUANTILE = 0.99  # of a thumbnail's pixels
MIN_STATIC_FRAME_COUNT = 3
MAX_TRANSITION_FRAME_COUNT = 8  # dark frames with partial contact, before and after a run of air frames


def detect_contact(frames: Array, tissue_mask: Array) -> Array:
    """Return whether the probe is on tissue in each frame: Boolean, shape (frame,).

    Args:
        frames: The ultrasound region with the probe at the top, uint8, shape (frame, row, column).
        tissue_mask: The pixels to consider, Boolean, shape (row, column).
    """
    contact = np.ones(len(frames), bool)
    levels = _measure_echo_levels(frames, tissue_mask)
    tissue_level = np.quantile(levels, TISSUE_LEVEL_QUANTILE)
    dark_indices = np.flatnonzero(levels < MAX_AIR_LEVEL_FRACTION * tissue_level)
    if not dark_indices.size:
        return contact
    tolerance = max(MIN_AIR_DEVIATION, MAX_AIR_DEVIATION_FRACTION * tissue_level)
    thumbnail_mask = create_thumbnail(tissue_mask.astype(np.uint8)) > 0.9
    thumbnail_mask[: round(ECHO_DEPTH_FRACTIONS[0] * THUMBNAIL_SHAPE[0])] = False
    for run_indices in np.split(dark_indices, np.flatnonzero(np.diff(dark_indices) > 1) + 1):
        contact[run_indices] = ~_find_air_frames(create_thumbnails(frames, run_indices), thumbnail_mask, tolerance)
    return contact


def is_air_image(frame: Array) -> bool:
    """Return whether one frame, shape (row, column), shows only reverberation bands that are brightest at the top.

    This serves a sweep in which nothing moves, which has no tissue level to compare with.
    """
    _, column_count = THUMBNAIL_SHAPE
    centre = create_thumbnail(frame)[:, 3 * column_count // 8 : 5 * column_count // 8]  # inside any border or sector
    start, stop = (round(fraction * len(centre)) for fraction in ECHO_DEPTH_FRACTIONS)
    profile = centre.mean(axis=1) - centre.min()
    is_dark = profile[start:stop].mean() <= MAX_AIR_LEVEL_FRACTION * profile[:start].max()
    return bool(is_dark and centre[start:stop].std(axis=1).mean() < MIN_AIR_DEVIATION / 4)


def _measure_echo_levels(frames: Array, tissue_mask: Array) -> Array:
    """Return each frame's mean grey level above black, within ECHO_DEPTH_FRACTIONS."""
    start, stop = (round(fraction * len(tissue_mask)) for fraction in ECHO_DEPTH_FRACTIONS)
    row_stride, column_stride = (max(1, side // ECHO_SAMPLING_SIDE) for side in tissue_mask[start:stop].shape)
    band = np.s_[start:stop:row_stride, ::column_stride]
    samples = frames[:, *band][:, tissue_mask[band]]
    if not samples.size:
        return np.zeros(len(frames))
    levels = samples.mean(axis=1, dtype=np.float32)
    return levels - np.quantile(samples[levels.argmin()], BLACK_QUANTILE)


def _find_air_frames(thumbnails: Array, mask: Array, tolerance: float) -> Array:
    """Return which of a run of dark frames show air, rather than fluid or a shadow under tissue that moves."""
    if not mask.any():
        return np.zeros(len(thumbnails), bool)

    def is_close(expected: Array) -> Array:
        return np.quantile(np.abs(thumbnails - expected)[:, mask], DEVIATION_QUANTILE, axis=1) < tolerance

    row_means = (thumbnails * mask).sum(axis=2, keepdims=True) / mask.sum(axis=1, keepdims=True).clip(1)
    is_air = is_close(row_means)
    # A convex probe's bands are arcs, and gel on the lens makes them uneven.
    is_static = is_close(np.median(thumbnails, axis=0))
    if is_static.sum() >= max(MIN_STATIC_FRAME_COUNT, len(thumbnails) / 2):
        is_air |= is_static
    if is_air.any() and np.count_nonzero(~is_air) <= MAX_TRANSITION_FRAME_COUNT:
        is_air[:] = True
    return is_air

"""Integer displacement by dynamic programming down each column of blocks, after Rivaz et al. (2008)."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from sonokine.core.arrays import Array, Float32, make_index_grid
from sonokine.elastography.block_matching import MAX_STRAIN, score_best_paths
from sonokine.elastography.channels import AXIAL_DISPLACEMENT, ENVELOPE, LATERAL_DISPLACEMENT, RF
from sonokine.elastography.demodulation import Grid
from sonokine.elastography.estimators.mpwc import compute_rf_channels

type Shape = tuple[int, int]  # axial, then lateral

# The block that shares one shift.
BLOCK_PERIODS = 8
BLOCK_SPECKLES = 6
MIN_BLOCK_COUNT = 2

# OpenCV's windows are (width, height).
MEAN_WINDOW = (9, 9)
POWER_WINDOW = (15, 15)
SCORE_WINDOW = (3, 1)
MEDIAN_WINDOW = (1, 3, 5)  # component, block row, block column

# The envelope search covers MAX_STRAIN axially and half of it laterally, plus these margins.
AXIAL_MARGIN_PERIODS = 4
LATERAL_MARGIN_SPECKLES = 6
RF_SEARCH_RADIUS_PERIODS = 0.6
RF_SEARCH_RADIUS_LINES = 1

# The smoothing of each search's shifts, in blocks.
ENVELOPE_SIGMA = 1.5
RF_SIGMAS = (1.0, 0.6)
PADDING_SIGMAS = 3


def _downsample_image(image: Array, shape: Shape) -> Array:
    return cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA)


def _normalize_locally(image: Array) -> Array:
    centred = image - cv2.blur(image, MEAN_WINDOW)
    return centred / np.sqrt(cv2.blur(centred**2, POWER_WINDOW).clip(0) + 1e-6)


def _find_block_shifts(reference: Array, target: Array, search_radius: Shape, block_counts: Shape) -> Array:
    """Return each block's shift in pixels; shape (2, *block_counts).

    The shifts of a column of blocks are the path that best trades correlation against jumps.
    """
    reference = _normalize_locally(reference)
    padded_target = np.pad(_normalize_locally(target), [(radius, radius) for radius in search_radius])
    shifted_targets = sliding_window_view(padded_target, reference.shape)
    shift_counts = shifted_targets.shape[:2]

    def score_shift(shifted_target: Array) -> Array:
        return cv2.blur(_downsample_image(reference * shifted_target, block_counts), SCORE_WINDOW)

    scores = np.array([[score_shift(shifted_target) for shifted_target in row] for row in shifted_targets])
    scores_by_block = np.ascontiguousarray(scores.transpose(2, 3, 0, 1))
    best_indices = score_best_paths(scores_by_block).reshape(*block_counts, -1).argmax(-1)
    shifts = np.stack(np.unravel_index(best_indices, shift_counts)) - np.reshape(search_radius, (2, 1, 1))
    return ndimage.median_filter(shifts.astype(np.float32), MEDIAN_WINDOW, mode="nearest")


def _upsample_shifts(shifts: Array, frame_shape: Shape, sigma: float) -> Float32:
    """Smooth the staircase of integer `shifts` into a slope, and resize it to `frame_shape`."""
    _, row_count, column_count = shifts.shape
    margin = round(PADDING_SIGMAS * sigma)
    # Odd reflection continues the slope beyond the borders.
    padded = np.pad(shifts, [(0, 0), (margin, margin), (margin, margin)], "reflect", reflect_type="odd")
    smoothed = ndimage.gaussian_filter(padded, (0, sigma, sigma))
    cropped = smoothed[:, margin : margin + row_count, margin : margin + column_count]
    resized = [cv2.resize(component.astype(np.float32), frame_shape[::-1]) for component in cropped]
    return np.asarray(resized, np.float32)


def estimate_initial_displacement(pre: Float32, post: Float32) -> Float32:
    """Match the envelopes over the whole range of strain, and then the RF within about half a period of that.

    Args:
        pre: Standardized RF before compression, shape (sample, line).
        post: Standardized RF after compression, of the same shape.

    Returns:
        Axial displacement in samples and lateral displacement in lines, shape (2, sample, line).
    """
    grid = Grid.from_rf(pre)
    frame_shape = (pre.shape[0], pre.shape[1])
    reference = compute_rf_channels(pre)
    target = compute_rf_channels(post)
    period_count = round(len(pre) / grid.samples_per_row)
    coarse_shape = (period_count, grid.column_count)
    block_counts = (
        max(MIN_BLOCK_COUNT, period_count // BLOCK_PERIODS),
        max(MIN_BLOCK_COUNT, grid.column_count // BLOCK_SPECKLES),
    )

    envelope_radius = (
        round(MAX_STRAIN * period_count) + AXIAL_MARGIN_PERIODS,
        round(MAX_STRAIN * grid.column_count / 2) + LATERAL_MARGIN_SPECKLES,
    )
    reference_envelope = _downsample_image(reference[ENVELOPE], coarse_shape)
    target_envelope = _downsample_image(target[ENVELOPE], coarse_shape)
    coarse_shifts = _find_block_shifts(reference_envelope, target_envelope, envelope_radius, block_counts)
    coarse_pixel_size = np.reshape(np.divide(frame_shape, coarse_shape), (2, 1, 1))
    displacement = _upsample_shifts(coarse_shifts * coarse_pixel_size, frame_shape, ENVELOPE_SIGMA)

    rf_radius = (round(RF_SEARCH_RADIUS_PERIODS * grid.samples_per_row), RF_SEARCH_RADIUS_LINES)
    y, x = make_index_grid(pre)
    for sigma in RF_SIGMAS:
        source_x = x + displacement[LATERAL_DISPLACEMENT]
        source_y = y + displacement[AXIAL_DISPLACEMENT]
        warped = cv2.remap(target[RF], source_x, source_y, cv2.INTER_CUBIC)
        residual_shifts = _find_block_shifts(reference[RF], warped, rf_radius, block_counts)
        displacement += _upsample_shifts(residual_shifts, frame_shape, sigma)
    return displacement

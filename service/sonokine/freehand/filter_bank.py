"""Resize a sweep's frames to one working size, and split them into responses at several scales.

Measurements are made on a grid of patches: `DEPTH_BAND_COUNT` depth bands by `PATCH_COLUMN_COUNT` columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.parallel import parallel_map
from sonokine.core.profile import APPEARANCE_CHANNEL_COUNT as APPEARANCE_CHANNEL_COUNT
from sonokine.freehand.kernels import (
    BINOMIAL_5_TAPS,
    IDENTITY_TAPS,
    OPENCV_KERNELS,
    Kernels,
    Tensor,
    build_box_taps,
    build_filter_matrix,
)

WORKING_SIDE = 160
MIN_HALVED_SIDE = 1.5 * WORKING_SIDE
FRAMES_PER_STACK = 16
# A tile is a frame at the working size, with this many reflected rows above and below it for the filters to read.
TILE_MARGIN = 12
DEPTH_BAND_COUNT = 8
PATCH_COLUMN_COUNT = 4
PATCH_GRID_SHAPE = (DEPTH_BAND_COUNT, PATCH_COLUMN_COUNT)

# The filters. Fine lateral detail is mostly speckle, and coarser detail is mostly anatomy.
FINE_LATERAL = 0  # second lateral derivative, at the working size
MEDIUM_BANDPASS = 1  # at half size
MEDIUM_LATERAL = 2  # lateral gradient, at half size
COARSE_BANDPASS = 3  # at quarter size
COARSE_LATERAL = 4  # lateral gradient, at quarter size
FILTER_SIDES = (WORKING_SIDE, WORKING_SIDE // 2, WORKING_SIDE // 2, WORKING_SIDE // 4, WORKING_SIDE // 4)  # by filter
# Adjacent rows at the working size hold much the same speckle, so a mean over a patch reads alternate rows.
FILTER_ROW_STRIDES = (2, 1, 1, 1, 1)
DETAIL_ROW_STRIDE = 4  # for the two high-pass channels

# The appearance channels: first the log magnitude of each filter's response, at the filter's index, then these.
HIGHPASS_CHANNEL = 5  # pixel-scale detail
LATERAL_HIGHPASS_CHANNEL = 6  # second lateral derivative, without smoothing
BRIGHTNESS_CHANNEL = 7
COVERAGE_CHANNEL = 8  # from 0 to 1: twice the fraction of the patch that shows tissue
MAGNITUDE_CHANNELS = slice(None, COVERAGE_CHANNEL)
RELATIVE_CHANNELS = [
    FINE_LATERAL,
    MEDIUM_LATERAL,
    COARSE_BANDPASS,
    COARSE_LATERAL,
    HIGHPASS_CHANNEL,
    LATERAL_HIGHPASS_CHANNEL,
]

BINOMIAL_3_TAPS = (1 / 4, 2 / 4, 1 / 4)
GRADIENT_TAPS = (-1, 0, 1)
SECOND_DERIVATIVE_TAPS = (1, -2, 1)
SMOOTHED_SECOND_DERIVATIVE_TAPS = tuple(np.convolve(BINOMIAL_3_TAPS, SECOND_DERIVATIVE_TAPS).tolist())
SHADING_TAPS = (build_box_taps(5), build_box_taps(7))
CONTRAST_WINDOW_SIDE = 9  # pixels at the filter's size
CONTRAST_SIDE = min(FILTER_SIDES)  # the local contrast varies slowly, so it is computed at this size

MIN_MOVING_FRACTION = 0.7  # of the source pixels under a pixel at the working size
MAGNITUDE_FLOOR = 0.05  # grey levels
COVERAGE_FLOOR = 0.01
LOG_CONTRAST_OFFSET = 2.5  # added to the log ratio of the medium band-pass magnitude to the brightness

type Frames = Sequence[Array] | Array


@dataclass(frozen=True, slots=True)
class FilterResponses:
    """The filtered frames of a sweep, and the appearance of each patch.

    Attributes:
        filtered: For each filter, its response with the local contrast normalised, and 0 where nothing moves, shape
            (frame, side, side).
        appearance: Shape (frame, channel, band, column).
        size_mm: The depth and width of the frames.
    """

    filtered: tuple[Float32, ...]
    appearance: Float32
    size_mm: tuple[float, float]

    @classmethod
    def from_frames(cls, frames: Frames, moving: Array, size_mm: tuple[float, float]) -> Self:
        """Filter a sweep.

        Args:
            frames: The ultrasound region's grey levels, uint8, each of shape (row, column), probe at the top.
            moving: The pixels that show tissue, Boolean, shape (row, column).
            size_mm: The depth and width of the region.
        """
        masks = build_filter_masks(moving)
        filtered = tuple(np.empty((len(frames), side, side), np.float32) for side in FILTER_SIDES)

        def filter_stack(start: int) -> Array:
            stack = slice(start, start + FRAMES_PER_STACK)
            responses, magnitudes = filter_tiles(create_tiles(frames[stack]), masks, OPENCV_KERNELS)
            for output, response in zip(filtered, responses, strict=True):
                output[stack] = response
            return magnitudes

        magnitudes = np.concatenate(parallel_map(filter_stack, range(0, len(frames), FRAMES_PER_STACK)))
        return cls(filtered, compute_appearance(magnitudes, masks), size_mm)


def build_filter_masks(moving: Array) -> list[Float32]:
    """Return each filter's weights, from 0 to 1, shape (side, side).

    The edge of a sector or of an overlay is strong and static, so the masks are eroded to exclude it.
    """
    is_moving = _resize_by_area(moving.astype(np.float32), WORKING_SIDE) > MIN_MOVING_FRACTION
    interior = cv2.erode(is_moving.astype(np.float32), np.ones((5, 7), np.uint8))

    def build_mask(side: int) -> Float32:
        return np.square(cv2.erode(_resize_by_area(interior, side), np.ones((3, 3), np.uint8)), dtype=np.float32)

    masks_by_side = {side: build_mask(side) for side in set(FILTER_SIDES)}
    return [masks_by_side[side] for side in FILTER_SIDES]


def create_tiles(frames: Frames) -> Float32:
    """Resize `frames` to the working size and add the margins: shape (frame, row, column)."""
    tiles = np.empty((len(frames), WORKING_SIDE + 2 * TILE_MARGIN, WORKING_SIDE), np.float32)
    images = _crop_margins(tiles)
    for frame, image in zip(frames, images, strict=True):
        cv2.resize(_halve_long_axes(frame).astype(np.float32), image.shape, image, interpolation=cv2.INTER_LINEAR)
    tiles[:, :TILE_MARGIN] = images[:, TILE_MARGIN:0:-1]
    tiles[:, -TILE_MARGIN:] = images[:, -2 : -2 - TILE_MARGIN : -1]
    return tiles


def filter_tiles(tiles: Tensor, masks: Sequence[Tensor], kernels: Kernels) -> tuple[list[Tensor], Tensor]:
    """Apply the filter bank.

    Args:
        tiles: The result of `create_tiles`.
        masks: The result of `build_filter_masks`.
        kernels: The implementation of the primitives.

    Returns:
        Each filter's normalised response, shape (frame, side, side); and the mean magnitudes that become the
        appearance channels, shape (frame, channel, band, column).
    """
    half_size = kernels.halve_images(tiles)
    half_size_gradient = kernels.filter_images(half_size, IDENTITY_TAPS, GRADIENT_TAPS)
    quarter_size = kernels.halve_images(half_size)
    quarter_size_smoothed = kernels.filter_images(quarter_size, BINOMIAL_5_TAPS, BINOMIAL_5_TAPS)

    fine_lateral = kernels.filter_images(tiles, BINOMIAL_3_TAPS, SMOOTHED_SECOND_DERIVATIVE_TAPS)
    medium_bandpass = half_size - kernels.filter_images(half_size, BINOMIAL_5_TAPS, BINOMIAL_5_TAPS)
    # The local mean is removed because shading would otherwise keep all frames correlated.
    medium_lateral = half_size_gradient - kernels.filter_images(half_size_gradient, *SHADING_TAPS)
    coarse_bandpass = quarter_size - quarter_size_smoothed
    coarse_lateral = kernels.filter_images(quarter_size_smoothed, IDENTITY_TAPS, GRADIENT_TAPS)
    responses = list(
        map(_crop_margins, [fine_lateral, medium_bandpass, medium_lateral, coarse_bandpass, coarse_lateral])
    )

    patch_means = []
    for response, mask, side in zip(responses, masks, FILTER_SIDES, strict=True):
        response *= mask
        magnitude = abs(response)
        block_means = kernels.shrink_images(magnitude, side // CONTRAST_SIDE)
        patch_means.append(_average_patches(block_means, kernels))
        response /= _compute_contrast(magnitude, block_means, kernels)

    for detail in _filter_details(_crop_margins(tiles), kernels):
        detail *= masks[FINE_LATERAL][DETAIL_ROW_STRIDE // 2 :: DETAIL_ROW_STRIDE]
        patch_means.append(_average_patches(abs(detail), kernels))
    patch_means.append(_average_patches(_crop_margins(half_size) * masks[MEDIUM_BANDPASS], kernels))
    return responses, kernels.concatenate_tensors(patch_means, axis=1)


def _filter_details(images: Tensor, kernels: Kernels) -> tuple[Tensor, Tensor]:
    """Return the responses of `HIGHPASS_CHANNEL` and the next, at the middle row of every `DETAIL_ROW_STRIDE`."""
    above, rows, below = (images[:, DETAIL_ROW_STRIDE // 2 + offset :: DETAIL_ROW_STRIDE] for offset in (-1, 0, 1))
    axial_sums = above + below
    axial_sums += 2 * rows
    highpass = kernels.filter_images(axial_sums, IDENTITY_TAPS, tuple(tap / 4 for tap in BINOMIAL_3_TAPS))
    highpass -= rows
    return highpass, kernels.filter_images(rows, IDENTITY_TAPS, SECOND_DERIVATIVE_TAPS)


def _compute_contrast(magnitude: Tensor, block_means: Tensor, kernels: Kernels) -> Tensor:
    """Return the divisor of a response, which keeps a few bright interfaces from dominating the speckle.

    It is `magnitude`, which is overwritten, plus the local mean of its `block_means`, whose side is CONTRAST_SIDE.
    """
    frame_count, side, _ = map(int, magnitude.shape)
    axial_matrix, lateral_matrix = map(kernels.convert_constant, _build_contrast_matrices(side))
    local_means = (axial_matrix @ block_means + MAGNITUDE_FLOOR).reshape(-1, CONTRAST_SIDE) @ lateral_matrix
    contrast = magnitude.reshape(frame_count * CONTRAST_SIDE, -1, side)
    contrast += local_means[:, None]
    return contrast.reshape(frame_count, side, side)


@cache
def _build_contrast_matrices(side: int) -> tuple[Array, Array]:
    """Return the matrices that average blocks over the window: from the left, and from the right to `side` columns.

    Blocks above and below the image count as 0, and those beside it are reflected.
    """
    taps = build_box_taps(CONTRAST_WINDOW_SIDE * CONTRAST_SIDE / side)
    axial_matrix = build_filter_matrix(CONTRAST_SIDE, taps, cv2.BORDER_CONSTANT)
    return axial_matrix, cv2.resize(build_filter_matrix(CONTRAST_SIDE, taps), (side, CONTRAST_SIDE))


def compute_appearance(magnitudes: Array, masks: Sequence[Array]) -> Float32:
    """Convert a whole sweep's mean magnitudes to log ratios that do not depend on the scanner's gain and contrast.

    Args:
        magnitudes: From `filter_tiles`, shape (frame, channel, band, column).
        masks: The result of `build_filter_masks`.

    Returns:
        Shape (frame, channel, band, column).
    """
    tissue_fraction = _average_patches(masks[MEDIUM_BANDPASS][None], OPENCV_KERNELS)[0, 0]
    appearance = np.empty((len(magnitudes), APPEARANCE_CHANNEL_COUNT, *PATCH_GRID_SHAPE), np.float32)
    appearance[:, MAGNITUDE_CHANNELS] = np.log(magnitudes / (tissue_fraction + COVERAGE_FLOOR) + MAGNITUDE_FLOOR)
    appearance[:, RELATIVE_CHANNELS] -= appearance[:, [MEDIUM_BANDPASS]]
    patch_brightness = appearance[:, BRIGHTNESS_CHANNEL].mean(axis=0)
    sweep_brightness = (patch_brightness * tissue_fraction).sum() / (tissue_fraction.sum() + 1e-6)
    appearance[:, [MEDIUM_BANDPASS, BRIGHTNESS_CHANNEL]] -= sweep_brightness
    appearance[:, MEDIUM_BANDPASS] += LOG_CONTRAST_OFFSET
    appearance[:, COVERAGE_CHANNEL] = 1
    appearance *= np.minimum(2 * tissue_fraction, 1)
    return appearance


def _resize_by_area(image: Array, side: int) -> Float32:
    return np.asarray(cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA), np.float32)


def _halve_long_axes(frame: Array) -> Array:
    """Halve each axis until it is near the working size. Area averaging at a fractional ratio is far slower."""
    image = frame
    while max(image.shape) >= MIN_HALVED_SIDE:
        row_count, column_count = ((size + 1) // 2 if size >= MIN_HALVED_SIDE else size for size in image.shape)
        image = cv2.resize(image, (column_count, row_count), interpolation=cv2.INTER_LINEAR)
    return image


def _crop_margins(tiles: Tensor) -> Tensor:
    """Return a view of the images in tiles of any resolution."""
    margin = TILE_MARGIN * int(tiles.shape[1]) // (WORKING_SIDE + 2 * TILE_MARGIN)
    return tiles[:, margin:-margin]


def _average_patches(images: Tensor, kernels: Kernels) -> Tensor:
    """Reduce images to one value for each patch, shape (frame, 1, band, column)."""
    return kernels.average_patches(images, PATCH_GRID_SHAPE).reshape(-1, 1, *PATCH_GRID_SHAPE)

"""Estimate displacement to within a fraction of a carrier period, by matching envelopes from coarse to fine."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonokine.core.arrays import Array, Float32
from sonokine.core.parallel import parallel_map
from sonokine.elastography.backends import get_backend
from sonokine.elastography.block_matching import match_blocks
from sonokine.elastography.interpolation import regularize_displacement, upsample_displacement

CELL_SHAPE = (4, 2)  # grid (rows, columns) per point of the returned displacement
PATCH_SIZE = 8  # grid steps per side
# The numbers of blocks and of shifts both grow with the frame, so a larger grid is first searched at half the size.
MAX_FULL_SEARCH_POINTS = 45_000
MIN_HALVED_SIDE = 64  # half of it must hold a block
REFERENCE_ANTIALIAS_SIGMA = 0.7  # in grid steps, before halving
DEFORMED_ANTIALIAS_SIGMA = 0.9
# A pass is a search radius in grid steps, and a smoothing sigma in patches.
WIDE_PASS = (2, 0.9)
NARROW_PASS = (1, 0.75)
# A larger grid is refined in bands of rows, which fit the CPU cache and run in parallel.
MAX_BAND_POINTS = 60_000
BAND_MARGIN = 8  # rows; covers the texture's windows and the search radius

MEAN_WINDOW = (3, 15)  # wide and shallow, so that subtracting the mean removes static horizontal echoes
VARIANCE_WINDOW = (9, 9)

# A patch has no weight up to MIN_CORRELATION, and full weight from CORRELATION_SPAN above it.
MIN_CORRELATION = 0.12
CORRELATION_SPAN = 0.5
PEAK_FIT_OFFSET = 0.1  # keeps the logarithm of a correlation finite
MIN_PEAK_CURVATURE = 0.1


@dataclass(frozen=True, slots=True)
class SpeckleImage:
    """A frame's speckle. Each array has shape (grid row, grid column).

    Attributes:
        envelope: The magnitude of the baseband signal.
        valid_mask: 1 where the frame holds signal.
        texture: The compressed envelope at zero local mean and unit local variance, without static horizontal echoes.
    """

    envelope: Float32
    valid_mask: Float32
    texture: Float32

    @classmethod
    def from_envelope(cls, envelope: Float32, valid_mask: Float32) -> Self:
        """Compute the texture of `envelope`; it is 0 where `valid_mask` is 0."""
        average_windows = get_backend(envelope).average_windows
        compressed = np.sqrt(envelope)
        local_valid = average_windows(valid_mask, MEAN_WINDOW)
        local_mean = average_windows(compressed * valid_mask, MEAN_WINDOW) / (local_valid + 1e-3)
        detail = (compressed - local_mean) * valid_mask
        variance = np.maximum(average_windows(detail * detail, VARIANCE_WINDOW), 0)
        variance_floor = 1e-3 * variance.mean() + 1e-20
        return cls(envelope, valid_mask, detail / np.sqrt(variance + variance_floor))


def estimate_coarse_displacement(first: SpeckleImage, second_envelope: Float32) -> Float32:
    """Search the whole range of motion from `first` to `second_envelope`, which is on the same grid.

    Returns:
        Axial and lateral displacement in grid steps, shape (row, column, 2), at a low resolution that depends on
        the grid's size.
    """
    if not _is_searched_at_half_size(first):
        return match_blocks(first.texture, SpeckleImage.from_envelope(second_envelope, first.valid_mask).texture)
    backend = get_backend(second_envelope)
    halve_image = partial(backend.resize_image, shape=tuple(size // 2 for size in first.valid_mask.shape))
    first_blurred = backend.apply_gaussian_blur(first.envelope, REFERENCE_ANTIALIAS_SIGMA)
    first_half = SpeckleImage.from_envelope(halve_image(first_blurred), halve_image(first.valid_mask))
    second_blurred = backend.apply_gaussian_blur(second_envelope, DEFORMED_ANTIALIAS_SIGMA)
    half_displacement = estimate_coarse_displacement(first_half, halve_image(second_blurred))
    return 2 * _refine_displacement(first_half, second_blurred, half_displacement, [NARROW_PASS])


def _is_searched_at_half_size(image: SpeckleImage) -> bool:
    return image.valid_mask.size > MAX_FULL_SEARCH_POINTS and min(image.valid_mask.shape) >= MIN_HALVED_SIDE


def estimate_cell_displacement(first: SpeckleImage, second_envelope: Float32, coarse_displacement: Float32) -> Float32:
    """Refine `coarse_displacement` to a fraction of a grid step, and interpolate it to cells of CELL_SHAPE.

    Args:
        first: The reference frame.
        second_envelope: The deformed frame's envelope, sampled more finely than the grid.
        coarse_displacement: The result of `estimate_coarse_displacement`.

    Returns:
        Axial and lateral displacement in grid steps, shape (2, cell row, cell column).
    """
    row_count, column_count = first.valid_mask.shape
    cell_counts = (row_count // CELL_SHAPE[0], column_count // CELL_SHAPE[1])
    passes = [NARROW_PASS] if _is_searched_at_half_size(first) else [WIDE_PASS, NARROW_PASS]
    displacement = _refine_displacement(first, second_envelope, coarse_displacement, passes)
    return upsample_displacement(displacement, cell_counts).transpose(2, 0, 1)


def _refine_displacement(
    first: SpeckleImage, second_envelope: Float32, coarse_displacement: Float32, passes: list[tuple[int, float]]
) -> Float32:
    """Repeatedly warp, and move each patch to its correlation peak. Returns shape (patch row, patch column, 2)."""
    backend = get_backend(second_envelope)
    shape = first.valid_mask.shape
    patch_counts = tuple(size // PATCH_SIZE for size in shape)
    band_count = math.ceil(first.valid_mask.size / MAX_BAND_POINTS) if backend.splits_work else 1
    bands = np.array_split(np.arange(patch_counts[0]), band_count)
    centres = (np.moveaxis(np.indices(patch_counts), 0, -1) + 0.5) * np.divide(shape, patch_counts) - 0.5
    patch_centres = backend.convert_array(centres.astype(np.float32))
    displacement = upsample_displacement(coarse_displacement, patch_counts)
    for search_radius, sigma in passes:
        positions = upsample_displacement(patch_centres + displacement, shape)
        match_band = partial(_match_band, first, second_envelope, positions, search_radius)
        scores, overlap_fraction = map(np.concatenate, zip(*parallel_map(match_band, bands), strict=True))
        residual, peak_correlation = _find_correlation_peaks(backend.apply_gaussian_blur(scores, sigma), search_radius)
        weights = np.square(np.clip(peak_correlation - MIN_CORRELATION, 0, CORRELATION_SPAN)) * overlap_fraction**2
        displacement = regularize_displacement(displacement + residual, weights, sigma)
    return displacement


def _match_band(
    first: SpeckleImage, second_envelope: Float32, positions: Float32, search_radius: int, patch_rows: Array
) -> tuple[Float32, Float32]:
    """Sample `second_envelope`, which may be finer than the grid, and correlate it with `first`.

    Args:
        first: The reference frame.
        second_envelope: The deformed frame's envelope.
        positions: The row and the column to which each grid point moves, shape (row, column, 2).
        search_radius: The largest shift, in grid steps.
        patch_rows: The consecutive rows of patches to match.

    Returns:
        The correlation at each shift, shape (patch row, patch column, shift); and the fraction of each patch that is
        in both frames.
    """
    backend = get_backend(second_envelope)
    top = int(patch_rows[0]) * PATCH_SIZE
    bottom = top + len(patch_rows) * PATCH_SIZE
    top_margin = min(top, BAND_MARGIN)
    band_positions = positions[top - top_margin : bottom + BAND_MARGIN].transpose(2, 0, 1)
    density = len(second_envelope) / len(positions)
    origin = (density - 1) / 2  # the centre of grid point 0, in the envelope's pixels
    warped = SpeckleImage.from_envelope(
        backend.sample_image(second_envelope, *(band_positions * density + origin)),
        backend.sample_image(first.valid_mask, *band_positions, is_nearest=True),
    )

    reference = first.texture[top:bottom]
    padded = np.pad(warped.texture, search_radius)
    shifted = sliding_window_view(padded[top_margin:][: len(reference) + 2 * search_radius], reference.shape)
    column_sums = np.einsum("rpc,yxrpc->yxrc", _split_patch_rows(reference), _split_patch_rows(shifted))
    column_weights = backend.array_module.full(PATCH_SIZE, PATCH_SIZE**-2, np.float32)
    patch_counts = (len(patch_rows), reference.shape[1] // PATCH_SIZE)
    patch_means = (column_sums.reshape(-1, PATCH_SIZE) @ column_weights).reshape(-1, *patch_counts)
    overlap_mask = warped.valid_mask[top_margin:][: len(reference)] * first.valid_mask[top:bottom]
    return patch_means.transpose(1, 2, 0), backend.resize_image(overlap_mask, patch_counts)


def _split_patch_rows(image: Float32) -> Float32:
    """Crop the last two axes to whole patches, and reshape them to (patch row, row in patch, column)."""
    row_count, column_count = (size // PATCH_SIZE for size in image.shape[-2:])
    cropped = image[..., : row_count * PATCH_SIZE, : column_count * PATCH_SIZE]
    return cropped.reshape(*image.shape[:-2], row_count, PATCH_SIZE, -1)


def _find_correlation_peaks(scores: Float32, search_radius: int) -> tuple[Float32, Float32]:
    """Return each patch's subpixel shift, shape (patch row, patch column, 2), and its peak correlation."""
    shift_count = 2 * search_radius + 1
    backend = get_backend(scores)
    patch_indices = backend.array_module.arange(0, scores.size, shift_count**2).reshape(*scores.shape[:2], 1)
    best_index = scores.argmax(-1)[..., None]
    strides = backend.convert_array(np.array([shift_count, 1]))  # of the axial and the lateral shift
    axis_indices = best_index // strides % shift_count
    centres = axis_indices.clip(1, shift_count - 2)  # the fit needs a neighbour on each side
    peak_indices = patch_indices + best_index
    centre_indices = peak_indices + (centres - axis_indices) * strides
    offsets = _fit_gaussian_peak(*(scores.take(centre_indices + step * strides) for step in (-1, 0, 1)))
    return (centres - search_radius + offsets).astype(np.float32), scores.take(peak_indices[..., 0])


def _fit_gaussian_peak(before: Float32, centre: Float32, after: Float32) -> Array:
    """Return the offset from `centre`, -1 to 1, of the peak of a Gaussian through three correlations."""
    log_before, log_centre, log_after = (np.log(score.clip(0) + PEAK_FIT_OFFSET) for score in (before, centre, after))
    curvature = np.maximum(2 * log_centre - log_before - log_after, MIN_PEAK_CURVATURE)
    return ((log_after - log_before) / (2 * curvature)).clip(-1, 1)

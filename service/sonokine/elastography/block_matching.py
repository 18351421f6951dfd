"""Match blocks of speckle over the whole range of motion, and select a spatially smooth set of matches."""

import math
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import next_fast_len

from sonokine.core.arrays import Array, Float32
from sonokine.elastography.backends import get_backend
from sonokine.elastography.interpolation import regularize_displacement

MAX_STRAIN = 0.085  # the documented limit of 8 %, with a margin
DECIMATION = 2  # grid steps per pixel of the images that are matched; the sizes below are in those pixels
BLOCK_SIZE = 12
AXIAL_SEARCH_MARGIN = 4  # added to the displacement that MAX_STRAIN causes
LATERAL_SEARCH_MARGIN = 6
MAX_BATCH_VALUES = 100_000  # blocks are correlated in batches that fit the CPU cache

# The costs of a set of matches, in units of correlation.
STEP_PENALTY = 0.1  # for a one-pixel change of shift between neighbouring blocks
SECOND_STEP_PENALTY = 3 * STEP_PENALTY  # for a second pixel of change
SHIFT_PADDING = 2  # the largest change of shift between neighbouring blocks
SHIFT_PENALTY = 5e-4  # per pixel of shift: where nothing matches, as in padding or a cyst, the smallest shift wins
LATERAL_PATH_WEIGHT = 0.3  # the weight of the paths along block rows, in the paths along block columns
LATERAL_PATH_FLOOR = -2

# A match has no weight up to MIN_CORRELATION, and full weight from CORRELATION_SPAN above it.
MIN_CORRELATION = 0.15
CORRELATION_SPAN = 0.3
SMOOTHING_SIGMA_BLOCKS = 0.5


def match_blocks(first: Float32, second: Float32) -> Float32:
    """Estimate the displacement of each block of `first`, for strains up to MAX_STRAIN.

    Args:
        first: The reference frame's zero-mean speckle texture, shape (grid row, grid column).
        second: The deformed frame's texture, of the same shape.

    Returns:
        Axial and lateral displacement in grid steps, shape (block row, block column, 2).
    """
    first = _decimate_and_normalize(first)
    second = _decimate_and_normalize(second)
    search_radius = _compute_search_radius(first.shape)
    scores = _correlate_blocks(first, second, search_radius)
    shift_grid = np.indices(scores.shape[2:]) - np.reshape(search_radius, (2, 1, 1))
    candidate_shifts = get_backend(scores).convert_array(shift_grid.astype(np.float32))
    scores -= SHIFT_PENALTY * np.abs(candidate_shifts).sum(0)

    best_index = _select_smooth_matches(scores)
    flat_scores = scores.reshape(*best_index.shape, -1)
    peak_correlation = np.take_along_axis(flat_scores, best_index[..., None], -1)[..., 0]
    shifts = candidate_shifts.reshape(2, -1).T[best_index]
    weights = np.square(np.clip(peak_correlation - MIN_CORRELATION, 0, CORRELATION_SPAN))
    return regularize_displacement(DECIMATION * shifts, weights, SMOOTHING_SIGMA_BLOCKS)


def score_best_paths(scores: Float32) -> Float32:
    """Score each shift of each block by the best smooth path through it, by max-sum belief propagation.

    Args:
        scores: Shape (block, chain, axial shift, lateral shift). Paths run along axis 0; chains are independent.

    Returns:
        An array of the same shape. Only differences between the shifts of one block are meaningful.
    """
    block_count, chain_count, axial_count, lateral_count = scores.shape
    # Both directions run at once. The padding separates the rows of shifts, so that they can be processed flat.
    padded_shape = (axial_count + SHIFT_PADDING, lateral_count + SHIFT_PADDING)
    totals = get_backend(scores).array_module.full((block_count, 2, chain_count, *padded_shape), -np.inf, np.float32)
    forward, reversed_backward = totals[..., :axial_count, :lateral_count].swapaxes(0, 1)
    forward[:] = scores
    reversed_backward[:] = scores[::-1]
    for previous, current in pairwise(totals):
        current += _compute_message(previous)
    belief: Float32 = forward + reversed_backward[::-1]
    belief -= scores  # each direction includes the block's own score
    return belief


def _compute_message(scores: Float32) -> Float32:
    """Return the message to the next block: the best penalized score within two pixels of each shift (last axes)."""
    message = scores - scores.max((-2, -1), keepdims=True)
    flat_message = message.reshape(-1)
    for penalty in (STEP_PENALTY, SECOND_STEP_PENALTY):
        for stride in (message.shape[-1], 1):
            penalized = flat_message - penalty
            np.maximum(flat_message[stride:], penalized[:-stride], out=flat_message[stride:])
            np.maximum(flat_message[:-stride], penalized[stride:], out=flat_message[:-stride])
    return message


def _decimate_and_normalize(texture: Float32) -> Float32:
    decimated = get_backend(texture).resize_image(texture, tuple(size // DECIMATION for size in texture.shape))
    return decimated / (decimated.std() + 1e-9)


def _compute_search_radius(shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the largest axial and lateral shift. Lateral displacement accumulates over half of the width."""
    row_count, column_count = shape
    axial_radius = round(MAX_STRAIN * row_count) + AXIAL_SEARCH_MARGIN
    lateral_radius = round(MAX_STRAIN * column_count / 2) + LATERAL_SEARCH_MARGIN
    return axial_radius, min(lateral_radius, column_count // 2)


def _compute_block_starts(length: int) -> Array:
    return np.linspace(0, length - BLOCK_SIZE, round(length / BLOCK_SIZE)).round().astype(int)


def _correlate_blocks(first: Float32, second: Float32, search_radius: tuple[int, int]) -> Float32:
    """Return each block's correlation at each shift, shape (block row, block column, axial shift, lateral shift)."""
    backend = get_backend(first)
    fft = backend.fft
    row_starts, column_starts = (backend.convert_array(_compute_block_starts(length)) for length in first.shape)
    axial_shift_count, lateral_shift_count = (2 * radius + 1 for radius in search_radius)
    window_shape = tuple(BLOCK_SIZE + 2 * radius for radius in search_radius)
    fft_rows, fft_columns = (next_fast_len(size, real=True) for size in window_shape)
    blocks = sliding_window_view(first, (BLOCK_SIZE, BLOCK_SIZE))
    windows = sliding_window_view(np.pad(second, [(radius, radius) for radius in search_radius]), window_shape)

    def correlate_batch(batch_row_starts: Array) -> Float32:
        positions = (batch_row_starts[:, None], column_starts)
        # Transforming one axis at a time skips the block's zero padding, and the shifts beyond the search radius.
        block_spectrum = fft.fft(fft.rfft(blocks[positions] / BLOCK_SIZE**2, fft_columns), fft_rows, axis=2)
        cross_spectrum = fft.rfft2(windows[positions], (fft_rows, fft_columns)) * block_spectrum.conj()
        axial_correlation = fft.ifft(cross_spectrum, axis=2, overwrite_x=True)[:, :, :axial_shift_count]
        return fft.irfft(axial_correlation, fft_columns)[..., :lateral_shift_count]

    value_count = len(row_starts) * len(column_starts) * fft_rows * fft_columns
    batch_count = min(len(row_starts), math.ceil(value_count / MAX_BATCH_VALUES)) if backend.splits_work else 1
    return np.concatenate([correlate_batch(batch) for batch in np.array_split(row_starts, batch_count)])


def _select_smooth_matches(scores: Float32) -> Array:
    """Return the flat index of each block's shift, from paths along block rows and then along block columns."""
    lateral_belief = score_best_paths(scores.swapaxes(0, 1)).swapaxes(0, 1)
    lateral_belief -= lateral_belief.max((2, 3), keepdims=True)
    np.maximum(lateral_belief, LATERAL_PATH_FLOOR, out=lateral_belief)
    lateral_belief *= LATERAL_PATH_WEIGHT
    lateral_belief += scores
    belief = score_best_paths(lateral_belief)
    return belief.reshape(*belief.shape[:2], -1).argmax(-1)

"""Resample and smooth displacement fields of shape (row, column, 2), on any backend."""

from functools import lru_cache

import numpy as np

from sonokine.core.arrays import Float32
from sonokine.elastography.backends import MAX_CACHED_MATRICES, Backend, get_backend

WEIGHT_FLOOR = 1e-6  # keeps the normalization finite where every weight is 0
TREND_RIDGE = 1e-4  # keeps the bilinear fit solvable when few points have weight
# Two wider kernels, with small weights, fill the regions that the main kernel does not cover.
WIDE_SIGMA_RATIO = 3
WIDE_KERNEL_WEIGHT = 0.02
WIDEST_KERNEL_SHAPE = (15, 15)
WIDEST_KERNEL_WEIGHT = 4e-4


def regularize_displacement(displacement: Float32, weights: Float32, sigma: float) -> Float32:
    """Smooth `displacement` by normalized convolution about a bilinear fit, which extrapolates where `weights` is 0.

    Args:
        displacement: Axial and lateral components, shape (row, column, 2).
        weights: The reliability of each point, 0 or more; shape (row, column).
        sigma: The standard deviation of the smoothing kernel, in points.
    """
    backend = get_backend(displacement)
    weights = weights + WEIGHT_FLOOR
    trend = _fit_bilinear_trend(displacement, weights)
    # The last channel holds the weights, so that one blur gives both the numerator and the denominator.
    stacked = np.dstack([(displacement - trend) * weights[..., None], weights])
    narrow = backend.apply_gaussian_blur(stacked, sigma)
    wide = backend.apply_gaussian_blur(stacked, WIDE_SIGMA_RATIO * sigma)
    widest = backend.average_windows(wide, WIDEST_KERNEL_SHAPE)
    blurred = narrow + WIDE_KERNEL_WEIGHT * wide + WIDEST_KERNEL_WEIGHT * widest
    weighted_residual = blurred[..., :-1]
    total_weight = blurred[..., -1:]
    return trend + weighted_residual / total_weight


def _fit_bilinear_trend(displacement: Float32, weights: Float32) -> Float32:
    """Return the weighted least-squares fit of a + b·y + c·x + d·x·y to each component."""
    backend = get_backend(weights)
    basis = _build_trend_basis(backend, weights.shape)
    weighted_basis = basis.T * (weights.ravel() / weights.sum())
    normal_matrix = backend.copy_to_host(weighted_basis @ basis) + TREND_RIDGE * np.eye(basis.shape[1])
    coefficients = np.linalg.solve(normal_matrix, backend.copy_to_host(weighted_basis @ displacement.reshape(-1, 2)))
    return (basis @ backend.convert_array(coefficients.astype(np.float32))).reshape(displacement.shape)


@lru_cache(MAX_CACHED_MATRICES)
def _build_trend_basis(backend: Backend, shape: tuple[int, ...]) -> Float32:
    """Return the trend's terms, shape (point, term)."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, size, dtype=np.float32) for size in shape), indexing="ij")
    return backend.convert_array(np.stack([np.ones_like(y), y, x, x * y], -1).reshape(y.size, -1))


def upsample_displacement(displacement: Float32, shape: tuple[int, ...]) -> Float32:
    """Interpolate `displacement` linearly, extrapolating its slope to the borders. The values are not rescaled.

    Args:
        displacement: Shape (row, column, 2).
        shape: The output's rows and columns, which cover the same area.

    Returns:
        Shape (*shape, 2), as a view of two contiguous images.
    """
    backend = get_backend(displacement)
    row_matrix = _build_upsampling_matrix(backend, displacement.shape[0], shape[0])
    column_matrix = _build_upsampling_matrix(backend, displacement.shape[1], shape[1])
    components = displacement.transpose(2, 0, 1).copy()
    return (row_matrix @ components @ column_matrix.T).transpose(1, 2, 0)


@lru_cache(MAX_CACHED_MATRICES)
def _build_upsampling_matrix(backend: Backend, size: int, new_size: int) -> Float32:
    """Return the weights of linear interpolation and extrapolation, shape (new_size, size)."""
    padded_identity = np.pad(np.eye(size), ((1, 1), (0, 0)), "reflect", reflect_type="odd")
    indices, fractions = np.divmod((np.arange(new_size) + 0.5) * size / new_size + 0.5, 1)
    before, after = (padded_identity[indices.astype(int) + offset] for offset in (0, 1))
    return backend.convert_array((before + fractions[:, None] * (after - before)).astype(np.float32))

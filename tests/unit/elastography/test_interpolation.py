"""Resampling and regularization of displacement fields."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sonokine.elastography.backends import CPU_BACKEND
from sonokine.elastography.interpolation import regularize_displacement, upsample_displacement

SHAPE = (24, 16)


def create_bilinear_displacement(shape):
    """Sample one bilinear field at the pixel centres of `shape`."""
    y, x = np.meshgrid(*((np.arange(size) + 0.5) / size for size in shape), indexing="ij")
    return np.stack([1 - 4 * y + x * y, 2 * x - 1], -1).astype(np.float32)


def test_resizing_averages_over_areas():
    image = np.arange(8, dtype=np.float32).reshape(2, 4)
    np.testing.assert_array_equal(CPU_BACKEND.resize_image(image, (1, 2)), [[2.5, 4.5]])


@given(row_count=st.integers(24, 200), column_count=st.integers(16, 100))
def test_upsampling_preserves_a_bilinear_field_up_to_the_borders(row_count, column_count):
    shape = (row_count, column_count)
    upsampled = upsample_displacement(create_bilinear_displacement(SHAPE), shape)
    assert np.abs(upsampled - create_bilinear_displacement(shape)).max() < 1e-5


def test_regularization_replaces_values_of_zero_weight_by_the_trend():
    expected = create_bilinear_displacement(SHAPE)
    displacement = expected.copy()
    weights = np.ones(SHAPE, np.float32)
    displacement[18:] = 20
    weights[18:] = 0
    assert np.abs(regularize_displacement(displacement, weights, sigma=0.75) - expected).max() < 0.11


def test_regularization_reduces_noise():
    expected = create_bilinear_displacement(SHAPE)
    noise = np.random.default_rng(0).normal(size=expected.shape).astype(np.float32)
    regularized = regularize_displacement(expected + noise, np.ones(SHAPE, np.float32), sigma=1)
    assert (regularized - expected).std() < 0.35


def test_regularization_keeps_a_local_feature():
    displacement = np.zeros((*SHAPE, 2), np.float32)
    displacement[8:15, 5:12] = 1
    regularized = regularize_displacement(displacement, np.ones(SHAPE, np.float32), sigma=0.5)
    np.testing.assert_allclose(regularized[11, 8], 1, atol=0.01)


def test_regularization_accepts_all_zero_weights():
    expected = create_bilinear_displacement(SHAPE)
    assert np.abs(regularize_displacement(expected, np.zeros(SHAPE, np.float32), sigma=1) - expected).max() < 0.001

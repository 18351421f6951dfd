"""Least-squares strain, CNR and strain ratio, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonokine.core.errors import InvalidInputError
from sonokine.elastography.metrics import compute_contrast_metrics, compute_least_squares_strain

LEFT_HALF = (0, 2, 0, 2)
RIGHT_HALF = (0, 2, 2, 4)


@given(radius=st.integers(1, 20), seed=st.integers(0, 99))
def test_least_squares_strain_is_the_slope_of_a_fitted_line(radius, seed):
    window_samples = 2 * radius + 1
    displacement = np.random.default_rng(seed).normal(size=(100, 3)).astype(np.float32)
    slope, _ = np.polyfit(np.arange(window_samples), displacement[50 - radius : 51 + radius], 1)
    np.testing.assert_allclose(compute_least_squares_strain(displacement, window_samples)[50], slope, atol=1e-5)


@pytest.mark.parametrize("window_samples", [3, 40, 301])
def test_least_squares_strain_of_a_ramp_is_constant_up_to_the_borders(window_samples):
    displacement = -0.01 * np.indices((100, 3), np.float32)[0]
    expected = np.full(displacement.shape, -0.01, np.float32)
    np.testing.assert_allclose(
        compute_least_squares_strain(displacement, window_samples), expected, atol=1e-6, strict=True
    )


def test_contrast_metrics_follow_equation_11_of_tehrani_et_al():
    strain = np.array([[1, 3, 5, 9], [1, 3, 5, 9]], np.float32)
    expected = {
        "cnr": (2 * (7 - 2) ** 2 / (1 + 4)) ** 0.5,
        "strain_ratio": 2 / 7,
        "target_strain": 2,
        "background_strain": 7,
    }
    assert compute_contrast_metrics(strain, LEFT_HALF, RIGHT_HALF) == pytest.approx(expected)


def test_ratio_with_a_zero_denominator_is_none():
    metrics = compute_contrast_metrics(np.zeros((2, 4), np.float32), LEFT_HALF, RIGHT_HALF)
    assert metrics == {"cnr": None, "strain_ratio": None, "target_strain": 0, "background_strain": 0}


def test_window_outside_the_map_is_rejected_by_name():
    with pytest.raises(InvalidInputError, match="background"):
        compute_contrast_metrics(np.zeros((2, 4), np.float32), LEFT_HALF, (0, 2, 2, 5))

"""Random numbers, smooth fields and solid noise have the statistics that they document."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonokine_training.simulation.acoustics import convert_db_to_amplitude
from sonokine_training.simulation.sampling import (
    sample_complex_noise,
    sample_log_uniform,
    sample_smooth_noise,
    sample_uniform_or_zero,
)
from sonokine_training.simulation.solid_noise import TILE_SIDE, VOXELS_PER_UNIT, evaluate_solid_noise

X, Y = np.indices((100, 100), np.float32) * 1.21
Z = 0.37 * X + 0.23 * Y  # an oblique plane, which crosses voxels at every phase


def compute_correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@given(st.floats(-100, 100))
def test_20_db_is_an_amplitude_ratio_of_10(level_db):
    assert convert_db_to_amplitude(level_db + 20) == pytest.approx(10 * convert_db_to_amplitude(level_db))


def test_log_uniform_median_is_the_geometric_mean():
    rng = np.random.default_rng(0)
    values = [sample_log_uniform(rng, 1, 100) for _ in range(5000)]
    assert np.quantile(values, [0, 0.5, 1]) == pytest.approx([1, 10, 100], rel=0.04)


def test_uniform_or_zero_is_nonzero_with_the_given_probability():
    rng = np.random.default_rng(0)
    values = np.array([sample_uniform_or_zero(rng, 2, 4, probability=0.3) for _ in range(5000)])
    assert np.mean(values > 0) == pytest.approx(0.3, abs=0.015)
    assert values[values > 0].mean() == pytest.approx(3, abs=0.03)


def test_complex_noise_is_circular_with_unit_power():
    noise = sample_complex_noise(np.random.default_rng(0), (50_000,))
    assert np.mean(np.abs(noise) ** 2) == pytest.approx(1, abs=0.01)
    assert abs(np.mean(noise**2)) < 0.01


def test_smooth_noise_has_unit_variance_and_a_gaussian_autocorrelation_on_each_axis():
    noise = sample_smooth_noise(np.random.default_rng(0), (500, 500), sigma=(2, 4))
    assert noise.std() == pytest.approx(1, abs=0.02)
    assert compute_correlation(noise[4:], noise[:-4]) == pytest.approx(np.exp(-1), abs=0.02)
    assert compute_correlation(noise[:, 4:], noise[:, :-4]) == pytest.approx(np.exp(-1 / 4), abs=0.02)


@pytest.mark.parametrize("shift", [(2, 0, 0), (0, 2, 0), (0, 0, 2)])
def test_solid_noise_has_unit_variance_and_a_gaussian_autocorrelation(shift):
    noise = evaluate_solid_noise(X, Y, Z)
    shifted = evaluate_solid_noise(X + shift[0], Y + shift[1], Z + shift[2])
    assert noise.std() == pytest.approx(1, abs=0.04)
    assert compute_correlation(noise, shifted) == pytest.approx(np.exp(-1), abs=0.04)


def test_solid_noise_is_periodic():
    period = TILE_SIDE / VOXELS_PER_UNIT
    np.testing.assert_allclose(evaluate_solid_noise(X - period, Y, Z), evaluate_solid_noise(X, Y, Z), atol=0.002)

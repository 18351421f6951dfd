"""Demodulation and spectral estimation, on signals whose spectra are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elastography_support import create_band_limited_rf
from sonokine.elastography.demodulation import (
    COLUMN_MULTIPLE,
    OVERSAMPLING,
    ROW_MULTIPLE,
    BandSpectrum,
    Grid,
    compute_envelope,
    compute_valid_mask,
    standardize_rf,
)
from sonokine.elastography.spectral_estimation import (
    SPECKLE_CORRELATION,
    estimate_lines_per_speckle,
    estimate_samples_per_period,
)

LINE_COUNT = 32
GRID = Grid((1000, LINE_COUNT), 128, LINE_COUNT, fft_samples=1056, fft_periods=132)  # 8 samples per row


def create_tone(sample_count, samples_per_period):
    line = np.cos(2 * np.pi * np.arange(sample_count) / samples_per_period)
    return line[:, None].repeat(LINE_COUNT, 1).astype(np.float32)


@given(
    sample_count=st.integers(400, 1500),
    samples_per_period=st.floats(3.5, 20),
    frequency_offset=st.floats(-0.3, 0.3),
    density=st.sampled_from([1, OVERSAMPLING]),
)
def test_tone_near_the_carrier_keeps_its_amplitude_and_phase(
    sample_count, samples_per_period, frequency_offset, density
):
    line_gain = np.linspace(1, 2, LINE_COUNT, dtype=np.float32)
    grid = Grid.from_rf(create_tone(sample_count, samples_per_period) * line_gain)
    tone = create_tone(sample_count, grid.samples_per_row / (1 + frequency_offset))
    real, imaginary = BandSpectrum.from_rf(tone, grid).to_baseband(density)
    rows = np.arange(int(8 * density), int((sample_count // grid.samples_per_row - 8) * density))
    positions = (rows + 0.5) / density - 0.5 / grid.samples_per_row
    gain = 1 if density == 1 else np.sinc(frequency_offset / density) ** -2
    expected = gain * np.exp(2j * np.pi * frequency_offset * positions) / 2
    assert np.abs((real + 1j * imaginary)[rows, 5] - expected).max(initial=0) < 0.002


@pytest.mark.parametrize("relative_frequency", [0.2, 2])
def test_tone_outside_the_band_is_removed(relative_frequency):
    baseband = BandSpectrum.from_rf(create_tone(1000, 8 / relative_frequency), GRID).to_baseband()
    assert compute_envelope(baseband)[8:110].max() < 0.001


@given(samples_per_period=st.floats(3, 20))
def test_carrier_period_is_measured(samples_per_period):
    rf = create_band_limited_rf(samples_per_period)
    assert abs(estimate_samples_per_period(rf) / samples_per_period - 1) < 0.012


@pytest.mark.parametrize("noise_level", [0, 0.5])
@pytest.mark.parametrize("lateral_sigma", [1.5, 3])
def test_speckle_width_is_measured_despite_noise(lateral_sigma, noise_level):
    rf = create_band_limited_rf(lateral_sigma=lateral_sigma, shape=(1024, 256))
    rf += noise_level * rf.std() * np.random.default_rng(1).normal(size=rf.shape)
    expected = 2 * lateral_sigma * np.sqrt(-np.log(SPECKLE_CORRELATION))
    assert abs(estimate_lines_per_speckle(rf) / expected - 1) < 0.075


@given(sample_count=st.integers(128, 2000), line_count=st.integers(16, 100), samples_per_period=st.floats(3, 20))
def test_grid_covers_the_frame_in_multiples_of_the_network_stride(sample_count, line_count, samples_per_period):
    grid = Grid.from_rf(create_band_limited_rf(samples_per_period, shape=(sample_count, line_count)))
    assert grid.row_count % ROW_MULTIPLE == 0
    assert grid.column_count % COLUMN_MULTIPLE == 0
    assert grid.row_count * grid.samples_per_row >= sample_count
    assert grid.to_frame(np.zeros((grid.row_count, grid.column_count), np.float32)).shape == (sample_count, line_count)


def test_interpolation_to_the_frame_aligns_pixel_centres():
    row_centres = (np.arange(GRID.row_count, dtype=np.float32) + 0.5) * GRID.samples_per_row - 0.5
    sample_positions = GRID.to_frame(row_centres[:, None].repeat(LINE_COUNT, 1))
    np.testing.assert_allclose(sample_positions[4:, 0], np.arange(4, 1000), atol=1e-3)


@pytest.mark.parametrize(("gain", "offset"), [(1e-20, 0), (1e20, 0), (1, 1e6)])
def test_standardization_removes_gain_and_offset(gain, offset):
    rf = create_band_limited_rf().astype(float)
    standardized = standardize_rf(gain * rf + offset)
    assert standardized.dtype == np.float32
    assert np.abs(standardized).mean() == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(standardized, standardize_rf(rf), atol=1e-5)


def test_valid_mask_excludes_the_padding_of_either_frame():
    rf = create_band_limited_rf(shape=GRID.frame_shape)
    padded = rf.copy()
    padded[800:] = 3
    expected = np.zeros((GRID.row_count, GRID.column_count))
    expected[2:99] = 1  # the signal ends at row 100
    np.testing.assert_array_equal(compute_valid_mask(rf, padded, GRID), expected)
    np.testing.assert_array_equal(compute_valid_mask(padded, rf, GRID), expected)

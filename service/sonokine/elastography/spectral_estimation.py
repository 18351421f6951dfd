"""Measure an RF frame's carrier period and speckle width, so that the user need not give its geometry."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from sonokine.core.arrays import Array, Float32

SEGMENT_SAMPLES = 256
SPECTRUM_LINE_COUNT = 32  # approximate; the spectrum is averaged over a subset of the lines
MIN_CARRIER_FREQUENCY = 1 / 28  # cycles per sample; the documented range is 3 to 20 samples per period
NOISE_FLOOR_QUANTILE = 0.1
BAND_THRESHOLD = 0.15  # fraction of the peak power

CORRELATION_ROW_COUNT = 160  # approximate; the lateral correlation is averaged over a subset of the samples
MAX_LAG_LINES = 8
SPECKLE_CORRELATION = 0.65  # defines the speckle width
MIN_PEAK_CORRELATION = 0.25


def estimate_samples_per_period(rf: Float32) -> float:
    """Return the carrier period of `rf`, shape (sample, line), from the centroid of the band above the noise floor."""
    frequency, power = _compute_axial_spectrum(rf)
    in_range = frequency >= MIN_CARRIER_FREQUENCY
    frequency = frequency[in_range]
    signal_power = power[in_range] - np.quantile(power[in_range], NOISE_FLOOR_QUANTILE)
    band_power = np.maximum(signal_power - BAND_THRESHOLD * signal_power.max(), 0) + 1e-30
    return float(band_power.sum() / (band_power * frequency).sum())


def _compute_axial_spectrum(rf: Float32) -> tuple[Array, Array]:
    """Return frequencies in cycles per sample, and the mean power of segments that are each normalized to 1."""
    segment_length = min(SEGMENT_SAMPLES, len(rf))
    lines = rf[:, :: max(1, rf.shape[1] // SPECTRUM_LINE_COUNT)].T.copy()
    segments = sliding_window_view(lines, segment_length, axis=1)[:, :: segment_length // 2]
    segments = (segments - segments.mean(-1, keepdims=True)) * np.hanning(segment_length).astype(np.float32)
    power = np.abs(fft.rfft(segments, SEGMENT_SAMPLES)) ** 2
    power /= power.sum(-1, keepdims=True) + 1e-6 * power.mean() + 1e-30
    return fft.rfftfreq(SEGMENT_SAMPLES), power.mean((0, 1))


def estimate_lines_per_speckle(rf: Float32) -> float:
    """Return the lag in lines, at least 1, at which the noise-free correlation of `rf` falls to SPECKLE_CORRELATION."""
    rows = rf[:: max(1, len(rf) // CORRELATION_ROW_COUNT)]
    rows = rows - rows.mean(1, keepdims=True)
    row_rms = np.sqrt((rows**2).mean(1, keepdims=True))
    rows = rows / (row_rms + 1e-6 * np.abs(rows).max() + 1e-30)
    lags = np.arange(1, min(MAX_LAG_LINES + 1, rf.shape[1] // 2))
    products = np.array([np.vecdot(rows[:, lag:], rows[:, :-lag]).mean() for lag in lags])
    correlation = (products / (rf.shape[1] - lags)).clip(1e-3)
    # Noise adds to lag 0 only, so the speckle's value there is extrapolated from lags 1 and 2, as a Gaussian.
    first_lag, second_lag = correlation[:2]
    gaussian_peak = (first_lag**4 / second_lag) ** (1 / 3)
    peak = np.clip(gaussian_peak, max(first_lag, MIN_PEAK_CORRELATION), 1)
    decreasing_correlation = np.minimum.accumulate(correlation / peak)
    return float(np.interp(-SPECKLE_CORRELATION, -decreasing_correlation, lags))

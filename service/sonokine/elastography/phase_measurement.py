"""Measure the carrier of IQ from motion, by comparing the phase shift with the envelope's shift.

Tissue that moves by d shifts the envelope of centred IQ by d, and turns its phase by -d / period cycles, whatever
demodulation preceded. So a regression of the first on the second gives the period. It is negative for I - jQ.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import fft

from sonokine.core.arrays import Array

# The lines are resampled to rows. "Period" is the stated one here, which need only be roughly right.
ROWS_PER_PERIOD = 2
BAND_EDGE = 0.7  # cycles per period

# Blocks are stacked in a few vertical strips.
STRIP_COUNT = 4
STRIP_LINES = 16
BLOCK_ROWS = 10  # At 8 % strain, the phase turns by under half a cycle from one block to the next.
BLOCKS_PER_TEMPLATE = 3  # neighbours share one coarse match of the envelope
SEARCH_DEPTH_FRACTION = 0.08
MIN_SEARCH_ROWS = 16
SEARCH_LINES = 8
FINE_LAG_STEP = 0.25  # rows
FINE_LAGS = np.arange(-2, 2 + FINE_LAG_STEP, FINE_LAG_STEP)
KERNEL_RADIUS = 6  # rows
MARGIN_ROWS = 2 + KERNEL_RADIUS

MIN_COHERENCE = 0.6
MAX_WEIGHTED_COHERENCE = 0.98  # so that a few blocks cannot outweigh the rest
MAX_STEP_ROWS = 0.9  # A larger jump in the shift between neighbours breaks the unwrapping of the phase.
MIN_DEGREES_OF_FREEDOM = 8
REWEIGHTING_COUNT = 2
MIN_PHASE_CYCLES = 0.005  # RMS. Below this, drift of the electronics could pass for motion.
# Noise in the phase flattens the regression. Its variance is at most this fraction of that of the envelope's shift,
# because the squared ratio of the bandwidth to the carrier is.
PHASE_NOISE_RATIO = 0.1


@dataclass(frozen=True, slots=True)
class PeriodMeasurement:
    """The carrier period that motion implies, and its standard error, in samples."""

    period_samples: float
    error_samples: float


def measure_period(pre: Array, post: Array, centroid: float, cycles_per_sample: float) -> PeriodMeasurement | None:
    """Return the period that the motion between two IQ frames implies, or None if too little of them matches.

    Args:
        pre: Complex samples, shape (sample, line).
        post: The same shape.
        centroid: The centre of their spectrum, in cycles per sample.
        cycles_per_sample: The stated carrier frequency.
    """
    line_count = pre.shape[1]
    strip_count = min(STRIP_COUNT, line_count // STRIP_LINES)
    fft_length = fft.next_fast_len(len(pre))
    row_count = fft.next_fast_len(round(fft_length * cycles_per_sample * ROWS_PER_PERIOD))
    runs = []
    for strip_index in range(strip_count):
        start = round((strip_index + 0.5) * line_count / strip_count - STRIP_LINES / 2)
        searched_lines = slice(max(0, start - SEARCH_LINES), start + STRIP_LINES + SEARCH_LINES)
        reference = _resample_lines(pre[:, start : start + STRIP_LINES], centroid, fft_length, row_count)
        searched = _resample_lines(post[:, searched_lines], centroid, fft_length, row_count)
        runs += _split_runs(*_match_blocks(reference, searched))
    fit = _fit_period(runs)
    samples_per_row = fft_length / row_count
    return fit and PeriodMeasurement(fit[0] * samples_per_row, fit[1] * samples_per_row)


def _resample_lines(iq: Array, centroid: float, fft_length: int, row_count: int) -> Array:
    """Centre the spectrum of `iq` on 0, limit its band, and return `row_count` rows for `fft_length` samples."""
    scaled = (iq / (np.abs(iq).max() or 1)).astype(np.complex64)
    scaled *= np.exp(-2j * np.pi * centroid * np.arange(len(iq))).astype(np.complex64)[:, None]
    half_band_bins = min(int(BAND_EDGE / ROWS_PER_PERIOD * row_count), (fft_length - 1) // 2)
    bins = np.arange(-half_band_bins, half_band_bins + 1)
    # The taper also suppresses the edges of a spectrum that was sampled too coarsely, and so is aliased.
    taper = np.cos(np.pi / 2 * bins / (half_band_bins + 1), dtype=np.float32)
    spectrum = np.zeros((row_count, iq.shape[1]), np.complex64)
    spectrum[bins] = fft.fft(scaled, fft_length, axis=0)[bins] * taper[:, None]
    return fft.ifft(spectrum, axis=0, overwrite_x=True)[: len(iq) * row_count // fft_length]


def _match_blocks(reference: Array, searched: Array) -> tuple[Array, Array]:
    """Return the envelope's shift in rows, and the complex correlation at that shift, for each block of a strip."""
    template_rows = BLOCKS_PER_TEMPLATE * BLOCK_ROWS
    template_count = len(reference) // template_rows
    if template_count == 0:
        return np.zeros(0), np.zeros(0, complex)
    search_rows = max(MIN_SEARCH_ROWS, round(SEARCH_DEPTH_FRACTION * len(reference)))
    padding = search_rows + MARGIN_ROWS
    padded = np.pad(searched, ((padding, padding), (0, 0)))
    reference_envelope = np.sqrt(np.abs(reference))
    padded_envelope = np.sqrt(np.abs(padded))

    coarse_shifts = []
    windows = []
    for top in range(0, template_count * template_rows, template_rows):
        region = padded_envelope[top + MARGIN_ROWS :][: template_rows + 2 * search_rows]
        scores = cv2.matchTemplate(region, reference_envelope[top : top + template_rows], cv2.TM_CCOEFF_NORMED)
        row, line = divmod(int(scores.argmax()), scores.shape[1])
        for block_top in range(top + row, top + row + template_rows, BLOCK_ROWS):
            coarse_shifts.append(row - search_rows)
            windows.append(padded[block_top : block_top + BLOCK_ROWS + 2 * MARGIN_ROWS, line : line + STRIP_LINES])
    blocks = reference[: template_count * template_rows].reshape(-1, BLOCK_ROWS, STRIP_LINES)
    fine_shifts, correlations = _refine_matches(blocks, np.stack(windows))
    return coarse_shifts + fine_shifts, correlations


@cache
def _get_interpolation_matrix() -> Array:
    """Return the Lanczos weights that shift a window by each of FINE_LAGS, shape (lag × block row, window row)."""
    positions = MARGIN_ROWS + FINE_LAGS[:, None] + np.arange(BLOCK_ROWS)
    distances = positions.reshape(-1, 1) - np.arange(BLOCK_ROWS + 2 * MARGIN_ROWS)
    weights = np.sinc(distances) * np.sinc(distances / KERNEL_RADIUS) * (np.abs(distances) < KERNEL_RADIUS)
    return np.asarray(weights, np.float32)


def _refine_matches(blocks: Array, windows: Array) -> tuple[Array, Array]:
    """Return the fractional shift that maximizes each block's coherence with its window, and the correlation there."""
    block_count = len(blocks)
    shifted = (_get_interpolation_matrix() @ windows.view(np.float32)).view(np.complex64)
    shifted = shifted.reshape(block_count, len(FINE_LAGS), -1)
    flat_blocks = blocks.reshape(block_count, 1, -1)
    norms = np.sqrt(np.vecdot(shifted, shifted).real) * np.sqrt(np.vecdot(flat_blocks, flat_blocks).real)
    correlations = np.vecdot(flat_blocks, shifted) / (norms + 1e-30)

    best_indices = np.abs(correlations).argmax(1)
    peak_indices = best_indices.clip(1, len(FINE_LAGS) - 2)
    around_peak = np.take_along_axis(correlations, peak_indices[:, None] + np.arange(-1, 2), 1).astype(complex)
    before, peak, after = np.abs(around_peak).T
    offsets = np.clip((after - before) / (2 * (2 * peak - before - after) + 1e-12), -1, 1)
    phase_slopes = np.angle(around_peak[:, 2] * around_peak[:, 0].conj()) / 2
    peak_correlations = around_peak[:, 1] * np.exp(1j * phase_slopes * offsets)
    return FINE_LAGS[peak_indices] + FINE_LAG_STEP * offsets, peak_correlations * (best_indices == peak_indices)


def _split_runs(shifts: Array, correlations: Array) -> list[Array]:
    """Return each run of coherent neighbours as (shift, unwrapped phase in cycles, weight) by block, centred on 0."""
    coherences = np.abs(correlations)
    is_coherent = coherences > MIN_COHERENCE
    if np.count_nonzero(is_coherent) < BLOCKS_PER_TEMPLATE:
        return []
    steps = np.diff(shifts)
    typical_step = np.clip(np.median(steps), -MAX_STEP_ROWS, MAX_STEP_ROWS)
    is_linked = is_coherent[:-1] & is_coherent[1:] & (np.abs(steps - typical_step) < MAX_STEP_ROWS)
    runs = []
    for indices in np.split(np.arange(len(shifts)), np.flatnonzero(~is_linked) + 1):
        if len(indices) < BLOCKS_PER_TEMPLATE:
            continue
        squared_coherences = np.minimum(coherences[indices], MAX_WEIGHTED_COHERENCE) ** 2
        weights = squared_coherences / (1 - squared_coherences)
        values = np.stack([shifts[indices], np.unwrap(np.angle(correlations[indices])) / (2 * np.pi)])
        runs.append(np.vstack([values - np.average(values, 1, weights, keepdims=True), weights]))
    return runs


def _fit_period(runs: list[Array]) -> tuple[float, float] | None:
    """Return the period in rows and its error, from a weighted regression with one intercept for each run."""
    degrees_of_freedom = sum(run.shape[1] - 1 for run in runs) - 1
    if degrees_of_freedom < MIN_DEGREES_OF_FREEDOM:
        return None
    shifts, phases, weights = np.hstack(runs)
    if np.average(phases**2, weights=weights) < MIN_PHASE_CYCLES**2:
        return None
    for _ in range(REWEIGHTING_COUNT):
        weights = _reduce_outlier_weights(runs, _regress_shifts(shifts, phases, weights))
    period = _regress_shifts(shifts, phases, weights)
    residuals = shifts + period * phases
    phase_sum = weights @ phases**2
    noise_ratio = weights @ residuals**2 / phase_sum
    # The larger of the classical variance and the one that allows for wrong weights.
    variance = max(noise_ratio / degrees_of_freedom, np.sum((weights * residuals * phases) ** 2) / phase_sum**2)
    return period, math.sqrt(variance) + float(PHASE_NOISE_RATIO * noise_ratio / ROWS_PER_PERIOD)


def _regress_shifts(shifts: Array, phases: Array, weights: Array) -> float:
    return -float(weights @ (phases * shifts) / (weights @ phases**2))


def _reduce_outlier_weights(runs: list[Array], period: float) -> Array:
    """Return the blocks' weights, lowered in runs that fit badly, such as ringing, whose envelope is flat."""
    variances = [np.mean(weights * (shifts + period * phases) ** 2) + 1e-12 for shifts, phases, weights in runs]
    median_variance = np.median(np.repeat(variances, [run.shape[1] for run in runs]))
    return np.hstack(
        [weights * min(1, median_variance / variance) for (*_, weights), variance in zip(runs, variances, strict=True)]
    )

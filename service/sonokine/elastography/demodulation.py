"""Convert any scanner's RF to one form: complex baseband on a grid of carrier periods and speckle widths.

Training and serving share this module.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy import fft

from sonokine.core.arrays import Array, Float32
from sonokine.core.parallel import parallel_map
from sonokine.elastography import channels
from sonokine.elastography.backends import get_backend
from sonokine.elastography.spectral_estimation import estimate_lines_per_speckle, estimate_samples_per_period

# The network downsamples the grid by these factors.
ROW_MULTIPLE = 32
COLUMN_MULTIPLE = 16
MIN_MULTIPLE_COUNT = 2  # the smallest grid, in those multiples
COLUMN_ROUNDING_BIAS = 0.25  # favours more columns when rounding to COLUMN_MULTIPLE

# Filter edges in cycles per grid step. The carrier has one cycle per row.
PASSBAND_EDGE = 0.4
AXIAL_STOPBAND_EDGE = 0.6
LATERAL_STOPBAND_EDGE = 0.5

# The frame that is warped is sampled this much finer. The ratio is not an integer, so that neighbouring
# points fall at different fractions of a pixel, and the position error of linear interpolation cancels.
OVERSAMPLING = 2.5

TRANSFORM_LINE_COUNT = 64  # lines are transformed in blocks that fit the CPU cache

# `standardize_rf` estimates offset and amplitude from a subset of the frame.
STATISTICS_SAMPLE_STRIDE = 3
STATISTICS_LINE_COUNT = 16
MIN_VARYING_LEVEL = 100  # out of 255: a grid point is valid if about 40 % of the samples around it vary


@dataclass(frozen=True, slots=True)
class Grid:
    """Rows one carrier period apart and columns one speckle width apart, from a frame's top-left corner.

    Attributes:
        frame_shape: The frame's (samples, lines).
        row_count: The row count. The rows extend beyond the frame, into padding.
        column_count: The column count. The columns span the frame exactly.
        fft_samples: The length of the axial transform, in samples.
        fft_periods: The same length in rows, which is also the carrier's frequency bin.
    """

    frame_shape: tuple[int, int]
    row_count: int
    column_count: int
    fft_samples: int
    fft_periods: int

    @classmethod
    def from_rf(cls, rf: Float32) -> Self:
        """Return the grid for the carrier period and speckle width measured in `rf`, shape (sample, line)."""
        sample_count, line_count = rf.shape
        samples_per_period = estimate_samples_per_period(rf)
        period_count = sample_count / samples_per_period
        speckle_count = line_count / estimate_lines_per_speckle(rf)
        row_multiples = math.ceil(period_count / ROW_MULTIPLE)
        column_multiples = round(speckle_count / COLUMN_MULTIPLE + COLUMN_ROUNDING_BIAS)
        row_count = ROW_MULTIPLE * max(MIN_MULTIPLE_COUNT, row_multiples)
        column_count = COLUMN_MULTIPLE * max(MIN_MULTIPLE_COUNT, column_multiples)
        fft_periods = 2 * fft.next_fast_len(row_count // 2 + 2)  # even, so OVERSAMPLING times it is an integer
        # Rounding up lengthens the period slightly, so the rows still cover the frame.
        fft_samples = fft.next_fast_len(math.ceil(fft_periods * samples_per_period))
        return cls((sample_count, line_count), row_count, column_count, fft_samples, fft_periods)

    @property
    def samples_per_row(self) -> float:
        """The carrier period, in samples."""
        return self.fft_samples / self.fft_periods

    @property
    def lines_per_column(self) -> float:
        """The speckle width, in lines."""
        return self.frame_shape[1] / self.column_count

    def to_frame(self, values: Array) -> Float32:
        """Interpolate a map that covers the whole grid, at any resolution, to `frame_shape`."""
        sample_count, line_count = self.frame_shape
        axial_scale = self.row_count * self.samples_per_row / len(values)
        lateral_scale = line_count / values.shape[1]
        resized = cv2.resize(values, None, fx=lateral_scale, fy=axial_scale, interpolation=cv2.INTER_LINEAR)
        return np.asarray(resized[:sample_count], np.float32)


@dataclass(frozen=True, slots=True)
class BandSpectrum:
    """A frame's spectrum around the carrier. Its arrays, and its results, are on the backend of the frame.

    Every transform runs along the last axis, which is twice as fast as along the first. Transposing a complex image as
    floats puts its real and imaginary parts in alternate rows.

    Attributes:
        grid: The grid that sets the carrier and the bandwidth.
        line_coefficients: The Fourier transform along depth: complex, shape (line, axial frequency).
        coefficients: Their cosine transform across lines, shape (lateral frequency, axial frequency).
        bin_offsets: The frequency bin of each column of both, relative to the carrier's. It is on the host.
    """

    grid: Grid
    line_coefficients: Array
    coefficients: Array
    bin_offsets: Array

    @classmethod
    def from_rf(cls, rf: Float32, grid: Grid) -> Self:
        """Transform `rf`, shape (sample, line), and keep the band that `grid` can represent."""
        backend = get_backend(rf)
        carrier_bin = grid.fft_periods
        half_band_bins = int(AXIAL_STOPBAND_EDGE * carrier_bin)
        bins = slice(carrier_bin - half_band_bins, min(carrier_bin + half_band_bins, (grid.fft_samples + 1) // 2))
        block_count = math.ceil(rf.shape[1] / TRANSFORM_LINE_COUNT) if backend.splits_work else 1
        line_blocks = map(backend.transpose_image, np.array_split(rf, block_count, axis=1))
        band = np.concatenate(
            [backend.fft.rfft(lines, grid.fft_samples, norm="forward")[:, bins].copy() for lines in line_blocks]
        )
        parts = backend.fft.dct(backend.transpose_image(band.view(np.float32)), norm="forward", overwrite_x=True)
        coefficients = backend.transpose_image(parts[:, : grid.column_count]).view(np.complex64)
        return cls(grid, band, coefficients, np.arange(-half_band_bins, half_band_bins)[: band.shape[1]])

    def to_baseband(self, density: float = 1) -> Float32:
        """Return the complex baseband image, at `density` points per grid step.

        Returns:
            Real and imaginary parts, shape (2, density × grid.row_count, density × grid.column_count).
        """
        backend = get_backend(self.coefficients)
        frequency_count = len(self.coefficients)
        lateral_frequency = np.arange(frequency_count) / (2 * self.grid.column_count)
        lateral_gain = _compute_gain(lateral_frequency, LATERAL_STOPBAND_EDGE, density).astype(np.float32)
        rows = backend.transpose_image(self._invert_axial_transform(self.coefficients, density).view(np.float32))
        rows = rows.reshape(-1, 2, frequency_count)
        parts = backend.array_module.zeros((2, len(rows), round(self.grid.column_count * density)), np.float32)
        np.multiply(rows.swapaxes(0, 1), backend.convert_array(lateral_gain), out=parts[..., :frequency_count])
        return backend.fft.idct(parts, norm="forward", overwrite_x=True)

    def compute_line_envelopes(self, density: float) -> Float32:
        """Return the magnitude of each line's baseband, shape (density × grid.row_count, line)."""
        envelopes = np.abs(self._invert_axial_transform(self.line_coefficients, density))
        return get_backend(envelopes).transpose_image(envelopes)

    def _invert_axial_transform(self, coefficients: Array, density: float) -> Array:
        """Taper the last axis of `coefficients` at the band's edges, and evaluate it at the centres of the rows."""
        backend = get_backend(coefficients)
        grid = self.grid
        frequency = self.bin_offsets / grid.fft_periods
        first_row_offset = 0.5 / density - 0.5 / grid.samples_per_row  # in grid rows, from sample 0
        phase_ramp = np.exp(2j * np.pi * frequency * first_row_offset)
        gain = _compute_gain(frequency, AXIAL_STOPBAND_EDGE, density) * phase_ramp
        tapered = coefficients * backend.convert_array(gain.astype(np.complex64))

        negative_bin_count = int(-self.bin_offsets[0])
        spectrum = backend.array_module.zeros((len(tapered), round(grid.fft_periods * density)), np.complex64)
        spectrum[:, : len(frequency) - negative_bin_count] = tapered[:, negative_bin_count:]
        spectrum[:, -negative_bin_count:] += tapered[:, :negative_bin_count]  # at density 1, the edges alias
        return backend.fft.ifft(spectrum, norm="forward", overwrite_x=True)[:, : round(grid.row_count * density)]


def _compute_gain(frequency: Array, stopband_edge: float, density: float) -> Array:
    """Return a raised-cosine gain that falls from 1 at PASSBAND_EDGE to 0 at `stopband_edge`.

    Above a `density` of 1, it also compensates for the mean blur of the linear interpolation that follows.
    """
    transition = np.clip((np.abs(frequency) - PASSBAND_EDGE) / (stopband_edge - PASSBAND_EDGE), 0, 1)
    taper = np.cos(np.pi / 2 * transition) ** 2
    return taper / np.sinc(frequency / density) ** 2 if density > 1 else taper


def compute_envelope(baseband: Float32) -> Float32:
    """Return the magnitude of a baseband image of shape (2, row, column)."""
    return get_backend(baseband).compute_magnitude(baseband[channels.REAL], baseband[channels.IMAGINARY])


def standardize_rf(rf: Array) -> Float32:
    """Return a C-ordered copy of `rf`, shape (sample, line), with zero mean and unit mean absolute value.

    The result does not depend on the input's type, offset or gain.
    """
    line_stride = round_up_to_odd(rf.shape[1] // STATISTICS_LINE_COUNT)
    subset = rf[::STATISTICS_SAMPLE_STRIDE, ::line_stride].astype(np.float64)
    offset = subset.mean()
    # The subset may be constant where the frame is not.
    amplitude = np.abs(subset - offset).mean() or float(np.ptp(rf.astype(np.float64))) or 1.0
    working_type = np.float64 if rf.dtype.itemsize > 4 else np.float32
    centred: Array = np.subtract(rf, offset, dtype=working_type, order="C")
    centred /= working_type(amplitude)
    return centred.astype(np.float32, copy=False)


def compute_valid_mask(pre: Float32, post: Float32, grid: Grid) -> Float32:
    """Find the grid points at which both frames hold signal.

    Args:
        pre: RF, shape (sample, line).
        post: RF of the same shape.
        grid: The grid of both.

    Returns:
        Shape (row, column) of `grid`: 0 in constant padding and next to it, where filters ring; 1 elsewhere.
    """
    is_varying = np.zeros((round(grid.row_count * grid.samples_per_row), pre.shape[1]), np.uint8)
    is_varying[2 : len(pre)] = np.logical_and(*parallel_map(_find_varying_samples, (pre, post)))
    window = (round_up_to_odd(math.ceil(grid.lines_per_column)), round_up_to_odd(round(grid.samples_per_row)))
    varying_level = cv2.resize(cv2.blur(is_varying * np.uint8(255), window), (grid.column_count, grid.row_count))
    valid_mask = np.asarray(varying_level > MIN_VARYING_LEVEL, np.float32)
    valid_mask[0] = 0  # filters also ring at the top of the frame
    return np.asarray(cv2.erode(valid_mask, np.ones((3, 1), np.uint8)), np.float32)


def _find_varying_samples(rf: Float32) -> Array:
    """Return whether each sample, from index 2, differs from either of the two before it."""
    has_changed = rf[1:] != rf[:-1]
    return has_changed[1:] | has_changed[:-1]


def round_up_to_odd(value: int) -> int:
    """Return `value` if it is odd, and `value + 1` otherwise."""
    return value | 1

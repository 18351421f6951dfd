"""RF image formation: a linear array as a depth-varying filter of the scatterers in front of it."""

import math

import numpy as np
from scipy import fft

from sonokine.core.arrays import Array
from sonokine_training.simulation.acoustics import FWHM_PER_SIGMA
from sonokine_training.simulation.rf_probe import ZONE_COUNT, RfProbe

# Resolution of the scatterer grid.
GRID_POINTS_PER_PERIOD = 3
GRID_POINTS_PER_BEAM = 5
# Scatterers this far outside the frame still contribute to it.
BORDER_PERIODS = 8
BORDER_BEAMS = 4
# The band that is computed, in multiples of the centre frequency.
MIN_RELATIVE_FREQUENCY = 1 / 8
MAX_RELATIVE_FREQUENCY = 1.8
# The pulse is multiplied by tanh(slope × relative frequency) ** order, so that it has no DC component.
HIGH_PASS_SLOPE = 3
HIGH_PASS_ORDER = 4
# Directions, in standard deviations of the aperture. Each lobe is negligible, and held constant, past its cutoff.
GRATING_LOBE_DIRECTION = 5
MAIN_LOBE_CUTOFF = 7
GRATING_LOBE_CUTOFF = 12
ABERRATION_BASE_FREQUENCY = 0.8  # of the first-order ripple, in radians per unit of direction
ABERRATION_SHIFT_RAD_PER_ZONE = 0.5


class RfImager:
    """Converts scatterers to RF: each is placed on a fine grid with its exact carrier phase, and the grid is filtered.

    Attributes:
        probe: The array that is simulated.
        grid_shape: Rows and columns of the scatterer grid, which covers the frame and a border.
        grid_step_mm: Axial and lateral spacing of the grid, shape (2,).
        grid_origin_mm: Position of the grid's first point relative to the frame's first sample, shape (2,).
    """

    def __init__(self, probe: RfProbe) -> None:
        self.probe = probe
        self._border_samples = math.ceil(BORDER_PERIODS * probe.samples_per_period)
        self._border_lines = math.ceil(BORDER_BEAMS * probe.beam_mm / probe.pitch_mm)
        self._fft_length = fft.next_fast_len(probe.sample_count + 2 * self._border_samples, real=True)
        self._carrier_bin = round(self._fft_length / probe.samples_per_period)
        self._columns_per_line = math.ceil(GRID_POINTS_PER_BEAM * probe.pitch_mm / probe.beam_mm)

        row_count = fft.next_fast_len(GRID_POINTS_PER_PERIOD * self._carrier_bin)
        column_count = self._columns_per_line * fft.next_fast_len(probe.line_count + 2 * self._border_lines)
        self.grid_shape: tuple[int, int] = (row_count, column_count)
        row_step_mm = self._fft_length * probe.sample_mm / row_count
        self.grid_step_mm = np.array([row_step_mm, probe.pitch_mm / self._columns_per_line])
        self.grid_origin_mm = -np.array([self._border_samples * probe.sample_mm, self._border_lines * probe.pitch_mm])

        first_bin = int(MIN_RELATIVE_FREQUENCY * self._carrier_bin) + 1
        stop_bin = min(round(MAX_RELATIVE_FREQUENCY * self._carrier_bin), self._fft_length // 2)
        self._band_bins = np.arange(first_bin, stop_bin)
        self._zone_responses = [self._compute_response(zone_index) for zone_index in range(ZONE_COUNT)]

    def _compute_response(self, zone_index: int) -> Array:
        """Return the two-way response in one depth zone at unit power, shape (frequency, lateral frequency)."""
        probe = self.probe
        frequency = (self._band_bins / self._carrier_bin).astype(np.float32)[:, None]
        centre_frequency = 1 - probe.downshift * zone_index / (ZONE_COUNT - 1)
        pulse = np.exp(-0.5 * ((frequency - centre_frequency) * (FWHM_PER_SIGMA / probe.bandwidth)) ** 2)
        pulse *= np.tanh(HIGH_PASS_SLOPE * frequency) ** HIGH_PASS_ORDER

        # A direction is lateral over axial frequency, here in standard deviations of the aperture.
        aperture_sd_per_mm = FWHM_PER_SIGMA / (2 * np.pi * probe.beam_mm * probe.widening[zone_index])
        lateral_frequency = fft.fftfreq(self.grid_shape[1], self.grid_step_mm[1] * aperture_sd_per_mm)
        direction = lateral_frequency.astype(np.float32) / frequency - probe.steer
        off_axis = np.abs(direction)
        aperture = np.exp(-0.5 * off_axis.clip(0, MAIN_LOBE_CUTOFF) ** probe.aperture_power)
        aperture += probe.grating * np.exp(-0.5 * (off_axis.clip(0, GRATING_LOBE_CUTOFF) - GRATING_LOBE_DIRECTION) ** 2)

        phase = probe.defocus_rad[zone_index] * direction**2
        zone_shift_rad = zone_index * ABERRATION_SHIFT_RAD_PER_ZONE
        for order, amplitude_rad in enumerate(probe.aberration_rad, 1):
            phase += amplitude_rad * np.sin(ABERRATION_BASE_FREQUENCY * order * direction + zone_shift_rad)
        phase = phase.astype(np.float32) * frequency
        response = (pulse * aperture).astype(np.float32) * (np.cos(phase) + 1j * np.sin(phase))
        return np.asarray(response / np.linalg.norm(response))

    def rasterize_scatterers(self, positions_mm: Array, amplitudes: Array) -> Array:
        """Distribute scatterers bilinearly over the grid. Those outside it are dropped.

        Args:
            positions_mm: Depth and lateral position from the frame's first sample, shape (2, scatterer).
            amplitudes: Complex amplitudes, shape (scatterer,).

        Returns:
            The complex64 baseband scatterer grid, of shape `grid_shape`.
        """
        row_count, column_count = self.grid_shape
        y, x = (positions_mm - self.grid_origin_mm[:, None]) / self.grid_step_mm[:, None]
        inside = (y >= 0) & (y < row_count - 1) & (x >= 0) & (x < column_count - 1)
        y = y[inside]
        x = x[inside]
        carrier_periods = y * (self._carrier_bin / row_count)
        values = amplitudes[inside].astype(np.complex64) * _compute_delay_phasor(carrier_periods % 1)

        top_left_index = y.astype(int) * column_count + x.astype(int)
        bottom_weight = (y % 1).astype(np.float32)
        right_weight = (x % 1).astype(np.float32)
        grid = np.zeros(row_count * column_count, np.complex64)
        for row_offset, row_weight in ((0, 1 - bottom_weight), (column_count, bottom_weight)):
            row_values = values * row_weight
            np.add.at(grid, top_left_index + row_offset, row_values * (1 - right_weight))
            np.add.at(grid, top_left_index + row_offset + 1, row_values * right_weight)
        return grid.reshape(self.grid_shape)

    def render_rf(self, grid: Array, line_delay_periods: Array | float = 0) -> Array:
        """Filter a scatterer grid into RF. A grid of unit power gives RF of about unit power.

        Args:
            grid: The result of `rasterize_scatterers`.
            line_delay_periods: Delay in carrier periods: one value, or one for each line.

        Returns:
            float32 RF, shape (sample, line).
        """
        probe = self.probe
        row_count, column_count = self.grid_shape
        band_spectrum = fft.fft(grid, axis=0)[self._band_bins - self._carrier_bin]
        spectrum = fft.fft(band_spectrum, axis=1)
        spectrum *= np.float32(math.sqrt(column_count / row_count / 2) * self._fft_length)
        delay_phasor = _compute_delay_phasor(np.outer(self._band_bins / self._carrier_bin, line_delay_periods))

        frame_samples = slice(self._border_samples, self._border_samples + probe.sample_count)
        frame_lines = slice(self._border_lines, self._border_lines + probe.line_count)
        zone_position = np.linspace(0, ZONE_COUNT - 1, probe.sample_count, dtype=np.float32)[:, None]
        rf = np.zeros((probe.sample_count, probe.line_count), np.float32)
        rf_spectrum = np.zeros((self._fft_length // 2 + 1, probe.line_count), np.complex64)
        for zone_index, response in enumerate(self._zone_responses):
            line_spectra = fft.ifft(spectrum * response, axis=1)[:, :: self._columns_per_line]
            rf_spectrum[self._band_bins] = line_spectra[:, frame_lines] * delay_phasor
            zone_rf = fft.irfft(rf_spectrum, self._fft_length, axis=0)[frame_samples]
            zone_weight = np.maximum(1 - np.abs(zone_position - zone_index), 0)
            rf += zone_rf * zone_weight
        return rf


def _compute_delay_phasor(delay_periods: Array) -> Array:
    """Return exp(-2πi × `delay_periods`) as complex64."""
    phase = (2 * np.pi * delay_periods).astype(np.float32)
    return np.cos(phase) - 1j * np.sin(phase)

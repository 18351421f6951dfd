"""Speckle, clutter and electronic noise for B-mode frames.

Speckle is one complex Gaussian field in three dimensions, measured in standard deviations of the beam. Every pixel
moves through it with the probe, so speckle decorrelates as the beam's thickness at that range dictates, and
correlates again when the probe returns.

A field has shape (row, column, channel), with the real and imaginary parts of each look in alternate channels.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, TILT, YAW
from sonokine_training.simulation.acoustics import FWHM_PER_SIGMA, convert_db_to_amplitude
from sonokine_training.simulation.patient import Patient
from sonokine_training.simulation.pixel_grid import PixelGrid
from sonokine_training.simulation.sampling import Rng
from sonokine_training.simulation.scanner import Scanner
from sonokine_training.simulation.solid_noise import evaluate_solid_noise, repeat_channels

CHANNELS_PER_LOOK = 2
MAX_LOOKS_PER_FIELD = 2  # solid noise has at most four channels
REAL_CHANNELS = slice(0, None, CHANNELS_PER_LOOK)

# Clutter arrives by side lobes and reflections, and decorrelates this much faster than speckle.
CLUTTER_DECORRELATION_RATIO = 2.5
NOISE_ATTENUATION_EXPONENT = 0.6  # electronic noise follows this power of the uncompensated attenuation
NOISE_LATERAL_SIGMA_PX = 0.5
# Away from the focus, speckle is blended with a copy that is blurred laterally; the gain restores its amplitude.
DEFOCUS_BLUR_SIGMAS = 1.3
DEFOCUS_GAIN = 1.25
# Offsets, for each further field, that select an independent part of the solid noise.
SPECKLE_AZIMUTH_OFFSET = 17
SPECKLE_RANGE_OFFSET = 31
CLUTTER_AZIMUTH_OFFSET = 11


def sample_noise_origin(rng: Rng) -> list[float]:
    """Return a random position (x, y, z) in the solid noise."""
    return rng.uniform(0, 100, 3).tolist()


def _compute_mean_power(field: Array) -> Array:
    """Return the mean square over the channels: 1 for a field of unit variance."""
    channel_count = field.shape[2]
    return cv2.transform(field * field, np.full((1, channel_count), 1 / channel_count, np.float32))


class SpeckleModel:
    """The speckle of one sweep. It keeps each pixel's elevation in the field, so frames are rendered in order."""

    def __init__(self, scanner: Scanner, patient: Patient, grid: PixelGrid, gain: Array, origin: list[float]) -> None:
        """Precompute what is the same in every frame.

        Args:
            scanner: The probe and preset.
            patient: Gives the clutter and the skin's adhesion.
            grid: The scanner's pixel positions.
            gain: Amplitude that attenuation leaves, float32 of shape (row, column).
            origin: The first frame's position in the field, from `sample_noise_origin`.
        """
        self._scanner = scanner
        self._grid = grid
        self._azimuth_origin, self._range_origin, elevation_origin = origin
        self._elevation = np.full_like(grid.y_mm, elevation_origin)
        self._lateral_sigma_mm = scanner.lateral_mm / FWHM_PER_SIGMA
        self._axial_sigma_mm = scanner.axial_mm / FWHM_PER_SIGMA
        self._elevational_sigma_mm = (scanner.compute_thickness_mm(grid.range_mm) / FWHM_PER_SIGMA).astype(np.float32)
        self._tilt_lever_mm = scanner.compute_tilt_lever_mm(grid.range_mm).astype(np.float32)
        self._slip_fraction = patient.compute_slip_fraction(grid.range_mm)

        looks_per_field = 1 if scanner.rolling_compounding else min(MAX_LOOKS_PER_FIELD, scanner.looks)
        self._channel_count = CHANNELS_PER_LOOK * looks_per_field
        self._fields_per_frame = 1 if scanner.rolling_compounding else scanner.looks // looks_per_field

        focus_distance_mm = np.abs(grid.range_mm - scanner.focus_mm)
        defocus_weight = np.minimum(scanner.lateral_widening * 2 * focus_distance_mm / scanner.depth_mm, 1)
        self._defocus_weight = repeat_channels(defocus_weight.astype(np.float32), self._channel_count)
        noise_db = np.interp(grid.depth_fraction, (0, 1), scanner.noise_db)
        noise_amplitude = convert_db_to_amplitude(noise_db) * gain**NOISE_ATTENUATION_EXPONENT
        self._noise_amplitude = repeat_channels(noise_amplitude.astype(np.float32), self._channel_count)
        self._has_clutter = bool(patient.clutter_db)
        clutter_amplitude = gain * np.float32(convert_db_to_amplitude(patient.clutter_db))
        self._clutter_amplitude = repeat_channels(clutter_amplitude, self._channel_count)

    def advance_elevation(self, step: Sequence[float], tissue_step_mm: Array | float, direction: int) -> None:
        """Move each pixel through the field by one step.

        Args:
            step: The probe's motion, as `sonokine.core.geometry` defines it.
            tissue_step_mm: The tissue's own elevational motion at each pixel.
            direction: 1, or -1 to move through the field against the probe's direction.
        """
        grid = self._grid
        depth_mm = self._scanner.depth_mm
        translation_mm = step[ELEVATIONAL_TRANSLATION]
        tilt_rad = step[TILT]
        probe_step_mm = translation_mm + tilt_rad * (grid.y_mm - depth_mm / 2) - step[YAW] * grid.x_mm
        relative_step_mm = self._slip_fraction * probe_step_mm + tissue_step_mm
        distance_mm = np.sqrt(relative_step_mm**2 + (self._tilt_lever_mm * tilt_rad) ** 2)  # np.hypot is not vectorised
        # The bottom row's motion gives the direction where a pixel only rotates, as it does at the pivot.
        bottom_step_mm = translation_mm + tilt_rad * depth_mm / 2
        signed_distance_mm = np.copysign(distance_mm, direction * (relative_step_mm + bottom_step_mm))
        self._elevation += signed_distance_mm / self._elevational_sigma_mm

    def _evaluate_speckle(self, field_index: int, azimuth_mm: Array, range_mm: Array) -> Array:
        speckle = evaluate_solid_noise(
            azimuth_mm / self._lateral_sigma_mm + self._azimuth_origin + SPECKLE_AZIMUTH_OFFSET * field_index,
            range_mm / self._axial_sigma_mm + self._range_origin + SPECKLE_RANGE_OFFSET * field_index,
            self._elevation,
            self._channel_count,
        )
        blur_sigma_px = DEFOCUS_BLUR_SIGMAS * self._lateral_sigma_mm / self._scanner.pixel_mm
        defocused = DEFOCUS_GAIN * cv2.GaussianBlur(speckle, (0, 1), blur_sigma_px)
        speckle += self._defocus_weight * (defocused - speckle)
        return speckle

    def _evaluate_clutter(self, field_index: int) -> Array:
        return self._clutter_amplitude * evaluate_solid_noise(
            self._grid.azimuth_mm / self._lateral_sigma_mm + CLUTTER_AZIMUTH_OFFSET * field_index,
            self._grid.range_mm / self._axial_sigma_mm,
            self._elevation * CLUTTER_DECORRELATION_RATIO,
            self._channel_count,
        )

    def _sample_electronic_noise(self, rng: Rng) -> Array:
        origin_x, origin_y, origin_z = sample_noise_origin(rng)
        return self._noise_amplitude * evaluate_solid_noise(
            self._grid.x_mm / (NOISE_LATERAL_SIGMA_PX * self._scanner.pixel_mm) + origin_x,
            self._grid.y_mm / self._axial_sigma_mm + origin_y,
            np.full_like(self._grid.y_mm, origin_z),
            self._channel_count,
        )

    def add_echo_power(
        self,
        rng: Rng,
        power: Array,
        frame_index: int,
        beam_positions_mm: tuple[Array, Array],
        amplitude: Array,
        specular_fraction: Array,
    ) -> Array:
        """Return `power` plus the mean power of the looks that one frame acquires. Arrays are (row, column).

        Args:
            rng: Source of the electronic noise.
            power: Power from other sources.
            frame_index: Selects the look under rolling compounding.
            beam_positions_mm: Azimuth and range of each pixel's tissue in the first frame.
            amplitude: Echo amplitude before speckle.
            specular_fraction: Fraction of the echo power that has no speckle.
        """
        diffuse_amplitude = repeat_channels(amplitude * np.sqrt(1 - specular_fraction), self._channel_count)
        specular_amplitude = amplitude * np.sqrt(CHANNELS_PER_LOOK * specular_fraction)
        first_field_index = frame_index % self._scanner.looks if self._scanner.rolling_compounding else 0
        for field_index in range(first_field_index, first_field_index + self._fields_per_frame):
            field = self._evaluate_speckle(field_index, *beam_positions_mm)
            field *= diffuse_amplitude
            field[..., REAL_CHANNELS] += specular_amplitude[..., None]
            if self._has_clutter:
                field += self._evaluate_clutter(field_index)
            field += self._sample_electronic_noise(rng)
            power = power + _compute_mean_power(field) / self._fields_per_frame
        return power

"""The parameters and beam geometry of a B-mode probe and preset, and their random distribution."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.acoustics import FWHM_PER_SIGMA, REFERENCE_DEPTH_MM, SOUND_SPEED_MM_PER_US
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform, sample_uniform_or_zero

# Clinical presets compound and filter the echoes, which keeps frames correlated over about 1.5 times the
# elevational distance. The simulator models that as a thicker beam.
CLINICAL_THICKENING = 1.5
NEAR_FIELD_FOCUS_FRACTION = 0.4  # near-field thickening decays over this fraction of the focal depth

REFERENCE_CENTRE_MHZ = 7.5  # a linear probe's typical frequency at REFERENCE_DEPTH_MM
LINEAR_WIDTH_LIMITS_MM = (25, 55)
LINEAR_THICKNESS_WAVELENGTHS = 7.4
CONVEX_THICKNESS_WAVELENGTHS = 3.5
THICKNESS_LOG_SD = 0.17
# A research probe's lens can be much worse than usual, but not much better: past this many standard deviations,
# its log thickness rises by this much more for each.
POOR_LENS_THRESHOLD_SD = 0.2
POOR_LENS_LOG_SD = 0.2
MIN_AXIAL_RESOLUTION_PX = 1.1
MIN_LATERAL_RESOLUTION_PX = 1.5
MAX_NOISE_DB = -5


@dataclass(frozen=True, slots=True)
class Scanner:
    """A B-mode probe and preset. Beam widths are two-way, at half amplitude; dB are relative to plain tissue.

    Attributes:
        shape: Rows and columns of a frame.
        pixel_mm: Side of a pixel.
        centre_mhz: Centre frequency.
        axial_mm: Axial resolution.
        lateral_mm: Lateral beam width at the focus.
        thickness_mm: Elevational beam width at the lens's focus.
        focus_mm: Depth of the focus.
        focal_zone_mm: Distance from the focus at which the beam is √2 times as thick.
        radius_mm: Radius of a convex probe's face; None for a linear probe.
        half_angle_rad: Half of a convex probe's sector.
        lateral_widening: How much the beam widens away from the focus, from 0 to 1.
        looks: Number of compounded views, each with its own speckle.
        rolling_compounding: Whether each frame replaces one look, so that it averages the last few positions.
        frame_stride: Acquired frames for each saved one.
        noise_db: Electronic noise at the top and at the bottom.
        fade_db: Attenuation that remains uncompensated at the bottom.
        reverberation_db: Level of the static reverberation at the probe's face.
        dynamic_range_db: The range between black and white.
        tissue_grey: Grey level of plain tissue before gamma, from 0 to 1.
        gamma: Exponent of the grey map.
        smoothing_px: Sigma of a Gaussian blur.
        speckle_reduction: Fraction of the speckle that an adaptive filter removes.
        sharpening: Gain of the edge enhancement along the beam.
        near_thickening: Relative extra thickness at the face, where the lens has yet to act.
        speckle_free_fraction: Fraction of the echo power that compounding has left without speckle.
        sparse_scatterer_db: Contrast of the scatterers' own pattern, which shows when a small beam holds few.
        clinical: Whether this is a clinical preset. A research scanner shows the echoes nearly unprocessed.
        tilt_decorrelation_scale: Decorrelation by tilt, relative to an ideal beam with a flat wavefront.
        persistence: Weight of the previous frame in each new one.
        jpeg_quality: Quality of JPEG compression; None for none.
        codec_skip_threshold: A video codec repeats each block that changes by fewer grey levels than this.
        fine_detail_gain: The fraction of the scatterers' contrast that remains after the frames were downsampled.
    """

    shape: tuple[int, int]
    pixel_mm: float
    centre_mhz: float
    axial_mm: float
    lateral_mm: float
    thickness_mm: float
    focus_mm: float
    focal_zone_mm: float
    radius_mm: float | None = None
    half_angle_rad: float = 0.6
    lateral_widening: float = 0.0
    looks: int = 1
    rolling_compounding: bool = False
    frame_stride: float = 1.0
    noise_db: tuple[float, float] = (-28, -16)
    fade_db: float = 0.0
    reverberation_db: float = -30.0
    dynamic_range_db: float = 55.0
    tissue_grey: float = 0.45
    gamma: float = 1.0
    smoothing_px: float = 0.0
    speckle_reduction: float = 0.0
    sharpening: float = 0.0
    near_thickening: float = 0.0
    speckle_free_fraction: float = 0.0
    sparse_scatterer_db: float = 0.0
    clinical: bool = False
    tilt_decorrelation_scale: float = 1.0
    persistence: float = 0.0
    jpeg_quality: int | None = None
    codec_skip_threshold: float = 0.0
    fine_detail_gain: float = 1.0

    @property
    def size_mm(self) -> tuple[float, float]:
        """The frame's depth and width."""
        return self.shape[0] * self.pixel_mm, self.shape[1] * self.pixel_mm

    @property
    def depth_mm(self) -> float:
        return self.size_mm[0]

    @property
    def is_convex(self) -> bool:
        return self.radius_mm is not None

    def compute_thickness_mm(self, range_mm: Array) -> Array:
        """Return the elevational beam width in mm at each distance from the face."""
        near_field = np.exp(-np.abs(range_mm) / (NEAR_FIELD_FOCUS_FRACTION * self.focus_mm))
        divergence = np.hypot(1, (range_mm - self.focus_mm) / self.focal_zone_mm)
        return self.thickness_mm * (1 + self.near_thickening * near_field) * divergence

    def compute_tilt_lever_mm(self, range_mm: Array) -> Array:
        """Return the translation that decorrelates speckle as much as one radian of tilt, at each range.

        A tilt shifts the echoes' phase across the beam's thickness, which decorrelates them even at the pivot.
        The lever is 2kσ², for wavenumber k and elevational standard deviation σ.
        """
        sigma_mm = (self.compute_thickness_mm(range_mm) * self.thickness_mm) ** 0.5 / FWHM_PER_SIGMA
        if self.clinical:
            sigma_mm = sigma_mm / CLINICAL_THICKENING
        return self.tilt_decorrelation_scale * 4 * np.pi * self.centre_mhz / SOUND_SPEED_MM_PER_US * sigma_mm**2

    def compute_beam_coordinates(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Convert image positions to beam coordinates. For a linear probe they are the same.

        Args:
            x: Lateral distance from the image's centre line, in mm.
            y: Depth from the image's top, in mm.

        Returns:
            The azimuth, as arc length at mid-depth, and the range from the face, both in mm.
        """
        if self.radius_mm is None:
            return x, y
        depth_from_apex_mm = y + self.radius_mm * float(np.cos(self.half_angle_rad))
        azimuth_mm = np.arctan2(x, depth_from_apex_mm) * (self.radius_mm + self.depth_mm / 2)
        range_mm = np.sqrt(x**2 + depth_from_apex_mm**2) - self.radius_mm
        return azimuth_mm, range_mm

    def compute_field_of_view(self, x: Array, y: Array) -> Array:
        """Return whether each image position, as in `beam_coordinates`, is inside the scanned region."""
        if self.radius_mm is None:
            return np.ones(y.shape, bool)
        azimuth_mm, range_mm = self.compute_beam_coordinates(x, y)
        max_azimuth_mm = self.half_angle_rad * (self.radius_mm + self.depth_mm / 2)
        max_range_mm = self.depth_mm - self.radius_mm * (1 - np.cos(self.half_angle_rad))
        return (np.abs(azimuth_mm) < max_azimuth_mm) & (range_mm > 0) & (range_mm < max_range_mm)


def select_probability(scanner: Scanner, *, convex: float, clinical: float, research: float) -> float:
    """Return `convex` for any convex probe, and otherwise the value for the linear probe's preset."""
    if scanner.is_convex:
        return convex
    return clinical if scanner.clinical else research


def _sample_size_and_frequency(rng: Rng, convex: bool, for_limb: bool) -> tuple[float, float, float]:
    """Return the image's depth and width in mm, and the centre frequency in MHz."""
    if convex:
        depth_mm = rng.uniform(90, 200)
        width_mm = depth_mm * rng.uniform(1.1, 1.35)
        centre_mhz = rng.uniform(2.5, 4.5)
    else:
        depth_mm = sample_log_uniform(rng, 24, 72) if for_limb else sample_log_uniform(rng, 30, 60)
        width_mm = np.clip(depth_mm * rng.uniform(0.75, 1.25), *LINEAR_WIDTH_LIMITS_MM)
        typical_mhz = REFERENCE_CENTRE_MHZ * (REFERENCE_DEPTH_MM / depth_mm) ** 0.5
        centre_mhz = typical_mhz * sample_log_uniform(rng, 0.72, 1.4)
    return depth_mm, width_mm, centre_mhz


def _sample_thickness_mm(rng: Rng, wavelength_mm: float, convex: bool, clinical: bool) -> float:
    thickness_wavelengths = CONVEX_THICKNESS_WAVELENGTHS if convex else LINEAR_THICKNESS_WAVELENGTHS
    lens_error_sd = rng.standard_normal()
    log_deviation = THICKNESS_LOG_SD * lens_error_sd
    if clinical:
        thickness_wavelengths *= CLINICAL_THICKENING
    else:
        log_deviation += POOR_LENS_LOG_SD * max(lens_error_sd - POOR_LENS_THRESHOLD_SD, 0)
    return thickness_wavelengths * wavelength_mm * math.exp(log_deviation)


def _sample_look_count(rng: Rng, clinical: bool, rolling: bool) -> int:
    if rolling:
        return int(rng.integers(3, 8))
    return int(rng.choice([2, 4, 4] if clinical else [1, 1, 1, 2, 4]))


def _sample_frame_stride(rng: Rng, rolling: bool) -> float:
    skips_frames = sample_bernoulli(rng, 0.6 if rolling else 0)
    return rng.uniform(1, 2.2) if skips_frames else 1.0


def _sample_speckle_free_fraction(rng: Rng, clinical: bool, rolling: bool) -> float:
    fraction = rng.uniform(0, 0.4 if rolling else 0.8)
    return fraction if clinical else 0.0


def suppress_speckle(rng: Rng, scanner: Scanner) -> Scanner:
    """Return `scanner` with a musculoskeletal preset, whose downsampled frames show more anatomy than speckle."""
    return replace(
        scanner,
        speckle_free_fraction=1 - sample_log_uniform(rng, 0.05, 0.5),
        fine_detail_gain=rng.uniform(0.25, 0.8),
        looks=scanner.looks if scanner.rolling_compounding else 2,
        fade_db=rng.uniform(0, 22),
        tissue_grey=rng.uniform(0.35, 0.55),
    )


def sample_scanner(rng: Rng, convex: bool, for_limb: bool = False, clinical_probability: float = 0.5) -> Scanner:
    """Return a random convex or linear probe, with a research or a clinical preset.

    With `for_limb`, it is usually clinical, and its depth and its beam's thickness vary more. `clinical_probability`
    applies to the other linear probes.
    """
    depth_mm, width_mm, centre_mhz = _sample_size_and_frequency(rng, convex, for_limb)
    wavelength_mm = SOUND_SPEED_MM_PER_US / centre_mhz
    mean_side_px = rng.uniform(150, 200)
    pixel_mm = math.sqrt(depth_mm * width_mm) / mean_side_px
    clinical = sample_bernoulli(rng, 0.9 if for_limb else 0.75 if convex else clinical_probability)
    rolling = clinical and sample_bernoulli(rng, 0.2 if for_limb else 0.55)
    thickness_mm = _sample_thickness_mm(rng, wavelength_mm, convex, clinical)
    if for_limb:  # the tissue's fine textures, and not a thicker beam, provide the long correlation
        thickness_mm *= sample_log_uniform(rng, 0.75, 1.33) / (CLINICAL_THICKENING if clinical else 1)
    top_noise_db = -rng.uniform(22, 40) if clinical else -rng.uniform(12, 36)
    axial_wavelengths = rng.uniform(0.7, 1.5) if clinical else rng.uniform(1, 2.4)
    lateral_wavelengths = sample_log_uniform(rng, 1.3, 3.2) if clinical else sample_log_uniform(rng, 2, 5)
    return Scanner(
        shape=(round(depth_mm / pixel_mm), round(width_mm / pixel_mm)),
        pixel_mm=pixel_mm,
        centre_mhz=centre_mhz,
        axial_mm=max(wavelength_mm * axial_wavelengths, MIN_AXIAL_RESOLUTION_PX * pixel_mm),
        lateral_mm=max(wavelength_mm * lateral_wavelengths, MIN_LATERAL_RESOLUTION_PX * pixel_mm),
        thickness_mm=thickness_mm,
        focus_mm=depth_mm * rng.uniform(0.3, 0.6),
        focal_zone_mm=depth_mm * sample_log_uniform(rng, 0.45, 1.6),
        radius_mm=rng.uniform(35, 65) if convex else None,
        half_angle_rad=rng.uniform(0.48, 0.68),
        lateral_widening=rng.uniform(0, 1),
        looks=_sample_look_count(rng, clinical, rolling),
        rolling_compounding=rolling,
        frame_stride=_sample_frame_stride(rng, rolling),
        noise_db=(top_noise_db, min(top_noise_db + rng.uniform(0, 20), MAX_NOISE_DB)),
        fade_db=sample_uniform_or_zero(rng, 0, 34 if convex else 26, probability=0.8 if clinical else 0.4),
        reverberation_db=rng.uniform(-25, 12 if clinical else -5),
        dynamic_range_db=rng.uniform(45, 75),
        tissue_grey=rng.uniform(0.26, 0.5 if convex else 0.6),
        gamma=rng.uniform(0.8, 2.1 if convex and clinical else 1.5),
        smoothing_px=sample_uniform_or_zero(rng, 0.4, 0.85 if clinical else 1.3, probability=0.7 if clinical else 0.65),
        speckle_reduction=sample_uniform_or_zero(rng, 0.1, 0.8, probability=0.7 if clinical else 0.3),
        sharpening=sample_uniform_or_zero(rng, 0.1, 0.7, probability=0.5 if clinical else 0),
        speckle_free_fraction=_sample_speckle_free_fraction(rng, clinical, rolling),
        sparse_scatterer_db=sample_uniform_or_zero(rng, 0, 6.5, probability=0 if clinical else 0.6),
        clinical=clinical,
        tilt_decorrelation_scale=rng.uniform(0.05, 0.5) if clinical else rng.uniform(0.75, 1.35),
        near_thickening=rng.uniform(0, 1.0 if clinical else 0.3),
        persistence=sample_uniform_or_zero(rng, 0.1, 0.6, probability=0.25 if rolling or for_limb else 0.5),
        jpeg_quality=int(rng.integers(65, 98)) if sample_bernoulli(rng, 0.3) else None,
        codec_skip_threshold=sample_uniform_or_zero(rng, 0.4, 1.5, probability=0.3 if clinical else 0.05),
    )

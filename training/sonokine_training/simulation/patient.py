"""What a living body adds to a sweep: deformation, breathing, moving organs, shadows and clutter."""

from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.acoustics import REFERENCE_DEPTH_MM, convert_db_to_amplitude
from sonokine_training.simulation.body import MAX_GAUSSIAN_EXPONENT
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_smooth_series,
    sample_uniform_or_zero,
)
from sonokine_training.simulation.scanner import Scanner, select_probability
from sonokine_training.simulation.solid_noise import evaluate_solid_noise

SURFACE_STRAIN_RATIO = 1.5  # the strain at the skin, over the nominal strain; it falls with depth
PULSE_PEAK = 2  # of a heartbeat, in units of the organ's excursion
SLIDE_ADHESION_DEPTH_RATIO = 1.7  # a sliding probe drags tissue this much deeper than a fanning one
PATIENT_STREAM = 1  # the last element of the seed for the properties that one tissue type shares


@dataclass(frozen=True, slots=True)
class Organ:
    """A heart, a gut or an artery, which moves independently of the probe.

    Attributes:
        centre_mm: World position (x, y, z).
        radii_mm: Distance along each axis at which its motion falls to 1/e.
        shift_mm: Displacement in each frame, shape (frame, 3).
    """

    centre_mm: list[float]
    radii_mm: list[float]
    shift_mm: Array

    def compute_weight(self, positions_mm: tuple[Array, Array, Array]) -> Array:
        """Return the fraction of the organ's motion that the tissue at positions (x, y, z) follows."""
        axes = zip(positions_mm, self.centre_mm, self.radii_mm, strict=True)
        squared_distance = sum(np.square((position - centre) / radius) for position, centre, radius in axes)
        return np.asarray(np.exp(-np.minimum(squared_distance, MAX_GAUSSIAN_EXPONENT)))


@dataclass(frozen=True, slots=True)
class Shadows:
    """Shadows of ribs, gas or lost contact, which the beam enters and leaves as it moves.

    Attributes:
        attenuation_db: Attenuation in full shadow.
        start_range_mm: Range at which they begin; they are full at twice this range.
        width_mm: Correlation length across the beams.
        length_mm: Correlation length along the elevation.
        noise_offset: Selects a part of the solid noise.
        threshold: Shadows lie where the noise exceeds this, so a higher value gives fewer.
    """

    attenuation_db: float
    start_range_mm: float
    width_mm: float
    length_mm: float
    noise_offset: float
    threshold: float

    def compute_gain(self, azimuth_mm: Array, range_mm: Array, elevation_mm: float) -> Array:
        """Return the fraction of the echo amplitude that remains, for a frame whose centre is at `elevation_mm`."""
        offset = np.full_like(azimuth_mm, self.noise_offset)
        noise = evaluate_solid_noise(
            azimuth_mm / self.width_mm + self.noise_offset, offset, offset + elevation_mm / self.length_mm
        )
        lateral_weight = (noise - self.threshold).clip(0, 1)
        range_weight = (range_mm / self.start_range_mm - 1).clip(0, 1)
        return convert_db_to_amplitude(-self.attenuation_db * lateral_weight * range_weight)


@dataclass(frozen=True, slots=True)
class Patient:
    """How a body behaves during one sweep. The defaults are a rigid, static phantom.

    Attributes:
        deformation: Shape (frame, 3): axial strain, then lateral drag and breathing in mm at the bottom of the image.
        adhesion: Fraction of the probe's elevational motion that the skin follows, and so keeps its speckle through.
        adhesion_depth_mm: Range over which that fraction decays to 1/e.
        organ: A moving organ.
        shadows: Shadows that are fixed in the body.
        clutter_db: Clutter against plain tissue; 0 for none.
        tissue_seed: Seed for the fibres and grain, which bodies of one tissue type share.
    """

    deformation: Array | None = None
    adhesion: float = 0
    adhesion_depth_mm: float = 1
    organ: Organ | None = None
    shadows: Shadows | None = None
    clutter_db: float = 0
    tissue_seed: int | None = None

    def compute_slip_fraction(self, range_mm: Array) -> Array:
        """Return the fraction of the probe's elevational motion that is relative to the tissue, at each range."""
        decay = np.exp(-np.maximum(range_mm, 0) / self.adhesion_depth_mm)
        return np.asarray(1 - self.adhesion * decay, np.float32)

    def displace_tissue(
        self, frame_index: int, positions_mm: tuple[Array, Array, Array], depth_fraction: Array, breathing_field: Array
    ) -> tuple[Array, Array, Array | float]:
        """Find where each pixel's tissue lies when the body is at rest. Arrays are (row, column).

        Args:
            frame_index: The frame.
            positions_mm: Each pixel's x and y in the image, and its z in the world.
            depth_fraction: Each pixel's range over the image's depth.
            breathing_field: Displacement for 1 mm of breathing.

        Returns:
            The resting x and y, and the tissue's own elevational step since the previous frame, all in mm.
        """
        x, y, _ = positions_mm
        if self.deformation is not None:
            strain, drag_mm, breathing_mm = self.deformation[frame_index].tolist()
            x = x + drag_mm * depth_fraction + breathing_mm * breathing_field[::-1]
            y = y + strain * y * (SURFACE_STRAIN_RATIO - depth_fraction) + breathing_mm * breathing_field
        if self.organ is None:
            return x, y, 0.0
        weight = self.organ.compute_weight(positions_mm)
        shift_x, shift_y, shift_z = self.organ.shift_mm[frame_index].tolist()
        _, _, previous_shift_z = self.organ.shift_mm[max(0, frame_index - 1)].tolist()
        return x + shift_x * weight, y + shift_y * weight, (shift_z - previous_shift_z) * weight


def _sample_organ(rng: Rng, scanner: Scanner, frame_count: int) -> Organ:
    depth_mm, width_mm = scanner.size_mm
    period_frames = rng.uniform(10, 32)
    start_phase_rad = rng.uniform(0, 7)
    is_pulsatile = sample_bernoulli(rng, 0.6)
    if is_pulsatile:
        phase_rad = np.arange(frame_count) * 2 * np.pi / period_frames + start_phase_rad
        waveform = np.maximum(np.sin(phase_rad), 0) ** 2 * PULSE_PEAK
    else:
        waveform = sample_smooth_series(rng, frame_count, sigma_steps=(2, 8))
    # A heart's wall crosses several beam thicknesses in a beat.
    excursion_sd_mm = sample_log_uniform(rng, 0.2, 3 if scanner.is_convex else 1) * scanner.thickness_mm
    return Organ(
        centre_mm=[rng.uniform(-0.35, 0.35) * width_mm, rng.uniform(0.3, 0.9) * depth_mm, rng.normal(0, depth_mm / 20)],
        radii_mm=(depth_mm * rng.uniform(0.1, 0.35, 3)).tolist(),
        shift_mm=np.outer(waveform, rng.normal(0, excursion_sd_mm, 3)),
    )


def _sample_shadows(rng: Rng, depth_mm: float) -> Shadows:
    return Shadows(
        attenuation_db=rng.uniform(8, 32),
        start_range_mm=rng.uniform(0.02, 0.25) * depth_mm,
        width_mm=sample_log_uniform(rng, 0.05, 0.4) * depth_mm,
        length_mm=sample_log_uniform(rng, 0.012, 0.12) * depth_mm,
        noise_offset=rng.uniform(0, 100),
        threshold=rng.uniform(-0.3, 1),
    )


def _sample_deformation_series(rng: Rng, frame_count: int, standard_deviation: float) -> Array:
    is_present = sample_bernoulli(rng, 0.42)
    series = sample_smooth_series(rng, frame_count, sigma_steps=(4, 15))
    return standard_deviation * series if is_present else np.zeros(frame_count)


def sample_patient(rng: Rng, scanner: Scanner, frame_count: int, slides: bool, tissue_seed: int) -> Patient:
    """Return a random patient. A convex probe implies an abdomen.

    Args:
        rng: Source of the properties that differ between sweeps.
        scanner: The probe and preset.
        frame_count: Number of frames that are rendered.
        slides: Whether the probe slides over the skin, rather than fans.
        tissue_seed: Seed of the properties that one tissue type shares.
    """
    depth_mm = scanner.depth_mm
    strain_sd = sample_log_uniform(rng, 0.001, 0.025)
    drag_sd_mm = sample_log_uniform(rng, 0.03, 0.8) * depth_mm / REFERENCE_DEPTH_MM
    breathing_sd_mm = sample_log_uniform(rng, 0.03, 0.3) * depth_mm / REFERENCE_DEPTH_MM
    shadows = _sample_shadows(rng, depth_mm)
    series = [_sample_deformation_series(rng, frame_count, sd) for sd in (strain_sd, drag_sd_mm, breathing_sd_mm)]

    tissue_rng = np.random.default_rng([tissue_seed, PATIENT_STREAM])
    slide_adhesion = sample_uniform_or_zero(tissue_rng, 0.2, 0.8, probability=0.8 if scanner.clinical else 0)
    adhesion_depth_mm = tissue_rng.uniform(0.05, 0.25) * depth_mm
    clutter_probability = select_probability(scanner, convex=0.8, clinical=0.5, research=0.12)
    clutter_db = -sample_uniform_or_zero(tissue_rng, 3, 20, probability=clutter_probability)
    if slides:
        adhesion = slide_adhesion * rng.uniform(0.1, 1.15)
        adhesion_depth_mm *= SLIDE_ADHESION_DEPTH_RATIO
    else:
        adhesion = 1.0 if scanner.is_convex else 0.0

    has_organ = sample_bernoulli(rng, 0.55 if scanner.is_convex else 0.08)
    organ = _sample_organ(rng, scanner, frame_count) if has_organ else None
    has_shadows = sample_bernoulli(rng, select_probability(scanner, convex=0.7, clinical=0.25, research=0.08))
    return Patient(
        deformation=np.stack(series, 1),
        adhesion=adhesion,
        adhesion_depth_mm=adhesion_depth_mm,
        organ=organ,
        shadows=shadows if has_shadows else None,
        clutter_db=clutter_db,
        tissue_seed=tissue_seed,
    )

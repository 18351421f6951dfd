"""The parameters of a linear array that records RF, and their random distribution."""

from dataclasses import dataclass, replace

import numpy as np

from sonokine_training.simulation.acoustics import SOUND_SPEED_MM_PER_US
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform, sample_uniform_or_zero

ZONE_COUNT = 4  # evenly spaced depths at which the beam is computed; it is interpolated between them
GAUSSIAN_APERTURE_POWER = 2.0
ABERRATION_ORDER_COUNT = 3

MIN_SAMPLE_COUNT = 128
MIN_LINE_COUNT = 16
# A frame's width is limited to this many lateral cells. A cell is one pitch, or MIN_CELL_BEAMS beam widths if more.
MAX_LATERAL_CELLS = 165
MIN_CELL_BEAMS = 0.6


@dataclass(frozen=True, slots=True)
class RfProbe:
    """A linear array and its sampling. The defaults are an ideal Gaussian beam.

    Attributes:
        centre_mhz: Centre frequency of the pulse.
        sampling_mhz: RF sampling rate.
        pitch_mm: Distance between lines.
        sample_count: Number of samples in a line.
        line_count: Number of lines in a frame.
        beam_mm: Two-way beam width at half amplitude, where it is narrowest.
        bandwidth: Two-way bandwidth at half amplitude, as a fraction of the centre frequency.
        downshift: Fraction of the centre frequency lost to attenuation at the bottom.
        widening: Beam width in each depth zone, as a multiple of `beam_mm`.
        defocus_rad: Phase curvature across the aperture in each depth zone.
        aberration_rad: Amplitudes of phase ripples of rising order across the aperture.
        steer: Offset of the aperture, in its own standard deviations.
        aperture_power: Exponent of the apodisation: 2 is Gaussian; more gives a flatter top and side lobes.
        grating: Relative amplitude of the grating lobes.
    """

    centre_mhz: float
    sampling_mhz: float
    pitch_mm: float
    sample_count: int
    line_count: int
    beam_mm: float
    bandwidth: float = 0.6
    downshift: float = 0.0
    widening: tuple[float, ...] = (1.0,) * ZONE_COUNT
    defocus_rad: tuple[float, ...] = (0.0,) * ZONE_COUNT
    aberration_rad: tuple[float, ...] = ()
    steer: float = 0.0
    aperture_power: float = GAUSSIAN_APERTURE_POWER
    grating: float = 0.0

    @property
    def period_mm(self) -> float:
        """The depth that one carrier period spans: half a wavelength, since echoes travel both ways."""
        return SOUND_SPEED_MM_PER_US / 2 / self.centre_mhz

    @property
    def sample_mm(self) -> float:
        """The depth between two samples."""
        return SOUND_SPEED_MM_PER_US / 2 / self.sampling_mhz

    @property
    def samples_per_period(self) -> float:
        return self.sampling_mhz / self.centre_mhz

    @property
    def size_mm(self) -> tuple[float, float]:
        """The frame's depth and width."""
        return self.sample_count * self.sample_mm, self.line_count * self.pitch_mm


def crop_frame(probe: RfProbe, max_periods: int, max_cells: int) -> RfProbe:
    """Return `probe` with a frame at most `max_periods` carrier periods deep and `max_cells` lateral cells wide."""
    lines_per_cell = max(MIN_CELL_BEAMS * probe.beam_mm / probe.pitch_mm, 1)
    return replace(
        probe,
        sample_count=min(probe.sample_count, round(max_periods * probe.samples_per_period)),
        line_count=min(probe.line_count, round(max_cells * lines_per_cell)),
    )


def _sample_frame_extent(rng: Rng, centre_mhz: float, beam_mm: float, pitch_mm: float) -> tuple[float, float]:
    """Return a frame's depth in carrier periods and its width in mm."""
    is_small_crop = sample_bernoulli(rng, 0.06)
    if is_small_crop:
        depth_periods = sample_log_uniform(rng, 10, 300)
        width_beams = sample_log_uniform(rng, 4, 50)
        return depth_periods, beam_mm * width_beams
    depth_periods = sample_log_uniform(rng, 160, 460)
    depth_mm = depth_periods * SOUND_SPEED_MM_PER_US / 2 / centre_mhz
    aspect_ratio = sample_log_uniform(rng, 0.7, 1.5)
    max_width_mm = MAX_LATERAL_CELLS * max(MIN_CELL_BEAMS * beam_mm, pitch_mm)
    return depth_periods, min(depth_mm * aspect_ratio, max_width_mm)


def _sample_beam(rng: Rng, probe: RfProbe) -> RfProbe:
    """Return `probe` with a random pulse and focus and, usually, an imperfect aperture."""
    zone_depths = np.linspace(0, 1, ZONE_COUNT)
    focus_depth = rng.uniform(0.15, 0.75)
    distance_from_focus = zone_depths - focus_depth
    is_ideal = sample_bernoulli(rng, 0.3)
    bandwidth = rng.uniform(0.4, 0.85)
    downshift = sample_uniform_or_zero(rng, 0, 0.3, probability=0.7)
    widening_slope = rng.uniform(0, 2.5)
    is_narrowest_at_focus = sample_bernoulli(rng, 0.5)
    distance_from_waist = distance_from_focus if is_narrowest_at_focus else zone_depths
    defocus_slope_rad = 0 if is_ideal else rng.uniform(0, 1.6)
    probe = replace(
        probe,
        bandwidth=bandwidth,
        downshift=downshift,
        widening=tuple(np.hypot(1, widening_slope * distance_from_waist)),
        defocus_rad=tuple(distance_from_focus * defocus_slope_rad),
    )
    return probe if is_ideal else _sample_aperture_errors(rng, probe)


def _sample_aperture_errors(rng: Rng, probe: RfProbe) -> RfProbe:
    has_aberration = sample_bernoulli(rng, 0.5)
    if has_aberration:
        aberration_sd_rad = rng.uniform(0, 0.6)
        probe = replace(probe, aberration_rad=tuple(rng.normal(0, aberration_sd_rad, ABERRATION_ORDER_COUNT)))
    probe = replace(probe, steer=rng.normal(0, 0.12), aperture_power=rng.uniform(1.6, 3.2))
    lacks_grating_lobes = sample_bernoulli(rng, 0.7)
    return replace(probe, grating=0 if lacks_grating_lobes else sample_log_uniform(rng, 0.02, 0.15))


def sample_rf_probe(rng: Rng) -> RfProbe:
    """Return a random linear array of 3 to 12 MHz."""
    centre_mhz = sample_log_uniform(rng, 3, 12)
    has_usual_sampling = sample_bernoulli(rng, 0.85)
    samples_per_period = sample_log_uniform(rng, 3.6, 9) if has_usual_sampling else sample_log_uniform(rng, 3, 20)
    beam_wavelengths = sample_log_uniform(rng, 1.1, 3.8)
    beam_mm = beam_wavelengths * SOUND_SPEED_MM_PER_US / centre_mhz
    has_dense_lines = sample_bernoulli(rng, 0.75)
    pitch_beams = sample_log_uniform(rng, 0.15, 0.7) if has_dense_lines else rng.uniform(0.7, 1.3)
    pitch_mm = beam_mm * pitch_beams
    depth_periods, width_mm = _sample_frame_extent(rng, centre_mhz, beam_mm, pitch_mm)
    probe = RfProbe(
        centre_mhz=centre_mhz,
        sampling_mhz=centre_mhz * samples_per_period,
        pitch_mm=pitch_mm,
        sample_count=max(MIN_SAMPLE_COUNT, round(depth_periods * samples_per_period)),
        line_count=max(MIN_LINE_COUNT, round(width_mm / pitch_mm)),
        beam_mm=beam_mm,
    )
    return _sample_beam(rng, probe)

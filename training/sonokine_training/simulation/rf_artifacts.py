"""What a real scanner and a real body add to ideal RF.

Here `y` and `x` are the scatterer grid's positions as fractions of the frame's depth and width, of shapes (row, 1)
and (column,).
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from sonokine.core.arrays import Array
from sonokine_training.simulation.acoustics import convert_db_to_amplitude
from sonokine_training.simulation.rf_imaging import RfImager
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_complex_noise,
    sample_log_uniform,
    sample_smooth_noise,
    sample_uniform_or_zero,
)

CLEAN_ARTIFACT_PROBABILITY_SCALE = 0.12  # a clean acquisition has each artifact this much less often
MAX_NOISE_DB = 4
MIN_RIPPLE_DECORRELATION = 0.004  # phase ripple grows with decorrelation, and never vanishes

DEAD_ZONE_RELATIVE_SD = 0.2  # the variation of its depth across the frame
DEAD_ZONE_SIGMAS_PER_WIDTH = 6
DEAD_ZONE_EDGE_SLOPE = 300  # of a logistic edge, per frame depth
SHADOW_TOP_SLOPE = 50  # per frame depth
SHADOW_SIDE_SLOPE = 10  # per half-width of the shadow
SHADOW_TOP_CURVATURE = 0.1  # a shadow starts this fraction of the depth lower at its sides
CLUTTER_VARIATION_DB = 3
CLUTTER_SIGMAS_PER_DEPTH = 12
GAIN_SIGMAS_PER_DEPTH = 6
NOISE_REFERENCE_SAMPLES_PER_PERIOD = 4  # at this sampling, `noise_db` is the noise's total power
CURVED_PADDING_EXPONENT = 4  # curved padding grows with this power of the distance from the centre line


@dataclass(frozen=True, slots=True)
class RfArtifacts:
    """The imperfections of one acquisition. The defaults are a scanner with electronic noise alone.

    Levels in dB are relative to plain tissue.

    Attributes:
        noise_db: Electronic noise at the top and at the bottom.
        out_of_plane: Correlation lost to motion across the image plane.
        out_of_plane_log_sd: Standard deviation, over the frame, of the logarithm of that loss.
        phase_ripple_periods: Echo delays that change between the frames without any motion.
        clutter_db: Reverberation and off-axis echoes, strongest near the probe; None for none.
        flat_echo_count: Number of static horizontal lines, from ring-down and the lens.
        dead_zone_fraction: Fraction of the depth, from the top, with no scatterers.
        shadow_count: Number of acoustic shadows.
        line_gain_sd: Fixed relative differences in gain between lines.
        line_delay_periods: Fixed aberration between lines.
        line_jitter_periods: Line timing that changes between the frames.
        depth_gain_db: Variation in gain that time-gain compensation leaves.
        padding_fraction: Fraction of the depth, from the bottom, that is zeros.
        clip_level_sd: The converter's range, in standard deviations of the RF; None for no clipping.
    """

    noise_db: tuple[float, float] = (-30, -30)
    out_of_plane: float = 0
    out_of_plane_log_sd: float = 0
    phase_ripple_periods: float = 0
    clutter_db: float | None = None
    flat_echo_count: int = 0
    dead_zone_fraction: float = 0
    shadow_count: int = 0
    line_gain_sd: float = 0
    line_delay_periods: float = 0
    line_jitter_periods: float = 0
    depth_gain_db: float = 0
    padding_fraction: float = 0
    clip_level_sd: float | None = None


def sample_rf_artifacts(rng: Rng, degraded_probability: float = 0.6) -> RfArtifacts:
    """Return the artifacts of a random acquisition: either a degraded one, or a clean one that has few."""
    is_degraded = sample_bernoulli(rng, degraded_probability)
    probability_scale = 1 if is_degraded else CLEAN_ARTIFACT_PROBABILITY_SCALE

    def sample_level(low: float, high: float, *, probability: float) -> float:
        is_present = sample_bernoulli(rng, probability * probability_scale)
        return sample_log_uniform(rng, low, high) if is_present else 0

    has_usual_noise = sample_bernoulli(rng, 0.88)
    top_noise_db = -rng.uniform(12, 45) if has_usual_noise else -rng.uniform(2, 12)
    moves_out_of_plane = sample_bernoulli(rng, 0.75 if is_degraded else 0.3)
    out_of_plane = sample_log_uniform(rng, 0.002, 0.35) if moves_out_of_plane else 0
    noise_rise_db = sample_uniform_or_zero(rng, 0, 22, probability=0.6)
    out_of_plane_log_sd = rng.uniform(0, 1.2)
    noise_power = convert_db_to_amplitude(2 * top_noise_db)
    ripple_scale = math.sqrt(out_of_plane + noise_power + MIN_RIPPLE_DECORRELATION)
    phase_ripple_periods = sample_level(0.004, 0.025, probability=0.6) * ripple_scale
    has_clutter = sample_level(1, 1, probability=0.7) > 0
    return RfArtifacts(
        noise_db=(top_noise_db, min(top_noise_db + noise_rise_db, MAX_NOISE_DB)),
        out_of_plane=out_of_plane,
        out_of_plane_log_sd=out_of_plane_log_sd,
        phase_ripple_periods=phase_ripple_periods,
        clutter_db=-rng.uniform(6, 34) if has_clutter else None,
        flat_echo_count=round(sample_level(1, 8, probability=0.6)),
        dead_zone_fraction=sample_level(0.02, 0.25, probability=0.15),
        shadow_count=round(sample_level(1, 2.4, probability=0.2)),
        line_gain_sd=sample_level(0.005, 0.08, probability=0.5),
        line_delay_periods=sample_level(0.002, 0.04, probability=0.5),
        line_jitter_periods=sample_level(0.0005, 0.008, probability=0.3),
        depth_gain_db=sample_level(1, 9, probability=0.8),
        padding_fraction=sample_level(0.01, 0.25, probability=0.35),
        clip_level_sd=sample_level(2.5, 6, probability=0.08) or None,
    )


def sample_gel_artifacts(rng: Rng) -> RfArtifacts:
    """Return the artifacts of a random acquisition, usually a clean one, as of a phantom under a clamped probe."""
    return sample_rf_artifacts(rng, degraded_probability=0.15)


def sample_in_vivo_artifacts(rng: Rng) -> RfArtifacts:
    """Return the artifacts of a random acquisition, usually with the strong, patchy decorrelation of living tissue."""
    artifacts = sample_rf_artifacts(rng)
    stays_in_plane = sample_bernoulli(rng, 0.2)
    if stays_in_plane:
        return artifacts
    out_of_plane = sample_log_uniform(rng, 0.01, 0.3)
    return replace(
        artifacts,
        out_of_plane=out_of_plane,
        out_of_plane_log_sd=rng.uniform(0.4, 1.2),
        phase_ripple_periods=sample_log_uniform(rng, 0.004, 0.04) * math.sqrt(out_of_plane),
    )


def _compute_relative_positions(imager: RfImager, axis: int) -> Array:
    positions_mm = imager.grid_origin_mm[axis] + imager.grid_step_mm[axis] * np.arange(imager.grid_shape[axis])
    return (positions_mm / imager.probe.size_mm[axis]).astype(np.float32)


def _sample_shadow_gain(rng: Rng, y: Array, x: Array) -> Array:
    centre = rng.uniform(0, 1)
    half_width = sample_log_uniform(rng, 0.03, 0.4)
    top_depth = rng.uniform(0.15, 0.9)
    attenuation_db = rng.uniform(10, 45)
    lateral_offset = (x - centre) / half_width
    below_top = expit((y - top_depth - SHADOW_TOP_CURVATURE * lateral_offset**2) * SHADOW_TOP_SLOPE)
    between_sides = expit((1 - np.abs(lateral_offset)) * SHADOW_SIDE_SLOPE)
    return convert_db_to_amplitude(-attenuation_db * (below_top * between_sides))


def _sample_tissue_gain(rng: Rng, y: Array, x: Array, artifacts: RfArtifacts) -> Array:
    """Return the fraction of the tissue's echo that arrives, given gel or water at the top and shadows below."""
    gain = np.ones((len(y), len(x)), np.float32)
    if artifacts.dead_zone_fraction:
        undulation = sample_smooth_noise(rng, x.shape, len(x) / DEAD_ZONE_SIGMAS_PER_WIDTH)
        surface_depth = artifacts.dead_zone_fraction * (1 + DEAD_ZONE_RELATIVE_SD * undulation)
        gain *= expit((y - surface_depth) * DEAD_ZONE_EDGE_SLOPE)
    for _ in range(artifacts.shadow_count):
        gain *= _sample_shadow_gain(rng, y, x)
    return gain


def _sample_flat_echoes(rng: Rng, y: Array, x: Array, echo_count: int) -> Array:
    """Return a scatterer grid of horizontal lines. The first is the probe's ring-down; others lie at any depth."""
    row_noise = sample_complex_noise(rng, y.shape)
    ring_down_db = rng.uniform(-8, 14)
    ring_down_depth = sample_log_uniform(rng, 0.004, 0.04)
    amplitude = convert_db_to_amplitude(ring_down_db) * np.exp(-np.abs(y) / ring_down_depth)
    for _ in range(echo_count - 1):
        level_db = rng.uniform(-18, 2)
        depth = rng.random() ** 2  # more often shallow
        half_thickness = sample_log_uniform(rng, 0.001, 0.005)
        amplitude[np.abs(y - depth) < half_thickness] += convert_db_to_amplitude(level_db)
    lateral_sd = rng.uniform(0, 0.4)
    lateral_gain = 1 + lateral_sd * sample_smooth_noise(rng, x.shape, sigma=sample_log_uniform(rng, 2, 60))
    return (row_noise * amplitude * lateral_gain).astype(np.complex64)


def _add_clutter(rng: Rng, grids: tuple[Array, Array], y: Array, clutter_db: float) -> tuple[Array, Array]:
    """Add echoes that do not move with the tissue, and that may decorrelate between the frames."""
    pre_grid, post_grid = grids
    decay_db = rng.uniform(0, 25)
    variation = sample_smooth_noise(rng, y.shape, len(y) / CLUTTER_SIGMAS_PER_DEPTH)
    level_db = clutter_db - decay_db * y + CLUTTER_VARIATION_DB * variation
    amplitude = convert_db_to_amplitude(level_db).astype(np.float32)
    clutter, independent_clutter = amplitude * sample_complex_noise(rng, (2, *pre_grid.shape))
    mixing_angle_rad = sample_uniform_or_zero(rng, 0, np.pi / 2, probability=0.6)
    correlated_part = np.float32(np.cos(mixing_angle_rad)) * clutter
    independent_part = np.float32(np.sin(mixing_angle_rad)) * independent_clutter
    return pre_grid + clutter, post_grid + correlated_part + independent_part


def _apply_acoustic_artifacts(
    rng: Rng, imager: RfImager, grids: tuple[Array, Array], artifacts: RfArtifacts
) -> tuple[Array, Array]:
    """Return both scatterer grids with the dead zone, shadows, flat echoes and clutter."""
    y = _compute_relative_positions(imager, axis=0)[:, None]
    x = _compute_relative_positions(imager, axis=1)
    tissue_gain = _sample_tissue_gain(rng, y, x, artifacts)
    pre_grid, post_grid = (grid * tissue_gain for grid in grids)
    if artifacts.flat_echo_count:
        flat_echoes = _sample_flat_echoes(rng, y, x, artifacts.flat_echo_count)
        pre_grid += flat_echoes
        post_grid += flat_echoes
    if artifacts.clutter_db is None:
        return pre_grid, post_grid
    return _add_clutter(rng, (pre_grid, post_grid), y, artifacts.clutter_db)


def _sample_line_variation(rng: Rng, probe: RfProbe, sigma_lines: tuple[float, float]) -> Array:
    return sample_smooth_noise(rng, (probe.line_count,), sample_log_uniform(rng, *sigma_lines))


def _sample_unpadded_mask(rng: Rng, probe: RfProbe, padding_fraction: float) -> Array:
    """Return which samples hold echoes rather than zero padding, shape (sample, line)."""
    is_curved = sample_bernoulli(rng, 0.3)
    curvature = (
        np.linspace(-1, 1, probe.line_count) ** CURVED_PADDING_EXPONENT if is_curved else np.zeros(probe.line_count)
    )
    line_lengths = probe.sample_count * (1 - padding_fraction * (1 + curvature))
    return np.arange(probe.sample_count)[:, None] < line_lengths


def acquire_rf_frames(rng: Rng, imager: RfImager, grids: tuple[Array, Array], artifacts: RfArtifacts) -> list[Array]:
    """Return the two frames that the scanner saves.

    Args:
        rng: Source of randomness.
        imager: The probe's imaging model.
        grids: The tissue's scatterers before and after the motion, from `imager.rasterize_scatterers`.
        artifacts: The imperfections to apply.

    Returns:
        The frames before and after the motion, each float32 of shape (sample, line).
    """
    grids = _apply_acoustic_artifacts(rng, imager, grids, artifacts)

    probe = imager.probe
    depth_fraction = np.linspace(0, 1, probe.sample_count)[:, None]
    noise_sd = convert_db_to_amplitude(np.interp(depth_fraction, (0, 1), artifacts.noise_db))
    # White noise is scaled so that its level holds within the echoes' band, at any sampling rate.
    noise_sd *= np.sqrt(probe.samples_per_period / NOISE_REFERENCE_SAMPLES_PER_PERIOD)
    gain_variation = sample_smooth_noise(rng, depth_fraction.shape, probe.sample_count / GAIN_SIGMAS_PER_DEPTH)
    depth_gain = convert_db_to_amplitude(artifacts.depth_gain_db * gain_variation)
    line_gain = 1 + artifacts.line_gain_sd * _sample_line_variation(rng, probe, sigma_lines=(0.3, 4))
    delay_periods = artifacts.line_delay_periods * _sample_line_variation(rng, probe, sigma_lines=(0.4, 12))
    receive_gain = depth_gain * _sample_unpadded_mask(rng, probe, artifacts.padding_fraction)

    frames = []
    for grid in grids:
        jitter_periods = artifacts.line_jitter_periods * _sample_line_variation(rng, probe, sigma_lines=(0.3, 3))
        rf = imager.render_rf(grid, delay_periods + jitter_periods) * line_gain
        rf += noise_sd * rng.standard_normal(rf.shape, np.float32)
        rf *= receive_gain
        if artifacts.clip_level_sd:
            clip_level = artifacts.clip_level_sd * rf.std()
            rf = rf.clip(-clip_level, clip_level)
        frames.append(rf.astype(np.float32))
    return frames

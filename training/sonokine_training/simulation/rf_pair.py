"""Simulated RF pairs and sequences with their true motion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.acoustics import convert_db_to_amplitude
from sonokine_training.simulation.deformation import sample_load_cases
from sonokine_training.simulation.phantom import RASTER_AXIS, RASTER_SHAPE, RASTER_SIZE, Phantom, sample_phantom
from sonokine_training.simulation.rf_artifacts import (
    RfArtifacts,
    acquire_rf_frames,
    sample_gel_artifacts,
    sample_in_vivo_artifacts,
    sample_rf_artifacts,
)
from sonokine_training.simulation.rf_imaging import RfImager
from sonokine_training.simulation.rf_probe import RfProbe, crop_frame, sample_rf_probe
from sonokine_training.simulation.sampling import Rng, sample_complex_noise, sample_log_uniform, sample_smooth_noise
from sonokine_training.simulation.scene import Scene, sample_scene
from sonokine_training.simulation.scene_kinds import SceneKind, convert_scene

PAIRS_PER_PHANTOM = 16  # a finite-element solution costs more than imaging it
# In carrier periods and lateral cells. The other kinds have local features, which a small frame shows at less cost.
MAX_LOCAL_SCENE_EXTENT = (190, 96)
REFLECTOR_POINTS_PER_BEAM = 10
DECORRELATION_SIGMAS_PER_SIDE = 8  # sets the size of the patches in which out-of-plane decorrelation varies
ARTIFACT_SAMPLERS = {"in_vivo": sample_in_vivo_artifacts, "gel": sample_gel_artifacts}

# The last element of a generator's seed, which keeps the random streams of one index independent.
PHANTOM_STREAM = 0
PAIR_STREAM = 1


@dataclass(frozen=True, slots=True)
class RfPair:
    """Two simulated RF frames.

    Attributes:
        pre: The frame before the motion, float32 of shape (sample, line).
        post: The frame after it.
        probe: The array that recorded them.
        scene: The tissue and its motion.
    """

    pre: Array
    post: Array
    probe: RfProbe
    scene: Scene

    def compute_ground_truth(self, samples: Array | None = None, lines: Array | None = None) -> Array:
        """Return the true motion on a grid of positions in `pre`.

        Args:
            samples: Sample indices, which may be fractional. The default is every sample.
            lines: Line indices, likewise.

        Returns:
            float32 of shape (4, sample, line): axial displacement in samples, lateral displacement in lines,
            axial strain and lateral strain.
        """
        if samples is None:
            samples = np.arange(self.probe.sample_count)
        if lines is None:
            lines = np.arange(self.probe.line_count)
        spacing_mm = np.array([self.probe.sample_mm, self.probe.pitch_mm])[:, None, None]
        positions_mm = np.stack(np.meshgrid(samples, lines, indexing="ij")) * spacing_mm
        rasters = (*(self.scene.displacement_mm / spacing_mm), *self.scene.compute_strain())
        return np.stack([self.scene.interpolate_raster(raster, positions_mm) for raster in rasters]).astype(np.float32)


def _sample_scatterers(rng: Rng, imager: RfImager, scene: Scene) -> tuple[Array, Array]:
    """Return positions in mm, shape (2, scatterer), and complex amplitudes.

    The amplitudes are scaled so that plain tissue has unit power on the imager's grid.
    """
    probe = imager.probe
    margin_mm = np.abs(scene.displacement_mm).max((1, 2))  # scatterers from this far out may move onto the grid
    origin_mm = imager.grid_origin_mm - margin_mm
    extent_mm = imager.grid_step_mm * imager.grid_shape + 2 * margin_mm
    diffuse_count = round(scene.scatterers_per_cell * extent_mm.prod() / (probe.period_mm * probe.beam_mm))
    diffuse_positions_mm = origin_mm[:, None] + extent_mm[:, None] * rng.random((2, diffuse_count))
    echo_db = scene.interpolate_raster(scene.echo_db, diffuse_positions_mm)
    positions_mm = [diffuse_positions_mm]
    amplitudes = [sample_complex_noise(rng, (diffuse_count,)) * convert_db_to_amplitude(echo_db)]

    x = np.arange(0, 1, probe.beam_mm / REFLECTOR_POINTS_PER_BEAM / scene.side_mm)
    for reflector in scene.reflectors:
        y = np.interp(x, RASTER_AXIS, reflector.depth)
        positions_mm.append(scene.corner_mm[:, None] + scene.side_mm * np.stack([y, x]))
        amplitudes.append(np.interp(x, RASTER_AXIS, reflector.amplitude).astype(complex))

    grid_points_per_scatterer = extent_mm.prod() / diffuse_count / imager.grid_step_mm.prod()
    return np.concatenate(positions_mm, 1), np.concatenate(amplitudes) * math.sqrt(grid_points_per_scatterer)


def _sample_noise_at_positions(rng: Rng, scene: Scene, positions_mm: Array, sigma_mm: tuple[float, float]) -> Array:
    """Return a smooth random field of unit variance at `positions_mm`."""
    sigma_px = tuple(sigma * RASTER_SIZE / scene.side_mm for sigma in sigma_mm)
    return scene.interpolate_raster(sample_smooth_noise(rng, RASTER_SHAPE, sigma_px), positions_mm)


def _decorrelate_amplitudes(
    rng: Rng, scene: Scene, positions_mm: Array, amplitudes: Array, artifacts: RfArtifacts
) -> Array:
    """Return the amplitudes after out-of-plane motion, in which scatterers leave the beam and others enter it."""
    sigma_mm = scene.side_mm / DECORRELATION_SIGMAS_PER_SIDE
    variation = _sample_noise_at_positions(rng, scene, positions_mm, (sigma_mm, sigma_mm))
    decorrelation = artifacts.out_of_plane * np.exp(artifacts.out_of_plane_log_sd * variation)
    return _mix_with_noise(rng, amplitudes, correlation=np.exp(-decorrelation))


def _mix_with_noise(rng: Rng, amplitudes: Array, correlation: Array) -> Array:
    """Return random amplitudes of the same expected power, each with the given `correlation` to the original."""
    return amplitudes * (correlation + np.sqrt(1 - correlation**2) * sample_complex_noise(rng, amplitudes.shape))


def _sample_phase_ripple_mm(
    rng: Rng, probe: RfProbe, scene: Scene, positions_mm: Array, ripple_periods: float
) -> Array:
    """Return each scatterer's apparent axial shift, which is not part of the true motion."""
    sigma_periods = sample_log_uniform(rng, 2, 10)
    sigma_beams = sample_log_uniform(rng, 0.4, 1.5)
    sigma_mm = (probe.period_mm * sigma_periods, probe.beam_mm * sigma_beams)
    return ripple_periods * probe.period_mm * _sample_noise_at_positions(rng, scene, positions_mm, sigma_mm)


def simulate_rf_pair(rng: Rng, probe: RfProbe, scene: Scene, artifacts: RfArtifacts) -> RfPair:
    """Image random scatterers in `scene` with `probe`, before and after the scene's displacement."""
    imager = RfImager(probe)
    pre_positions_mm, pre_amplitudes = _sample_scatterers(rng, imager, scene)
    post_positions_mm = pre_positions_mm + scene.interpolate_displacement_mm(pre_positions_mm)
    post_amplitudes = pre_amplitudes
    if artifacts.out_of_plane:
        post_amplitudes = _decorrelate_amplitudes(rng, scene, pre_positions_mm, pre_amplitudes, artifacts)
    if scene.flow_mask is not None:
        flow_fraction = scene.interpolate_raster(scene.flow_mask, pre_positions_mm).clip(0, 1)
        post_amplitudes = _mix_with_noise(rng, post_amplitudes, correlation=1 - flow_fraction)
    if artifacts.phase_ripple_periods:
        post_depths_mm, _ = post_positions_mm  # a view
        post_depths_mm += _sample_phase_ripple_mm(rng, probe, scene, pre_positions_mm, artifacts.phase_ripple_periods)
    pre_grid = imager.rasterize_scatterers(pre_positions_mm, pre_amplitudes)
    post_grid = imager.rasterize_scatterers(post_positions_mm, post_amplitudes)
    pre, post = acquire_rf_frames(rng, imager, (pre_grid, post_grid), artifacts)
    return RfPair(pre, post, probe, scene)


def simulate_rf_sequence(
    rng: Rng, probe: RfProbe, scene: Scene, displacement_fractions: Sequence[float], noise_db: float
) -> Array:
    """Image the same scatterers at several stages of a compression.

    Args:
        rng: Source of randomness.
        probe: The array that records the frames.
        scene: The tissue and its full displacement.
        displacement_fractions: For each frame, the fraction of the displacement that has happened.
        noise_db: Electronic noise against plain tissue, which is the only artifact.

    Returns:
        float32 RF, shape (frame, sample, line).
    """
    imager = RfImager(probe)
    positions_mm, amplitudes = _sample_scatterers(rng, imager, scene)
    displacement_mm = scene.interpolate_displacement_mm(positions_mm)
    artifacts = RfArtifacts(noise_db=(noise_db, noise_db))
    frames = []
    for fraction in displacement_fractions:
        grid = imager.rasterize_scatterers(positions_mm + fraction * displacement_mm, amplitudes)
        frame, _ = acquire_rf_frames(rng, imager, (grid, grid), artifacts)
        frames.append(frame)
    return np.stack(frames)


@lru_cache(maxsize=2)
def _sample_solved_phantom(seed: int, phantom_index: int) -> tuple[Phantom, Array]:
    rng = np.random.default_rng([seed, phantom_index, PHANTOM_STREAM])
    phantom = sample_phantom(rng)
    return phantom, sample_load_cases(rng, phantom)


def sample_rf_pair(seed: int, index: int, kind: SceneKind = "compression") -> RfPair:
    """Return pair number `index` of the infinite random series that `seed` identifies, as a scene of `kind`.

    Each run of PAIRS_PER_PHANTOM indices shares a cached phantom, so consecutive indices are the cheapest to draw.
    """
    rng = np.random.default_rng([seed, index, PAIR_STREAM])
    probe = sample_rf_probe(rng)
    if kind != "compression":
        probe = crop_frame(probe, *MAX_LOCAL_SCENE_EXTENT)
    phantom, load_cases = _sample_solved_phantom(seed, index // PAIRS_PER_PHANTOM)
    scene = convert_scene(rng, sample_scene(rng, probe, phantom, load_cases), probe, kind)
    artifacts = ARTIFACT_SAMPLERS.get(kind, sample_rf_artifacts)(rng)
    return simulate_rf_pair(rng, probe, scene, artifacts)

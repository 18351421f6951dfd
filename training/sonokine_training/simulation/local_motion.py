"""Random motion that a finite-element compression lacks: thin layers, local strain, slip, vessel walls and waves.

Sizes are drawn in carrier periods and beam widths, the units of the imaging resolution. A displacement is in mm, with
shape (2, RASTER_SIZE, RASTER_SIZE), axial first; a single component has the shape of a raster.
"""

from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.phantom import RASTER_AXIS, RASTER_SHAPE, RASTER_SIZE
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_smooth_noise,
    sample_uniform_or_zero,
)
from sonokine_training.simulation.scene import Scene

AXIAL = 0
LATERAL = 1
MAX_FEATURE_STRAIN = 0.06  # of one layer, one patch or one lumen
MAX_VESSEL_RADIUS_FRACTION = 0.25  # of the frame's depth
MIN_SIGMA_PX = 0.7  # the raster cannot represent a finer field
MAX_SIGMA_PX = 0.4 * RASTER_SIZE  # a smoother field is almost constant, and has no strain to rescale


@dataclass(frozen=True, slots=True)
class SceneGrid:
    """The positions of a scene's raster points, from the frame's first sample.

    Attributes:
        probe: The array that images the scene.
        pixel_mm: The spacing of the points.
        y_mm: Depths, shape (RASTER_SIZE, 1).
        x_mm: Lateral positions, shape (RASTER_SIZE,).
    """

    probe: RfProbe
    pixel_mm: float
    y_mm: Array
    x_mm: Array

    @classmethod
    def from_scene(cls, scene: Scene, probe: RfProbe) -> SceneGrid:
        """Return the grid of `scene`."""
        y_mm, x_mm = scene.corner_mm[:, None] + scene.side_mm * RASTER_AXIS
        return cls(probe, scene.side_mm / RASTER_SIZE, y_mm[:, None], x_mm)

    def sample_point_mm(self, rng: Rng) -> tuple[float, float]:
        """Return the depth and the lateral position of a point in the frame, away from its borders."""
        depth_mm, width_mm = self.probe.size_mm
        return depth_mm * rng.uniform(0.1, 0.9), width_mm * rng.uniform(0.1, 0.9)

    def sample_sigmas_mm(self, rng: Rng, min_periods: float, max_periods: float) -> tuple[float, float]:
        """Return an axial and a lateral length, of roughly equal numbers of resolution cells."""
        periods = sample_log_uniform(rng, min_periods, max_periods)
        return periods * self.probe.period_mm, periods * sample_log_uniform(rng, 0.2, 0.7) * self.probe.beam_mm

    def sample_noise(self, rng: Rng, sigmas_mm: tuple[float, float]) -> Array:
        """Return a raster of unit variance, smooth over an axial and a lateral length."""
        sigmas_px = np.clip(np.divide(sigmas_mm, self.pixel_mm), MIN_SIGMA_PX, MAX_SIGMA_PX)
        return sample_smooth_noise(rng, RASTER_SHAPE, tuple(sigmas_px))

    def sample_boundary_mm(self, rng: Rng) -> Array:
        """Return the depth at each lateral position of a line across the frame: flat, sloping or undulating."""
        depth_mm, lateral_mm = self.sample_point_mm(rng)
        is_flat = sample_bernoulli(rng, 0.3)
        slope = 0 if is_flat else sample_sign(rng) * sample_log_uniform(rng, 0.01, 0.6)
        undulation_mm = 0 if is_flat else self.probe.period_mm * sample_log_uniform(rng, 0.3, 8)
        undulation = sample_smooth_noise(rng, (RASTER_SIZE,), RASTER_SIZE * rng.uniform(0.06, 0.3))
        return depth_mm + slope * (self.x_mm - lateral_mm) + undulation_mm * undulation


def sample_thin_layer_mm(rng: Rng, grid: SceneGrid, mean_strain: float) -> Array:
    """Return the axial displacement that a layer of 2.5 to 14 periods adds to a compression by `mean_strain`."""
    thickness_mm = grid.probe.period_mm * sample_log_uniform(rng, 2.5, 14)
    is_soft = sample_bernoulli(rng, 0.65)
    contrast = sample_log_uniform(rng, 0.6, 5) if is_soft else -sample_log_uniform(rng, 0.5, 2)
    strain = np.clip(contrast * mean_strain, -MAX_FEATURE_STRAIN, MAX_FEATURE_STRAIN)
    lateral_variation = sample_uniform_or_zero(rng, 0, 0.7, probability=0.5)
    profile = 1 + lateral_variation * sample_smooth_noise(rng, (RASTER_SIZE,), RASTER_SIZE * rng.uniform(0.05, 0.2))
    return strain * profile * np.clip(grid.y_mm - grid.sample_boundary_mm(rng), 0, thickness_mm)


def sample_strain_patch_mm(rng: Rng, grid: SceneGrid, axis: int, mean_strain: float) -> Array:
    """Return the displacement along `axis` of a Gaussian patch of normal strain, 0.4 to 3 times `mean_strain`."""
    depth_mm, lateral_mm = grid.sample_point_mm(rng)
    axial_sigma_mm, lateral_sigma_mm = grid.sample_sigmas_mm(rng, 7, 35)
    distance = np.hypot((grid.y_mm - depth_mm) / axial_sigma_mm, (grid.x_mm - lateral_mm) / lateral_sigma_mm)
    peak_strain = sample_sign(rng) * min(abs(mean_strain) * sample_log_uniform(rng, 0.4, 3), MAX_FEATURE_STRAIN)
    displacement_mm = grid.pixel_mm * np.cumsum(peak_strain * np.exp(-0.5 * distance**2), axis)
    return displacement_mm - rng.random() * displacement_mm.take([-1], axis)  # either side may be the one that moves


def sample_random_strain_mm(
    rng: Rng, grid: SceneGrid, axis: int, sigmas_mm: tuple[float, float], rms_strain: float
) -> Array:
    """Return a smooth displacement along `axis`, whose normal strain has the root mean square `rms_strain`."""
    noise = grid.sample_noise(rng, sigmas_mm)
    return noise * (rms_strain * grid.pixel_mm / np.diff(noise, axis=axis).std())


def sample_slip_mm(rng: Rng, grid: SceneGrid, distance_mm: float) -> Array:
    """Return the displacement of tissue that slides by `distance_mm` along a boundary above it."""
    boundary_mm = grid.sample_boundary_mm(rng)
    width_mm = grid.probe.period_mm * sample_log_uniform(rng, 1, 8)
    lateral_mm = distance_mm * (1 + np.tanh((grid.y_mm - boundary_mm) / width_mm)) / 2
    return np.stack([lateral_mm * np.gradient(boundary_mm, grid.pixel_mm), lateral_mm])


def _sample_vessel_offsets_mm(rng: Rng, grid: SceneGrid) -> Array:
    """Return the vector to each point from the axis of a vessel, which is imaged in long axis or in cross-section."""
    depth_mm, lateral_mm = grid.sample_point_mm(rng)
    offsets_mm = np.stack(np.broadcast_arrays(grid.y_mm - depth_mm, grid.x_mm - lateral_mm))
    is_cross_section = sample_bernoulli(rng, 0.25)
    if is_cross_section:
        return offsets_mm
    angle_rad = sample_uniform_or_zero(rng, -0.4, 0.4, probability=0.65)
    normal = np.array([np.cos(angle_rad), np.sin(angle_rad)])
    return normal[:, None, None] * np.tensordot(normal, offsets_mm, 1)


def sample_vessel(rng: Rng, grid: SceneGrid) -> tuple[Array, Array]:
    """Return the displacement of a vessel that dilates or contracts, and each point's distance from its lumen in mm.

    The distance is negative in the lumen, where the displacement is linear between the walls.
    """
    period_mm = grid.probe.period_mm
    depth_mm, _ = grid.probe.size_mm
    radius_mm = min(period_mm * sample_log_uniform(rng, 9, 45), MAX_VESSEL_RADIUS_FRACTION * depth_mm)
    offsets_mm = _sample_vessel_offsets_mm(rng, grid)
    axis_distance_mm = np.hypot(*offsets_mm)
    wall_distance_mm = axis_distance_mm - radius_mm

    wall_displacement_mm = min(period_mm * sample_log_uniform(rng, 0.08, 1.1), MAX_FEATURE_STRAIN * radius_mm)
    decay_length_mm = period_mm * sample_log_uniform(rng, 10, 70)
    decay = np.exp(-wall_distance_mm.clip(0) / decay_length_mm)
    direction = offsets_mm / np.maximum(axis_distance_mm, radius_mm)
    # The two walls move unequally if the vessel also shifts.
    direction[AXIAL] += sample_uniform_or_zero(rng, -0.8, 0.8, probability=0.5)
    return sample_sign(rng) * wall_displacement_mm * decay * direction, wall_distance_mm


def sample_shear_wave_mm(rng: Rng, grid: SceneGrid) -> Array:
    """Return the axial displacement of a pulse that travels laterally, with a standard deviation of 1 to 5 beams."""
    depth_mm, lateral_mm = grid.sample_point_mm(rng)
    frame_depth_mm, _ = grid.probe.size_mm
    offset_mm = grid.y_mm - depth_mm
    slope = sample_uniform_or_zero(rng, -0.35, 0.35, probability=0.5)
    curvature_per_mm = sample_uniform_or_zero(rng, -0.6, 0.6, probability=0.4) / frame_depth_mm
    front_mm = lateral_mm + slope * offset_mm + curvature_per_mm * offset_mm**2
    distance = (grid.x_mm - front_mm) / (grid.probe.beam_mm * sample_log_uniform(rng, 1, 5))
    wavenumber = sample_uniform_or_zero(rng, 0.3, 1.3, probability=0.3)
    axial_falloff_per_mm = sample_uniform_or_zero(rng, 1, 6, probability=0.5) / frame_depth_mm
    envelope = np.exp(-0.5 * (distance**2 + (axial_falloff_per_mm * offset_mm) ** 2))
    amplitude_mm = sample_sign(rng) * grid.probe.period_mm * sample_log_uniform(rng, 0.015, 0.3)
    return amplitude_mm * envelope * np.cos(wavenumber * distance)


def _compute_sector_motion_mm(rng: Rng, grid: SceneGrid, gradient: Array) -> Array:
    """Return the motion of a uniform displacement `gradient` along and across the diverging lines of a sector probe."""
    depth_mm, width_mm = grid.probe.size_mm
    radius_mm = depth_mm * sample_uniform_or_zero(rng, 0.2, 1.5, probability=0.65)
    radians_per_mm = np.radians(rng.uniform(40, 90)) / width_mm
    angle_rad = np.clip((grid.x_mm - width_mm / 2) * radians_per_mm, -np.pi / 2, np.pi / 2)
    range_mm = radius_mm + grid.y_mm.clip(grid.probe.period_mm)
    positions_mm = range_mm * np.exp(1j * angle_rad)  # from the apex; the real part is the depth
    axial_mm, lateral_mm = np.tensordot(gradient, np.stack([positions_mm.real - radius_mm, positions_mm.imag]), 1)
    ratio = 1 + (axial_mm + 1j * lateral_mm) / positions_mm
    return np.stack([range_mm * (np.abs(ratio) - 1), np.angle(ratio) / radians_per_mm])


def sample_sector_motion_mm(rng: Rng, grid: SceneGrid) -> Array:
    """Return a uniform compression or release as a convex or phased probe records it, in its samples and lines."""
    strain = sample_sign(rng) * sample_log_uniform(rng, 0.002, 0.025)
    return _compute_sector_motion_mm(rng, grid, strain * np.diag([1, -rng.uniform(0.2, 1)]))


def sample_shear_mm(rng: Rng, grid: SceneGrid, max_gradient: float) -> Array:
    """Return uniform shear. Its two gradients are independent, so that neither can be inferred from the other."""
    axial_gradient, lateral_gradient = (
        sample_uniform_or_zero(rng, -max_gradient, max_gradient, probability=0.65) for _ in range(2)
    )
    return np.stack(np.broadcast_arrays(axial_gradient * grid.x_mm, lateral_gradient * grid.y_mm))


def sample_affine_motion_mm(rng: Rng, grid: SceneGrid) -> Array:
    """Return uniform axial and lateral strains, which are independent, and sometimes a rotation of up to 5°."""
    axial_strain = sample_bernoulli(rng, 0.75) * sample_sign(rng) * sample_log_uniform(rng, 0.001, 0.08)
    lateral_strain = sample_bernoulli(rng, 0.85) * sample_sign(rng) * sample_log_uniform(rng, 0.001, 0.04)
    angle_rad = sample_bernoulli(rng, 0.4) * sample_sign(rng) * np.radians(sample_log_uniform(rng, 0.2, 5))
    rotation = np.array([[np.cos(angle_rad), np.sin(angle_rad)], [-np.sin(angle_rad), np.cos(angle_rad)]])
    gradient = rotation @ np.diag([1 + axial_strain, 1 + lateral_strain]) - np.eye(2)
    return np.tensordot(gradient, np.stack(np.broadcast_arrays(grid.y_mm, grid.x_mm)), 1)

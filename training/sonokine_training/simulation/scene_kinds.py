"""The kinds of scene that the strain network is trained on. Each one modifies a random compression."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit

from sonokine.core.arrays import Array
from sonokine_training.simulation.deformation import sample_sharp_stretch
from sonokine_training.simulation.local_motion import (
    AXIAL,
    LATERAL,
    SceneGrid,
    sample_affine_motion_mm,
    sample_random_strain_mm,
    sample_sector_motion_mm,
    sample_shear_mm,
    sample_shear_wave_mm,
    sample_slip_mm,
    sample_strain_patch_mm,
    sample_thin_layer_mm,
    sample_vessel,
)
from sonokine_training.simulation.phantom import (
    RASTER_SHAPE,
    Phantom,
    add_inclusion,
    sample_echogenicity_db,
    sample_gel_phantom,
    sample_phantom,
)
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_uniform_or_zero,
)
from sonokine_training.simulation.scene import Scene, compute_frame_window, sample_reflector, set_rigid_motion

type SceneKind = Literal[
    "compression",
    "in_vivo",
    "thin_layer",
    "cyst",
    "vessel",
    "shear_wave",
    "affine",
    "sector",
    "sparse",
    "inclusion",
    "gel",
]

FLUID_EDGE_WIDTH_PX = 0.15  # of a logistic edge; narrow, because the echo level is blended in dB
MAX_SLIP_BEAMS = 1.5
MIN_ADDED_INCLUSION_RADIUS = 0.05  # in sides of the square


def _rescale_motion(scene: Scene, probe: RfProbe, strain_magnitude: float) -> tuple[Scene, float]:
    """Return `scene` with a mean absolute axial strain of `strain_magnitude` in the frame, and that strain's sign."""
    strain = scene.compute_strain()[AXIAL][compute_frame_window(probe, scene.side_mm, scene.corner_mm)]
    displacement_mm = scene.displacement_mm * (strain_magnitude / np.abs(strain).mean())
    return replace(scene, displacement_mm=displacement_mm), float(np.sign(strain.mean()))


def _weaken_motion(rng: Rng, scene: Scene, probe: RfProbe) -> Scene:
    """Return `scene` at rest or under a slight compression, as the background of another motion."""
    strain_magnitude = sample_bernoulli(rng, 0.45) * sample_log_uniform(rng, 0.0003, 0.01)
    weakened, _ = _rescale_motion(scene, probe, strain_magnitude)
    return weakened


def _fill_with_fluid(rng: Rng, scene: Scene, grid: SceneGrid, distance_mm: Array, *, is_flowing: bool) -> Scene:
    """Make `scene` nearly anechoic where `distance_mm` is negative, sometimes with a bright wall."""
    mask = expit(-distance_mm / (FLUID_EDGE_WIDTH_PX * grid.pixel_mm))
    wall_mask = np.exp(-distance_mm.clip(0) / (grid.probe.period_mm * rng.uniform(2, 6)))
    tissue_db = scene.echo_db + sample_uniform_or_zero(rng, 2, 10, probability=0.4) * wall_mask
    fluid_db = -rng.uniform(14, 50)
    echo_db = tissue_db + mask * (fluid_db - tissue_db)
    return replace(scene, echo_db=echo_db, flow_mask=mask if is_flowing else None)


def _add_pulsating_vessel(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    displacement_mm, distance_mm = sample_vessel(rng, grid)
    scene = replace(scene, displacement_mm=scene.displacement_mm + displacement_mm)
    return _fill_with_fluid(rng, scene, grid, distance_mm, is_flowing=True)


def _create_vessel_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    return _add_pulsating_vessel(rng, _weaken_motion(rng, replace(scene, reflectors=()), grid.probe), grid)


def _create_cyst_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    depth_mm, lateral_mm = grid.sample_point_mm(rng)
    radius_mm = min(grid.probe.period_mm * sample_log_uniform(rng, 8, 50), min(grid.probe.size_mm) / 3)
    aspect_ratio = sample_log_uniform(rng, 0.7, 2)
    distance_mm = np.hypot(grid.y_mm - depth_mm, (grid.x_mm - lateral_mm) / aspect_ratio) - radius_mm
    return _fill_with_fluid(rng, scene, grid, distance_mm, is_flowing=sample_bernoulli(rng, 0.5))


def _create_shear_wave_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    scene = _weaken_motion(rng, scene, grid.probe)
    for _ in range(rng.integers(1, 5)):
        scene.displacement_mm[AXIAL] += sample_shear_wave_mm(rng, grid)
    return scene


def _create_affine_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    """Return uniform motion, often with patches of axial strain alone, which only resemble inclusions."""
    displacement_mm = sample_affine_motion_mm(rng, grid)
    displacement_mm += sample_shear_mm(rng, grid, max_gradient=sample_log_uniform(rng, 0.002, 0.03))
    for _ in range(rng.integers(3)):
        displacement_mm[AXIAL] += sample_strain_patch_mm(rng, grid, AXIAL, sample_log_uniform(rng, 0.003, 0.012))
    return replace(scene, displacement_mm=displacement_mm)


def _create_sector_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    return replace(scene, displacement_mm=sample_sector_motion_mm(rng, grid))


def _replace_phantom(rng: Rng, scene: Scene, grid: SceneGrid, phantom: Phantom, shear_probability: float) -> Scene:
    """Return `scene` with a compression or a release of `phantom`, which is solved without a mesh."""
    unit_displacement_mm = scene.side_mm * sample_sharp_stretch(rng, phantom)
    has_shear = sample_bernoulli(rng, shear_probability)
    if has_shear:
        unit_displacement_mm += sample_shear_mm(rng, grid, max_gradient=0.8)
    strain = sample_sign(rng) * sample_log_uniform(rng, 0.002, 0.05)
    return replace(scene, displacement_mm=strain * unit_displacement_mm, echo_db=sample_echogenicity_db(rng, phantom))


def _create_inclusion_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    """Use a phantom with more inclusions."""
    phantom = sample_phantom(rng)
    for _ in range(rng.integers(1, 3)):
        phantom.regions.append(add_inclusion(rng, phantom.log_stiffness, MIN_ADDED_INCLUSION_RADIUS))
    return _replace_phantom(rng, scene, grid, phantom, shear_probability=0.5)


def _create_gel_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    """Use a cast phantom, whose edges can be located to within a few carrier periods."""
    return _replace_phantom(rng, replace(scene, reflectors=()), grid, sample_gel_phantom(rng), shear_probability=0.3)


def _create_sparse_scene(rng: Rng, scene: Scene, _grid: SceneGrid) -> Scene:
    """Leave isolated scatterers, as in a wire phantom, between which the strain can only be interpolated."""
    return replace(scene, scatterers_per_cell=sample_log_uniform(rng, 0.01, 0.2))


def _create_thin_layer_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    """Add thin layers to the compression, and patches of strain in one direction only."""
    strain_magnitude = sample_log_uniform(rng, 0.002, 0.03)
    scene, sign = _rescale_motion(scene, grid.probe, strain_magnitude)
    for _ in range(rng.integers(1, 5)):
        scene.displacement_mm[AXIAL] += sample_thin_layer_mm(rng, grid, sign * strain_magnitude)
    for axis in rng.integers(2, size=rng.integers(4)):
        scene.displacement_mm[axis] += sample_strain_patch_mm(rng, grid, axis, strain_magnitude)
    return scene


def _sample_axial_detail_mm(rng: Rng, grid: SceneGrid, mean_strain: float) -> Array:
    """Return the axial displacement that compartments, striations and fasciae add to a compression."""
    magnitude = abs(mean_strain)
    compartment_strain = magnitude * sample_log_uniform(rng, 0.1, 0.9)
    displacement_mm = sample_random_strain_mm(rng, grid, AXIAL, grid.sample_sigmas_mm(rng, 8, 40), compartment_strain)
    striation_sigmas_mm = (
        grid.probe.period_mm * sample_log_uniform(rng, 2, 6),
        grid.probe.beam_mm * sample_log_uniform(rng, 4, 40),
    )
    striation_strain = magnitude * sample_uniform_or_zero(rng, 0.1, 0.9, probability=0.6)
    displacement_mm += sample_random_strain_mm(rng, grid, AXIAL, striation_sigmas_mm, striation_strain)
    for _ in range(rng.integers(1, 8)):
        displacement_mm += sample_thin_layer_mm(rng, grid, mean_strain)
    for _ in range(rng.integers(3)):
        displacement_mm += sample_strain_patch_mm(rng, grid, AXIAL, mean_strain)
    return displacement_mm


def _sample_independent_lateral_mm(rng: Rng, grid: SceneGrid, mean_strain: float) -> Array:
    """Return a lateral displacement that is related to the axial strain through its mean alone."""
    displacement_mm = np.zeros(RASTER_SHAPE) - rng.uniform(-0.4, 1.2) * mean_strain * grid.x_mm
    for min_periods, max_periods in ((8, 22), (22, 70)):
        sigmas_mm = grid.sample_sigmas_mm(rng, min_periods, max_periods)
        rms_strain = abs(mean_strain) * sample_log_uniform(rng, 0.2, 1.1)
        displacement_mm += sample_random_strain_mm(rng, grid, LATERAL, sigmas_mm, rms_strain)
    for _ in range(rng.integers(4)):
        displacement_mm += sample_strain_patch_mm(rng, grid, LATERAL, mean_strain)
    return displacement_mm


def _add_in_vivo_echoes(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    """Add the uneven, striated echoes of fat and muscle, and specular fasciae."""
    striation_sigmas_mm = (grid.probe.period_mm * rng.uniform(1, 4), grid.probe.beam_mm * rng.uniform(1, 6))
    echo_db = scene.echo_db + rng.uniform(1.5, 6) * grid.sample_noise(rng, striation_sigmas_mm)
    echo_db += rng.uniform(1.5, 6) * grid.sample_noise(rng, grid.sample_sigmas_mm(rng, 6, 30))
    top_mm, _ = scene.corner_mm
    depths = [(grid.sample_boundary_mm(rng) - top_mm) / scene.side_mm for _ in range(rng.integers(12))]
    return replace(scene, echo_db=echo_db, reflectors=tuple(sample_reflector(rng, depth) for depth in depths))


def _create_in_vivo_scene(rng: Rng, scene: Scene, grid: SceneGrid) -> Scene:
    """Living tissue is anisotropic, slides and leaves the plane, so its lateral strain does not follow the axial."""
    strain_magnitude = sample_log_uniform(rng, 0.001, 0.02)
    scene, sign = _rescale_motion(scene, grid.probe, strain_magnitude)
    displacement_mm = scene.displacement_mm
    displacement_mm[AXIAL] += _sample_axial_detail_mm(rng, grid, sign * strain_magnitude)
    displacement_mm[LATERAL] = _sample_independent_lateral_mm(rng, grid, sign * strain_magnitude)
    for _ in range(rng.choice(3, p=[0.5, 0.3, 0.2])):
        slip_beams = min(strain_magnitude * sample_log_uniform(rng, 10, 100), MAX_SLIP_BEAMS)
        displacement_mm += sample_slip_mm(rng, grid, sample_sign(rng) * slip_beams * grid.probe.beam_mm)
    has_in_vivo_echoes = sample_bernoulli(rng, 0.85)
    if has_in_vivo_echoes:
        scene = _add_in_vivo_echoes(rng, scene, grid)
    has_vessel = sample_bernoulli(rng, 0.15)
    return _add_pulsating_vessel(rng, scene, grid) if has_vessel else scene


_SCENE_FACTORIES: dict[SceneKind, Callable[[Rng, Scene, SceneGrid], Scene]] = {
    "in_vivo": _create_in_vivo_scene,
    "thin_layer": _create_thin_layer_scene,
    "cyst": _create_cyst_scene,
    "vessel": _create_vessel_scene,
    "shear_wave": _create_shear_wave_scene,
    "affine": _create_affine_scene,
    "sector": _create_sector_scene,
    "sparse": _create_sparse_scene,
    "inclusion": _create_inclusion_scene,
    "gel": _create_gel_scene,
}


def convert_scene(rng: Rng, compression: Scene, probe: RfProbe, kind: SceneKind) -> Scene:
    """Return a random scene of `kind`.

    Args:
        rng: Source of randomness.
        compression: The result of `sample_scene`, which gives the placement, the echoes and the background motion.
        probe: The array that images the scene.
        kind: The kind of the result.
    """
    if kind == "compression":
        return compression
    scene = _SCENE_FACTORIES[kind](rng, compression, SceneGrid.from_scene(compression, probe))
    set_rigid_motion(rng, scene.displacement_mm, compute_frame_window(probe, scene.side_mm, scene.corner_mm), probe)
    return scene

"""The default model keeps motion that is sharp, and lateral strain that is independent of axial strain."""

from dataclasses import replace

import numpy as np
import pytest

import sonokine
from elastography_support import create_uniform_scene, simulate_scene
from sonokine.elastography.channels import AXIAL_DISPLACEMENT, AXIAL_STRAIN, LATERAL_DISPLACEMENT
from sonokine_training.demo_data import PROBE
from sonokine_training.simulation.local_motion import SceneGrid
from sonokine_training.simulation.rf_probe import crop_frame

SMALL_PROBE = crop_frame(PROBE, max_periods=190, max_cells=72)
CENTRE_DEPTH_MM, CENTRE_LATERAL_MM = np.array(SMALL_PROBE.size_mm) / 2
GRID = SceneGrid.from_scene(create_uniform_scene(SMALL_PROBE, 0), SMALL_PROBE)
# Positions from the centre of the frame: of the scene's raster, and of the frame's samples and lines.
RASTER_Y_MM = GRID.y_mm - CENTRE_DEPTH_MM
RASTER_X_MM = GRID.x_mm - CENTRE_LATERAL_MM
FRAME_Y_MM = np.arange(SMALL_PROBE.sample_count) * SMALL_PROBE.sample_mm - CENTRE_DEPTH_MM
FRAME_X_MM = np.arange(SMALL_PROBE.line_count) * SMALL_PROBE.pitch_mm - CENTRE_LATERAL_MM
IN_VIVO_ARTIFACTS = {"out_of_plane": 0.08, "out_of_plane_log_sd": 0.7, "noise_db": (-20, -20)}


def estimate_scene(scene, **artifacts):
    """Return the result and the true fields."""
    pair = simulate_scene(scene, SMALL_PROBE, **artifacts)
    return sonokine.strain(pair.pre, pair.post), pair.compute_ground_truth()


def test_artery_keeps_its_distension_and_wall_strain():
    radius_mm = 2.8
    distance_mm = np.abs(RASTER_Y_MM) - radius_mm
    lumen_mask = np.broadcast_to(distance_mm < 0, (len(GRID.x_mm),) * 2).astype(float)
    scene = replace(create_uniform_scene(SMALL_PROBE, 0, -26 * lumen_mask), flow_mask=lumen_mask)
    wall_profile = np.clip(RASTER_Y_MM / radius_mm, -1, 1) * np.exp(-distance_mm.clip(0) / 4)
    scene.displacement_mm[AXIAL_DISPLACEMENT] = 0.06 * wall_profile
    result, truth = estimate_scene(scene)
    is_wall = np.abs(np.abs(FRAME_Y_MM) - radius_mm - 1) < 0.5
    distension = np.abs(result.axial_displacement_samples[is_wall]).mean()
    assert distension == pytest.approx(np.abs(truth[AXIAL_DISPLACEMENT, is_wall]).mean(), rel=0.03)
    assert result.axial_strain[is_wall].mean() == pytest.approx(truth[AXIAL_STRAIN, is_wall].mean(), rel=0.1)


def test_shear_wave_keeps_its_amplitude():
    scene = create_uniform_scene(SMALL_PROBE, 0)
    scene.displacement_mm[AXIAL_DISPLACEMENT] = 0.01 * np.exp(-0.5 * (RASTER_X_MM / 0.8) ** 2)
    result, truth = estimate_scene(scene)
    amplitude = result.axial_displacement_samples.mean(0).max()
    assert amplitude == pytest.approx(truth[AXIAL_DISPLACEMENT].max(), rel=0.1)


@pytest.mark.parametrize("axis", [AXIAL_DISPLACEMENT, LATERAL_DISPLACEMENT], ids=["axial", "lateral"])
def test_strain_patch_appears_in_its_own_direction_only(axis):
    peak_strain = 0.01
    scene = create_uniform_scene(SMALL_PROBE, -0.004)
    patch = peak_strain * np.exp(-0.5 * (np.hypot(RASTER_Y_MM, RASTER_X_MM) / 2.5) ** 2)
    scene.displacement_mm[axis] += GRID.pixel_mm * np.cumsum(patch, axis)
    result, truth = estimate_scene(scene, **IN_VIVO_ARTIFACTS)
    is_core = np.hypot(FRAME_Y_MM[:, None], FRAME_X_MM) < 2
    errors = (np.stack([result.axial_strain, result.lateral_strain]) - truth[AXIAL_STRAIN:])[:, is_core].mean(1)
    assert abs(errors[axis]) < 0.5 * peak_strain  # measured: 0.37 laterally
    assert abs(errors[1 - axis]) < 0.15 * peak_strain  # measured: 0.139 from the axial patch

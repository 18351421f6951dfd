"""Reconstruct a sphere of known size. The comment beside a bound gives the measured error."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import sonokine
from freehand_support import FAN_POSES, SPHERE_CENTRE_MM, SPHERE_DIAMETER_MM, render_sphere_fan
from sonokine.core.geometry import create_fan_steps
from sonokine_training.demo_data import SCANNER
from sonokine_training.simulation.anatomy import SoftTissue
from sonokine_training.simulation.body import Tissue
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.sweep import render_sweep
from support import PIXEL_MM

SPHERE_THRESHOLD = 130  # midway between the grey levels of the sphere and the background
CYST_DEPTH_MM = 22


class CystPhantom(SoftTissue):
    """Weakly layered tissue around an anechoic sphere."""

    def add_structures(self, x, y, z, layers):
        is_inside = x**2 + (y - CYST_DEPTH_MM) ** 2 + z**2 < (SPHERE_DIAMETER_MM / 2) ** 2
        echo_db = 0.3 * layers.echo_db - 30 * is_inside.astype(np.float32)
        return Tissue(echo_db, layers.layer_mm, layers.fibrous * ~is_inside * 0.5, layers.bone)


def simulate_cyst_fan(seed, step_deg):
    rng = np.random.default_rng(seed)
    phantom = CystPhantom(rng, 40)
    phantom.wave_mm = 0
    return render_sweep(rng, phantom, SCANNER, ProbeMotion(create_fan_steps(np.radians(step_deg), 0, 40))).frames


def measure_diameters_mm(mask, voxel_mm):
    """Return the diameters along z, y and x. The standard deviation of a solid sphere is its diameter over √20."""
    return np.argwhere(mask).std(axis=0) * 20**0.5 * voxel_mm


@pytest.fixture(scope="module")
def sphere_volume():
    return sonokine.volume(render_sphere_fan(), poses=FAN_POSES, pixel_mm=PIXEL_MM)


def test_true_poses_preserve_the_diameter_and_position_of_a_sphere(sphere_volume):
    mask = sphere_volume.values > SPHERE_THRESHOLD
    diameters_mm = measure_diameters_mm(mask, sphere_volume.voxel_mm)
    np.testing.assert_allclose(diameters_mm, SPHERE_DIAMETER_MM, rtol=0.003)  # 0.001
    centre_mm = np.argwhere(mask).mean(axis=0)[::-1] * sphere_volume.voxel_mm + sphere_volume.origin_mm
    np.testing.assert_allclose(centre_mm, SPHERE_CENTRE_MM, atol=0.05)


def test_volume_has_no_holes_between_frames(sphere_volume):
    origin_mm = np.reshape(sphere_volume.origin_mm[::-1], (3, 1, 1, 1))
    z, y, x = np.indices(sphere_volume.values.shape) * sphere_volume.voxel_mm + origin_mm
    angle_deg = np.degrees(np.arctan2(z, y))
    is_swept = (np.hypot(y, z) < 39) & (np.abs(angle_deg - 22) < 21.5) & (np.abs(x - 19) < 18)
    assert sphere_volume.values[is_swept].min() > 30


def test_tracker_orientation_does_not_change_the_diameter():
    rotation = np.eye(4)
    rotation[:3, :3] = Rotation.from_euler("xyz", (80, 45, 20), degrees=True).as_matrix()
    result = sonokine.volume(render_sphere_fan(), poses=rotation @ FAN_POSES, pixel_mm=PIXEL_MM, voxel_mm=0.5)
    diameters_mm = measure_diameters_mm(result.values > SPHERE_THRESHOLD, 0.5)
    np.testing.assert_allclose(diameters_mm, SPHERE_DIAMETER_MM, rtol=0.008)  # 0.004


def test_calibrated_poses_preserve_the_diameter_of_a_cyst():
    voxel_mm = 0.4
    profile = sonokine.calibrate(simulate_cyst_fan(1, np.full(80, 0.5)), pixel_mm=PIXEL_MM, extent_deg=40)
    frames = simulate_cyst_fan(2, 0.55 + 0.15 * np.sin(np.arange(100) / 9))
    result = sonokine.volume(frames, pixel_mm=PIXEL_MM, profile=profile, voxel_mm=voxel_mm)

    levels = ndimage.uniform_filter(result.values.astype(float), 3)
    is_dark = levels < 0.45 * np.median(levels[levels > 20])
    labels, _ = ndimage.label(ndimage.binary_opening(is_dark, iterations=2))
    middle_tilt_rad = 0.48
    centre_mm = (19, CYST_DEPTH_MM * np.cos(middle_tilt_rad), CYST_DEPTH_MM * np.sin(middle_tilt_rad))
    centre_index = ((centre_mm - result.origin_mm) @ result.axes)[::-1] / voxel_mm
    cyst_mask = labels == labels[tuple(centre_index.astype(int))]
    np.testing.assert_allclose(measure_diameters_mm(cyst_mask, voxel_mm), SPHERE_DIAMETER_MM, rtol=0.07)  # 0.062
    assert "mirror image" in result.summary["axes"]

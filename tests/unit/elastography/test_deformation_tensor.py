"""Physical displacement and strain, against exact affine motions; and scan conversion."""

import numpy as np
import pytest

from motion_support import RADIUS_MM, RANGE_MM, create_affine_motion, create_compression_matrix
from sonokine.core.scan_conversion import ScanConverter
from sonokine.elastography.deformation import compute_displacement_mm, compute_strain_tensor
from support import crop_interior


def test_sector_strain_is_the_tensor_in_the_axes_of_each_line():
    motion, grid, angle_rad = create_affine_motion(create_compression_matrix(-0.04), is_sector=True)
    tensor = compute_strain_tensor(motion, grid, is_green_lagrange=False)
    sine_squared = np.sin(angle_rad) ** 2
    expected = (-0.04 + 0.06 * sine_squared, 0.02 - 0.06 * sine_squared, 0.03 * np.sin(2 * angle_rad))
    for component, expected_component in zip(tensor, expected, strict=True):
        assert np.abs(crop_interior(component - expected_component)).max() < 2e-4


def test_sector_displacement_is_radial_and_tangential():
    motion, grid, angle_rad = create_affine_motion(np.diag([0.95, 1]), is_sector=True)
    vertical_mm = -0.05 * (RADIUS_MM + RANGE_MM) * np.cos(angle_rad)
    radial_mm, tangential_mm = compute_displacement_mm(motion, grid)
    np.testing.assert_allclose(radial_mm, vertical_mm * np.cos(angle_rad), atol=1e-5)
    np.testing.assert_allclose(tangential_mm, -vertical_mm * np.sin(angle_rad), atol=1e-5)


@pytest.mark.parametrize("is_sector", [False, True])
def test_only_green_lagrange_strain_is_invariant_to_rotation(is_sector):
    rotation = np.array([[np.cos(0.1), np.sin(0.1)], [-np.sin(0.1), np.cos(0.1)]])
    motion, grid, _ = create_affine_motion(0.98 * rotation, is_sector)
    normal_strain = (0.98**2 - 1) / 2
    green_lagrange = compute_strain_tensor(motion, grid, is_green_lagrange=True)
    np.testing.assert_allclose(np.mean(green_lagrange, axis=(1, 2)), [normal_strain, normal_strain, 0], atol=1e-5)
    infinitesimal = compute_strain_tensor(motion, grid, is_green_lagrange=False)
    assert infinitesimal.axial.mean() == pytest.approx(0.98 * np.cos(0.1) - 1, abs=1e-5)


@pytest.mark.parametrize("radius_mm", [0, 30])
def test_scan_conversion_puts_each_sample_at_its_position(radius_mm):
    range_mm = np.linspace(0, 60, 200, dtype=np.float32)
    angle_deg = np.linspace(-40, 40, 81, dtype=np.float32)
    position_mm = np.outer(radius_mm + range_mm, np.exp(1j * np.radians(angle_deg))) - radius_mm
    converter = ScanConverter.from_axes(radius_mm, range_mm, angle_deg)
    depth_mm = converter.convert_map("depth", np.float32(position_mm.real))
    lateral_mm = converter.convert_map("lateral", np.float32(position_mm.imag))
    assert np.abs(depth_mm - converter.depth_mm[:, None])[converter.is_inside].max() < 0.01
    assert np.abs(lateral_mm - converter.lateral_mm)[converter.is_inside].max() < 0.01
    assert not depth_mm[~converter.is_inside].any()
    area_mm2 = converter.is_inside.sum() * np.diff(converter.depth_mm).mean() ** 2
    assert area_mm2 == pytest.approx(np.radians(40) * ((radius_mm + 60) ** 2 - radius_mm**2), rel=0.01)

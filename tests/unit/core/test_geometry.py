"""Conversions between steps and poses."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sonokine.core.geometry import compose_poses, create_fan_steps, decompose_poses

SIZE_MM = (40, 38)


@given(st.integers(0, 999))
def test_decomposing_composed_poses_returns_the_steps(seed):
    steps = np.random.default_rng(seed).normal(0, (1, 1, 1, 0.05, 0.05, 0.05), (6, 6))
    np.testing.assert_allclose(decompose_poses(compose_poses(steps, SIZE_MM), SIZE_MM), steps, atol=1e-9)


def test_step_translates_the_image_centre_and_rotates_about_it():
    _, pose = compose_poses(np.array([[1, 2, 3, 0.1, -0.2, 0.3]]), SIZE_MM)
    np.testing.assert_allclose(pose @ (19, 20, 0, 1), (20, 22, 3, 1))
    np.testing.assert_allclose(pose[:3, :3], Rotation.from_rotvec((0.1, -0.2, 0.3)).as_matrix())


def test_fan_keeps_its_pivot_fixed():
    poses = compose_poses(create_fan_steps(np.full(9, 0.05), -81, 40), SIZE_MM)
    pivot = (5, -81, 0, 1)
    np.testing.assert_allclose(poses @ pivot, np.tile(pivot, (10, 1)), atol=1e-9)

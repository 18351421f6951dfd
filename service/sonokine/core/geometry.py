"""Conversions between the steps of a sweep and its poses.

An image's axes are x (lateral), y (depth) and z (elevational, out of the plane), with the origin at its top-left
corner. A step is six numbers in the earlier frame's axes: the translation of the image centre along x, y and z in
millimetres, then a rotation vector in radians, about x (tilt), y (yaw) and z (roll).
"""

from itertools import accumulate

import cv2
import numpy as np

from sonokine.core.arrays import Array

# The columns of an array of steps.
LATERAL_TRANSLATION = 0
AXIAL_TRANSLATION = 1
ELEVATIONAL_TRANSLATION = 2
TILT = 3
YAW = 4
ROLL = 5
STEP_COMPONENT_COUNT = 6
TRANSLATION = slice(LATERAL_TRANSLATION, TILT)
ROTATION = slice(TILT, STEP_COMPONENT_COUNT)
OUT_OF_PLANE = [ELEVATIONAL_TRANSLATION, TILT, YAW]  # these change sign in the mirror image of a sweep


def compose_poses(steps: Array, size_mm: tuple[float, float]) -> Array:
    """Accumulate steps into poses.

    Args:
        steps: Shape (step, 6).
        size_mm: The depth and width of the image.

    Returns:
        Rigid transforms from each image's millimetres to the first image's, shape (step + 1, 4, 4).
    """
    centre = _compute_image_centre(size_mm)
    relative_poses = np.tile(np.eye(4), (len(steps), 1, 1))
    relative_poses[:, :3, :3] = _apply_rodrigues(steps[:, ROTATION]).reshape(-1, 3, 3)
    rotated_centres = relative_poses[:, :3, :3] @ centre
    relative_poses[:, :3, 3] = steps[:, TRANSLATION] + centre - rotated_centres
    return np.array(list(accumulate(relative_poses, np.matmul, initial=np.eye(4))))


def decompose_poses(poses: Array, size_mm: tuple[float, float]) -> Array:
    """Return the steps between consecutive poses: the inverse of `compose_poses`.

    Args:
        poses: Rigid transforms from each image's millimetres to any common axes, shape (frame, 4, 4).
        size_mm: The depth and width of the image.

    Returns:
        Shape (frame - 1, 6).
    """
    centre = _compute_image_centre(size_mm)
    relative_poses = np.linalg.inv(poses[:-1]) @ poses[1:]
    rotation_matrices = relative_poses[:, :3, :3]
    translations = rotation_matrices @ centre + relative_poses[:, :3, 3] - centre
    rotation_vectors = _apply_rodrigues(rotation_matrices).reshape(-1, 3)
    return np.concatenate([translations, rotation_vectors], axis=1)


def compute_centre_lever_mm(pivot_mm: float, depth_mm: float) -> float:
    """Return the distance from a lateral axis at depth `pivot_mm` to the centre of an image `depth_mm` deep."""
    return depth_mm / 2 - pivot_mm


def create_fan_steps(tilt_rad: Array, pivot_mm: float, depth_mm: float) -> Array:
    """Return the steps of a pure rotation about a lateral axis.

    Args:
        tilt_rad: The angle of each step, shape (step,).
        pivot_mm: The depth of the axis: 0 at the skin, and negative above it.
        depth_mm: The depth of the image.

    Returns:
        Shape (step, 6).
    """
    lever_mm = compute_centre_lever_mm(pivot_mm, depth_mm)
    steps = np.zeros((len(tilt_rad), STEP_COMPONENT_COUNT))
    steps[:, AXIAL_TRANSLATION] = lever_mm * (np.cos(tilt_rad) - 1)
    steps[:, ELEVATIONAL_TRANSLATION] = lever_mm * np.sin(tilt_rad)
    steps[:, TILT] = tilt_rad
    return steps


def _compute_image_centre(size_mm: tuple[float, float]) -> Array:
    depth_mm, width_mm = size_mm
    return np.array([width_mm / 2, depth_mm / 2, 0])


def _apply_rodrigues(rotations: Array) -> Array:
    """Convert rotation vectors to matrices, or matrices to vectors.

    OpenCV is used because importing `scipy.spatial.transform` takes longer than processing a sweep.
    """
    return np.array([cv2.Rodrigues(rotation)[0] for rotation in np.ascontiguousarray(rotations, float)])

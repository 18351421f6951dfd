"""The contours of a sweep's frames in 3D, and the femoral head's sphere.

Points are in the axes of a central frame (caudal, deep and out of its plane), from the centre of the head's section
there and in units of its radius.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyvander

from sonokine.core.arrays import Array
from sonokine.hip_dysplasia.anatomy import Anatomy
from sonokine.hip_dysplasia.fitting import Sphere, fit_sphere, normalize_vector, regress_values
from sonokine.hip_dysplasia.orientation import transform_points

MIN_FRAME_COUNT = 4
MIN_SPAN = 0.4  # of those frames, out of the plane
HEAD_HALF_WIDTH = 0.7  # beyond it, the beam's thickness blurs the head's outline
HEAD_FIT_COUNT = 2  # the second fit takes the frames about the first one's centre
MAX_FRAME_GAP = 0.25  # a frame stands for the space up to its neighbours, but for no more than this
TREND_HALF_WIDTH = 0.9  # a frame's weight in a trend falls to 0 at this distance from the head's centre
TREND_OUTLIER_DISTANCE = 0.055


class Contours(NamedTuple):
    """One frame in 3D.

    Attributes:
        wing: Points on the iliac wing, shape (point, 3).
        baseline: Their projections onto the baseline, shape (point, 3).
        roof: Points on the bony roof, shape (point, 3).
        head: Points on the femoral head, shape (point, 3).
        turning_point: Shape (3,).
        head_centre: The centre of the head's section, shape (3,).
    """

    wing: Array
    baseline: Array
    roof: Array
    head: Array
    turning_point: Array
    head_centre: Array


def place_contours(
    anatomies: Mapping[int, Anatomy], planes: Mapping[int, Array], central_index: int
) -> dict[int, Contours]:
    """Return the contours of the frames that have a pose and show the bony roof, by index.

    Args:
        anatomies: The geometry of frames, by index.
        planes: By index, the 3×3 matrix from a frame's (x, y, 1) to millimetres.
        central_index: A frame near the standard plane.
    """
    usable = {index: anatomy for index, anatomy in anatomies.items() if index in planes and len(anatomy.roof)}
    if not usable:
        return {}
    origin_index = min(usable, key=lambda index: abs(index - central_index))
    origin_plane = planes[origin_index]
    head = usable[origin_index].head
    x_axis = normalize_vector(origin_plane[:, 0])
    normal = normalize_vector(np.cross(x_axis, origin_plane[:, 1]))
    radius_mm = head.radius * np.linalg.norm(origin_plane[:, 1])
    axes = np.column_stack([x_axis, np.cross(normal, x_axis), normal]) / radius_mm
    origin_mm = transform_points(origin_plane, head.centre)

    def place_frame(anatomy: Anatomy, plane: Array) -> Contours:
        surfaces = (anatomy.wing, anatomy.baseline.project_points(anatomy.wing), anatomy.roof, anatomy.head_outline)
        point_sets = (*surfaces, anatomy.turning_point, anatomy.head.centre)
        return Contours(*((transform_points(plane, points) - origin_mm) @ axes for points in point_sets))

    return {index: place_frame(anatomy, planes[index]) for index, anatomy in usable.items()}


def fit_head_sphere(frames: Collection[Contours]) -> Sphere | None:
    """Return the sphere through the head's outlines, or None if they span too little of it."""
    head = Sphere(np.zeros(3), 1)
    for _ in range(HEAD_FIT_COUNT):
        central_frames = [frame for frame in frames if abs(frame.head_centre[2] - head.centre[2]) <= HEAD_HALF_WIDTH]
        positions = [frame.head_centre[2] for frame in central_frames]
        if len(positions) < MIN_FRAME_COUNT or np.ptp(positions) < MIN_SPAN:
            return None
        head = fit_sphere(np.concatenate([frame.head for frame in central_frames]))
    return head


def measure_gaps(positions: Array) -> Array:
    """Return the width that each of `positions` stands for, so that the probe's speed does not move a mean."""
    order = positions.argsort()
    return np.asarray(np.gradient(positions[order])[order.argsort()].clip(max=MAX_FRAME_GAP))


def weight_central_frames(positions: Array) -> Array:
    """Return each frame's weight in a trend, given its distance from the head's centre out of the plane."""
    return np.asarray(measure_gaps(positions) * (1 - (positions / TREND_HALF_WIDTH) ** 2).clip(0))


def fit_caudal_trend(points: Array) -> Array:
    """Return the coefficients, from the constant, of a parabola of caudal position over distance out of the plane.

    `points`, shape (frame, 3), are relative to the head's centre.
    """
    caudal, _, positions = points.T
    return regress_values(polyvander(positions, 2), caudal, weight_central_frames(positions), TREND_OUTLIER_DISTANCE)

"""The hip's own coronal plane within a sweep. Lengths are in head radii, in the axes of `contours`.

The iliac wing is twisted, so 3D metrics in a slab that followed the probe's yaw would depend on that yaw.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyfit, polyvander

from sonokine.core.arrays import Array
from sonokine.hip_dysplasia.contours import Contours, fit_caudal_trend, measure_gaps, weight_central_frames
from sonokine.hip_dysplasia.fitting import Sphere, normalize_vector, regress_values

MIN_STRAIGHT_WIDTH = 0.05  # a sweep with hardly any straight ilium says nothing about its position


class YawCues(NamedTuple):
    """Measurements that are 0 without yaw, and that change sign in a mirror image.

    Attributes:
        straight_position: How far from the head's centre the frames with a straight ilium are.
        roof_slope: The caudal displacement of the bony roof, per unit of distance out of the plane.
        wing_bend: The quadratic term of the wing's contour, which a twist gives an oblique section.
        wing_bend_slope: The change of that term out of the plane. It is least in the standard plane.
    """

    straight_position: float
    roof_slope: float
    wing_bend: float
    wing_bend_slope: float


# A least-squares prediction of the yaw on 90 simulated hips. Each cue is limited to 3 standard deviations.
CUE_GAINS = YawCues(0.27, 0.33, 0.59, 0.115)
CUE_LIMITS = YawCues(0.35, 0.23, 0.09, 0.17)


def estimate_coronal_normal(frames: Sequence[Contours], straightness: Array, head: Sphere) -> Array:
    """Return the plane's unit normal. The arguments are those of `measure_yaw_cues`."""
    cues = np.clip(measure_yaw_cues(frames, straightness, head), np.negative(CUE_LIMITS), CUE_LIMITS)
    return normalize_vector(np.array([cues @ CUE_GAINS, 0, 1]))


def measure_yaw_cues(frames: Sequence[Contours], straightness: Array, head: Sphere) -> YawCues:
    """Measure the contours of each frame. `straightness`, shape (frame,), is its score for a straight ilium."""
    positions = np.array([frame.head_centre[2] for frame in frames]) - head.centre[2]
    straight_widths = straightness * measure_gaps(positions)
    weights = weight_central_frames(positions)
    wing_slopes, wing_bends = np.array([_measure_wing_shape(frame.wing) for frame in frames]).T
    _, twist, _ = regress_values(polyvander(positions, 2), wing_slopes, weights)
    _, wing_bend_slope = regress_values(polyvander(positions, 1), wing_bends, weights)
    _, roof_slope, _ = fit_caudal_trend(np.array([frame.roof.mean(axis=0) for frame in frames]) - head.centre)
    return YawCues(
        straight_position=straight_widths @ positions / (straight_widths.sum() + MIN_STRAIGHT_WIDTH),
        roof_slope=roof_slope,
        wing_bend=np.sign(twist) * np.average(wing_bends, weights=weights),
        wing_bend_slope=wing_bend_slope,
    )


def _measure_wing_shape(wing: Array) -> tuple[float, float]:
    """Return the linear and the quadratic term of the depth of `wing`, shape (point, 3), about its middle."""
    caudal, depth, _ = (wing - wing.mean(axis=0)).T
    _, slope, bend = polyfit(caudal, depth, 2)
    return slope, bend

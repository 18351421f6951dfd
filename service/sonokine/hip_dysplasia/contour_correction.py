"""Correct a sweep's contours by what is known of the hip: its head is a sphere, and its wing follows the baseline."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial.polynomial import polyvander

from sonokine.hip_dysplasia.contours import Contours, fit_caudal_trend, fit_head_sphere, weight_central_frames
from sonokine.hip_dysplasia.fitting import Sphere, regress_values

SECTION_OUTLIER_DISTANCE = 0.08  # of a squared radius
STRETCH_RANGE = (0.65, 1.5)
STRETCH_SD = 0.16  # the relative error of the scale that the head's sections imply
CENTRAL_SD = 0.2  # of the weight of the frames that show the baseline, about the head's centre


def correct_contours(frames: Sequence[Contours], head: Sphere, scale_sd: float) -> tuple[list[Contours], Sphere]:
    """Return the corrected `frames` and `head`. `scale_sd` is the relative standard error of the poses' scale."""
    frames = stretch_frames(frames, _estimate_stretch(frames, head, scale_sd))
    head = fit_head_sphere(frames) or head
    return _align_wings_to_baseline(_remove_caudal_drift(frames, head), head), head


def stretch_frames(frames: Sequence[Contours], factor: float) -> list[Contours]:
    """Return `frames` with their distances out of the plane multiplied by `factor`."""
    return [Contours(*(points * (1, 1, factor) for points in frame)) for frame in frames]


def _estimate_stretch(frames: Sequence[Contours], head: Sphere, scale_sd: float) -> float:
    """Return the factor for `stretch_frames` that brings the head nearer to a sphere, as far as `scale_sd` allows.

    The squared radius of a sphere's section falls by the square of its distance from the centre.
    """
    positions = np.array([frame.head_centre[2] for frame in frames]) - head.centre[2]
    squared_radii = np.array([np.square(frame.head - frame.head_centre).sum(axis=1).mean() for frame in frames])
    weights = weight_central_frames(positions)
    *_, quadratic_term = regress_values(polyvander(positions, 2), squared_radii, weights, SECTION_OUTLIER_DISTANCE)
    factor = np.sqrt(np.clip(-quadratic_term, *np.square(STRETCH_RANGE)))
    return float(factor ** (scale_sd**2 / (scale_sd**2 + STRETCH_SD**2)))


def _align_wings_to_baseline(frames: Sequence[Contours], head: Sphere) -> list[Contours]:
    """Shift and shear every wing in depth alike, so that those of the central frames lie on their baselines.

    Each frame's own baseline would not do: away from the standard plane, the far wing curves.
    """
    wing = np.concatenate([frame.wing for frame in frames])
    depth_offsets = np.concatenate([frame.baseline[:, 1] for frame in frames]) - wing[:, 1]
    weights = np.exp(-0.5 * ((wing[:, 2] - head.centre[2]) / CENTRAL_SD) ** 2)
    intercept, slope = regress_values(polyvander(wing[:, 0], 1), depth_offsets, weights)
    shifts = (np.outer(intercept + slope * frame.wing[:, 0], (0, 1, 0)) for frame in frames)
    return [frame._replace(wing=frame.wing + shift) for frame, shift in zip(frames, shifts, strict=True)]


def _remove_caudal_drift(frames: Sequence[Contours], head: Sphere) -> list[Contours]:
    """Shift the frames so that the centres of the head's sections have no caudal trend, as those of a sphere have none.

    Estimated poses drift in that direction, since registration follows the curved socket; and an infant moves.
    """
    centres = np.array([frame.head_centre for frame in frames]) - head.centre
    shifts = np.zeros_like(centres)
    shifts[:, 0] = polyvander(centres[:, 2], 2)[:, 1:] @ fit_caudal_trend(centres)[1:]
    return [Contours(*(points - shift for points in frame)) for frame, shift in zip(frames, shifts, strict=True)]

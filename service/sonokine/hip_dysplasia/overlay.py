"""The landmarks, lines and circle of a reply, in the uploaded image's pixels."""

from typing import TypedDict

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.hip import Point
from sonokine.hip_dysplasia.anatomy import Anatomy
from sonokine.hip_dysplasia.fitting import normalize_vector
from sonokine.hip_dysplasia.orientation import UprightFrames

# How far each line is drawn beyond the points that define it, in head radii.
BASELINE_OVERHANG = 1.35  # beyond the head's centre
LINE_OVERHANG = 0.45
DECIMALS = 2


class Overlay(TypedDict):
    """The keys of `HipMeasurements` that a client draws."""

    landmarks: dict[str, Point]
    lines: dict[str, tuple[Point, Point]]
    head_radii_px: Point


def create_overlay(anatomy: Anatomy, upright: UprightFrames) -> Overlay:
    """Map the geometry of a frame of `upright` to the upload."""
    centre, radius = anatomy.head

    def convert_point(point: Array) -> Point:
        x, y = upright.convert_to_upload(point).round(DECIMALS).tolist()
        return x, y

    def extend_line(start: Array, end: Array) -> tuple[Array, Array]:
        overhang = LINE_OVERHANG * radius * normalize_vector(end - start)
        return start - overhang, end + overhang

    cranial_point = anatomy.wing[(anatomy.wing @ anatomy.caudal_direction).argmin()]
    caudal_point = centre + BASELINE_OVERHANG * radius * anatomy.caudal_direction
    landmarks = {"turning_point": anatomy.turning_point, "head_centre": centre}
    lines = {"baseline": tuple(anatomy.baseline.project_points(np.array([cranial_point, caudal_point])))}
    if anatomy.roof_line is not None:
        lower_limb, tangent_point = anatomy.roof_line
        direction = normalize_vector(tangent_point - lower_limb)
        landmarks["lower_limb"] = lower_limb
        roof_length = (anatomy.turning_point - lower_limb) @ direction
        lines["bony_roof"] = extend_line(lower_limb + roof_length * direction, lower_limb)
    if anatomy.labrum is not None:
        landmarks["labrum"] = anatomy.labrum
        lines["cartilage_roof"] = extend_line(anatomy.turning_point, anatomy.labrum)
    x_radius, y_radius = (radius * upright.upload_scales).round(DECIMALS).tolist()
    return {
        "landmarks": {name: convert_point(point) for name, point in landmarks.items()},
        "lines": {name: (convert_point(start), convert_point(end)) for name, (start, end) in lines.items()},
        "head_radii_px": (x_radius, y_radius),
    }

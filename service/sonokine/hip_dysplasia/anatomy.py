"""Fit Graf's lines and the femoral head's circle to a segmentation. Lengths are in head radii unless they say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial

from sonokine.core.arrays import Array
from sonokine.hip_dysplasia.fitting import Hyperplane, Sphere, fit_hyperplane, fit_sphere, normalize_vector
from sonokine.hip_dysplasia.segmentation import Segmentation

CAUDAL = np.array([1.0, 0.0])
LATERAL = np.array([0.0, -1.0])  # towards the probe

MIN_OUTLINE_POINT_COUNT = 16
OUTLINE_INSET = 0.45  # pixels: the mean distance from the centres of a disc's outer pixels to its edge
MAX_HEAD_RESIDUAL = 0.2  # the RMS distance of the outline from its circle
LANDMARK_SEARCH_RADIUS = 2.8  # about the head's centre; it reaches the lower limb of a decentred hip
MIN_LOWER_LIMB_MARGIN = 0.2  # from the image's bottom; a roof that ends nearer to it may continue below it

STATION_COUNT = 24  # a surface is sought at this many points along it
PROFILE_SAMPLE_COUNT = 64  # across it, at each station
MIN_WING_STATION_COUNT = 6
MIN_ROOF_STATION_COUNT = 10  # with fewer, the lower limb is not at the end of the roof
MIN_SURFACE_PEAK = 0.3
# The wing is traced this far cranial of the rim's corner, which leaves out the rounded rim. The second span is for an
# image that ends before the first.
WING_SPANS = ((1.7, 0.4), (0.7, 0.15))
# A real wing often rises towards the rim, so the baseline is also fitted to as much of this span as shows.
FAR_WING_SPAN = (3.0, 1.7)
FAR_WING_SEARCH_RADIUS = 0.45  # about the line of the near span
MAX_CORNER_DISTANCE = 0.7  # from the turning point
MIN_ROOF_SINE = 0.3
WING_SEARCH_RADIUS = 0.8  # allows a slope of 25°
ROOF_SEARCH_RADIUS = 0.35
MIN_ROOF_LENGTH = 0.25
MASK_WEIGHT = 0.6  # of the roof's mask in its line; the rest is the landmarks'
ROOF_TRACE_SPAN = (0.05, 0.95)  # of the way from the turning point to the lower limb


@dataclass(frozen=True, slots=True)
class Anatomy:
    """The geometry of one frame. Points have shape (2,), and sets of points (point, 2).

    Attributes:
        head: The circle of the femoral head.
        head_outline: The points that it was fitted to.
        baseline: The line along the iliac wing's outer surface, with a lateral normal.
        wing: The points that it was fitted to, without those of FAR_WING_SPAN.
        turning_point: The bony rim, where the roof changes from concave to convex.
        roof: Points on the bony roof's surface; empty if it was not found.
        roof_line: The lower limb of the ilium, and the point at which the line from it touches the roof.
        labrum: The centre of the labrum.
    """

    head: Sphere
    head_outline: Array
    baseline: Hyperplane
    wing: Array
    turning_point: Array
    roof: Array
    roof_line: Array | None
    labrum: Array | None

    @property
    def caudal_direction(self) -> Array:
        """The unit vector along the baseline, away from the iliac wing."""
        return -_rotate_outwards(self.baseline.normal)


def fit_head(segmentation: Segmentation, outline: Array) -> Sphere | None:
    """Return the circle through `outline`, a part of the head's mask, or None if it is small or not round."""
    if len(outline) < MIN_OUTLINE_POINT_COUNT:
        return None
    centre, radius = fit_sphere(outline)
    residuals = np.linalg.norm(outline - centre, axis=1) - radius
    if np.sqrt(np.mean(residuals**2)) > MAX_HEAD_RESIDUAL * radius or radius > np.ptp(outline, axis=0).max():
        return None
    return Sphere(centre, radius + OUTLINE_INSET * float(segmentation.spacing.mean()))


def fit_anatomy(segmentation: Segmentation, min_radius: float = 0) -> Anatomy | None:
    """Return the geometry of a frame, or None without a femoral head, a bony rim and an iliac wing.

    `min_radius` is the head's radius as another frame shows it, since a section off its centre is smaller.
    """
    outlines = segmentation.find_outlines("head")
    head = fit_head(segmentation, outlines[0]) if outlines else None
    if head is None:
        return None
    radius = max(head.radius, min_radius)
    turning_point, lower_limb, labrum = (
        segmentation.locate_landmark(name, head.centre, LANDMARK_SEARCH_RADIUS * radius)
        for name in ("turning_point", "lower_limb", "labrum")
    )
    if turning_point is None or (wing := _trace_wing(segmentation, turning_point, radius)) is None:
        return None
    if lower_limb is not None and lower_limb[1] > segmentation.bottom - MIN_LOWER_LIMB_MARGIN * radius:
        lower_limb = None
    roof = _trace_roof(segmentation, turning_point, lower_limb, radius)
    roof_line = _fit_roof_line(roof, turning_point, lower_limb) if lower_limb is not None and len(roof) else None
    corner = turning_point
    if roof_line is not None:
        corner = _locate_corner(fit_hyperplane(wing, LATERAL), roof_line, turning_point, radius)
        retraced_wing = _trace_wing(segmentation, corner, radius)
        wing = wing if retraced_wing is None else retraced_wing
    far_wing = _trace_far_wing(segmentation, fit_hyperplane(wing, LATERAL), corner, radius)
    directions = outlines[0] - head.centre
    inset = OUTLINE_INSET * segmentation.spacing * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return Anatomy(
        head=head,
        head_outline=outlines[0] + inset,
        baseline=fit_hyperplane(np.concatenate([far_wing, wing]), LATERAL),
        wing=wing,
        turning_point=turning_point,
        roof=roof,
        roof_line=roof_line,
        labrum=labrum,
    )


def average_anatomies(anatomies: Sequence[Anatomy]) -> Anatomy:
    """Combine several fits to one frame. Landmarks take the median, since one fit may have chosen a wrong peak."""

    def find_median(values: list[Array | None]) -> Array | None:
        found_values = [value for value in values if value is not None]
        return np.median(found_values, axis=0) if found_values else None

    centre = np.mean([anatomy.head.centre for anatomy in anatomies], axis=0)
    radius = float(np.mean([anatomy.head.radius for anatomy in anatomies]))
    baseline_point, baseline_normal = np.mean([anatomy.baseline for anatomy in anatomies], axis=0)
    return Anatomy(
        head=Sphere(centre, radius),
        head_outline=np.concatenate([anatomy.head_outline for anatomy in anatomies]),
        baseline=Hyperplane(baseline_point, normalize_vector(baseline_normal)),
        wing=np.concatenate([anatomy.wing for anatomy in anatomies]),
        turning_point=np.median([anatomy.turning_point for anatomy in anatomies], axis=0),
        roof=np.concatenate([anatomy.roof for anatomy in anatomies]),
        roof_line=find_median([anatomy.roof_line for anatomy in anatomies]),
        labrum=find_median([anatomy.labrum for anatomy in anatomies]),
    )


def _rotate_outwards(direction: Array) -> Array:
    """Return the outward normal of a surface of the ilium that runs caudally along the unit vector `direction`."""
    return np.array([direction[1], -direction[0]])


def _trace_ilium(segmentation: Segmentation, start: Array, end: Array, search_radius: float) -> Array:
    """Return points on the ilium's outer surface, sought within `search_radius` of the segment from `start` to `end`.

    The surface is where the mask, followed from outside, first reaches half of its peak.
    """
    stations = np.linspace(start, end, STATION_COUNT)
    outward = _rotate_outwards(normalize_vector(end - start))
    offsets, step = np.linspace(search_radius, -search_radius, PROFILE_SAMPLE_COUNT, retstep=True)
    profiles = segmentation.sample_mask("ilium", stations[:, None] + offsets[:, None] * outward)
    peaks = profiles.max(axis=1)
    inside_indices = (profiles >= peaks[:, None] / 2).argmax(axis=1)
    station_indices = np.flatnonzero((peaks >= MIN_SURFACE_PEAK) & (inside_indices > 0))
    inside_indices = inside_indices[station_indices]
    inside_values = profiles[station_indices, inside_indices]
    overshoot = (inside_values - peaks[station_indices] / 2) / (
        inside_values - profiles[station_indices, inside_indices - 1]
    )
    return np.asarray(stations[station_indices] + (offsets[inside_indices] - overshoot * step)[:, None] * outward)


def _locate_corner(baseline: Hyperplane, roof_line: Array, turning_point: Array, radius: float) -> Array:
    """Return where the roof line meets the baseline, which is cranial of a rounded rim's turning point."""
    direction = normalize_vector(roof_line[1] - roof_line[0])
    distance = -baseline.measure_distance(turning_point) / max(direction @ baseline.normal, MIN_ROOF_SINE)
    return np.asarray(turning_point + np.clip(distance, 0, MAX_CORNER_DISTANCE * radius) * direction)


def _trace_wing(segmentation: Segmentation, corner: Array, radius: float) -> Array | None:
    for span in WING_SPANS:
        start, end = corner - np.outer(span, radius * CAUDAL)
        points = _trace_ilium(segmentation, start, end, WING_SEARCH_RADIUS * radius)
        if len(points) >= MIN_WING_STATION_COUNT:
            return points
    return None


def _trace_far_wing(segmentation: Segmentation, near_line: Hyperplane, corner: Array, radius: float) -> Array:
    cranial = _rotate_outwards(near_line.normal)
    start, end = near_line.project_points(corner) + np.outer(FAR_WING_SPAN, radius * cranial)
    return _trace_ilium(segmentation, start, end, FAR_WING_SEARCH_RADIUS * radius)


def _trace_roof(segmentation: Segmentation, turning_point: Array, lower_limb: Array | None, radius: float) -> Array:
    no_points = np.empty((0, 2))
    if lower_limb is None or np.linalg.norm(lower_limb - turning_point) < MIN_ROOF_LENGTH * radius:
        return no_points
    start, end = turning_point + np.outer(ROOF_TRACE_SPAN, lower_limb - turning_point)
    points = _trace_ilium(segmentation, start, end, ROOF_SEARCH_RADIUS * radius)
    return points if len(points) >= MIN_ROOF_STATION_COUNT else no_points


def _fit_roof_line(roof: Array, turning_point: Array, lower_limb: Array) -> Array:
    """Return the lower limb, and the point at which the line from it touches the outer half of the roof.

    The roof is a parabola over the chord between the landmarks. They and the mask err independently, so it lies
    between that chord and the fit to `roof`.
    """
    chord = lower_limb - turning_point
    axes = np.array([chord, _rotate_outwards(chord)])
    fractions, heights = axes @ (roof - turning_point).T / (chord @ chord)
    parabola = Polynomial.fit(fractions, heights, 2)
    samples = np.append(np.linspace(0, 0.5, STATION_COUNT // 2), 1)
    curve = np.column_stack([samples, MASK_WEIGHT * parabola(samples)])
    offsets = curve[:-1] - curve[-1]
    tangent_index = (offsets[:, 1] / -offsets[:, 0]).argmax()
    return np.asarray(turning_point + curve[[-1, tangent_index]] @ axes)

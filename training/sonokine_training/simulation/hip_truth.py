"""The true masks, landmarks and metrics of a simulated hip, measured on the surfaces that are rendered."""

import math
from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES, MASK_NAMES
from sonokine_training.simulation.hip_shape import LABRUM_HALF_SPAN, HipShape, compute_norm

# Lengths are in head radii.
BASELINE_EXTENT = (0.4, 1.7)  # the stretch of the wing that gives the baseline, as distances cranial to the rim
SLAB_HALF_WIDTH = 0.5  # the 3D metrics use the surfaces within this distance of the head's centre along z
CURVE_ELEVATIONS = np.linspace(-1.6, 1.6, 65)  # the z at which the curves of the landmarks are sampled
SURFACE_POINT_COUNT = 25  # along each axis of a measured surface
SEARCH_HALF_RANGE = 1.0  # a surface is sought within this distance of its chord
BISECTION_STEPS = 16
MIN_HEAD_SECTION_RADIUS = 0.3

# Each item of the checklist passes fully up to its first value, and fails fully from its second.
LOWER_LIMB_OFFSET_RANGE = (0.22, 0.48)
WING_OFFSET_RANGE = (0.3, 0.6)
BASELINE_TILT_RANGE_DEG = (7, 13)
LABRUM_OFFSET_RANGE = (0.6 * LABRUM_HALF_SPAN, LABRUM_HALF_SPAN)
FEMUR_CLEARANCE_RANGE = (0.45, 0.1)  # from the head's centre, caudally to the femur's shadow
MIN_VISIBLE_WING = 0.8


@dataclass(frozen=True, slots=True)
class SectionMetrics:
    """Graf's angles and the femoral head's coverage in one plane. Each is NaN if the plane misses its anatomy."""

    alpha_deg: float
    beta_deg: float
    coverage_pct: float


@dataclass(frozen=True, slots=True)
class VolumeMetrics:
    """alpha3D and FHC3D."""

    alpha_deg: float
    coverage_pct: float


def _score_item(value: float, limits: tuple[float, float]) -> float:
    """Return 1 at `limits[0]`, falling linearly to 0 at `limits[1]`; 0 for NaN."""
    passing, failing = limits
    return float(np.nan_to_num(np.clip((value - failing) / (passing - failing), 0, 1)))


def _project_onto_ilium(shape: HipShape, points: Array, direction: Array) -> Array:
    """Move each of `points`, shape (point, 3), to the ilium's surface along `direction`, which leads into the bone."""
    offsets = np.zeros((len(points), 1))
    for step in range(1, BISECTION_STEPS + 1):
        distance = shape.ilium.evaluate_fields(*(points + offsets * direction).T).distance
        offsets += np.sign(distance)[:, None] * SEARCH_HALF_RANGE / 2**step
    return points + offsets * direction


def _fit_normal(points: Array) -> Array:
    """Return the unit normal of the line or plane through `points`, pointing towards positive y."""
    _, _, axes = np.linalg.svd(points - points.mean(0), full_matrices=False)
    return axes[-1] * np.sign(axes[-1, 1])


def _compute_wing_curve(shape: HipShape, distance: float, z: Array) -> Array:
    """Return the points of the wing at `distance` cranial to the rim, shape (point, 3)."""
    x = np.full_like(z, -distance)
    return shape.ilium.convert_from_socket(x, shape.ilium.compute_wing_depth(x, z), z)


def measure_volume_metrics(shape: HipShape) -> VolumeMetrics:
    """Fit planes to the wing and the roof beside the head, and return their angle and the head's fraction beneath."""
    ilium = shape.ilium
    fraction, z = np.mgrid[0 : 1 : SURFACE_POINT_COUNT * 1j, -1 : 1 : SURFACE_POINT_COUNT * 1j].reshape(2, -1)
    z = shape.head_centre[2] + SLAB_HALF_WIDTH * z
    wing = ilium.convert_from_socket(-np.interp(fraction, (0, 1), BASELINE_EXTENT), 0, z)
    wing = _project_onto_ilium(shape, wing, np.array([0, 1, 0]))
    roof_distance = ilium.turning_distance + fraction * (ilium.compute_roof_length(z) - ilium.turning_distance)
    roof_inward = np.array([-math.sin(ilium.roof_angle_rad), math.cos(ilium.roof_angle_rad), 0])
    roof = _project_onto_ilium(shape, ilium.locate_roof_points(roof_distance, z), roof_inward)
    wing_normal = _fit_normal(wing)
    depth_fraction = np.clip((1 + (shape.head_centre - wing.mean(0)) @ wing_normal) / 2, 0, 1)
    return VolumeMetrics(
        alpha_deg=math.degrees(math.acos(wing_normal @ _fit_normal(roof))),
        coverage_pct=float(100 * depth_fraction**2 * (3 - 2 * depth_fraction)),
    )


@dataclass(frozen=True, slots=True)
class HipSection:
    """An image's plane through a hip. The image's x must point caudally.

    Attributes:
        shape: The hip.
        image_to_hip: Transform from the image's millimetres to hip coordinates, shape (4, 4).
        image_shape: Rows and columns of the image.
        pixel_mm: Side of a pixel. The centre of the first pixel is the image's origin.
    """

    shape: HipShape
    image_to_hip: Array
    image_shape: tuple[int, int]
    pixel_mm: float

    def convert_to_image(self, points: Array) -> Array:
        """Convert hip coordinates, shape (..., 3), to the image's millimetres."""
        return (points - self.image_to_hip[:3, 3]) @ np.linalg.inv(self.image_to_hip[:3, :3]).T

    def _intersect_curve(self, curve: Array) -> Array:
        """Return the hip coordinates at which a curve along z, shape (point, 3), crosses the plane; NaN if nowhere."""
        elevation_mm = self.convert_to_image(curve)[:, 2]
        order = np.argsort(elevation_mm)
        return np.array([np.interp(0, elevation_mm[order], axis, np.nan, np.nan) for axis in curve[order].T])

    def _locate_wing(self) -> Array:
        """Return both ends of the baseline's stretch in hip coordinates, shape (2, 3), the one at the rim first."""
        curves = [_compute_wing_curve(self.shape, distance, CURVE_ELEVATIONS) for distance in BASELINE_EXTENT]
        return np.array([self._intersect_curve(curve) for curve in curves])

    def _locate_points(self) -> dict[str, Array]:
        """Return the hip coordinates of the landmarks that lie on curves."""
        ilium = self.shape.ilium
        z = CURVE_ELEVATIONS
        curves = {
            "turning_point": ilium.locate_roof_points(ilium.turning_distance, z),
            "lower_limb": ilium.locate_roof_points(ilium.compute_roof_length(z), z),
            "labrum": ilium.convert_from_socket(*self.shape.labrum_centre, z[np.abs(z) < LABRUM_HALF_SPAN]),
        }
        return {name: self._intersect_curve(curve) for name, curve in curves.items()}

    def _locate_head(self) -> tuple[Array, float]:
        """Return the centre and the radius of the head's section in mm; NaN if the plane barely touches the head."""
        centre_mm = self.convert_to_image(np.array(self.shape.head_centre))
        squared_radius = 1 - (centre_mm[2] / self.shape.head_radius_mm) ** 2
        if squared_radius < MIN_HEAD_SECTION_RADIUS**2:
            return np.full(2, np.nan), math.nan
        return centre_mm[:2], math.sqrt(squared_radius) * self.shape.head_radius_mm

    @property
    def plane_offset_mm(self) -> float:
        """Distance from the standard plane to this one at the middle of the roof; positive in front."""
        ilium = self.shape.ilium
        roof_middle = ilium.locate_roof_points(ilium.roof_length / 2, np.zeros(1))[0]
        return float(-self.convert_to_image(roof_middle)[2] * np.sign(self.image_to_hip[2, 2]))

    def compute_masks(self) -> Array:
        """Return boolean masks in the order of MASK_NAMES, shape (mask, row, column)."""
        y_mm, x_mm = np.indices(self.image_shape, np.float32) * np.float32(self.pixel_mm)
        masks = self.shape.compute_masks(*(a * x_mm + b * y_mm + c for a, b, _, c in self.image_to_hip[:3].tolist()))
        return np.stack([masks[name] for name in MASK_NAMES])

    def locate_landmarks(self) -> Array:
        """Return x and y in pixels in the order of LANDMARK_NAMES, shape (landmark, 2); NaN where there is none."""
        points_mm = {name: self.convert_to_image(point)[:2] for name, point in self._locate_points().items()}
        points_mm["head_centre"], _ = self._locate_head()
        return np.array([points_mm[name] for name in LANDMARK_NAMES]) / self.pixel_mm

    def _is_in_image(self, point: Array) -> bool:
        position_px = self.convert_to_image(point)[:2] / self.pixel_mm
        return bool(np.all((position_px >= 0) & (position_px < self.image_shape[::-1])))

    def _measure_femur_clearance(self) -> float:
        """Return how far caudal to the head's centre the femur's shadow begins; infinity if the plane misses it."""
        femur = self.shape.femur
        femur_centre, head_centre = self.convert_to_image(np.array([femur.end_centre, self.shape.head_centre]))
        dx, _, _ = (femur_centre - head_centre) / self.shape.head_radius_mm
        squared_radius = femur.radius**2 - (femur_centre[2] / self.shape.head_radius_mm) ** 2
        return dx - math.sqrt(squared_radius) if squared_radius > 0 else math.inf

    def score_checklist(self) -> dict[str, float]:
        """Return how well each item of Graf's checklist, and `standard_plane` as a whole, passes, from 0 to 1."""
        points = self._locate_points()
        wing = self._locate_wing()
        near_mm, far_mm = self.convert_to_image(wing)
        tilt_deg = abs(math.degrees(math.atan2(near_mm[1] - far_mm[1], near_mm[0] - far_mm[0])))
        wing_offset = float(np.abs(wing[:, 2]).max())
        wing_point = self._intersect_curve(_compute_wing_curve(self.shape, MIN_VISIBLE_WING, CURVE_ELEVATIONS))
        straightness = min(_score_item(tilt_deg, BASELINE_TILT_RANGE_DEG), _score_item(wing_offset, WING_OFFSET_RANGE))
        scores = {"straight_ilium": straightness * self._is_in_image(wing_point)}
        for name, limits in (("lower_limb", LOWER_LIMB_OFFSET_RANGE), ("labrum", LABRUM_OFFSET_RANGE)):
            scores[name] = _score_item(abs(points[name][2]), limits) * self._is_in_image(points[name])
        head_visibility = _score_item(self._measure_femur_clearance(), FEMUR_CLEARANCE_RANGE)
        return scores | {"standard_plane": min(head_visibility, *scores.values())}

    @property
    def is_standard(self) -> bool:
        """Whether the plane passes Graf's checklist."""
        return self.score_checklist()["standard_plane"] > 0.5

    def _trace_ilium(self, ends: Array) -> Array:
        """Return the ilium's contour between two of its points in hip coordinates, in mm, shape (point, 2)."""
        chord_x, chord_y, _ = np.diff(self.convert_to_image(ends), axis=0)[0]
        inward = self.image_to_hip[:3, :2] @ (-chord_y, chord_x)
        points = np.linspace(ends[0], ends[1], SURFACE_POINT_COUNT)
        return self.convert_to_image(_project_onto_ilium(self.shape, points, inward / compute_norm(*inward)))[:, :2]

    def measure_metrics(self) -> SectionMetrics:
        """Measure the contours in this plane, as Graf and Morin define the lines."""
        points = self._locate_points()
        wing_ends = self._locate_wing()[::-1]
        roof_ends = np.array([points["turning_point"], points["lower_limb"]])
        if np.isnan(wing_ends).any() or np.isnan(roof_ends).any():
            return SectionMetrics(math.nan, math.nan, math.nan)
        wing_mm = self._trace_ilium(wing_ends)
        normal = _fit_normal(wing_mm)
        to_baseline = np.array([[normal[1], -normal[0]], normal]).T  # to distances along and beneath the baseline
        roof_mm = self._trace_ilium(roof_ends) @ to_baseline
        along_mm, beneath_mm = (roof_mm[-1] - roof_mm[: SURFACE_POINT_COUNT // 2]).T
        labrum_along_mm, labrum_beneath_mm = self.convert_to_image(points["labrum"])[:2] @ to_baseline - roof_mm[0]
        centre_mm, radius_mm = self._locate_head()
        return SectionMetrics(
            alpha_deg=math.degrees(np.arctan2(beneath_mm, along_mm).max()),  # the tangent from the lower limb
            beta_deg=math.degrees(math.atan2(-labrum_beneath_mm, labrum_along_mm)),
            coverage_pct=float(np.clip(50 + 50 * (centre_mm - wing_mm.mean(0)) @ normal / radius_mm, 0, 100)),
        )


def measure_standard_metrics(shape: HipShape) -> SectionMetrics:
    """Return the metrics of the hip's own standard plane."""
    image_to_hip = np.diag([*[1 / shape.head_radius_mm] * 3, 1])
    return HipSection(shape, image_to_hip, image_shape=(1, 1), pixel_mm=1).measure_metrics()

"""alpha3D and FHC3D, from planes and a sphere that are fitted to a sweep's contours. Lengths are in head radii."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonokine.core.arrays import Array
from sonokine.hip_dysplasia.contour_correction import correct_contours, stretch_frames
from sonokine.hip_dysplasia.contours import MIN_FRAME_COUNT, Contours, fit_head_sphere, measure_gaps
from sonokine.hip_dysplasia.coronal_plane import estimate_coronal_normal
from sonokine.hip_dysplasia.fitting import Hyperplane, measure_angle_deg, normalize_vector, regress_values
from sonokine.hip_dysplasia.metrics import ANGLE_LIMITS_DEG, COVERAGE_LIMITS_PCT, Estimate, create_estimate

SLAB_HALF_WIDTH = 0.5  # the planes are fitted within this distance of the head's centre
MIN_SEEN_HALF_WIDTH = 0.3  # on each side; half of a twisted wing has another plane than the whole
SURFACE_HALF_WIDTH = 0.85  # a point's weight in a surface falls to 0 at this distance from the head's centre
OUTLIER_DISTANCE = 0.1  # from a surface

# Standard errors: about 1.5 times those that the 90th percentiles of simulated sweeps with calibrated poses imply.
ALPHA_3D_SD_DEG = 3.7
COVERAGE_3D_SD_PCT = 6.5
# The further error for each unit of the slab's fraction that the frames do not span.
ALPHA_3D_PARTIAL_SD_DEG = 25.0
COVERAGE_3D_PARTIAL_SD_PCT = 45.0


class Metrics3d(NamedTuple):
    """The measurements of a sweep."""

    alpha_deg: Estimate = Estimate()
    coverage_pct: Estimate = Estimate()


class _Fit(NamedTuple):
    alpha_deg: float
    coverage_pct: float
    unseen_fraction: float  # of the slab's width


def estimate_metrics_3d(frames: Sequence[Contours], straightness: Array, scale_sd: float) -> Metrics3d | None:
    """Measure a sweep, or return None if its frames span too little of the joint.

    Args:
        frames: The contours of each frame.
        straightness: Each frame's score for a straight ilium, shape (frame,).
        scale_sd: The relative standard error of distances out of the plane.
    """
    head = fit_head_sphere(frames)
    if head is None:
        return None
    frames, head = correct_contours(frames, head, scale_sd)
    coronal_normal = estimate_coronal_normal(frames, straightness, head)
    fit = _fit_surfaces(frames, coronal_normal)
    if fit is None:
        return None
    stretched_fit = _fit_surfaces(stretch_frames(frames, 1 + scale_sd), coronal_normal) or fit
    alpha_errors = [
        ALPHA_3D_SD_DEG,
        fit.unseen_fraction * ALPHA_3D_PARTIAL_SD_DEG,
        stretched_fit.alpha_deg - fit.alpha_deg,
    ]
    coverage_errors = [
        COVERAGE_3D_SD_PCT,
        fit.unseen_fraction * COVERAGE_3D_PARTIAL_SD_PCT,
        stretched_fit.coverage_pct - fit.coverage_pct,
    ]
    return Metrics3d(
        create_estimate(fit.alpha_deg, alpha_errors, ANGLE_LIMITS_DEG),
        create_estimate(fit.coverage_pct, coverage_errors, COVERAGE_LIMITS_PCT),
    )


def _fit_surfaces(frames: Sequence[Contours], coronal_normal: Array) -> _Fit | None:
    head = fit_head_sphere(frames)
    if head is None:
        return None
    rim = np.array([frame.turning_point for frame in frames])
    middle = Hyperplane(head.centre, coronal_normal)
    rim_offsets = middle.measure_distance(rim).clip(-SLAB_HALF_WIDTH, SLAB_HALF_WIDTH)
    if min(rim_offsets.max(), -rim_offsets.min()) < MIN_SEEN_HALF_WIDTH:
        return None
    wing = _fit_slab([frame.wing for frame in frames], middle)
    roof = _fit_slab([frame.roof for frame in frames], middle)
    if wing is None or roof is None:
        return None
    depth_fraction = float(np.clip(0.5 * (1 - wing.measure_distance(head.centre) / head.radius), 0, 1))
    return _Fit(
        alpha_deg=measure_angle_deg(wing.normal, roof.normal),
        coverage_pct=100 * (3 * depth_fraction**2 - 2 * depth_fraction**3),  # the volume of a spherical cap
        unseen_fraction=float(1 - np.ptp(rim_offsets) / (2 * SLAB_HALF_WIDTH)),
    )


def _fit_slab(contours: Sequence[Array], middle: Hyperplane) -> Hyperplane | None:
    """Return the plane of the surface through `contours` within the slab about `middle`, if enough are in it.

    The surface may twist and sag, so the plane is the whole slab's even where the contours cover it unevenly.
    Each contour runs caudally, and the normal points out of the bone.
    """
    centroids = np.array([contour.mean(axis=0) for contour in contours])
    positions = middle.measure_distance(centroids)
    gaps = measure_gaps(positions)
    slab_gaps = gaps * (np.abs(positions) < SLAB_HALF_WIDTH)
    if np.count_nonzero(slab_gaps) < MIN_FRAME_COUNT:
        return None
    direction = slab_gaps @ np.array([contour[-1] - contour[0] for contour in contours])
    outward = normalize_vector(np.cross(direction, middle.normal))
    axes = np.array([np.cross(middle.normal, outward), middle.normal, outward])
    origin = middle.project_points(np.average(centroids, axis=0, weights=slab_gaps))
    along, across, heights = axes @ (np.concatenate(contours) - origin).T
    point_counts = list(map(len, contours))
    weights = np.repeat(gaps / point_counts, point_counts) * (1 - (across / SURFACE_HALF_WIDTH) ** 2).clip(0)
    sag = across**2 - SLAB_HALF_WIDTH**2 / 3
    # The last three terms have no mean and no slope over the slab.
    design = np.column_stack([np.ones_like(along), along, across, along * across, sag, along * sag])
    height, along_slope, across_slope, *_ = regress_values(design, heights, weights, OUTLIER_DISTANCE)
    return Hyperplane(origin + height * outward, normalize_vector(np.array([-along_slope, -across_slope, 1]) @ axes))

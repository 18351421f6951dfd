"""Calibration in which a tracker or a gyroscope measures the sweep, in place of a known extent."""

from typing import Any

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.imu import ImuRecording
from sonokine.core.parameters.sweep import CalibrateOptions
from sonokine.core.profile import MAX_PIVOT_DEPTH_FRACTION, MIN_PIVOT_MM, Profile
from sonokine.core.sweep import Sweep
from sonokine.freehand.measurements import find_turning_points
from sonokine.freehand.pipeline import calibrate_probe, estimate_motion
from sonokine.freehand.preprocessing import locate_tissue, orient_probe_to_top, preprocess_sweep
from sonokine.freehand.volume import compute_pixel_to_tracked_transform
from sonokine.inference.session import Model

MIN_REVERSAL_MM = 1.5  # above the jitter of a tracker
MIN_TRACKED_FRACTION = 0.8  # of the frames
MIN_TRACKED_EXTENT_MM = 1
MIN_CALIBRATION_CURVATURE = 0.15  # a sweep with less tilt than this is calibrated as a slide
MAX_SCALE_DISAGREEMENT = 0.05  # between the pixel size of the sweep and that of its poses


def calibrate_from_tracker(
    sweep: Sweep, poses: Array, image_to_probe: Array | None, options: CalibrateOptions, model: Model
) -> Profile:
    """Create a profile from the extent, the pivot and the reversals that a tracker measures.

    Args:
        sweep: The decoded frames.
        poses: The tracker's matrices, shape (frame, 4, 4); NaN where tracking failed.
        image_to_probe: The tracker's spatial calibration, shape (4, 4), if `poses` locate the probe.
        options: The request's options, with no extent.
        model: A model for the `angles` job that supports profiles.

    Raises:
        InvalidInputError: If too few frames have poses, they contradict the scale, or the sweep is unsuitable.
    """
    valid_indices = np.flatnonzero(np.isfinite(poses).all(axis=(1, 2)))
    if len(valid_indices) < max(2, MIN_TRACKED_FRACTION * len(poses)):
        raise InvalidInputError(
            f"Only {len(valid_indices)} of the {len(poses)} frames of {sweep.name} have a valid pose; calibration "
            f"needs {100 * MIN_TRACKED_FRACTION:.0f} %. Give the frame_range in which tracking works.",
            code="too_few_tracked_frames",
            field="poses",
        )
    pixels_to_mm = poses[valid_indices] @ compute_pixel_to_tracked_transform(sweep, options, image_to_probe)
    pixel_mm = _resolve_tracked_pixel_mm(sweep, options, pixels_to_mm[0])
    travel_mm, pivot_mm = _measure_tracked_motion(pixels_to_mm, _locate_centre_line(sweep, options))
    if np.ptp(travel_mm) < MIN_TRACKED_EXTENT_MM:
        raise InvalidInputError(
            f"The poses of {sweep.name} move the image {np.ptp(travel_mm):.2g} mm out of its plane. Check that they "
            "are in millimetres, and calibrate on a sweep of at least 20° or 20 mm.",
            code="insufficient_motion",
            field="poses",
        )
    frame_numbers = sweep.first_frame_index + valid_indices
    tracked_sweep = _select_frames(sweep, slice(valid_indices[0], valid_indices[-1] + 1))
    measured = {
        "pixel_mm": pixel_mm,
        "depth_mm": None,
        "extent_mm": float(np.ptp(travel_mm)),
        "pivot_mm": pivot_mm if options.pivot_mm is None else options.pivot_mm,
        "reversal_frames": tuple(frame_numbers[find_turning_points(travel_mm, MIN_REVERSAL_MM)].tolist()),
    }
    return calibrate_probe(tracked_sweep, options.model_copy(update=measured), model)


def calibrate_from_gyroscope(sweep: Sweep, imu: ImuRecording, options: CalibrateOptions, model: Model) -> Profile:
    """Create a profile from a fan whose extent and reversals a gyroscope measures.

    Raises:
        InvalidInputError: If the sweep is not a fan, or `imu` does not match it.
    """
    scan = preprocess_sweep(sweep, options)
    estimates, gyroscope = estimate_motion(scan, options, None, model, imu)
    if gyroscope is None or gyroscope.pivot_mm is None:
        raise InvalidInputError(
            f"A gyroscope calibrates only a fan, and {sweep.name} does not show one about the skin. Fan the probe on "
            "one spot and give pivot_mm=0; or omit imu and give extent_mm.",
            code="insufficient_rotation",
            field="imu",
        )
    measured: dict[str, Any] = {
        "extent_deg": estimates.extent_deg,
        "pivot_mm": gyroscope.pivot_mm,
        "reversal_frames": tuple((sweep.first_frame_index + estimates.reversal_indices).tolist()),
        "imu_to_image": None,
        "imu_offset_s": None,
    }
    return calibrate_probe(sweep, options.model_copy(update=measured), model)


def _select_frames(sweep: Sweep, selection: slice) -> Sweep:
    first_frame_index = sweep.first_frame_index + int(selection.start)
    return Sweep(sweep.frames[selection], sweep.name, first_frame_index, box=sweep.box)


def _resolve_tracked_pixel_mm(sweep: Sweep, options: CalibrateOptions, pixel_to_mm: Array) -> tuple[float, ...]:
    """Return the spacing of rows and of columns that the poses imply, after comparing it with any stated one."""
    column_mm, row_mm = np.linalg.norm(pixel_to_mm[:3, :2], axis=0).tolist()
    if options.pixel_mm and not np.allclose(options.pixel_mm, (row_mm, column_mm), rtol=MAX_SCALE_DISAGREEMENT):
        raise InvalidInputError(
            f"pixel_mm={options.pixel_mm[0]:g}, but the poses of {sweep.name} give pixels of {row_mm:.3g} by "
            f"{column_mm:.3g} mm. Omit pixel_mm, or check image_to_probe.",
            code="conflicting_options",
            field="pixel_mm",
        )
    return options.pixel_mm or (row_mm, column_mm)


def _locate_centre_line(sweep: Sweep, options: CalibrateOptions) -> Array:
    """Return the middle of the region's edge at the probe, then its centre, as (column, row, 0, 1), shape (4, 2)."""
    region, _ = locate_tissue(sweep, options)
    top, bottom, left, right = region.box
    corners = np.array(np.meshgrid([left, right], [top, bottom]), float)
    oriented_corners = orient_probe_to_top(corners, options.probe_side)
    points = np.column_stack([oriented_corners[:, 0].mean(axis=1), oriented_corners.mean(axis=(1, 2))])
    return np.vstack([points, [0, 0], [1, 1]])


def _measure_tracked_motion(pixels_to_mm: Array, centre_line: Array) -> tuple[Array, float | None]:
    """Return the image centre's cumulative travel, shape (frame,), and the pivot's depth, or None for a slide."""
    normals = np.cross(pixels_to_mm[:-1, :3, 0], pixels_to_mm[:-1, :3, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points_mm = (pixels_to_mm @ centre_line)[:, :3]
    steps_mm = np.einsum("sa,sap->sp", normals, np.diff(points_mm, axis=0))
    skin_mm, centre_mm = np.cumulative_sum(steps_mm, axis=0, include_initial=True).T

    depth_mm = 2 * float(np.linalg.norm(points_mm[0, :, 1] - points_mm[0, :, 0]))
    deviations_mm = centre_mm - centre_mm.mean()
    curvature = 2 * float(deviations_mm @ (centre_mm - skin_mm) / (deviations_mm @ deviations_mm + 1e-12))
    if curvature < MIN_CALIBRATION_CURVATURE:
        return centre_mm, None
    pivot_mm = depth_mm / 2 - depth_mm / curvature
    return centre_mm, round(float(np.clip(pivot_mm, MIN_PIVOT_MM, 0.99 * MAX_PIVOT_DEPTH_FRACTION * depth_mm)), 2)

"""The `volume` job: a voxel grid from a sweep, by a tracker's poses or by estimated poses."""

from typing import Any, NamedTuple

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.imu import ImuRecording
from sonokine.core.parameters.sweep import SweepOptions, VolumeOptions
from sonokine.core.profile import Profile
from sonokine.core.results import Voxels
from sonokine.core.sweep import Sweep
from sonokine.core.sweep_inputs import SweepInputs
from sonokine.core.timing import time_stage
from sonokine.core.warnings import ResultWarning, serialize_warnings
from sonokine.freehand.compounding import compound_frames
from sonokine.freehand.pipeline import IMU_OPTIONS, compute_trajectory
from sonokine.freehand.preprocessing import (
    DEPTH_RANGE_MM,
    collect_tissue_warnings,
    expand_pixel_mm,
    locate_tissue,
    remove_region_text,
)
from sonokine.freehand.region_detection import Region
from sonokine.inference.session import Model

IN_PLANE_COLUMNS = [0, 1, 3]  # the columns of a 4×4 matrix that act on a point with z = 0
POSE_ESTIMATION_OPTIONS = frozenset(
    {"depth_mm", "pivot_mm", "extent_deg", "extent_mm", "reversal_frames", "mirror", *IMU_OPTIONS}
)
RIGID_SCALE_TOLERANCE = 0.01
# The translations of a sweep of up to half a metre span less than this if they are in metres.
MIN_TRANSLATION_SPAN_MM = 0.5
ZERO_TRANSLATION_SPAN_MM = 1e-4  # a computed fan about the origin has no translation in any unit

type VolumeSummary = dict[str, Any]


class TrackedFrames(NamedTuple):
    """The usable frames of a tracked sweep.

    Attributes:
        region: The ultrasound region.
        indices: The frames, shape (frame,).
        planes: Transforms from the region's (column, row, 1) to the tracker's millimetres, shape (frame, 3, 3).
        warnings: What was left out, and any doubt about the units.
    """

    region: Region
    indices: Array
    planes: Array
    warnings: list[ResultWarning]


def reconstruct_volume(inputs: SweepInputs, options: VolumeOptions, model: Model) -> tuple[Voxels, VolumeSummary]:
    """Compound a sweep into a volume, by its own poses if it has any.

    Args:
        inputs: The decoded files.
        options: The request's options.
        model: A model for the `angles` job, which estimates the poses of a sweep without any.

    Returns:
        The voxels, and the `summary` of the reply.

    Raises:
        InvalidInputError: If the sweep spans no volume, or an option does not apply to it.
        TooLargeError: If the volume would have too many voxels.
    """
    check_pose_inputs(inputs, options)
    sweep = inputs.sweep
    if sweep.poses is not None:
        return _reconstruct_tracked(sweep, sweep.poses, options, inputs.image_to_probe)
    return _reconstruct_untracked(sweep, options, inputs.profile, model, inputs.imu)


def check_pose_inputs(inputs: SweepInputs, options: VolumeOptions) -> None:
    """Reject the inputs for estimated poses if the sweep is tracked, and those for a tracker's if it is not."""
    sweep = inputs.sweep
    if sweep.poses is not None:
        _reject_estimation_options(sweep, options, inputs.profile, inputs.imu)
    elif inputs.image_to_probe is not None:
        raise InvalidInputError(
            f"image_to_probe applies to a tracker's poses, and {sweep.name} has none. Give poses too.",
            code="missing_poses",
            field="poses",
        )


def compute_pixel_to_tracked_transform(sweep: Sweep, options: SweepOptions, image_to_probe: Array | None) -> Array:
    """Return the 4×4 matrix from a frame's (column, row, 0, 1) to the coordinates that `sweep.poses` transform.

    Args:
        sweep: A tracked sweep.
        options: The source of `pixel_mm` and `crop`.
        image_to_probe: The tracker's spatial calibration, shape (4, 4), from the image's millimetres or, as in PLUS,
            from its pixels.

    Raises:
        InvalidInputError: If `image_to_probe` or the pixel size is needed and missing.
    """
    if sweep.pose_target == "pixels":
        return np.eye(4)
    if image_to_probe is not None and _includes_pixel_size(image_to_probe):
        return image_to_probe
    if image_to_probe is None and sweep.pose_target == "probe":
        raise InvalidInputError(
            f"The {sweep.pose_name} of {sweep.name} locate the probe, not the image. Give image_to_probe: "
            "a matrix, or the PLUS configuration.",
            code="missing_image_to_probe",
            field="image_to_probe",
        )
    pixel_mm = expand_pixel_mm(sweep, options)
    if not pixel_mm:
        raise InvalidInputError(
            f"{sweep.name} {sweep.missing_scale_reason}, and its poses are in mm. Give pixel_mm.",
            code="missing_scale",
            field="pixel_mm",
        )
    if image_to_probe is not None:
        return image_to_probe @ _build_scale_matrix(pixel_mm)
    top, _, left, _ = options.crop or (0, 0, 0, 0)
    return _build_scale_matrix(pixel_mm) @ _build_translation_matrix(-top, -left)


def locate_tracked_frames(
    sweep: Sweep, poses: Array, options: VolumeOptions, image_to_probe: Array | None
) -> TrackedFrames:
    """Select the frames of `sweep` that are on tissue and have a valid one of `poses`, shape (frame, 4, 4).

    Raises:
        InvalidInputError: If they span no volume, or the poses are in implausible units.
    """
    region, contact = locate_tissue(sweep, options)
    has_pose = np.isfinite(poses).all(axis=(1, 2))
    valid_indices = np.flatnonzero(has_pose & contact)
    if len(valid_indices) < 2 or not region.moving.any():
        raise InvalidInputError(
            f"{sweep.name} has fewer than two different frames with a valid pose, so it spans no volume.",
            code="too_few_tracked_frames",
            field="sweep",
        )
    pixels_to_mm = poses[valid_indices] @ compute_pixel_to_tracked_transform(sweep, options, image_to_probe)
    region_to_mm = pixels_to_mm @ _build_translation_matrix(region.top, region.left)
    planes = _extract_planes(region_to_mm)
    _check_pose_units(sweep, planes, region.moving.shape)

    warnings = [
        *sweep.warnings,
        *collect_tissue_warnings(sweep, region, contact | ~has_pose),
        *_collect_unit_warnings(poses[valid_indices]),
    ]
    invalid_count = np.count_nonzero(~has_pose)
    if invalid_count:
        warnings.append(ResultWarning("frames_without_pose", f"Frames omitted for an invalid pose: {invalid_count}."))
    return TrackedFrames(region, valid_indices, planes, warnings)


def _reconstruct_tracked(
    sweep: Sweep, poses: Array, options: VolumeOptions, image_to_probe: Array | None
) -> tuple[Voxels, VolumeSummary]:
    region, valid_indices, planes, warnings = locate_tracked_frames(sweep, poses, options, image_to_probe)
    with time_stage("derive"):
        frames = [region.crop_images(sweep.frames[index]) for index in valid_indices]
        masked_frames = remove_region_text(frames, region, options.probe_side)
        voxels = compound_frames(masked_frames, region.outline, planes, np.eye(3), options.voxel_mm)
    return voxels, {
        "frames": (sweep.first_frame_index + valid_indices).tolist(),
        "axes": "The tracker's, in mm. No anatomical orientation is claimed.",
        **serialize_warnings(warnings),
    }


def _reconstruct_untracked(
    sweep: Sweep, options: VolumeOptions, profile: Profile | None, model: Model, imu: ImuRecording | None
) -> tuple[Voxels, VolumeSummary]:
    trajectory, scan = compute_trajectory(sweep, options, profile, model, imu)
    if not trajectory.travel_mm.any():
        raise InvalidInputError(
            f"No probe motion was detected in {sweep.name}, so it spans no volume. "
            "Send a cine in which the probe fans or slides.",
            code="no_motion",
            field="sweep",
        )
    with time_stage("derive"):
        planes = _extract_planes(trajectory.poses @ _build_scale_matrix(scan.pixel_mm))
        # The grid is aligned with the middle of the fan, so that its middle slice is one of the acquired images.
        middle_deg = trajectory.angle_deg.min() + trajectory.extent_deg / 2
        middle_index = np.abs(trajectory.angle_deg - middle_deg).argmin()
        axes = trajectory.poses[middle_index, :3, :3]
        contact_indices = np.flatnonzero(scan.contact)
        frames = scan.iterate_masked_frames(contact_indices)
        voxels = compound_frames(frames, scan.outline, planes[contact_indices], axes, options.voxel_mm)

    initial_direction = "-z" if options.mirror else "+z"
    return voxels, {
        "frames": trajectory.frames[contact_indices].tolist(),
        "axes": "The first frame's, in mm: x lateral, y depth, z out of plane. The first sustained travel is taken as "
        f"{initial_direction}, so this may be a mirror image. No anatomical orientation is claimed.",
        "extent_deg": trajectory.extent_deg,
        "extent_interval_deg": trajectory.extent_interval_deg,
        "travel_interval_mm": trajectory.travel_interval_mm,
        "reversal_frames": trajectory.reversal_frames,
        "imu_offset_s": trajectory.imu_offset_s,
        "calibrated": trajectory.calibrated,
        "warnings": trajectory.warnings,
        "warning_codes": trajectory.warning_codes,
        "model": trajectory.model,
    }


def _check_pose_units(sweep: Sweep, planes: Array, shape: tuple[int, ...]) -> None:
    """Reject `planes` that make an image of `shape` implausibly small, or that stay still while its tissue changes."""
    row_count, column_count = shape
    diagonal_mm = float(np.linalg.norm(planes[0] @ (column_count, row_count, 0)))
    centre_span_mm = _measure_span_mm(planes @ (column_count / 2, row_count / 2, 1))
    if 0 < diagonal_mm < DEPTH_RANGE_MM[0]:
        finding = f"give its image a diagonal of {diagonal_mm:.2g} mm"
    elif centre_span_mm < MIN_TRANSLATION_SPAN_MM:
        finding = f"move its image by {centre_span_mm:.2g} mm in all, although the tissue changes"
    else:
        return
    raise InvalidInputError(
        f"The {sweep.pose_name} of {sweep.name} {finding}. Check the units of poses, image_to_probe and pixel_mm: "
        "they must be millimetres, so multiply metres by 1000.",
        code="implausible_poses",
        field="poses",
    )


def _collect_unit_warnings(poses: Array) -> list[ResultWarning]:
    """Warn of poses that rotate but hardly translate, as those of a fan in metres do."""
    span_mm = _measure_span_mm(poses[:, :3, 3])
    if not ZERO_TRANSLATION_SPAN_MM < span_mm < MIN_TRANSLATION_SPAN_MM:
        return []
    message = (
        f"The translations in poses span only {span_mm:.2g} mm. If their unit is the metre, the volume is distorted: "
        "multiply them by 1000."
    )
    return [ResultWarning("pose_units", message)]


def _measure_span_mm(points_mm: Array) -> float:
    """Return the diagonal of the bounding box of `points_mm`, shape (point, 3)."""
    return float(np.linalg.norm(np.ptp(points_mm, axis=0)))


def _reject_estimation_options(
    sweep: Sweep, options: VolumeOptions, profile: Profile | None, imu: ImuRecording | None
) -> None:
    given_options = sorted(POSE_ESTIMATION_OPTIONS.intersection(options.model_dump(exclude_defaults=True)))
    if profile or imu or given_options:
        field = "profile" if profile else "imu" if imu else given_options[0]
        raise InvalidInputError(
            f"{field} applies to estimated poses, and {sweep.name} has a tracker's poses. Omit {field}.",
            code="option_not_applicable",
            field=field,
        )


def _includes_pixel_size(image_to_probe: Array) -> bool:
    axis_lengths = np.linalg.norm(image_to_probe[:3, :2], axis=0)
    return not np.allclose(axis_lengths, 1, atol=RIGID_SCALE_TOLERANCE)


def _extract_planes(transforms: Array) -> Array:
    """Reduce transforms of (column, row, 0, 1), shape (frame, 4, 4), to those of (column, row, 1), (frame, 3, 3)."""
    return transforms[:, :3, IN_PLANE_COLUMNS]


def _build_scale_matrix(pixel_mm: tuple[float, float]) -> Array:
    """Return the 4×4 matrix from pixels to millimetres. `pixel_mm` is the spacing of rows and of columns."""
    row_mm, column_mm = pixel_mm
    return np.diag([column_mm, row_mm, 1, 1])


def _build_translation_matrix(row_offset: int, column_offset: int) -> Array:
    matrix = np.eye(4)
    matrix[0, 3] = column_offset
    matrix[1, 3] = row_offset
    return matrix

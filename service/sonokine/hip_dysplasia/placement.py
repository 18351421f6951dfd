"""Place the frames of a sweep in 3D, by a tracker's poses or by estimated ones."""

from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.parameters.hip import HipOptions
from sonokine.core.sweep_inputs import SweepInputs
from sonokine.core.warnings import ResultWarning
from sonokine.freehand.measurements import Z_SCORE_90_PERCENT
from sonokine.freehand.pipeline import compute_trajectory
from sonokine.freehand.preprocessing import orient_probe_to_top
from sonokine.freehand.region_detection import Region
from sonokine.freehand.volume import IN_PLANE_COLUMNS, locate_tracked_frames
from sonokine.hip_dysplasia.orientation import compute_view_transform
from sonokine.inference.session import Model


@dataclass(frozen=True, slots=True)
class Placement:
    """The positions of a sweep's frames.

    Attributes:
        planes: By frame index, the 3×3 matrix from the upload's (column, row, 1) to millimetres. It omits the frames
            without contact or without a valid pose.
        pixel_mm: The spacing of the upload's rows and columns, which `depth_mm` may have set.
        source: The `pose_source` of the reply.
        scale_sd: The relative standard error of distances out of the plane.
        region: The ultrasound region.
        warnings: Those of the sweep and of its poses.
    """

    planes: dict[int, Array]
    pixel_mm: tuple[float, float] | None
    source: str
    scale_sd: float
    region: Region
    warnings: list[ResultWarning]


def place_frames(inputs: SweepInputs, options: HipOptions, pose_model: Model) -> Placement:
    """Place the frames as the `volume` job does. `pose_model` is a model for the `angles` job.

    Raises:
        InvalidInputError: If the sweep or its poses are unusable, or inconsistent with `options`.
    """
    sweep = inputs.sweep
    if sweep.poses is None:
        return _estimate_placement(inputs, options, pose_model)
    tracked = locate_tracked_frames(sweep, sweep.poses, options, inputs.image_to_probe)
    to_region = np.linalg.inv(compute_view_transform(sweep.frames.shape[1:], tracked.region.crop_images))
    planes = dict(zip(tracked.indices.tolist(), tracked.planes @ to_region, strict=True))
    return Placement(planes, sweep.pixel_mm, "tracker", 0.0, tracked.region, tracked.warnings)


def _estimate_placement(inputs: SweepInputs, options: HipOptions, pose_model: Model) -> Placement:
    sweep = inputs.sweep
    trajectory, scan = compute_trajectory(sweep, options, inputs.profile, pose_model, inputs.imu)
    from_scan = compute_view_transform(
        sweep.frames.shape[1:], lambda images: orient_probe_to_top(scan.region.crop_images(images), scan.probe_side)
    )
    row_mm, column_mm = scan.pixel_mm
    to_image_mm = np.diag([column_mm, row_mm, 1]) @ np.linalg.inv(from_scan)
    planes = trajectory.poses[:, :3, IN_PLANE_COLUMNS] @ to_image_mm
    half_width_mm = float(np.ptp(trajectory.travel_interval_mm)) / 2
    extent_mm = float(np.ptp(trajectory.travel_mm))
    return Placement(
        planes={index: planes[index] for index in np.flatnonzero(scan.contact).tolist()},
        pixel_mm=(column_mm, row_mm) if scan.probe_side in ("left", "right") else scan.pixel_mm,
        source="gyroscope" if inputs.imu else "calibrated" if inputs.profile else "estimated",
        scale_sd=half_width_mm / extent_mm / Z_SCORE_90_PERCENT if extent_mm else 0.0,
        region=scan.region,
        warnings=list(map(ResultWarning, trajectory.warning_codes, trajectory.warnings, strict=True)),
    )

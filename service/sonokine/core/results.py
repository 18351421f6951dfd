"""The plain data that pipelines return, and that writers and plots take."""

from dataclasses import dataclass
from typing import Any

from sonokine.core.arrays import Array, Float32

BMODE_RANGE_DB = 50  # The map `bmode_db` runs from -BMODE_RANGE_DB to 0.
LOW_CONFIDENCE = 0.3  # A sweep's step with less confidence gets a warning, and is marked in the plot.


@dataclass(frozen=True)
class Trajectory:
    """The probe's motion over a sweep of N frames. The fields are the keys of the JSON reply.

    Attributes:
        frames: Each frame's index in its file, shape (N,).
        step_deg: Rotation about the lateral axis from each frame to the next, shape (N - 1,).
        angle_deg: Rotation since the first frame, shape (N,).
        travel_mm: Out-of-plane translation of the image centre since the first frame, shape (N,).
        poses: Transforms from each image's mm to the first image's, shape (N, 4, 4).
        confidence: Confidence of each step, from 0 to 1, shape (N - 1,).
        time_s: Each frame's time, shape (N,), or None if the file has no times.
        extent_deg: The largest angle minus the smallest.
        extent_interval_deg: The 90 % interval of `extent_deg`.
        travel_interval_mm: The 90 % interval of the largest travel minus the smallest.
        reversal_frames: The frames at which the probe reversed, by their indices in the file.
        contact: Whether the probe was on tissue, shape (N,).
        imu_offset_s: The gyroscope's time at frame 0 of the file, or None if there is no gyroscope.
        imu_to_image: The rotation from the gyroscope's axes to the image's, row by row; None if it is unknown.
        calibrated: Whether the estimate is calibrated for this probe.
        crop: The ultrasound region in pixels: top, bottom, left, right.
        pixel_mm: The spacing of rows and of columns.
        region_mm: The depth and width of the ultrasound region.
        warnings: One sentence for each warning.
        warning_codes: A stable identifier for each of `warnings`, in the same order.
        model: The model's name, and the SHA-256 of its ONNX file.
    """

    frames: Array
    step_deg: Array
    angle_deg: Array
    travel_mm: Array
    poses: Array
    confidence: Array
    time_s: Array | None
    extent_deg: float
    extent_interval_deg: tuple[float, float]
    travel_interval_mm: tuple[float, float]
    reversal_frames: list[int]
    contact: Array
    imu_offset_s: float | None
    imu_to_image: list[float] | None
    calibrated: bool
    crop: tuple[int, int, int, int]
    pixel_mm: tuple[float, float]
    region_mm: tuple[float, float]
    warnings: list[str]
    warning_codes: list[str]
    model: dict[str, Any]


@dataclass(frozen=True)
class StrainMaps:
    """The motion between RF frames.

    Attributes:
        maps: Maps by name, each of shape (sample, line). Where the geometry is known, it also holds the axes
            `depth_mm`, shape (sample,), and `lateral_mm`, shape (line,).
        summary: The statistics, warnings and plot hints that docs/api.md lists.
    """

    maps: dict[str, Float32]
    summary: dict[str, Any]


@dataclass(frozen=True)
class Voxels:
    """A volume on a grid of cubic voxels.

    Attributes:
        values: Grey levels as uint8, shape (z, y, x); 0 outside the swept space.
        voxel_mm: The edge length of a voxel.
        origin_mm: The centre of the first voxel, shape (3,).
        axes: The directions of the grid's x, y and z, as the columns of a (3, 3) matrix.
    """

    values: Array
    voxel_mm: float
    origin_mm: Array
    axes: Array

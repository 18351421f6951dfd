"""The poses that a sweep's own file holds."""

from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.sweep import PoseTarget
from sonokine.io.readers import plus
from sonokine.io.readers.array_selection import ArrayFile
from sonokine.io.readers.poses import MATRIX_SIZE

TUS_REC_POSES = "tforms"  # From the tracked tool to the camera. The calibration is a separate file.
DUALTRACK_POSES = "tracking"  # From the image's millimetres, whose origin is its centre, to the camera.
DUALTRACK_CALIBRATION = "pixel_to_image"


@dataclass(frozen=True, slots=True)
class StoredPoses:
    """The fields of `Sweep` that describe its poses.

    Attributes:
        matrices: Shape (frame, 4, 4), or None if the file has no poses.
        target: The coordinates that `matrices` transform.
        name: What messages call them.
    """

    matrices: Array | None
    target: PoseTarget
    name: str = "poses"


def find_poses(file: ArrayFile, frame_count: int) -> StoredPoses:
    """Return the poses in a PLUS header, or in the arrays of a TUS-REC or DualTrack file."""
    tool_poses = _load_matrices(file, TUS_REC_POSES, (frame_count, 4, 4))
    if tool_poses is not None:
        return StoredPoses(tool_poses, "probe", f"poses ({TUS_REC_POSES})")
    image_poses = _load_matrices(file, DUALTRACK_POSES, (frame_count, 4, 4))
    pixel_to_image = _load_matrices(file, DUALTRACK_CALIBRATION, (4, 4))
    if image_poses is not None and pixel_to_image is not None:
        return StoredPoses(image_poses @ pixel_to_image, "pixels")
    return StoredPoses(*plus.parse_poses(file.contents.header, frame_count))


def are_dualtrack_poses(file: ArrayFile, poses: Array) -> bool:
    """Return whether `poses`, shape (frame, 4, 4), are those to which the calibration in `file` applies."""
    stored_poses = _load_matrices(file, DUALTRACK_POSES, poses.shape)
    has_calibration = _load_matrices(file, DUALTRACK_CALIBRATION, (4, 4)) is not None
    return has_calibration and stored_poses is not None and np.allclose(stored_poses, poses, equal_nan=True)


def _load_matrices(file: ArrayFile, array_name: str, shape: tuple[int, ...]) -> Array | None:
    values = file.find_metadata((array_name,), max_size=MATRIX_SIZE * shape[0])
    return values if values is not None and values.shape == shape else None

"""The PLUS toolkit's tracked sequences, which 3D Slicer also opens, and its configuration files."""

import numpy as np
from defusedxml import ElementTree

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.sweep import PoseTarget
from sonokine.io.readers.base import Header

VALID_STATUSES = {"OK", None}  # None: the header has no status field.
IMAGE_STATUS_KEYS = ("ImageStatus", "Status")  # in MetaImage, and in NRRD
UNIT_SCALE_TOLERANCE = 0.01


def parse_poses(header: Header, frame_count: int) -> tuple[Array | None, PoseTarget]:
    """Return the tracked pose of each frame, relative to the reference marker where there is one.

    Returns:
        The poses, shape (frame, 4, 4) with NaN for invalid frames, or None if `header` has none; and the coordinates
        that they transform.
    """
    reference_to_tracker = _parse_transforms(header, frame_count, "ReferenceToTracker")
    image_poses = _parse_relative_poses(header, frame_count, "Image", reference_to_tracker)
    if image_poses is not None:
        # A pose that takes millimetres is rigid. One that takes pixels includes their spacing.
        x_scales = np.linalg.norm(image_poses[:, :3, 0], axis=1)
        has_unit_scale = (np.abs(x_scales - 1) < UNIT_SCALE_TOLERANCE).any()
        return image_poses, "image" if has_unit_scale else "pixels"
    probe_poses = _parse_relative_poses(header, frame_count, "Probe", reference_to_tracker)
    if probe_poses is None:
        return None, "image"
    image_to_probe = _parse_transforms(header, frame_count, "ImageToProbe")
    if image_to_probe is None:
        return probe_poses, "probe"
    return probe_poses @ image_to_probe, "pixels"


def parse_image_validity(header: Header, frame_count: int) -> Array:
    """Return whether each frame's image is valid, shape (frame,). PLUS writes an invalid image as zeros."""
    statuses = [_get_frame_fields(header, frame_count, key) for key in IMAGE_STATUS_KEYS]
    return np.array([set(frame_statuses) <= VALID_STATUSES for frame_statuses in zip(*statuses, strict=True)])


def parse_timestamps(header: Header, frame_count: int) -> Array | None:
    """Return the time of each frame in seconds, or None unless every frame has one."""
    timestamps = _get_frame_fields(header, frame_count, "Timestamp")
    return np.array(timestamps, float) if all(timestamps) else None


def flip_to_mf_orientation(frames: Array, header: Header) -> Array:
    """Flip `frames`, (frame, row, column), to the orientation that PLUS's calibrations refer to.

    In MF, x points to the probe's marked side (U: to the unmarked side), and y away from the probe (N: towards it).
    """
    orientation = header.get("UltrasoundImageOrientation", header.get("ultrasound image orientation", "MF"))
    if orientation[:1] == "U":
        frames = np.flip(frames, axis=2)
    if orientation[1:2] == "N":
        frames = np.flip(frames, axis=1)
    return frames


def parse_image_to_probe(name: str, xml: bytes) -> Array:
    """Return the 4×4 Image-to-Probe transform in a PLUS configuration file."""
    for element in ElementTree.fromstring(xml).iter("Transform"):
        if element.get("From") == "Image" and element.get("To") == "Probe":
            return _parse_matrix(element.attrib["Matrix"])
    raise InvalidInputError(
        f"{name} has no Transform from Image to Probe. Send the configuration that probe calibration wrote.",
        code="missing_transform",
    )


def _parse_matrix(text: str) -> Array:
    return np.array(text.split(), float).reshape(4, 4)


def _get_frame_fields(header: Header, frame_count: int, key: str) -> list[str | None]:
    if not header:
        return [None] * frame_count
    return [header.get(f"Seq_Frame{index:04d}_{key}") for index in range(frame_count)]


def _parse_transforms(header: Header, frame_count: int, transform_name: str) -> Array | None:
    """Return the transform of each frame, with NaN where it or the image is invalid; or None if no frame has it."""
    matrix_texts = _get_frame_fields(header, frame_count, f"{transform_name}Transform")
    if not any(matrix_texts):
        return None
    transform_statuses = _get_frame_fields(header, frame_count, f"{transform_name}TransformStatus")
    is_image_valid = parse_image_validity(header, frame_count)
    matrices = np.full((frame_count, 4, 4), np.nan)
    for index, matrix_text in enumerate(matrix_texts):
        if matrix_text and is_image_valid[index] and transform_statuses[index] in VALID_STATUSES:
            matrices[index] = _parse_matrix(matrix_text)
    return matrices


def _parse_relative_poses(
    header: Header, frame_count: int, source: str, reference_to_tracker: Array | None
) -> Array | None:
    """Return the transforms from the coordinate frame `source` to the reference marker, or else to the tracker."""
    source_to_reference = _parse_transforms(header, frame_count, f"{source}ToReference")
    if source_to_reference is not None:
        return source_to_reference
    source_to_tracker = _parse_transforms(header, frame_count, f"{source}ToTracker")
    if source_to_tracker is None or reference_to_tracker is None or not np.isfinite(reference_to_tracker).any():
        return source_to_tracker
    return np.linalg.inv(reference_to_tracker) @ source_to_tracker

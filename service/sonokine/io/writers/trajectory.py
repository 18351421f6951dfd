"""A sweep's trajectory as files."""

import dataclasses
import io

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.results import Trajectory
from sonokine.io.writers.base import Chunks
from sonokine.io.writers.json_writer import encode_json
from sonokine.io.writers.metaimage import create_tracking_fields, write_sequence

DEFAULT_FRAME_RATE_HZ = 30  # A PLUS sequence must have timestamps, even where the input had none.
SEQUENCE_COMMENT = "Poses estimated from the images. They may be a mirror image, and claim no anatomical orientation."


def write_trajectory_json(trajectory: Trajectory) -> Chunks:
    """Encode every field of `Trajectory` that is not None."""
    values = {field.name: getattr(trajectory, field.name) for field in dataclasses.fields(Trajectory)}
    return [encode_json({name: value for name, value in values.items() if value is not None})]


def write_trajectory_csv(trajectory: Trajectory) -> Chunks:
    """Encode one row for each frame. Its step and confidence are those of the step that leads to it."""
    columns = {"frame": trajectory.frames}
    if trajectory.time_s is not None:
        columns["time_s"] = trajectory.time_s
    columns["angle_deg"] = trajectory.angle_deg
    columns["step_deg"] = np.concatenate([[0], trajectory.step_deg])
    columns["travel_mm"] = trajectory.travel_mm
    columns["confidence"] = np.concatenate([[1], trajectory.confidence])
    for row, column in np.ndindex(3, 4):  # The last row of a pose is constant.
        columns[f"pose_{row}{column}"] = trajectory.poses[:, row, column]

    table = np.column_stack(list(columns.values()))
    file = io.BytesIO()
    np.savetxt(file, table, fmt="%.7g", delimiter=",", header=",".join(columns), comments="")
    return [file.getvalue()]


def write_tracked_sequence(trajectory: Trajectory, frames: Array) -> Chunks:
    """Encode a PLUS sequence (.igs.mha).

    Args:
        trajectory: The frames' poses and times.
        frames: The ultrasound region of each frame as uint8, shape (frame, row, column).
    """
    time_s = trajectory.time_s
    if time_s is None:
        time_s = trajectory.frames / DEFAULT_FRAME_RATE_HZ
    row_mm, column_mm = trajectory.pixel_mm
    elevational_mm = (row_mm + column_mm) / 2  # An image has no thickness, but its transform must be invertible.
    pixels_to_mm = trajectory.poses @ np.diag([column_mm, row_mm, elevational_mm, 1])
    return write_sequence(frames, {"Comment": SEQUENCE_COMMENT, **create_tracking_fields(pixels_to_mm, time_s)})

"""The result of the `angles` job."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import ClassVar, Self, override

import numpy as np
from PIL import Image

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.formats import TRAJECTORY_FORMATS
from sonokine.core.results import Trajectory
from sonokine.io.writers.png import write_png
from sonokine.io.writers.trajectory import write_tracked_sequence, write_trajectory_csv, write_trajectory_json
from sonokine.jobs.results.base import Result, WriterTable

# The fields that JSON holds as lists, by their type in `Trajectory`.
ARRAY_FIELDS = ("frames", "step_deg", "angle_deg", "travel_mm", "poses", "confidence", "time_s", "contact")
TUPLE_FIELDS = ("extent_interval_deg", "travel_interval_mm", "crop", "pixel_mm", "region_mm")


@dataclass(frozen=True, repr=False)
class AnglesResult(Trajectory, Result):
    """A sweep's trajectory.

    Attributes:
        load_frames: Returns the masked frames that igs.mha holds, as uint8, shape (frame, row, column). None in a
            result that was decoded from a server's reply.
    """

    load_frames: Callable[[], Array] | None = field(default=None, compare=False)

    formats = TRAJECTORY_FORMATS
    writers: ClassVar[WriterTable] = {
        "json": write_trajectory_json,
        "csv": write_trajectory_csv,
        "png": lambda result: write_png(result.plot()),
        "igs.mha": lambda result: write_tracked_sequence(result, result._require_frames()),
    }

    @override
    def __repr__(self) -> str:
        low_deg, high_deg = self.extent_interval_deg
        extent = f"{self.extent_deg:.1f}° ({low_deg:.1f} to {high_deg:.1f})"
        return f"AnglesResult({len(self.frames)} frames, extent {extent}, warnings={self.warnings})"

    @classmethod
    @override
    def decode(cls, data: bytes) -> Self:
        values = json.loads(data)
        values |= {name: np.array(values[name]) for name in ARRAY_FIELDS if name in values}
        values |= {name: tuple(values[name]) for name in TUPLE_FIELDS if name in values}
        omitted = dict.fromkeys(member.name for member in fields(Trajectory))  # JSON omits each field that is None
        return cls(**omitted | values)

    def plot(self) -> Image.Image:
        """Draw the angle and the out-of-plane translation against the frame index, with their 90 % intervals."""
        from sonokine.io.plots.trajectory import draw_trajectory

        return draw_trajectory(self)

    def _require_frames(self) -> Array:
        if self.load_frames is None:
            raise InvalidInputError(
                "igs.mha needs the frames, and this result came from a server without them. "
                "Use `sonokine angles --url URL -o NAME.igs.mha`.",
                code="frames_unavailable",
            )
        return self.load_frames()

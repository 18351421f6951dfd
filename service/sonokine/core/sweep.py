"""A decoded B-mode sweep."""

from dataclasses import dataclass
from typing import Literal

from sonokine.core.arrays import Array, Box
from sonokine.core.warnings import ResultWarning

DEFAULT_MISSING_SCALE_REASON = "states no scale"

type PoseTarget = Literal["image", "pixels", "probe"]


@dataclass(frozen=True, slots=True)
class Sweep:
    """Frames as a file stores them, borders included.

    Attributes:
        frames: Grey levels, uint8, shape (frame, row, column).
        name: A label for error messages.
        first_frame_index: The index of `frames[0]` in its file.
        pixel_mm: The spacing of rows and of columns.
        missing_scale_reason: Why `pixel_mm` is None, as a predicate that follows `name` in a message.
        box: The ultrasound region that the file declares.
        time_s: The time of each frame, shape (frame,).
        poses: A tracker's matrices, shape (frame, 4, 4); NaN where tracking failed.
        slice_mm: The spacing of frames, if they are the slices of a Cartesian volume.
        pose_target: The coordinates that `poses` transform: "image" (millimetres), "pixels", or "probe", which
            needs `image_to_probe`.
        pose_name: What messages call `poses`: the name of their array, where the file has one.
        pixel_aspect_ratio: The spacing of columns over that of rows, for a file that states no `pixel_mm`.
        colour_mask: The pixels that are strongly coloured in any frame, as by Doppler; bool, shape (row, column).
            None if there are none. The tint of a B-mode colour map does not count.
        warnings: What the reader found, for the result to repeat.
    """

    frames: Array
    name: str
    first_frame_index: int = 0
    pixel_mm: tuple[float, float] | None = None
    missing_scale_reason: str = DEFAULT_MISSING_SCALE_REASON
    box: Box | None = None
    time_s: Array | None = None
    poses: Array | None = None
    slice_mm: float | None = None
    pose_target: PoseTarget = "image"
    pose_name: str = "poses"
    pixel_aspect_ratio: float = 1.0
    colour_mask: Array | None = None
    warnings: tuple[ResultWarning, ...] = ()

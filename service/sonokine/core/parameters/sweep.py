"""The options of the sweep jobs."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from sonokine.core.parameters.base import Index, split_list
from sonokine.core.parameters.sweep_input import SweepInputOptions

ROTATION_TOLERANCE = 0.02  # allows entries that are rounded to two decimals
NO_REVERSALS = "none"  # HTTP forms and flags cannot express an empty list


def _flatten_numbers(value: Any) -> Any:
    """Accept text, a number, or a nested sequence of numbers, as a list."""
    import numpy as np  # Imported here, so that the command starts quickly.

    if isinstance(value, str):
        return [] if value.strip().lower() == NO_REVERSALS else split_list(value)
    return np.ravel(np.array(value, object)).tolist()


def _orthonormalize_rotation(values: tuple[float, ...]) -> tuple[float, ...]:
    import numpy as np

    matrix = np.reshape(values, (3, 3))
    left, singular_values, right = np.linalg.svd(matrix)
    if not np.allclose(singular_values, 1, atol=ROTATION_TOLERANCE) or np.linalg.det(matrix) < 0:
        raise ValueError("it must be a rotation: three orthogonal rows of length 1, with a determinant of +1")
    return tuple((left @ right).ravel().tolist())


FrameList = Annotated[
    tuple[Index, ...], BeforeValidator(_flatten_numbers), PlainSerializer(lambda frames: frames or NO_REVERSALS)
]
RotationMatrix = Annotated[
    tuple[float, ...],
    Field(min_length=9, max_length=9),
    BeforeValidator(_flatten_numbers),
    AfterValidator(_orthonormalize_rotation),
]


class SweepOptions(SweepInputOptions):
    """The options of every job that estimates the probe's motion."""

    pivot_mm: float | None = Field(None, ge=-1000, le=400, description="The depth of a fixed axis: 0 is the skin")
    extent_deg: float | None = Field(None, ge=0.1, le=180, description="The known span of angle")
    extent_mm: float | None = Field(None, ge=0.1, le=2000, description="The known span of the image centre's travel")
    reversal_frames: FrameList | None = Field(
        None, description=f"The frames at which the probe reversed, as 40,85, or {NO_REVERSALS}. By default, detected"
    )
    imu_to_image: RotationMatrix | None = Field(
        None, description="The rotation from the sensor's axes to the image's, row by row. For a fan, estimated"
    )
    imu_offset_s: float | None = Field(
        None, ge=-1e11, le=1e11, description="The sensor's time at frame 0. By default, estimated"
    )
    frame_rate_hz: float | None = Field(None, ge=0.5, le=2000, description="The frame rate, in place of the file's")


class CalibrateOptions(SweepOptions):
    """The options of the `calibrate` job."""


class AnglesOptions(SweepOptions):
    """The options of the `angles` job."""

    mirror: bool = Field(False, description="Count the first travel as -z")


class VolumeOptions(AnglesOptions):
    """The options of the `volume` job."""

    voxel_mm: float | None = Field(None, ge=0.005, le=20, description="The size of a voxel")

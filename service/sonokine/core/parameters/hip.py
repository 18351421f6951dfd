"""The options of the `hip` job."""

from typing import Literal

from pydantic import Field

from sonokine.core.parameters.sweep import VolumeOptions

MAX_AGE_WEEKS = 104  # the ossified femoral head hides the acetabulum long before this


class HipOptions(VolumeOptions):
    """The options of the `hip` job: its own, and those of `volume`, which place the frames of a sweep."""

    age_weeks: float | None = Field(
        None, ge=0, le=MAX_AGE_WEEKS, description="The infant's age, which separates type IIa from IIb"
    )
    cranial_side: Literal["left", "right", "top", "bottom"] = Field(
        "left", description="Where the iliac wing is in the image. If omitted, another side is detected"
    )
    image: bool = Field(False, description="Add image_png: the measured image, without burned-in text")
    pose_model: str | None = Field(None, description="The angles model that estimates a sweep's poses")
    voxel_mm: float | None = Field(None, ge=0.005, le=20, description="Unused: contours are measured, not voxels")

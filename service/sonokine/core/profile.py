"""The probe profile: how quickly speckle decorrelates at each depth, for one probe and preset.

Decorrelation is measured in beam thicknesses: 1 is the decorrelation that reduces the correlation of speckle to 1/16.
The decorrelation rate ("pace" in the stored keys) is the decorrelation per step.
"""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

PROFILE_FORMAT = 1
# The stored format fixes these counts, and the feature extraction in `sonokine.freehand` must match them.
CORRELATION_CHANNEL_COUNT = 35  # 5 filters, each at 7 lags
APPEARANCE_CHANNEL_COUNT = 9
DECORRELATION_RANGE_MM = (0.005, 200)
GAIN_RANGE = (0.2, 5)
MIN_PIVOT_MM = -1000
MAX_PIVOT_DEPTH_FRACTION = 0.25  # a pivot must be well above the image centre, whose translation gives the angle

# Pairs of a decorrelation rate and the factor by which to lengthen a step at that rate, in ascending order.
# The correlation of real speckle decays with a long tail, so long steps are underestimated without this correction.
type GainCurve = tuple[tuple[float, float], ...]

_CorrelationChannels = Annotated[
    list[Annotated[float, Field(ge=-1, le=1)]],
    Field(min_length=CORRELATION_CHANNEL_COUNT, max_length=CORRELATION_CHANNEL_COUNT),
]
_AppearanceChannels = Annotated[
    list[Annotated[float, Field(ge=-20, le=20)]],
    Field(min_length=APPEARANCE_CHANNEL_COUNT, max_length=APPEARANCE_CHANNEL_COUNT),
]


class Profile(BaseModel):
    """The calibration of one probe and preset, from a sweep of known extent. The field names are a stored format."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: int = Field(default=PROFILE_FORMAT, ge=1, le=PROFILE_FORMAT)
    picture_pixels: tuple[PositiveInt, PositiveInt] = Field(description="Rows and columns, borders included")
    pixel_mm: tuple[PositiveFloat, PositiveFloat] = Field(description="The spacing of rows and of columns")
    region_mm: tuple[PositiveFloat, PositiveFloat] = Field(description="Depth and width of the ultrasound region")
    pivot_mm: float | None = Field(ge=MIN_PIVOT_MM, description="The depth of the axis of rotation; null for a slide")
    step_mm: float = Field(gt=1e-5, lt=200, description="The mean translation of the image centre per step")
    steady_pace: float = Field(
        gt=1e-5,
        lt=20,
        description="The decorrelation rate that the calibrating model estimates from `correlation` and `appearance`",
    )
    pace_gain: GainCurve = Field(
        min_length=1,
        max_length=16,
        description="Pairs of a decorrelation rate and the factor by which to lengthen a step at that rate",
    )
    depth_mm: list[float] = Field(min_length=2, max_length=256, description="The depths at which values are listed")
    decorrelation_mm: list[float] = Field(
        description="At each depth: the translation of the image centre that reduces speckle correlation to 1/16"
    )
    correlation: list[_CorrelationChannels] = Field(
        description="At each depth: the mean correlation between frames, by filter and then by lag"
    )
    appearance: list[_AppearanceChannels] = Field(description="At each depth: the mean appearance features")

    @model_validator(mode="after")
    def _validate_depth_tables(self) -> Self:
        if sorted(self.depth_mm) != self.depth_mm:
            raise ValueError("depth_mm must be in ascending order")
        tables = (self.decorrelation_mm, self.correlation, self.appearance)
        if any(len(table) != len(self.depth_mm) for table in tables):
            raise ValueError("decorrelation_mm, correlation and appearance must have one entry for each depth_mm")
        min_mm, max_mm = DECORRELATION_RANGE_MM
        if not all(min_mm < distance_mm < max_mm for distance_mm in self.decorrelation_mm):
            raise ValueError(f"decorrelation_mm must be between {min_mm} and {max_mm}")
        return self

    @model_validator(mode="after")
    def _validate_gain_curve(self) -> Self:
        if sorted(self.pace_gain) != list(self.pace_gain):
            raise ValueError("pace_gain must be in ascending order")
        min_gain, max_gain = GAIN_RANGE
        if not all(min_gain < gain < max_gain for _, gain in self.pace_gain):
            raise ValueError(f"each gain in pace_gain must be between {min_gain} and {max_gain}")
        return self

    @model_validator(mode="after")
    def _validate_pivot(self) -> Self:
        region_depth_mm, _ = self.region_mm
        if self.pivot_mm is not None and self.pivot_mm > MAX_PIVOT_DEPTH_FRACTION * region_depth_mm:
            raise ValueError("pivot_mm must be above the region or in its top quarter")
        return self

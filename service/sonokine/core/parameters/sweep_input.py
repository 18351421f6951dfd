"""The options that say how to read a sweep."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator
from pydantic_core import PydanticCustomError

from sonokine.core.parameters.base import CommaSeparated, FrameRange, Options, Window

INTEGER_PAIR_PATTERN = re.compile(r"\s*(?P<first>\d{1,9}),(?P<second>\d{1,20})\s*")
LEADING_DECIMAL_COMMA_PATTERN = re.compile(r"(?<![\d.,])0,(?=\d+(?![\d.]))")  # No pixel size is 0, so 0,25 is 0.25.


class SweepInputOptions(Options):
    """How to read a sweep, and its scale."""

    pixel_mm: Annotated[tuple[Annotated[float, Field(ge=0.002, le=5)], ...], CommaSeparated] | None = Field(
        None, min_length=1, max_length=2, description="The size of a pixel, or row,column", examples=["0.2"]
    )
    depth_mm: float | None = Field(None, ge=2, le=400, description="Or the depth of the ultrasound region")
    probe_side: Literal["top", "left", "right", "bottom"] = Field("top", description="Where the probe is in the image")
    frame_range: FrameRange = None
    crop: Window | None = Field(None, description="The ultrasound region in pixels: top,bottom,left,right")

    @field_validator("pixel_mm", mode="before")
    @classmethod
    def _parse_decimal_comma(cls, value: Any) -> Any:
        """Read "0,25" as one size, and refuse "1,5", which may be one size or two."""
        if not isinstance(value, str):
            return value
        text = LEADING_DECIMAL_COMMA_PATTERN.sub("0.", value)
        if match := INTEGER_PAIR_PATTERN.fullmatch(text):
            raise PydanticCustomError(
                "ambiguous_comma",
                "The comma in {first},{second} may be decimal, or separate row from column. "
                "Write {first}.{second}, or {first}.0,{second}.0",
                match.groupdict(),
            )
        return text

"""The options of the strain jobs."""

import re
from collections.abc import Iterable, Sized
from itertools import batched
from typing import Annotated, Any, Literal, get_args, override

from pydantic import BeforeValidator, Field

from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.base import CommaSeparated, FrameRange, Index, IndexPair, Window, split_list
from sonokine.core.parameters.rf_input import RfInputOptions

WINDOW_LENGTH = 4
MAX_REGION_COUNT = 64


def _normalize_map_names(value: Any) -> Any:
    """Accept a map's name as it appears in a reply, with its direction and unit."""
    names = split_list(value)
    return [re.sub(r"^backward_|_(samples|lines|mm)$", "", str(name)) for name in names] if names else names


def _drop_modulus_names(value: Any) -> Any:
    """Accept the names of the modulus maps, which are always returned."""
    names = _normalize_map_names(value)
    return [name for name in names if name not in ("relative_modulus", "modulus_kpa")] or None if names else names


def _group_windows(value: Any) -> Any:
    """Accept one window, a list of windows, or their numbers in one list, as repeated HTTP fields give them."""
    items = split_list(value)
    if not isinstance(items, Iterable):
        return value
    parts = [split_list(item) for item in items]
    if any(isinstance(part, Sized) and len(part) > 1 for part in parts):
        return parts
    return list(batched(items, WINDOW_LENGTH, strict=False))  # validation reports an incomplete window


MapName = Literal[
    "axial_displacement",
    "lateral_displacement",
    "axial_strain",
    "lateral_strain",
    "shear_strain",
    "confidence",
    "lateral_confidence",
    "correlation",
]
MAP_NAMES = get_args(MapName)
DEFAULT_MAP_NAMES = tuple(name for name in MAP_NAMES if name not in ("lateral_confidence", "correlation"))


class RfOptions(RfInputOptions):
    """The options of every job that returns strain maps."""

    radius_mm: float | None = Field(
        None, ge=0, le=1000, description="A convex probe's radius, or 0 for a phased probe. Omit it for a linear probe"
    )
    line_spacing_deg: float | None = Field(None, ge=0.001, le=20, description="With radius_mm: the angle between lines")
    scan_convert: bool = Field(False, description="Return a sector's maps on a Cartesian grid")
    strain_tensor: Literal["infinitesimal", "green-lagrange"] = Field(
        "infinitesimal", description="Green-Lagrange strain is 0 under rigid rotation, and needs the geometry"
    )
    maps: Annotated[tuple[MapName, ...] | None, BeforeValidator(_normalize_map_names)] = Field(
        None, min_length=1, description=f"The maps to return, from: {', '.join(MAP_NAMES)}"
    )
    bmode: bool = Field(False, description="Also return the first frame's B-mode, as bmode_db")
    units: Literal["samples", "mm"] = Field("samples", description="Of displacement: samples and lines, or mm")
    target: Window | None = Field(None, description="A window for CNR and strain ratio: top,bottom,left,right")
    background: Window | None = Field(None, description="The window to compare it with")
    window_samples: int | None = Field(
        None, ge=3, le=1024, description="Classical least-squares strain, over this window"
    )

    def check_windows(self) -> None:
        """Raise InvalidInputError if only one of `target` and `background` is given."""
        if (self.target is None) != (self.background is None):
            missing_field = "target" if self.target is None else "background"
            raise InvalidInputError(
                f"{missing_field} is missing: CNR and strain ratio need two windows. Give both target and background.",
                code="contrast_window_required",
                field=missing_field,
            )


class StrainOptions(RfOptions):
    """The options of the `strain` job."""

    pair: IndexPair | None = Field(None, description="Which two of the frames, as 0,3")
    pre_variable: str | None = Field(None, description="The array that holds the first frame")
    post_variable: str | None = Field(None, description="The array that holds the second frame")
    backward: bool = Field(False, description="Also return the post-to-pre maps")


class ModulusOptions(StrainOptions):
    """The options of the `modulus` job."""

    maps: Annotated[tuple[MapName, ...] | None, BeforeValidator(_drop_modulus_names)] = Field(
        None, min_length=1, description=f"Maps to return beside the modulus, from: {', '.join(MAP_NAMES)}"
    )
    target: Window | None = Field(None, description="A window for modulus_ratio: top,bottom,left,right")
    background: Window | None = Field(None, description="The window whose median modulus is 1. By default, the frame")
    background_kpa: float | None = Field(
        None, ge=0.001, le=1e7, description="The Young's modulus of the background, which adds modulus_kpa"
    )
    depth_correction: Literal["auto", "off"] = Field(
        "auto", description="Whether to attribute a smooth change with depth to the probe's load, and remove it"
    )

    @override
    def check_windows(self) -> None:
        """Accept either window alone: the background is then the frame, or there is no ratio."""


class SequenceOptions(RfOptions):
    """The options of the `sequence` job."""

    frame_range: FrameRange = None


Stride = Annotated[Index, Field(ge=1)]


class TrackOptions(SequenceOptions):
    """The options of the `track` job."""

    bmode: bool = Field(False, description="Also return each frame's own B-mode, as bmode_db")
    reference_frame: Index | None = Field(None, description="The frame that totals start from; by default, the first")
    frame_rate_hz: float | None = Field(None, ge=0.001, le=1e6, description="Gives each frame's time, as time_s")
    regions: Annotated[tuple[Window, ...] | None, BeforeValidator(_group_windows)] = Field(
        None,
        min_length=1,
        max_length=MAX_REGION_COUNT,
        description="A window to give curves for: top,bottom,left,right. Repeat it for more. By default, the frame",
    )
    map_stride: Annotated[tuple[Stride, Stride], CommaSeparated] = Field(
        (1, 1), description="Return the maps at every nth sample and line, as 8,2. The curves do not change"
    )
    max_map_side: int | None = Field(None, ge=2, description="Raise map_stride until no side of a map exceeds this")

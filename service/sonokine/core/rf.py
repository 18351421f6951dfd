"""Decoded RF frames and their geometry."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.strain import RfOptions

DEFAULT_SOUND_SPEED_M_S = 1540.0  # the conventional value for soft tissue
MAX_SECTOR_DEG = 360


@dataclass(frozen=True, slots=True)
class Sector:
    """The lines of a convex or phased probe, which radiate from an apex, symmetrically about the probe's axis.

    Attributes:
        radius_mm: The distance from the apex to sample 0; 0 for a phased probe.
        line_spacing_deg: The angle between lines.
    """

    radius_mm: float
    line_spacing_deg: float


@dataclass(frozen=True, slots=True)
class Geometry:
    """The distances between samples and between lines, where they are known. A sector has no `pitch_mm`."""

    sample_mm: float | None = None
    pitch_mm: float | None = None
    sector: Sector | None = None

    @property
    def is_known(self) -> bool:
        """Whether every sample has a position in mm."""
        return bool(self.sample_mm and (self.pitch_mm or self.sector))

    @property
    def steps_mm(self) -> tuple[float, float] | None:
        """(sample_mm, pitch_mm), or None unless both are known."""
        return (self.sample_mm, self.pitch_mm) if self.sample_mm and self.pitch_mm else None


@dataclass(frozen=True, slots=True)
class RfFrames:
    """Frames as a file stores them.

    Attributes:
        frames: Real RF or complex IQ. Each is 2D, with depth along either axis.
        names: A label for each frame, for error messages.
        frame_indices: The index of each frame in its file.
        spacing_mm: The spacing along the two axes of a frame, from the file's header.
        metadata: Values of `RfOptions` fields that the file provides, by field name.
    """

    frames: list[Array]
    names: list[str]
    frame_indices: list[int]
    spacing_mm: tuple[float, ...] | None = None
    metadata: dict[str, float] = field(default_factory=dict)

    def select_frames(self, indices: list[int]) -> Self:
        """Return a copy that holds the frames at `indices`."""
        return replace(
            self,
            frames=[self.frames[index] for index in indices],
            names=[self.names[index] for index in indices],
            frame_indices=[self.frame_indices[index] for index in indices],
        )

    def get_parameter(self, name: str, options: RfOptions) -> float | None:
        """Return the value of the field `name` from `options`, or else from the file's metadata."""
        value: float | None = getattr(options, name)
        return self.metadata.get(name) if value is None else value

    def get_geometry(self, depth_axis: int, options: RfOptions) -> Geometry:
        """Return the geometry of frames whose depth lies along `depth_axis`; `options` override the file."""
        spacing_mm = self.spacing_mm or (None, None)
        sampling_mhz = self.get_parameter("sampling_mhz", options)
        sound_speed_mm_us = (self.get_parameter("sound_speed_m_s", options) or DEFAULT_SOUND_SPEED_M_S) / 1000
        sample_mm = sound_speed_mm_us / 2 / sampling_mhz if sampling_mhz else spacing_mm[depth_axis]
        pitch_mm = self.get_parameter("pitch_mm", options) or spacing_mm[1 - depth_axis]
        sector = self._get_sector(options, pitch_mm)
        if sector is None:
            return Geometry(sample_mm, pitch_mm)
        if not sample_mm:
            raise InvalidInputError(
                f"radius_mm={sector.radius_mm:g} describes a sector, whose strain depends on each sample's depth. "
                "Give sampling_mhz.",
                code="geometry_required",
                field="sampling_mhz",
            )
        _check_sector_span(sector, line_count=self.frames[0].shape[1 - depth_axis])
        return Geometry(sample_mm, sector=sector)

    def _get_sector(self, options: RfOptions, pitch_mm: float | None) -> Sector | None:
        """Return the sector, or None for a linear probe. `pitch_mm` is measured along a convex probe's surface."""
        radius_mm = self.get_parameter("radius_mm", options)
        line_spacing_deg = self.get_parameter("line_spacing_deg", options)
        if radius_mm is None and line_spacing_deg is None:
            return None
        if radius_mm is None:
            raise InvalidInputError(
                f"line_spacing_deg={line_spacing_deg:g} needs radius_mm: a convex probe's radius, or 0 for a phased "
                "probe.",
                code="incomplete_sector",
                field="radius_mm",
            )
        pitch_overrides_file = options.pitch_mm is not None and options.line_spacing_deg is None
        if radius_mm and pitch_mm and (line_spacing_deg is None or pitch_overrides_file):
            line_spacing_deg = math.degrees(pitch_mm / radius_mm)
        if line_spacing_deg is None:
            raise InvalidInputError(
                f"radius_mm={radius_mm:g} needs line_spacing_deg, the angle between lines. For a linear probe, "
                "omit radius_mm.",
                code="incomplete_sector",
                field="line_spacing_deg",
            )
        return Sector(radius_mm, line_spacing_deg)


def _check_sector_span(sector: Sector, line_count: int) -> None:
    span_deg = (line_count - 1) * sector.line_spacing_deg
    if span_deg > MAX_SECTOR_DEG:
        raise InvalidInputError(
            f"line_spacing_deg={sector.line_spacing_deg:g} gives {line_count} lines a span of {span_deg:.0f}°, over "
            f"{MAX_SECTOR_DEG}°. Give the angle between adjacent lines, and check the unit of radius_mm.",
            code="sector_out_of_range",
            field="line_spacing_deg",
        )

"""Scan conversion: resample the maps of a convex or phased probe to a Cartesian grid."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.results import BMODE_RANGE_DB

MAX_CARTESIAN_SIDE = 800  # pixels; finer than the maps' resolution for any sector under 400 carrier periods deep
SECTOR_MASK_NAME = "sector_mask"


@dataclass(frozen=True, slots=True)
class ScanConverter:
    """Resamples a sector's maps to square pixels. The origin is the centre of the probe's surface.

    Attributes:
        depth_mm: The position of each row, shape (row,). It is negative beside the surface of a convex probe.
        lateral_mm: The position of each column, shape (column,).
        sample_indices: The fractional sample of each pixel, shape (row, column).
        line_indices: The fractional line of each pixel.
        is_inside: Whether each pixel lies in the sector.
    """

    depth_mm: Float32
    lateral_mm: Float32
    sample_indices: Float32
    line_indices: Float32
    is_inside: Array

    @classmethod
    def from_axes(cls, radius_mm: float, range_mm: Array, angle_deg: Array) -> Self:
        """Return the converter for maps of shape (sample, line).

        Args:
            radius_mm: The distance from the apex to the probe's surface.
            range_mm: Each sample's distance from the surface: evenly spaced, shape (sample,).
            angle_deg: Each line's angle: evenly spaced, shape (line,).
        """
        arcs = compute_sector_outline(radius_mm, range_mm, angle_deg)
        sample_mm = float(range_mm[-1] - range_mm[0]) / (len(range_mm) - 1)
        line_spacing_deg = float(angle_deg[-1] - angle_deg[0]) / (len(angle_deg) - 1)
        pixel_mm = max(sample_mm, max(np.ptp(arcs.real), np.ptp(arcs.imag)) / (MAX_CARTESIAN_SIDE - 1))
        axial_mm = _cover_interval(arcs.real, pixel_mm)
        lateral_mm = _cover_interval(arcs.imag, pixel_mm)

        samples = (np.hypot(axial_mm[:, None], lateral_mm) - radius_mm - float(range_mm[0])) / sample_mm
        lines = (np.degrees(np.arctan2(lateral_mm, axial_mm[:, None])) - float(angle_deg[0])) / line_spacing_deg
        is_inside = (samples >= 0) & (samples <= len(range_mm) - 1) & (lines >= 0) & (lines <= len(angle_deg) - 1)
        return cls(axial_mm - np.float32(radius_mm), lateral_mm, samples, lines, is_inside)

    @property
    def coordinates(self) -> dict[str, Float32]:
        """The axes of the converted maps, and their mask, by their keys in a reply."""
        mask = self.is_inside.astype(np.float32)
        return {SECTOR_MASK_NAME: mask, "depth_mm": self.depth_mm, "lateral_mm": self.lateral_mm}

    def convert_map(self, name: str, values: Float32) -> Float32:
        """Return the map `name` on the Cartesian grid. Outside the sector it is 0, or black for a B-mode."""
        converted = cv2.remap(
            values, self.line_indices, self.sample_indices, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        fill_value = -BMODE_RANGE_DB if name.endswith("_db") else 0
        return np.where(self.is_inside, converted, np.float32(fill_value))

    def convert_maps(self, maps: dict[str, Float32]) -> dict[str, Float32]:
        """Apply `convert_map` to each of `maps`."""
        return {name: self.convert_map(name, values) for name, values in maps.items()}


def compute_sector_outline(radius_mm: float, range_mm: Array, angle_deg: Array) -> Array:
    """Return both ends of each line as axial + j·lateral, in mm from the apex; shape (2, line).

    The arguments are those of `ScanConverter.from_axes`.
    """
    return np.outer(radius_mm + range_mm[[0, -1]].astype(float), np.exp(1j * np.radians(angle_deg)))


def _cover_interval(positions_mm: Array, pixel_mm: float) -> Float32:
    """Return evenly spaced positions from the least of `positions_mm` to the greatest."""
    pixel_count = max(2, math.floor(np.ptp(positions_mm) / pixel_mm + 1e-6) + 1)
    return np.asarray(positions_mm.min() + pixel_mm * np.arange(pixel_count), np.float32)

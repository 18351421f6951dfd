"""Displacement in mm and the strain tensor, for linear and sector probes, on a `Motion`'s own grid."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.elastography.motion import ROWS_PER_POINT, Motion
from sonokine.elastography.preprocessing import RfPreprocessor

CROSS_DERIVATIVE_SIGMA_POINTS = 1.5
# The lines of a phased probe meet at its apex, where tangential strain is singular. Shorter radii are raised to this.
MIN_RADIUS_POINTS = 4


class StrainTensor(NamedTuple):
    """The components of a symmetric tensor. For a sector, axial is radial and lateral is tangential."""

    axial: Float32
    lateral: Float32
    shear: Float32


@dataclass(frozen=True, slots=True)
class PhysicalGrid:
    """The physical size of a `Motion`'s grid.

    Attributes:
        row_mm: The depth of one grid row. The motion's points are ROWS_PER_POINT rows apart.
        column_mm: The width of one column at the depth of each point, shape (point row, 1).
        column_rad: The angle between columns; 0 for a linear probe.
    """

    row_mm: float
    column_mm: Float32
    column_rad: float

    @classmethod
    def from_motion(cls, motion: Motion, preprocessor: RfPreprocessor) -> Self:
        """Return the grid of `motion`. The geometry of `preprocessor` must be known."""
        geometry = preprocessor.geometry
        assert geometry.sample_mm, "the options that need an unknown geometry have been rejected"
        rf_sample_mm = geometry.sample_mm / preprocessor.upsampling_factor
        row_mm = motion.grid.samples_per_row * rf_sample_mm
        point_count = len(motion.overlap_mask)
        if geometry.sector is None:
            assert geometry.pitch_mm
            column_mm = np.full((point_count, 1), geometry.pitch_mm * motion.grid.lines_per_column, np.float32)
            return cls(row_mm, column_mm, 0.0)
        point_mm = ROWS_PER_POINT * row_mm
        range_mm = (np.arange(point_count)[:, None] + 0.5) * point_mm - rf_sample_mm / 2
        radius_mm = np.maximum(geometry.sector.radius_mm + range_mm, MIN_RADIUS_POINTS * point_mm)
        column_rad = float(np.radians(geometry.sector.line_spacing_deg)) * motion.grid.lines_per_column
        return cls(row_mm, (radius_mm * column_rad).astype(np.float32), column_rad)


def compute_displacement_mm(motion: Motion, grid: PhysicalGrid) -> tuple[Float32, Float32]:
    """Return the displacement along and across the line on which each point starts."""
    along_mm = motion.axial_displacement * grid.row_mm
    if not grid.column_rad:
        return along_mm, motion.lateral_displacement * grid.column_mm
    angle_rad = motion.lateral_displacement * grid.column_rad
    final_radius_mm = grid.column_mm / grid.column_rad + along_mm
    # r·cos(angle) - R, written without the difference of two large numbers.
    radial_mm = along_mm - 2 * final_radius_mm * np.sin(angle_rad / 2) ** 2
    return radial_mm, final_radius_mm * np.sin(angle_rad)


def compute_strain_tensor(motion: Motion, grid: PhysicalGrid, *, is_green_lagrange: bool) -> StrainTensor:
    """Return (H + Hᵀ) / 2 of the displacement gradient H, plus HᵀH / 2 if `is_green_lagrange`."""
    axial, axial_by_lateral, lateral_by_axial, lateral = _compute_displacement_gradient(motion, grid)
    shear = (axial_by_lateral + lateral_by_axial) / 2
    if not is_green_lagrange:
        return StrainTensor(axial, lateral, shear)
    return StrainTensor(
        axial + (axial**2 + lateral_by_axial**2) / 2,
        lateral + (lateral**2 + axial_by_lateral**2) / 2,
        shear + (axial * axial_by_lateral + lateral * lateral_by_axial) / 2,
    )


def _compute_displacement_gradient(motion: Motion, grid: PhysicalGrid) -> tuple[Array, Array, Array, Array]:
    """Return H, row by row, in the axes of the line on which each point starts."""
    axial_slope = _smooth_derivative(np.gradient(motion.axial_displacement, axis=1))
    lateral_slope = _smooth_derivative(np.gradient(motion.lateral_displacement, ROWS_PER_POINT, axis=0))
    axial_by_lateral = axial_slope * (grid.row_mm / grid.column_mm)
    lateral_by_axial = lateral_slope * (grid.column_mm / grid.row_mm)
    if not grid.column_rad:
        return motion.axial_strain, axial_by_lateral, lateral_by_axial, motion.lateral_strain

    # The deformation gradient in polar coordinates, whose rows are in the axes of the line on which a point ends.
    radius_ratio = 1 + motion.axial_displacement * (grid.row_mm * grid.column_rad / grid.column_mm)
    radial_row = np.stack([1 + motion.axial_strain, axial_by_lateral])
    tangential_row = radius_ratio * np.stack([lateral_by_axial, 1 + motion.lateral_strain])
    angle_rad = motion.lateral_displacement * grid.column_rad
    axial_stretch, axial_by_lateral = np.cos(angle_rad) * radial_row - np.sin(angle_rad) * tangential_row
    lateral_by_axial, lateral_stretch = np.sin(angle_rad) * radial_row + np.cos(angle_rad) * tangential_row
    return axial_stretch - 1, axial_by_lateral, lateral_by_axial, lateral_stretch - 1


def _smooth_derivative(derivative: Array) -> Float32:
    return np.asarray(cv2.GaussianBlur(derivative, (0, 0), CROSS_DERIVATIVE_SIGMA_POINTS), np.float32)

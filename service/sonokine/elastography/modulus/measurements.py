"""Sample a `Motion` on a finite-element mesh."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.interpolate import interpn

from sonokine.core.arrays import Array, Float32
from sonokine.elastography.backends import CPU_BACKEND
from sonokine.elastography.deformation import PhysicalGrid, compute_displacement_mm, compute_strain_tensor
from sonokine.elastography.modulus.finite_element import Mesh
from sonokine.elastography.motion import ROWS_PER_POINT, Motion, compute_weighted_mean

ELEMENT_COUNT = 2300  # approximate; 3,600 takes twice as long, and is no more accurate on simulated phantoms
MIN_ELEMENTS_PER_SIDE = 8
MIN_OVERLAP_RATIO = 0.5  # a row or column is meshed if its overlap is at least this fraction of the greatest
MIN_WINDOW_POINTS = 4
MIN_CONFIDENCE = 1e-4


@dataclass(frozen=True, slots=True)
class Measurements:
    """The measured motion, divided by its mean axial strain so that the load is 1, whatever its size and sign.

    Attributes:
        mesh: The mesh, which covers `window`.
        window: The rows and columns of the motion's grid that both frames image.
        point_strain: Axial strain on the motion's grid, within `window`.
        strain: Each element's axial strain, shape (row, column).
        confidence: Its confidence, above 0.
        displacement_mm: Each node's axial and lateral displacement, shape (row + 1, column + 1, 2).
        expansion_ratio: The mean lateral expansion for each unit of axial compression.
    """

    mesh: Mesh
    window: tuple[slice, slice]
    point_strain: Float32
    strain: Array
    confidence: Array
    displacement_mm: Array
    expansion_ratio: float

    @classmethod
    def from_motion(cls, motion: Motion, grid: PhysicalGrid) -> Self:
        """Sample `motion`, which must not be stationary, and whose physical size is `grid`."""
        window = (_find_span(motion.overlap_mask.mean(1)), _find_span(motion.overlap_mask.mean(0)))
        tensor = compute_strain_tensor(motion, grid, is_green_lagrange=False)
        confidence = motion.confidence[window].clip(MIN_CONFIDENCE, 1)
        axial_strain = tensor.axial[window]
        load = float(
            np.copysign(
                compute_weighted_mean(np.abs(axial_strain), confidence), compute_weighted_mean(axial_strain, confidence)
            )
        )
        mesh = _create_mesh(grid, window)
        displacement_mm = np.stack(compute_displacement_mm(motion, grid), -1)[window]
        return cls(
            mesh,
            window,
            point_strain=axial_strain / load,
            strain=CPU_BACKEND.resize_image(axial_strain / load, mesh.shape).astype(float),
            confidence=CPU_BACKEND.resize_image(confidence, mesh.shape).astype(float).clip(MIN_CONFIDENCE, 1),
            displacement_mm=_interpolate_at_nodes(displacement_mm, mesh) / load,
            expansion_ratio=-compute_weighted_mean(tensor.lateral[window], confidence) / load,
        )

    def upsample_elements(self, values: Array) -> Float32:
        """Interpolate one value for each element to the points of `window`."""
        size = self.point_strain.shape[::-1]
        return np.asarray(cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_CUBIC), np.float32)

    def extend_to_grid(self, values: Array, grid_shape: tuple[int, ...], *, fill_with_zeros: bool = False) -> Float32:
        """Pad `values` from `window` to the motion's `grid_shape`, by default with the nearest value."""
        padding = [(span.start, size - span.stop) for span, size in zip(self.window, grid_shape, strict=True)]
        return np.asarray(np.pad(values, padding, "constant" if fill_with_zeros else "edge"), np.float32)


def _find_span(overlap: Array) -> slice:
    """Return the range in which the 1D `overlap` is high, or all of it if that range is too short to mesh."""
    indices = np.flatnonzero(overlap >= MIN_OVERLAP_RATIO * overlap.max())
    if indices[-1] + 1 - indices[0] < MIN_WINDOW_POINTS:
        return slice(0, len(overlap))
    return slice(int(indices[0]), int(indices[-1]) + 1)


def _create_mesh(grid: PhysicalGrid, window: tuple[slice, slice]) -> Mesh:
    """Return a mesh of about ELEMENT_COUNT elements, which are square at the middle depth of `window`."""
    rows, columns = window
    point_columns = columns.stop - columns.start
    depth_mm = (rows.stop - rows.start) * ROWS_PER_POINT * grid.row_mm
    width_mm = point_columns * float(grid.column_mm[rows].mean())
    row_count = round(np.sqrt(ELEMENT_COUNT * depth_mm / width_mm))
    row_count = int(np.clip(row_count, MIN_ELEMENTS_PER_SIDE, ELEMENT_COUNT // MIN_ELEMENTS_PER_SIDE))
    column_count = round(ELEMENT_COUNT / row_count)
    columns_per_element = point_columns / column_count
    element_width_mm = (
        CPU_BACKEND.resize_image(grid.column_mm[rows], (row_count, 1))[:, 0].astype(float) * columns_per_element
    )
    return Mesh(column_count, depth_mm / row_count, element_width_mm, grid.column_rad * columns_per_element)


def _interpolate_at_nodes(values: Array, mesh: Mesh) -> Array:
    """Interpolate `values`, shape (row, column, 2). The outer nodes lie half a point outside, and are extrapolated."""
    point_counts = values.shape[:2]
    node_axes = [np.linspace(-0.5, size - 0.5, count + 1) for size, count in zip(point_counts, mesh.shape, strict=True)]
    nodes = np.stack(np.meshgrid(*node_axes, indexing="ij"), -1)
    point_axes = [np.arange(size) for size in point_counts]
    return np.asarray(interpn(point_axes, values.astype(float), nodes, bounds_error=False, fill_value=None))

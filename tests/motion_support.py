"""Exact motions on linear and sector grids, built without a model."""

from dataclasses import replace

import numpy as np

from sonokine.elastography.deformation import PhysicalGrid
from sonokine.elastography.demodulation import Grid
from sonokine.elastography.motion import ROWS_PER_POINT, Motion

GRID = Grid(frame_shape=(512, 48), row_count=128, column_count=48, fft_samples=528, fft_periods=132)
ROW_MM = 0.25
COLUMN_MM = 0.6
COLUMN_RAD = 0.025
RADIUS_MM = 20
RANGE_MM = (np.arange(GRID.row_count // ROWS_PER_POINT)[:, None] + 0.5) * ROWS_PER_POINT * ROW_MM
COLUMN_OFFSETS = np.arange(GRID.column_count) - (GRID.column_count - 1) / 2
STATIONARY = Motion.create_stationary(GRID, np.ones((GRID.row_count, GRID.column_count), np.float32))


def create_affine_motion(matrix, is_sector=False):
    """Return the motion from (z, x) to `matrix` @ (z, x), its physical grid, and each column's angle."""
    if is_sector:
        angle_rad = COLUMN_OFFSETS * COLUMN_RAD
        start = (RADIUS_MM + RANGE_MM) * np.exp(1j * angle_rad)
        grid = PhysicalGrid(ROW_MM, np.float32((RADIUS_MM + RANGE_MM) * COLUMN_RAD), COLUMN_RAD)
    else:
        angle_rad = np.zeros(GRID.column_count)
        start = RANGE_MM + 1j * COLUMN_OFFSETS * COLUMN_MM
        grid = PhysicalGrid(ROW_MM, np.full(RANGE_MM.shape, COLUMN_MM, np.float32), 0.0)
    z, x = np.tensordot(matrix, [start.real, start.imag], 1)
    if is_sector:
        axial = (np.hypot(z, x) - np.abs(start)) / ROW_MM
        lateral = (np.arctan2(x, z) - angle_rad) / COLUMN_RAD
    else:
        axial = (z - start.real) / ROW_MM
        lateral = (x - start.imag) / COLUMN_MM
    fields = np.float32([axial, lateral, np.gradient(axial, ROWS_PER_POINT, axis=0), np.gradient(lateral, axis=1)])
    return replace(STATIONARY, fields=fields), grid, angle_rad


def create_compression_matrix(strain):
    return np.diag([1 + strain, 1 - strain / 2])

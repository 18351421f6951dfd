"""The position of every pixel of a B-mode frame, in image and in beam coordinates."""

from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.scanner import Scanner


@dataclass(frozen=True, slots=True)
class PixelGrid:
    """Each attribute is float32 of shape (row, column).

    Attributes:
        x_mm: Lateral distance from the image's centre line.
        y_mm: Depth from the image's top.
        azimuth_mm: Distance across the beams, as arc length at mid-depth.
        range_mm: Distance along the beam, from the face.
        depth_fraction: The range over the image's depth, clipped to between 0 and 1.
    """

    x_mm: Array
    y_mm: Array
    azimuth_mm: Array
    range_mm: Array
    depth_fraction: Array


def create_pixel_grid(scanner: Scanner) -> PixelGrid:
    """Return the pixel positions of the scanner's frames."""
    depth_mm, width_mm = scanner.size_mm
    y_mm, x_mm = np.indices(scanner.shape, np.float32) * np.float32(scanner.pixel_mm)
    x_mm -= np.float32(width_mm / 2)
    azimuth_mm, range_mm = scanner.compute_beam_coordinates(x_mm, y_mm)
    depth_fraction = np.clip(range_mm / np.float32(depth_mm), 0, 1)
    return PixelGrid(x_mm, y_mm, azimuth_mm, range_mm, depth_fraction)

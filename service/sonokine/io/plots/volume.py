"""The three orthogonal planes through the centre of a volume."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine.core.results import Voxels
from sonokine.io.plots.figure import (
    BOTTOM_MARGIN_PX,
    LEFT_MARGIN_PX,
    TOP_MARGIN_PX,
    PlotFigure,
    Rectangle,
    convert_grey_to_rgb,
    resize_to_area,
    show_image,
)

LONGEST_SIDE_PX = 400
MIN_SIDE_PX = 4  # A very thin volume stays visible.
RIGHT_MARGIN_PX = 40
MIN_PANEL_PITCH_PX = 120  # The labels of narrow panels do not collide.


class Plane(NamedTuple):
    """A section of the volume, shape (row, column), and the names of the grid axes along its sides."""

    values: Array
    horizontal_axis: str
    vertical_axis: str


def draw_volume(voxels: Voxels, warnings: Sequence[str] = ()) -> Image.Image:
    """Draw the three central planes at one scale, with `warnings` below. Distances are from the grid's corner."""
    planes = _extract_central_planes(voxels.values)
    areas = _compute_layout(planes, pixels_per_voxel=LONGEST_SIDE_PX / max(voxels.values.shape))
    plot = PlotFigure(
        width=areas[-1].left + areas[-1].width + RIGHT_MARGIN_PX,
        height=TOP_MARGIN_PX + max(area.height for area in areas) + BOTTOM_MARGIN_PX,
        caption=f"Central planes. Voxels of {voxels.voxel_mm:g} mm. No anatomical orientation is claimed.",
        warnings=warnings,
    )
    for plane, area in zip(planes, areas, strict=True):
        title = f"{plane.horizontal_axis}–{plane.vertical_axis} plane"
        axes = plot.add_axes(area, title, f"{plane.horizontal_axis} (mm)", f"{plane.vertical_axis} (mm)")
        brightness = resize_to_area(plane.values, area) / MAX_GREY_LEVEL
        row_count, column_count = plane.values.shape
        show_image(axes, convert_grey_to_rgb(brightness), column_count * voxels.voxel_mm, row_count * voxels.voxel_mm)
    return plot.render_image()


def _extract_central_planes(values: Array) -> list[Plane]:
    z, y, x = (size // 2 for size in values.shape)
    return [Plane(values[z], "x", "y"), Plane(values[:, :, x].T, "z", "y"), Plane(values[:, y], "x", "z")]


def _compute_layout(planes: list[Plane], pixels_per_voxel: float) -> list[Rectangle]:
    areas = []
    left = LEFT_MARGIN_PX
    for plane in planes:
        height, width = (max(MIN_SIDE_PX, round(size * pixels_per_voxel)) for size in plane.values.shape)
        areas.append(Rectangle(left, TOP_MARGIN_PX, width, height))
        left += max(width + LEFT_MARGIN_PX, MIN_PANEL_PITCH_PX)
    return areas

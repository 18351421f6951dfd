"""The B-mode image beside one map, with a colour bar. The map fades to grey where confidence is low."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import LogLocator, NullLocator
from PIL import Image

from sonokine.core.arrays import Array, Float32
from sonokine.core.errors import InvalidInputError
from sonokine.core.results import BMODE_RANGE_DB, StrainMaps
from sonokine.core.scan_conversion import SECTOR_MASK_NAME, ScanConverter
from sonokine.io.plots.figure import (
    BODY_FONT_PX,
    BOTTOM_MARGIN_PX,
    LEFT_MARGIN_PX,
    TOP_MARGIN_PX,
    PlotFigure,
    Rectangle,
    convert_grey_to_rgb,
    create_text_style,
    resize_to_area,
    show_image,
)

COLOUR_MAP = "viridis"
# The map is fully grey below the first confidence, and fully coloured above the second.
CONFIDENCE_FADE_RANGE = (0.25, 0.6)
LOW_CONFIDENCE_GREY = 150 / 255
# The unit of a map, by the last word of its name.
UNITS = {"strain": "%", "samples": "samples", "lines": "lines", "mm": "mm", "db": "dB", "kpa": "kPa"}
UNFADED_SUFFIXES = ("confidence", "correlation")
MIN_LOG_TICK_RATIO = 6  # A modulus scale with a smaller ratio of its limits has evenly spaced tick values.

# A frame's depth over its width. A frame beyond this range is stretched, so that it stays legible.
ASPECT_RANGE = (0.1, 4)
STACKED_BELOW_ASPECT = 0.4  # Wider frames are drawn one above the other, at twice the width.
MAX_PANEL_WIDTH_PX = 480
MAX_PANEL_HEIGHT_PX = 560
MIN_PANEL_PITCH_PX = 220  # The titles of narrow panels do not collide.
PANEL_GAP_PX = 32
COLOUR_BAR_GAP_PX = 16
COLOUR_BAR_WIDTH_PX = 16
RIGHT_MARGIN_PX = 68  # For the colour bar's labels


class Layout(NamedTuple):
    """The positions of the two panels."""

    bmode_area: Rectangle
    map_area: Rectangle
    is_stacked: bool


class FrameAxis(NamedTuple):
    """The label of one axis of the frame, and the coordinates at which it starts and ends."""

    label: str
    start: float
    end: float


class StrainPanels:
    """The B-mode panel, the map panel and the colour bar. A sector is drawn scan-converted.

    Attributes:
        map_name: The map that is drawn.
        layout: The positions of the panels.
        width: The width in pixels of the panels and their margins.
        height: Their height in pixels.
    """

    def __init__(self, strain: StrainMaps, map_name: str | None = None, size_factor: float = 1) -> None:
        """Select the map and the layout.

        Args:
            strain: The maps, which must include `confidence` and `bmode_db`. They may have a leading frame axis.
            map_name: The map to draw. By default it is axial strain, or else the first map.
            size_factor: The panels' size, relative to the default.

        Raises:
            InvalidInputError: A map that the plot needs is absent.
        """
        self.map_name = _select_map(strain, map_name)
        self.layout = _compute_layout(strain.summary["depth_over_width"], size_factor)
        map_area = self.layout.map_area
        colour_bar_left = map_area.left + map_area.width + COLOUR_BAR_GAP_PX
        self._colour_bar_area = map_area._replace(left=colour_bar_left, width=COLOUR_BAR_WIDTH_PX)
        self.width = colour_bar_left + COLOUR_BAR_WIDTH_PX + RIGHT_MARGIN_PX
        self.height = map_area.top + map_area.height + BOTTOM_MARGIN_PX
        self._summary = strain.summary
        self._converter = _create_scan_converter(strain)
        self._grid_maps = strain.maps | (self._converter.coordinates if self._converter else {})

    def draw_frame(
        self, plot: PlotFigure, maps: Mapping[str, Float32], value_range: tuple[float, float]
    ) -> tuple[Axes, Axes]:
        """Draw one frame's `maps` on the colour scale `value_range`, and return the B-mode's and the map's axes."""
        lateral, depth = _get_frame_axes(self._grid_maps, self._summary)
        title, unit = split_map_name(self.map_name)
        if "sector" in self._summary:
            title = convert_to_sector_terms(title)
        bmode_axes = plot.add_axes(self.layout.bmode_area, "B-mode", lateral.label, depth.label)
        map_axes = plot.add_axes(self.layout.map_area, title, lateral.label, depth.label)
        # The panels share one axis, which is labelled once.
        if self.layout.is_stacked:
            bmode_axes.tick_params("x", labelbottom=False)
        else:
            map_axes.tick_params("y", labelleft=False)

        for axes, colours in zip((bmode_axes, map_axes), self.colourize(maps, value_range), strict=True):
            show_image(axes, colours, lateral.end, depth.end)
            axes.images[0].set_extent((lateral.start, lateral.end, depth.end, depth.start))
            axes.set_autoscale_on(False)
        _draw_colour_bar(plot, self._colour_bar_area, self.map_name, value_range, unit)
        return bmode_axes, map_axes

    def colourize(self, maps: Mapping[str, Float32], value_range: tuple[float, float]) -> tuple[Array, Array]:
        """Return the RGB colours from 0 to 1 of the B-mode and of the map, each of shape (row, column, 3)."""

        def resample(name: str) -> Float32:
            values = self._converter.convert_map(name, maps[name]) if self._converter else maps[name]
            return resize_to_area(values, self.layout.map_area)

        colours = (
            _create_colour_scale(self.map_name, value_range)
            .to_rgba(resample(self.map_name))[..., :3]
            .astype(np.float32)
        )
        if not self.map_name.endswith(UNFADED_SUFFIXES):
            opacity = np.interp(resample("confidence"), CONFIDENCE_FADE_RANGE, (0, 1)).astype(np.float32)[..., None]
            colours = LOW_CONFIDENCE_GREY + opacity * (colours - LOW_CONFIDENCE_GREY)
        if SECTOR_MASK_NAME in self._grid_maps:
            colours = colours * resize_to_area(self._grid_maps[SECTOR_MASK_NAME], self.layout.map_area)[..., None]
        return convert_grey_to_rgb(1 + resample("bmode_db") / BMODE_RANGE_DB), colours.clip(0, 1)


def draw_strain(strain: StrainMaps, map_name: str | None = None) -> Image.Image:
    """Draw the B-mode image beside one map. The arguments are those of `StrainPanels`."""
    panels = StrainPanels(strain, map_name)
    caption = _format_caption(strain, panels.map_name)
    plot = PlotFigure(panels.width, panels.height, caption, strain.summary["warnings"])
    panels.draw_frame(plot, strain.maps, strain.summary["colour_range"][panels.map_name])
    return plot.render_image()


def _create_scan_converter(strain: StrainMaps) -> ScanConverter | None:
    """Return the converter for maps that are on a sector's samples and lines, and None for any others."""
    if "angle_deg" not in strain.maps:
        return None
    radius_mm = strain.summary["sector"]["radius_mm"]
    return ScanConverter.from_axes(radius_mm, strain.maps["depth_mm"], strain.maps["angle_deg"])


def _select_map(strain: StrainMaps, map_name: str | None) -> str:
    if not {"confidence", "bmode_db"} <= strain.maps.keys():
        raise InvalidInputError(
            "A plot needs confidence among the maps, and bmode=True. Give both, or leave maps out.",
            code="plot_maps_missing",
            field="maps",
        )
    available_names = list(strain.summary["colour_range"])
    if map_name is None:
        return "axial_strain" if "axial_strain" in available_names else available_names[0]
    if map_name not in available_names:
        raise InvalidInputError(
            f"name={map_name!r} cannot be drawn. The maps that can be drawn are: {', '.join(available_names)}.",
            code="unknown_map",
            field="name",
        )
    return map_name


def _compute_layout(depth_over_width: float, size_factor: float) -> Layout:
    aspect = float(np.clip(depth_over_width, *ASPECT_RANGE))
    if aspect < STACKED_BELOW_ASPECT:
        width = round(2 * size_factor * MAX_PANEL_WIDTH_PX)
        bmode_area = Rectangle(LEFT_MARGIN_PX, TOP_MARGIN_PX, width, round(width * aspect))
        map_top = bmode_area.top + bmode_area.height + TOP_MARGIN_PX
        return Layout(bmode_area, bmode_area._replace(top=map_top), is_stacked=True)

    width = round(size_factor * min(MAX_PANEL_WIDTH_PX, MAX_PANEL_HEIGHT_PX / aspect))
    bmode_area = Rectangle(LEFT_MARGIN_PX, TOP_MARGIN_PX, width, round(width * aspect))
    map_left = bmode_area.left + max(width + PANEL_GAP_PX, MIN_PANEL_PITCH_PX)
    return Layout(bmode_area, bmode_area._replace(left=map_left), is_stacked=False)


def _format_caption(strain: StrainMaps, map_name: str) -> str:
    mean_strain_percent = 100 * strain.summary["mean_axial_strain"]
    direction = "radial" if "sector" in strain.summary else "axial"
    caption = f"Mean {direction} strain {mean_strain_percent:z.2f} %, quality {strain.summary['quality']:.2f}."
    if "modulus" in map_name:
        caption = f"{caption} Static, linear elasticity in the image plane is assumed."
    return caption if map_name.endswith(UNFADED_SUFFIXES) else f"{caption} Grey: low confidence."


def _get_frame_axes(maps: Mapping[str, Float32], summary: Mapping[str, Any]) -> tuple[FrameAxis, FrameAxis]:
    """Return the lateral axis and the depth axis, in mm where the geometry is known."""
    if "depth_mm" in maps:
        lateral_limits_mm = maps["lateral_mm"][[0, -1]].tolist()
        depth_limits_mm = maps["depth_mm"][[0, -1]].tolist()
        return FrameAxis("Lateral (mm)", *lateral_limits_mm), FrameAxis("Depth (mm)", *depth_limits_mm)
    sample_count, line_count = summary.get("frame_shape", maps["bmode_db"].shape)
    return FrameAxis("Lateral (lines)", 0, line_count), FrameAxis("Depth (samples)", 0, sample_count)


def convert_to_sector_terms(title: str) -> str:
    """Return `title` with the names that its directions have in a sector."""
    for linear_term, sector_term in (("axial", "radial"), ("lateral", "tangential")):
        title = title.lower().replace(linear_term, sector_term)
    return title.capitalize()


def split_map_name(map_name: str) -> tuple[str, str]:
    """Return a map's title and unit: "axial_displacement_mm" gives "Axial displacement" and "mm"."""
    unit = UNITS.get(map_name.rpartition("_")[2], "")
    quantity = map_name.removesuffix(f"_{unit.lower()}")
    return quantity.replace("_", " ").capitalize(), unit


def _create_colour_scale(map_name: str, value_range: tuple[float, float]) -> ScalarMappable:
    """Return a linear scale, or for a modulus a logarithmic one."""
    norm = LogNorm(*value_range, clip=True) if "modulus" in map_name else Normalize(*value_range)
    return ScalarMappable(norm, COLOUR_MAP)


def _draw_colour_bar(
    plot: PlotFigure, area: Rectangle, map_name: str, value_range: tuple[float, float], unit: str
) -> None:
    unit_scale = 100 if unit == "%" else 1
    low, high = value_range
    axes = plot.add_axes(area)
    gradient = colormaps[COLOUR_MAP](np.linspace(1, 0, area.height)[:, None])
    show_image(axes, gradient, 1, 1)
    axes.images[0].set_transform(axes.transAxes)
    axes.images[0].set_extent((0, 1, 0, 1))
    if "modulus" in map_name:
        linear_locator = axes.yaxis.get_major_locator()
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > MIN_LOG_TICK_RATIO * low else linear_locator)
        axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylim(axes.yaxis.get_major_locator().nonsingular(unit_scale * low, unit_scale * high))
    axes.xaxis.set_major_locator(NullLocator())
    axes.tick_params("y", labelleft=False, labelright=True)
    axes.set_title(unit, loc="left", y=1, pad=12, **create_text_style(BODY_FONT_PX))

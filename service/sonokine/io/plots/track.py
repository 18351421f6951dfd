"""A tracked cine: the B-mode image and one map beside the regions' curves, as an image or as video frames."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D
from PIL import Image

from sonokine.core.arrays import Array, Float32
from sonokine.core.results import StrainMaps
from sonokine.io.plots.figure import (
    BOTTOM_MARGIN_PX,
    LEFT_MARGIN_PX,
    MUTED_COLOUR,
    SMALL_FONT_PX,
    TEXT_COLOUR,
    TOP_MARGIN_PX,
    PlotFigure,
    Rectangle,
)
from sonokine.io.plots.strain import StrainPanels, convert_to_sector_terms, split_map_name
from sonokine.io.plots.text import FONT_FAMILY

REGION_COLOURS = ("#d55e00", "#0072b2", "#cc79a7", "#009e73", "#e69f00", "#56b4e9")  # Okabe and Ito's palette
PANEL_SIZE_FACTOR = 0.7
CHART_WIDTH_PX = 360
MIN_CHART_HEIGHT_PX = 150
RIGHT_MARGIN_PX = 28
OUTLINE_POINTS_PER_SIDE = 16  # the sides of a window in a sector are arcs


def draw_track(track: StrainMaps, map_name: str | None = None) -> Image.Image:
    """Draw the reference frame's B-mode and the peak frame's map, beside the curves.

    Args:
        track: The result of tracking, whose maps must include `confidence` and `bmode_db`.
        map_name: The map to draw. By default it is axial strain, or else the first map.
    """
    return TrackPlot(track, map_name, "colour_range").plot.render_image()


def draw_track_frames(track: StrainMaps, map_name: str | None = None) -> Iterator[Array]:
    """Yield the image of `draw_track` for each frame, on one colour scale: RGB as uint8, shape (row, column, 3)."""
    return TrackPlot(track, map_name, "cine_colour_range").render_frames()


class TrackPlot:
    """The figure of a tracked cine, which initially shows the peak frame."""

    def __init__(self, track: StrainMaps, map_name: str | None, colour_range_key: str) -> None:
        summary = track.summary
        self._track = track
        self._panels = StrainPanels(track, map_name, PANEL_SIZE_FACTOR)
        self._value_range = summary[colour_range_key][self._panels.map_name]
        self._times = track.maps.get("time_s", np.array(summary["frames"]))
        chart_height = max(MIN_CHART_HEIGHT_PX, (self._panels.height - BOTTOM_MARGIN_PX) // 2 - TOP_MARGIN_PX)
        upper_area = Rectangle(self._panels.width + LEFT_MARGIN_PX, TOP_MARGIN_PX, CHART_WIDTH_PX, chart_height)
        lower_area = upper_area._replace(top=2 * TOP_MARGIN_PX + chart_height)
        self.plot = PlotFigure(
            width=upper_area.left + CHART_WIDTH_PX + RIGHT_MARGIN_PX,
            height=max(self._panels.height, lower_area.top + chart_height + BOTTOM_MARGIN_PX),
            caption=_format_caption(summary),
            warnings=summary["warnings"],
        )

        peak_index = summary["frames"].index(summary["peak_frame"])
        reference_bmode = track.maps["bmode_db"][summary["frames"].index(summary["reference_frame"])]
        peak_maps = self._get_frame_maps(peak_index) | {"bmode_db": reference_bmode}
        self._panel_axes = self._panels.draw_frame(self.plot, peak_maps, self._value_range)
        self._outlines = self._draw_outlines(self._panel_axes[1])
        upper_name, lower_name = _select_curve_names(summary, self._panels.map_name)
        upper_axes = self._draw_chart(upper_area, upper_name, x_label="")
        lower_axes = self._draw_chart(lower_area, lower_name, "Time (s)" if "time_s" in track.maps else "Frame")
        upper_axes.tick_params(labelbottom=False)
        if 1 < len(summary["curves"]) <= len(REGION_COLOURS):
            font = {"family": FONT_FAMILY, "size": SMALL_FONT_PX}
            upper_axes.legend(prop=font, labelcolor=TEXT_COLOUR, frameon=False, loc="best")
        self._cursors = [
            axes.axvline(self._times[peak_index], color=MUTED_COLOUR, linewidth=1) for axes in (upper_axes, lower_axes)
        ]

    def render_frames(self) -> Iterator[Array]:
        """Yield each frame's image. Only the panels and the cursors are drawn again."""
        canvas = FigureCanvasAgg(self.plot.figure)
        images = [axes.images[0] for axes in self._panel_axes]
        animated_artists = [*images, *self._outlines, *self._cursors]
        for artist in animated_artists:
            artist.set_animated(True)
        canvas.draw()
        background = canvas.copy_from_bbox(self.plot.figure.bbox)
        for index, time in enumerate(self._times):
            panel_colours = self._panels.colourize(self._get_frame_maps(index), self._value_range)
            for image, colours in zip(images, panel_colours, strict=True):
                image.set_data(np.round(255 * colours).astype(np.uint8))
            for cursor in self._cursors:
                cursor.set_xdata([time, time])
            canvas.restore_region(background)
            for artist in animated_artists:
                self.plot.figure.draw_artist(artist)
            yield np.array(canvas.buffer_rgba())[..., :3]

    def _get_frame_maps(self, index: int) -> dict[str, Float32]:
        return {name: values[index] for name, values in self._track.maps.items() if values.ndim == 3}

    def _draw_outlines(self, axes: Axes) -> list[Line2D]:
        summary = self._track.summary
        return [
            axes.plot(*_compute_outline(curve["region"], summary), color=_get_region_colour(index), linewidth=2)[0]
            for index, curve in enumerate(summary["curves"])
        ]

    def _draw_chart(self, area: Rectangle, name: str, x_label: str) -> Axes:
        summary = self._track.summary
        title, unit = split_map_name(name)
        axes = self.plot.add_axes(area, convert_to_sector_terms(title) if "sector" in summary else title, x_label, unit)
        is_lost = np.isin(summary["frames"], summary["lost_frames"])
        for index, curve in enumerate(summary["curves"]):
            values = np.where(is_lost, np.nan, curve[name]) * (100 if unit == "%" else 1)
            axes.plot(self._times, values, color=_get_region_colour(index), linewidth=2, label=f"Region {index}")
        axes.set_xlim(self._times[0], self._times[-1])
        return axes


def _get_region_colour(index: int) -> str:
    return REGION_COLOURS[index % len(REGION_COLOURS)]


def _select_curve_names(summary: Mapping[str, Any], map_name: str) -> tuple[str, str]:
    """Return the curve of the drawn map, and that of displacement, or else of strain, in the same direction."""
    direction = "lateral" if map_name.startswith("lateral") else "axial"
    prefix = f"{direction}_strain" if "displacement" in map_name else f"{direction}_displacement"
    return map_name, next(name for name in summary["curves"][0] if name.startswith(prefix))


def _compute_outline(region: list[int], summary: Mapping[str, Any]) -> tuple[Array, Array]:
    """Return the lateral positions and the depths of a window's outline, in the coordinates of the panels."""
    top, bottom, left, right = region
    arc_lines = np.linspace(left, right - 1, OUTLINE_POINTS_PER_SIDE)
    lines = np.concatenate([arc_lines, arc_lines[::-1], [left]])
    samples = np.repeat([top, bottom - 1, top], [OUTLINE_POINTS_PER_SIDE, OUTLINE_POINTS_PER_SIDE, 1])
    if sector := summary.get("sector"):
        angle_rad = np.radians((lines - (summary["frame_shape"][1] - 1) / 2) * sector["line_spacing_deg"])
        radius_mm = sector["radius_mm"] + samples * summary["sample_mm"]
        return radius_mm * np.sin(angle_rad), radius_mm * np.cos(angle_rad) - sector["radius_mm"]
    if summary["sample_mm"] and summary["pitch_mm"]:
        return lines * summary["pitch_mm"], samples * summary["sample_mm"]
    return lines, samples


def _format_caption(summary: Mapping[str, Any]) -> str:
    return (
        f"Totals from frame {summary['reference_frame']}, at its positions. The strain peaks in frame "
        f"{summary['peak_frame']}, with quality {summary['quality']:.2f}. Vertical line: the map's frame. "
        "Grey: low confidence."
    )

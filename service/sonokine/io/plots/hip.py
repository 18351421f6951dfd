"""A hip's image with Graf's lines, beside its measurements and the checklist."""

import base64
import io
import textwrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from matplotlib.patheffects import withStroke
from PIL import Image

from sonokine.core.arrays import Array, Box
from sonokine.core.hip import CHECKLIST_LABELS, HipMeasurements, Interval
from sonokine.io.plots.figure import (
    BODY_FONT_PX,
    BORDER_COLOUR,
    CHARACTER_WIDTH_PX,
    FOOTER_PADDING_PX,
    MUTED_COLOUR,
    SMALL_FONT_PX,
    TEXT_COLOUR,
    TITLE_FONT_PX,
    WARNING_COLOUR,
    PlotFigure,
    Rectangle,
    create_text_style,
)

LINE_COLOURS = {"baseline": "#ffd54a", "bony_roof": "#4fc3f7", "cartilage_roof": "#ff8a65"}
HEAD_COLOUR = "#81e6a5"
PASS_COLOUR = "#1b7f4b"
LINE_WIDTH_PX = 1.8
LANDMARK_SIZE_PX = 6
ANGLE_LABELS = {"bony_roof": "α", "cartilage_roof": "β"}
ANGLE_LABEL_OFFSET_PX = 14  # beyond the end of its line
HALO = [withStroke(linewidth=3, foreground="black")]

MARGIN_PX = FOOTER_PADDING_PX
IMAGE_SIDE_PX = 640
PANEL_WIDTH_PX = 330
PANEL_HEIGHT_PX = 560  # with the 3D metrics
PANEL_GAP_PX = 28
VALUE_FONT_PX = 20
ROW_HEIGHT_PX = 21
METRIC_HEIGHT_PX = 46
SECTION_GAP_PX = 14
INDENT_PX = 22


class _Metric(NamedTuple):
    label: str
    value: float | None
    interval: Interval | None
    unit: str
    colour: str


class _Panel:
    """Writes rows of text from the top of axes whose unit is the pixel."""

    def __init__(self, axes: Axes, area: Rectangle) -> None:
        self._axes = axes
        self._width = area.width
        self._y = TITLE_FONT_PX
        axes.set(xlim=(0, area.width), ylim=(area.height, 0))
        axes.set_axis_off()

    def add_heading(self, text: str, colour: str = TEXT_COLOUR) -> None:
        """Write one bold line."""
        self._axes.text(0, self._y, text, weight="bold", **create_text_style(TITLE_FONT_PX, colour))
        self._y += ROW_HEIGHT_PX + 2

    def add_paragraph(self, text: str, colour: str = MUTED_COLOUR) -> None:
        """Write wrapped text."""
        for line in textwrap.wrap(text, int(self._width / CHARACTER_WIDTH_PX)):
            self._axes.text(0, self._y, line, **create_text_style(BODY_FONT_PX, colour))
            self._y += ROW_HEIGHT_PX

    def add_rule(self) -> None:
        """Separate two sections."""
        self._axes.axhline(self._y - SECTION_GAP_PX / 2, color=BORDER_COLOUR, linewidth=0.8)
        self._y += SECTION_GAP_PX + 6

    def add_metric(self, metric: _Metric) -> None:
        """Write a value and its interval beside the colour of its line."""
        value = "–" if metric.value is None else f"{metric.value:.0f}{metric.unit}"
        detail = "not found"
        if metric.interval:
            detail = f"90 % interval: {metric.interval[0]:.0f} to {metric.interval[1]:.0f}{metric.unit}"
        self._axes.plot([3, 3], [self._y - 11, self._y + 17], color=metric.colour, linewidth=5)
        self._axes.text(INDENT_PX, self._y, metric.label, **create_text_style(TITLE_FONT_PX - 1))
        self._axes.text(INDENT_PX, self._y + 18, detail, **create_text_style(SMALL_FONT_PX, MUTED_COLOUR))
        self._axes.text(self._width, self._y + 11, value, ha="right", weight="bold", **create_text_style(VALUE_FONT_PX))
        self._y += METRIC_HEIGHT_PX

    def add_checklist_item(self, label: str, has_failed: bool) -> None:
        """Write a label with a tick or a cross."""
        mark_style = create_text_style(BODY_FONT_PX, WARNING_COLOUR if has_failed else PASS_COLOUR)
        label_style = create_text_style(BODY_FONT_PX, WARNING_COLOUR if has_failed else TEXT_COLOUR)
        self._axes.text(0, self._y, "✗" if has_failed else "✓", **mark_style)
        self._axes.text(INDENT_PX, self._y, label, **label_style)
        self._y += ROW_HEIGHT_PX


def draw_hip(hip: HipMeasurements) -> Image.Image:
    """Draw the measured image as it was uploaded, with square pixels; or, without one, say why nothing was measured."""
    if hip.image_png is None or hip.image_box is None:
        return _draw_reason(hip)
    top, bottom, left, right = hip.image_box
    size = np.array([(right - left) * hip.pixel_aspect_ratio, bottom - top])
    width, height = np.ceil(size * IMAGE_SIDE_PX / size.max()).astype(int).tolist()
    image_area = Rectangle(MARGIN_PX, MARGIN_PX, width, height)
    panel_area = Rectangle(MARGIN_PX + width + PANEL_GAP_PX, MARGIN_PX, PANEL_WIDTH_PX, PANEL_HEIGHT_PX)
    plot = PlotFigure(
        panel_area.left + PANEL_WIDTH_PX + MARGIN_PX,
        MARGIN_PX + SECTION_GAP_PX + max(height, PANEL_HEIGHT_PX),
        hip.notice,
        hip.warnings,
    )
    axes = plot.add_axes(image_area)
    _draw_image(axes, hip.image_png, hip.image_box, image_area)
    _draw_overlay(axes, hip)
    _draw_summary(_Panel(plot.add_axes(panel_area), panel_area), hip)
    return plot.render_image()


def _draw_reason(hip: HipMeasurements) -> Image.Image:
    area = Rectangle(MARGIN_PX, MARGIN_PX, IMAGE_SIDE_PX, 5 * ROW_HEIGHT_PX)
    other_warnings = [warning for warning in hip.warnings if warning != hip.reason]
    plot = PlotFigure(area.width + 2 * MARGIN_PX, area.top + area.height, hip.notice, other_warnings)
    panel = _Panel(plot.add_axes(area), area)
    panel.add_heading("Not measured", WARNING_COLOUR)
    panel.add_paragraph(hip.reason or "", TEXT_COLOUR)
    return plot.render_image()


def _draw_image(axes: Axes, image_png: str, box: Box, area: Rectangle) -> None:
    """Fill `axes` with the image, in the coordinates of the upload's pixels."""
    image = Image.open(io.BytesIO(base64.b64decode(image_png)))
    pixels = np.asarray(image.resize((area.width, area.height), Image.Resampling.BICUBIC).convert("RGB"))
    top, bottom, left, right = (side - 0.5 for side in box)
    axes.imshow(pixels, extent=(left, right, bottom, top), origin="upper", aspect="auto", interpolation="nearest")
    axes.autoscale(enable=False)
    axes.set_axis_off()


def _draw_overlay(axes: Axes, hip: HipMeasurements) -> None:
    if hip.head_radii_px:
        width, height = (2 * radius for radius in hip.head_radii_px)
        style: dict[str, Any] = {"fill": False, "color": HEAD_COLOUR, "linewidth": LINE_WIDTH_PX}
        axes.add_patch(Ellipse(hip.landmarks["head_centre"], width, height, **style))
    for name, ends in hip.lines.items():
        axes.plot(*np.transpose(ends), color=LINE_COLOURS[name], linewidth=LINE_WIDTH_PX, solid_capstyle="round")
        if name in ANGLE_LABELS:
            _label_line_end(axes, np.array(ends), ANGLE_LABELS[name], LINE_COLOURS[name])
    x, y = np.transpose(list(hip.landmarks.values()))
    axes.plot(x, y, "o", markersize=LANDMARK_SIZE_PX, markerfacecolor="white", markeredgecolor="black")


def _label_line_end(axes: Axes, ends: Array, label: str, colour: str) -> None:
    start_px, end_px = axes.transData.transform(ends)
    offset = ANGLE_LABEL_OFFSET_PX * (end_px - start_px) / np.linalg.norm(end_px - start_px)
    style = create_text_style(VALUE_FONT_PX, colour)
    style.update(ha="center", va="center", path_effects=HALO)
    axes.annotate(label, ends[1], xytext=offset, textcoords="offset pixels", **style)


def _list_metrics(hip: HipMeasurements) -> list[_Metric]:
    metrics = [
        _Metric("Alpha", hip.alpha_deg, hip.alpha_interval_deg, "°", LINE_COLOURS["bony_roof"]),
        _Metric("Beta", hip.beta_deg, hip.beta_interval_deg, "°", LINE_COLOURS["cartilage_roof"]),
        _Metric("Head coverage", hip.coverage_pct, hip.coverage_interval_pct, " %", HEAD_COLOUR),
    ]
    if hip.alpha_3d_deg is not None:
        metrics.append(_Metric("Alpha3D", hip.alpha_3d_deg, hip.alpha_3d_interval_deg, "°", BORDER_COLOUR))
        metrics.append(_Metric("FHC3D", hip.coverage_3d_pct, hip.coverage_3d_interval_pct, " %", BORDER_COLOUR))
    return metrics


def _draw_summary(panel: _Panel, hip: HipMeasurements) -> None:
    if hip.standard_plane:
        panel.add_heading("Standard plane", PASS_COLOUR)
    else:
        panel.add_heading("Not a standard plane", WARNING_COLOUR)
    frame = f"Frame {hip.standard_frame}, the best of {hip.frame_count}. " if hip.frame_count > 1 else ""
    panel.add_paragraph(f"{frame}Score {hip.plane_score:.2f}")
    panel.add_rule()
    for metric in _list_metrics(hip):
        panel.add_metric(metric)
    panel.add_rule()
    panel.add_heading(", ".join(hip.graf_types) or "No Graf type")
    panel.add_paragraph("Graf types that the intervals allow" if hip.graf_types else "A type needs a standard plane")
    panel.add_rule()
    for name, label in CHECKLIST_LABELS.items():
        panel.add_checklist_item(label, name in hip.plane_failures)

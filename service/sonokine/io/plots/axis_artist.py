"""Draws an axis of a plot, several times faster than Matplotlib's `Axis` does.

`Axis` builds five artists for every tick, which was most of the time of a PNG reply. Here it stays hidden, and only
supplies its locator, formatter, label and tick parameters.
"""

from typing import Any, NamedTuple, override

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis, XAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.transforms import Bbox, IdentityTransform

from sonokine.io.plots.text import TextStyle, draw_text, measure_text

TICK_LENGTH_PX = 4
TICK_LABEL_OFFSET_PX = 8  # from the border
AXIS_LABEL_GAP_PX = 9  # from the tick labels
LIMIT_TOLERANCE = 1e-9  # of the axis's range; keeps a tick that rounding puts just beyond a limit


class Label(NamedTuple):
    """Text, and the box of its capitals in pixels from the figure's bottom-left corner."""

    text: str
    box: Bbox
    style: TextStyle
    is_rotated: bool = False


class AxisArtist(Artist):
    """The ticks, tick labels, label and grid lines of `axis`, which this hides.

    Args:
        axis: The horizontal or vertical axis of the axes to which the artist is added.
        line_colour: The colour of the ticks.
        grid_colour: The colour of a line across the axes at each tick, or None for no lines.
        tick_style: The style of the tick labels.
        label_style: The style of the axis label.
    """

    zorder = 0  # below the data

    def __init__(
        self, axis: Axis, line_colour: str, grid_colour: str | None, tick_style: TextStyle, label_style: TextStyle
    ) -> None:
        super().__init__()
        self._grid_colour = grid_colour
        self._axis = axis
        self._is_horizontal = isinstance(axis, XAxis)
        self._line_colour = line_colour
        self._tick_style = tick_style
        self._label_style = label_style
        axis.set_visible(False)

    @property
    def _is_on_right(self) -> bool:
        return not self._is_horizontal and bool(self._axis.get_tick_params().get("labelright"))

    def _locate_ticks(self) -> dict[float, float]:
        """Return the position in pixels of each tick, by its value."""
        low, high = sorted(self._axis.get_view_interval())
        tolerance = LIMIT_TOLERANCE * (high - low)
        values = [value for value in self._axis.get_majorticklocs() if low - tolerance <= value <= high + tolerance]
        points = self._axis.axes.transData.transform(np.column_stack([values, values]))
        return dict(zip(values, points[:, 0 if self._is_horizontal else 1], strict=True))

    def list_labels(self) -> list[Label]:
        """Return the tick labels and the axis label, or none if the tick parameters hide the labels."""
        parameters = self._axis.get_tick_params()
        if not (parameters.get("labelbottom" if self._is_horizontal else "labelleft", True) or self._is_on_right):
            return []
        area = self._axis.axes.bbox
        labels = []
        for value, position in self._locate_ticks().items():
            text = self._axis.get_major_formatter()(value)
            width, height = measure_text(text, self._tick_style)
            if self._is_horizontal:
                corner = (position - width / 2, area.y0 - TICK_LABEL_OFFSET_PX - height)
            else:
                left = area.x1 + TICK_LABEL_OFFSET_PX if self._is_on_right else area.x0 - TICK_LABEL_OFFSET_PX - width
                corner = (left, position - height / 2)
            labels.append(Label(text, Bbox.from_bounds(*corner, width, height), self._tick_style))
        if text := self._axis.get_label_text():
            labels.append(self._locate_axis_label(text, Bbox.union([area, *(item.box for item in labels)])))
        return labels

    def _locate_axis_label(self, text: str, occupied: Bbox) -> Label:
        """Centre `text` beside the `occupied` box. On a short vertical axis it ends at the top, below the title."""
        area = self._axis.axes.bbox
        length, thickness = measure_text(text, self._label_style)
        if self._is_horizontal:
            corner = ((area.x0 + area.x1 - length) / 2, occupied.y0 - AXIS_LABEL_GAP_PX - thickness)
            return Label(text, Bbox.from_bounds(*corner, length, thickness), self._label_style)
        corner = (occupied.x0 - AXIS_LABEL_GAP_PX - thickness, min((area.y0 + area.y1 - length) / 2, area.y1 - length))
        return Label(text, Bbox.from_bounds(*corner, thickness, length), self._label_style, is_rotated=True)

    def _draw_lines(self, renderer: RendererBase, start: float, stop: float, colour: str) -> None:
        """Draw a line across the axis at each tick, between two coordinates in pixels."""
        vertices = [(position, end) for position in self._locate_ticks().values() for end in (start, stop)]
        points = np.reshape(vertices, (-1, 2))[:, :: 1 if self._is_horizontal else -1]
        context = renderer.new_gc()
        context.set_foreground(colour)
        path = Path(points, [Path.MOVETO, Path.LINETO] * (len(points) // 2))
        renderer.draw_path(context, path, IdentityTransform())

    @override
    def draw(self, renderer: Any) -> None:
        if not self._axis.axes.axison:
            return
        area = self._axis.axes.bbox
        start, stop = area.intervaly if self._is_horizontal else area.intervalx
        if self._grid_colour:
            self._draw_lines(renderer, start, stop, self._grid_colour)
        tick_start = stop if self._is_on_right else start - TICK_LENGTH_PX
        self._draw_lines(renderer, tick_start, tick_start + TICK_LENGTH_PX, self._line_colour)
        for text, box, style, is_rotated in self.list_labels():
            draw_text(renderer, box.x1 if is_rotated else box.x0, box.y0, text, style, is_rotated)

"""The figure that every plot is drawn on: axes positioned in pixels, above a footer with the caption and warnings.

Plots are drawn in threads, and inside programs that use Matplotlib themselves. So this package never imports pyplot
or changes `rcParams`, and it sets colours and fonts on each artist. Positions are explicit, because a layout engine
draws the figure an extra time.
"""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import IdentityTransform
from PIL import Image

from sonokine.core.arrays import Array, Float32
from sonokine.io.plots.axis_artist import AxisArtist
from sonokine.io.plots.text import FONT_FAMILY, PixelText, TextStyle

NOTICE = "sonokine: research software, not a medical device"

TEXT_COLOUR = "#1c2430"
MUTED_COLOUR = "#5b6573"
BORDER_COLOUR = "#b4bcc6"
GRID_COLOUR = "#e9ecf0"
WARNING_COLOUR = "#c62828"

DPI = 72  # One point is then one pixel.
TITLE_FONT_PX = 16
BODY_FONT_PX = 13
SMALL_FONT_PX = 12
TICK_LABEL_STYLE = TextStyle(SMALL_FONT_PX, MUTED_COLOUR)
AXIS_LABEL_STYLE = TextStyle(BODY_FONT_PX, TEXT_COLOUR)

# The space that an axes needs around it for its title, tick labels and axis labels.
TOP_MARGIN_PX = 44
LEFT_MARGIN_PX = 76
BOTTOM_MARGIN_PX = 52

MIN_FIGURE_WIDTH_PX = 640  # A caption fits on one line.
X_TICK_SPACING_PX = 56  # The least distance between ticks
Y_TICK_SPACING_PX = 42
FOOTER_PADDING_PX = 20
FOOTER_LINE_HEIGHT_PX = 20
CHARACTER_WIDTH_PX = 7.4  # A generous mean at BODY_FONT_PX, for wrapping


class Rectangle(NamedTuple):
    """An area in pixels, measured from the top-left corner of the plot."""

    left: int
    top: int
    width: int
    height: int


class FooterLine(NamedTuple):
    """One line of text below the axes."""

    text: str
    colour: str
    font_px: int = BODY_FONT_PX


class PlotFigure:
    """A Matplotlib figure that renders to a Pillow image."""

    def __init__(self, width: int, height: int, caption: str, warnings: Sequence[str]) -> None:
        """Create the figure and its footer.

        Args:
            width: The width in pixels of the axes and their margins. A narrow plot is centred in a wider figure.
            height: Their height in pixels. The footer is added below.
            caption: The first sentences of the footer.
            warnings: Sentences that follow the caption, each on its own lines.
        """
        self._width = max(width, MIN_FIGURE_WIDTH_PX)
        self._left_offset = (self._width - width) // 2
        footer_lines = _wrap_footer(caption, warnings, self._width)
        self._height = height + len(footer_lines) * FOOTER_LINE_HEIGHT_PX + FOOTER_PADDING_PX

        self.figure = Figure(figsize=(self._width / DPI, self._height / DPI), dpi=DPI, facecolor="white")
        self.figure.set_layout_engine("none")
        for line_number, line in enumerate(footer_lines, start=1):
            baseline = self._height - height - line_number * FOOTER_LINE_HEIGHT_PX
            style = create_text_style(line.font_px, line.colour)
            text = PixelText(FOOTER_PADDING_PX, baseline, line.text, transform=IdentityTransform(), **style)
            text.set_figure(self.figure)
            self.figure.texts.append(text)

    def add_axes(
        self, area: Rectangle, title: str = "", x_label: str = "", y_label: str = "", has_grid: bool = False
    ) -> Axes:
        """Add styled axes whose data fill `area`."""
        left = (self._left_offset + area.left) / self._width
        bottom = 1 - (area.top + area.height) / self._height
        axes = self.figure.add_axes((left, bottom, area.width / self._width, area.height / self._height))
        axes.set_facecolor("white")
        axes.spines[:].set_color(BORDER_COLOUR)
        grid_colour = GRID_COLOUR if has_grid else None
        for axis, interval_count in (
            (axes.xaxis, area.width // X_TICK_SPACING_PX),
            (axes.yaxis, area.height // Y_TICK_SPACING_PX),
        ):
            # Two ticks are needed to read a scale, but their labels would overlap on a very short axis.
            min_tick_count = 2 if interval_count else 1
            axis.set_major_locator(MaxNLocator(max(1, interval_count), steps=[1, 2, 5, 10], min_n_ticks=min_tick_count))
            axis.set_major_formatter("{x:g}")
            axes.add_artist(AxisArtist(axis, BORDER_COLOUR, grid_colour, TICK_LABEL_STYLE, AXIS_LABEL_STYLE))
        # An explicit `y` stops Matplotlib from measuring the whole axes to position the title.
        axes.set_title(title, y=1, pad=12, **create_text_style(TITLE_FONT_PX))
        axes.set_xlabel(x_label)
        axes.set_ylabel(y_label)
        return axes

    def render_image(self) -> Image.Image:
        """Draw the figure, and return it as an RGB image."""
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        return Image.frombytes("RGB", canvas.get_width_height(), canvas.buffer_rgba(), "raw", "RGBX")


def create_text_style(font_px: int, colour: str = TEXT_COLOUR) -> dict[str, Any]:
    """Return Matplotlib's keywords for literal text, in which "$" starts no formula."""
    return {"fontfamily": FONT_FAMILY, "fontsize": font_px, "color": colour, "parse_math": False, "usetex": False}


def resize_to_area(values: Array, area: Rectangle) -> Float32:
    """Resample a 2D array to one value for each pixel of `area`. Matplotlib is far slower at shrinking large arrays."""
    image = Image.fromarray(np.asarray(values, np.float32))
    return np.asarray(image.resize((area.width, area.height), Image.Resampling.BILINEAR))


def show_image(axes: Axes, colours: Array, x_extent: float, y_extent: float) -> None:
    """Fill `axes` with an image, whose coordinates start at 0 in the top-left corner.

    Args:
        axes: Axes of the image's size in pixels.
        colours: RGB or RGBA from 0 to 1, shape (row, column, channel).
        x_extent: The coordinate of the right edge.
        y_extent: The coordinate of the bottom edge.
    """
    pixels = np.round(255 * colours).astype(np.uint8)
    axes.imshow(pixels, extent=(0, x_extent, y_extent, 0), origin="upper", aspect="auto", interpolation="nearest")


def convert_grey_to_rgb(brightness: Array) -> Array:
    """Return `brightness`, shape (row, column), clipped to the range 0 to 1 and repeated in three channels."""
    return np.dstack([brightness.clip(0, 1)] * 3)


def _wrap_footer(caption: str, warnings: Sequence[str], figure_width: int) -> list[FooterLine]:
    column_count = int((figure_width - 2 * FOOTER_PADDING_PX) / CHARACTER_WIDTH_PX)
    lines = [FooterLine(text, TEXT_COLOUR) for text in textwrap.wrap(caption, column_count)]
    for warning in warnings:
        lines += [FooterLine(text, WARNING_COLOUR) for text in textwrap.wrap(f"Warning: {warning}", column_count)]
    return [*lines, FooterLine(NOTICE, MUTED_COLOUR, SMALL_FONT_PX)]

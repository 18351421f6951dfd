"""Draws single lines of text on a Matplotlib canvas with Pillow, which rasterises glyphs several times faster."""

from functools import cache
from typing import Any, NamedTuple, override

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text
from PIL import Image, ImageDraw, ImageFont

FONT_FAMILY = "DejaVu Sans"  # Matplotlib bundles it.


class TextStyle(NamedTuple):
    """The size and colour of text."""

    font_px: int
    colour: str


@cache
def _load_font(font_px: int) -> ImageFont.FreeTypeFont:
    path = findfont(FontProperties(family=[FONT_FAMILY], style="normal", weight="normal", stretch="normal"))
    return ImageFont.truetype(str(path), font_px, layout_engine=ImageFont.Layout.BASIC)


def measure_text(text: str, style: TextStyle) -> tuple[float, float]:
    """Return the length of `text` and the height of a capital, in pixels."""
    font = _load_font(style.font_px)
    return font.getlength(text), -font.getbbox("H", anchor="ls")[1]


def draw_text(
    renderer: RendererBase, x: float, y: float, text: str, style: TextStyle, is_rotated: bool = False
) -> None:
    """Draw `text` with its baseline starting at `x`, `y`: pixels from the bottom-left corner. Rotated text runs up."""
    font = _load_font(style.font_px)
    ascent, descent = font.getmetrics()
    opacity = Image.new("L", (round(font.getlength(text)) + 1, ascent + descent))
    ImageDraw.Draw(opacity).text((0, ascent), text, 255, font, anchor="ls")
    image = Image.new("RGB", opacity.size, style.colour)
    image.putalpha(opacity)
    pixels = np.asarray(image)[::-1]  # Matplotlib takes the bottom row first
    if is_rotated:
        renderer.draw_image(renderer.new_gc(), round(x) - ascent, round(y), np.rot90(pixels, -1))
    else:
        renderer.draw_image(renderer.new_gc(), round(x), round(y) - descent, pixels)


class PixelText(Text):
    """Left-aligned text whose position is in pixels, drawn by `draw_text`."""

    @override
    def draw(self, renderer: Any) -> None:
        style = TextStyle(round(float(self.get_fontsize())), str(self.get_color()))
        draw_text(renderer, *self.get_position(), self.get_text(), style)

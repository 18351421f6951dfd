"""Random lines of burned-in text over ultrasound images, from saturated to barely legible."""

import string
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform, sample_sign

# Matplotlib ships these, so every installation draws the same text.
FONT_NAMES = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSansMono-Bold"),
    *("DejaVuSerif", "DejaVuSerif-Bold", "STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic"),
)
ALPHABETS = (
    string.ascii_uppercase + "  ^,",
    string.ascii_lowercase + string.ascii_uppercase[::3] + "   .",
    string.digits + "/-: ",
    "АБВГДЕЖЗИКЛМНОПРСТУабвгдежиклмнпя ",
)
ALPHABET_PROBABILITIES = (0.4, 0.3, 0.25, 0.05)
FONT_SIZE_RANGE_PX = (8, 44)
CHARACTER_COUNT_RANGE = (3, 16)
# Of the text against the tissue behind it, in grey levels. Most text is faint, since that is what needs training.
FAINT_CONTRAST_RANGE = (7, 45)
MIN_LEGIBLE_CONTRAST = 4
BOX_MARGIN_PX = 2


@cache
def _load_font(name: str, size_px: int) -> ImageFont.FreeTypeFont:
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")
    return ImageFont.truetype(path, size_px, layout_engine=ImageFont.Layout.BASIC)


def _sample_opacity(rng: Rng, shape: tuple[int, ...]) -> Array:
    """Return the opacity of one line of text, from 0 to 1, which may extend beyond the image."""
    alphabet = ALPHABETS[rng.choice(len(ALPHABETS), p=ALPHABET_PROBABILITIES)]
    text = "".join(alphabet[index] for index in rng.integers(len(alphabet), size=rng.integers(*CHARACTER_COUNT_RANGE)))
    font = _load_font(FONT_NAMES[rng.integers(len(FONT_NAMES))], round(sample_log_uniform(rng, *FONT_SIZE_RANGE_PX)))
    row_count, column_count = shape
    canvas = Image.new("L", (column_count, row_count))
    draw = ImageDraw.Draw(canvas)
    draw.fontmode = "1" if sample_bernoulli(rng, 0.25) else "L"  # a scanner's bitmap font has no antialiasing
    x, y = (rng.uniform(0.1, 0.9, 2) * canvas.size).tolist()
    draw.text((x, y), text, MAX_GREY_LEVEL, font, anchor="mm")
    return np.asarray(canvas, np.float32) / MAX_GREY_LEVEL


def _sample_text_levels(rng: Rng, image: Array, tissue_level: float) -> Array | float:
    """Return the grey level that the text would have at each pixel: opaque, or translucent."""
    contrast = sample_sign(rng) * sample_log_uniform(rng, *FAINT_CONTRAST_RANGE)
    match rng.choice(["faint", "translucent", "black", "any"], p=[0.5, 0.2, 0.12, 0.18]):
        case "faint":
            return float(np.clip(tissue_level + contrast, 0, MAX_GREY_LEVEL))
        case "translucent":
            return (image + 1.5 * contrast).clip(0, MAX_GREY_LEVEL)
        case "black":
            return 0.0
        case _:
            return rng.uniform(0, MAX_GREY_LEVEL)


def draw_text_lines(rng: Rng, image: Array, line_count: int) -> tuple[Array, Array]:
    """Return `image`, float32 grey levels, with up to `line_count` lines of text; and the mask of their boxes."""
    boxes = np.zeros(image.shape, np.float32)
    for _ in range(line_count):
        opacity = _sample_opacity(rng, image.shape)
        is_stroke = opacity > 0.4
        if not is_stroke.any():
            continue
        change = opacity * (_sample_text_levels(rng, image, image[is_stroke].mean()) - image)
        if np.abs(change[is_stroke]).mean() < MIN_LEGIBLE_CONTRAST:
            continue
        image = image + change
        left, top, width, height = cv2.boundingRect(is_stroke.astype(np.uint8))
        margin = BOX_MARGIN_PX
        cv2.rectangle(boxes, (left - margin, top - margin), (left + width + margin, top + height + margin), 1, -1)
    return image, boxes

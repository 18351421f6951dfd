"""Random changes of an image's appearance: other presets and gains, and a scanner's screen around it.

Images are float32 of shape (row, column), from 0 to 1.
"""

import string

import cv2
import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform

OVERLAY_OVERSAMPLING = 3  # a screen's graphics are drawn this much larger, as they are before an image is reduced
TEXT_CHARACTERS = list(string.ascii_uppercase + string.digits + "aeimnorst   ./:%")


def sample_smooth_field(rng: Rng, shape: tuple[int, ...], cell_counts: tuple[int, int]) -> Array:
    """Return a float32 field of about unit variance, interpolated from `cell_counts` rows and columns of noise."""
    return cv2.resize(rng.standard_normal(cell_counts, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def _vary_resolution(rng: Rng, image: Array) -> Array:
    if sample_bernoulli(rng, 0.35):  # side lobes spread bright echoes across the beams
        spread = cv2.GaussianBlur(image, (0, 1), rng.uniform(1, 4))
        image = np.maximum(image, rng.uniform(0.7, 1) * spread)
    if sample_bernoulli(rng, 0.3):
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.3), sigmaY=rng.uniform(0.3, 0.7))
    if sample_bernoulli(rng, 0.3):
        image = image + rng.uniform(0.3, 1.5) * (image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 2.5)))
    return image


def _vary_gain(rng: Rng, image: Array) -> Array:
    log_gain = rng.normal(0, 0.17) + rng.uniform(0, 0.25) * sample_smooth_field(rng, image.shape, (4, 3))
    if sample_bernoulli(rng, 0.5):  # small patches that return weak or strong echoes
        log_gain += rng.uniform(0, 0.22) * sample_smooth_field(rng, image.shape, (12, 12))
    if sample_bernoulli(rng, 0.2):  # uneven contact
        log_gain -= rng.uniform(0, 0.4) * np.maximum(sample_smooth_field(rng, image.shape, (1, 9)), 0)
    return image * np.exp(log_gain)


def _add_haze(rng: Rng, image: Array) -> Array:
    """Add clutter, which fills shadows and cartilage and leaves bright echoes alone."""
    level = rng.uniform(0.03, 0.28) * (1 + 0.35 * sample_smooth_field(rng, image.shape, (3, 4)))
    grain = sample_smooth_field(rng, image.shape, (len(image), int(len(image) / rng.uniform(1, 4))))
    haze = level * (1 + rng.uniform(0.03, 0.25) * grain)
    return np.sqrt(image * image + haze * haze)


def vary_appearance(rng: Rng, image: Array) -> Array:
    """Return `image` as another scanner, preset or gain might show it."""
    image = _vary_resolution(rng, image)
    if sample_bernoulli(rng, 0.4):
        image = _add_haze(rng, image)
    image = _vary_gain(rng, image)
    if sample_bernoulli(rng, 0.15):  # a wide dynamic range
        image = image + rng.uniform(0.2, 0.55) * (image.mean() - image)
    black_level = rng.uniform(-0.04, 0.12) if sample_bernoulli(rng, 0.5) else 0
    image = np.clip((image - black_level) / (1 - black_level), 1e-4, 1) ** sample_log_uniform(rng, 0.72, 1.4)
    if sample_bernoulli(rng, 0.3):
        image = image + rng.uniform(0, 0.035) * rng.standard_normal(image.shape, np.float32)
    return image


def _sample_point(rng: Rng, canvas: Array) -> tuple[int, int]:
    return int(rng.integers(canvas.shape[1])), int(rng.integers(canvas.shape[0]))


def _draw_text_block(rng: Rng, canvas: Array, level: int) -> None:
    x, y = _sample_point(rng, canvas)
    font_scale = sample_log_uniform(rng, 0.3, 0.9)
    for line_index in range(rng.integers(1, 7)):
        text = "".join(rng.choice(TEXT_CHARACTERS, rng.integers(2, 14)))
        origin = (x, y + round(line_index * 36 * font_scale))
        cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, font_scale, level, int(rng.integers(1, 3)))


def _draw_ruler(rng: Rng, canvas: Array, level: int) -> None:
    ruler = canvas if sample_bernoulli(rng, 0.7) else canvas.T
    x, _ = _sample_point(rng, ruler)
    spacing = int(rng.integers(8, 50))
    for tick_row in range(rng.integers(1, 4)):
        ruler[tick_row::spacing, x : x + int(rng.integers(3, 9))] = level


def _draw_grey_bar(rng: Rng, canvas: Array, level: int) -> None:
    x, y = _sample_point(rng, canvas)
    region = canvas[y : y + int(rng.integers(60, 200)), x : x + int(rng.integers(5, 16))]
    region[:] = np.linspace(level, 0, len(region))[:, None]


def _draw_measurement(rng: Rng, canvas: Array, level: int) -> None:
    """Draw a line between two calipers, or a circle."""
    start = _sample_point(rng, canvas)
    end = _sample_point(rng, canvas)
    if sample_bernoulli(rng, 0.25):
        cv2.circle(canvas, start, int(rng.integers(8, 80)), level)
        return
    cv2.line(canvas, start, end, level, int(rng.integers(1, 3)))
    for point in (start, end):
        cv2.drawMarker(canvas, point, level, cv2.MARKER_CROSS, 12, 2)


def draw_screen_graphics(rng: Rng, image: Array) -> Array:
    """Return `image` with text, rulers, grey bars and calipers anywhere on it."""
    canvas = np.zeros([OVERLAY_OVERSAMPLING * side for side in image.shape], np.uint8)
    painters = (_draw_text_block, _draw_text_block, _draw_ruler, _draw_grey_bar, _draw_measurement)
    for painter_index in rng.integers(len(painters), size=rng.integers(1, 7)):
        painters[painter_index](rng, canvas, int(rng.integers(140, 256)))
    opacity = cv2.resize(canvas, image.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    return image + (1 - image) * opacity


def sample_screen_background(rng: Rng, shape: tuple[int, ...]) -> Array:
    """Return what surrounds the scanned region: usually black, and sometimes a grey or white panel."""
    background = np.zeros(shape, np.float32)
    if sample_bernoulli(rng, 0.25):
        background[: rng.integers(2 * shape[0]), : rng.integers(2 * shape[1])] = rng.random() ** 2
    return background

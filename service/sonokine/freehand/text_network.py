"""Find lines of text in one image with a small network, which also sees text that is too faint for an edge detector.

The graph maps `features`, the result of `compute_text_features`, to `text`: for each cell of CELL_SIDE pixels, the
probability that it lies in a line of text.
"""

from functools import cache

import cv2
import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array, Float32
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine.inference.replay import Session
from sonokine.inference.session import open_session

TEXT_GRAPH_PATH = BUNDLED_MODEL_DIRECTORY / "graphs" / "text.onnx"
INPUT_NAME = "features"
OUTPUT_NAME = "text"
FEATURE_COUNT = 2
CELL_SIDE = 8

DETAIL_WINDOW = (7, 7)
CONTRAST_WINDOW = (15, 15)
CONTRAST_FLOOR = 1.5  # grey levels; keeps rounding and compression noise small

MIN_PEAK_PROBABILITY = 0.85
MIN_LINE_PROBABILITY = 0.25  # a line extends over the cells above this that are connected to its peak


def compute_text_features(image: Array) -> Float32:
    """Return the grey levels of `image`, 0 to 255, and its detail over the local contrast: (2, row, column)."""
    levels = image.astype(np.float32)
    detail = levels - cv2.blur(levels, DETAIL_WINDOW)
    detail /= cv2.blur(np.abs(detail), CONTRAST_WINDOW) + CONTRAST_FLOOR
    return np.stack([4 * np.sqrt(levels / MAX_GREY_LEVEL) - 2, detail])


@cache
def _load_session() -> Session:
    """The session has no threads of its own, so it also works in a forked process."""
    return open_session(TEXT_GRAPH_PATH, thread_count=1, cuda=False)


def find_text_lines(image: Array, min_peak_probability: float = MIN_PEAK_PROBABILITY) -> Array:
    """Return a Boolean mask of the lines of text, in any orientation, in `image`: grey levels, shape (row, column)."""
    row_count, column_count = image.shape
    padded = np.pad(image, ((0, -row_count % CELL_SIDE), (0, -column_count % CELL_SIDE)), "edge")
    [output] = _load_session().run([OUTPUT_NAME], {INPUT_NAME: compute_text_features(padded)[None]})
    probabilities = output[0, 0]
    _, labels = cv2.connectedComponents((probabilities > MIN_LINE_PROBABILITY).astype(np.uint8))
    is_text = np.isin(labels, labels[probabilities > min_peak_probability])
    return is_text.repeat(CELL_SIDE, axis=0).repeat(CELL_SIDE, axis=1)[:row_count, :column_count]

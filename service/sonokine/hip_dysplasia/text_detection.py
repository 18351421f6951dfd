"""Find burned-in text and marks in a single frame, which has no motion to tell them from tissue."""

import cv2
import numpy as np

from sonokine.core.arrays import Array
from sonokine.freehand.preprocessing import orient_probe_to_top
from sonokine.freehand.text_network import find_text_lines
from sonokine.freehand.text_removal import find_frame_text

# In head diameters.
BLOCK_MARGINS = (0.03, 0.15)  # rows, columns: a line's first and last glyphs may be too faint to be found
MAX_BLOCK_GAP = 0.3  # along a line of text


def find_text_blocks(image: Array, colour_mask: Array, head_diameter_px: float, probe_side: str) -> Array:
    """Return solid blocks that cover the text and the coloured marks in `image`: Boolean, shape (row, column).

    Args:
        image: Grey levels, uint8, shape (row, column), with square pixels, in the orientation of the screen.
        colour_mask: The pixels that were coloured, Boolean, of the same shape.
        head_diameter_px: The femoral head's diameter, which sets the size of the blocks.
        probe_side: The side of `image` at which the probe is.
    """
    block_kernel = np.ones([2 * round(margin * head_diameter_px) + 1 for margin in BLOCK_MARGINS], np.uint8)
    blocks = cv2.dilate((find_text_lines(image) | colour_mask).astype(np.uint8), block_kernel)
    # The edge detector also finds calipers and ruler marks. It needs the beam along the columns.
    beam_image = np.ascontiguousarray(orient_probe_to_top(image, probe_side))
    orient_probe_to_top(blocks, probe_side)[find_frame_text(beam_image)] = 1
    gap_kernel = np.ones((1, round(MAX_BLOCK_GAP * head_diameter_px) | 1), np.uint8)
    return cv2.morphologyEx(blocks, cv2.MORPH_CLOSE, gap_kernel) > 0

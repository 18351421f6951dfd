"""The image that a reply may hold: the surroundings of the joint, without burned-in text.

A still has no motion that tells text from tissue, so three defences are combined. The crop drops the screen's
margins. Blocks cover lines of text, and whatever has sharp edges or colour. A median filter then erases the strokes
that are too thin and faint to be detected.
"""

from typing import NamedTuple

import cv2
import numpy as np

from sonokine.core.arrays import Array, Box
from sonokine.core.sweep import Sweep
from sonokine.freehand.preprocessing import remove_region_text
from sonokine.freehand.region_detection import Region
from sonokine.hip_dysplasia.fitting import Sphere
from sonokine.hip_dysplasia.orientation import UprightFrames
from sonokine.hip_dysplasia.text_detection import find_text_blocks

# The top-left and bottom-right corners, in head radii from the head's centre. A wider crop would reach the margins.
CROP_CORNERS = np.array([[-3.4, -2.6], [2.3, 2.4]])
MAX_HEAD_DIAMETER_PX = 208  # a larger image is reduced, which also sharpens the edges of large glyphs
MEDIAN_SIDE = 0.02  # head diameters; a bone's echo is at least twice as thick
MIN_MEDIAN_SIDE_PX = 3
SWEEP_SAMPLE_COUNT = 12  # the frames whose motion exposes static text


class JointImage(NamedTuple):
    """Grey levels as uint8, shape (row, column), in the upload's orientation, and the box of it that they span."""

    pixels: Array
    box: Box


def extract_joint_image(
    sweep: Sweep, upright: UprightFrames, frame_index: int, head: Sphere, region: Region | None
) -> JointImage:
    """Return the surroundings of `head` in one frame, with square pixels.

    Args:
        sweep: The uploaded frames.
        upright: Their upright view, to which `head` refers.
        frame_index: The frame.
        head: The femoral head.
        region: The ultrasound region of a sweep, if it was detected.
    """
    box = upright.convert_box_to_upload(upright.compute_box(head.centre + CROP_CORNERS * head.radius))
    top, bottom, left, right = box
    window = np.s_[top:bottom, left:right]
    extent = (right - left, bottom - top) / upright.upload_scales
    diameter_px = min(2 * head.radius * upright.upload_scales.max(), MAX_HEAD_DIAMETER_PX)
    size = np.ceil(extent * diameter_px / (2 * head.radius)).astype(int).tolist()

    def resize_window(image: Array) -> Array:
        return cv2.resize(image[window], size, interpolation=cv2.INTER_AREA)

    pixels = resize_window(sweep.frames[frame_index])
    is_coloured = np.zeros(pixels.shape, bool)
    if sweep.colour_mask is not None:
        is_coloured = resize_window(sweep.colour_mask.astype(np.float32)) > 0
    is_text = find_text_blocks(pixels, is_coloured, diameter_px, upright.sides.probe_side)
    if region and region.moving.any():
        is_text |= resize_window(_find_static_text(sweep, frame_index, region, upright.sides.probe_side)) > 0
    median_side = max(MIN_MEDIAN_SIDE_PX, int(MEDIAN_SIDE * diameter_px) | 1)
    return JointImage(cv2.medianBlur(pixels, median_side) * ~is_text, box)


def _find_static_text(sweep: Sweep, frame_index: int, region: Region, probe_side: str) -> Array:
    """Return 1 where a volume would blank a frame that is not black, and else 0; float32, shape (row, column)."""
    indices = np.unique(np.linspace(0, len(sweep.frames) - 1, SWEEP_SAMPLE_COUNT).astype(int))
    frames = [region.crop_images(sweep.frames[index]) for index in (frame_index, *indices)]
    is_blanked = np.ones(sweep.frames.shape[1:], np.float32)
    region.crop_images(is_blanked)[:] = next(remove_region_text(frames, region, probe_side)) != frames[0]
    return is_blanked

"""Simulated hips with their truth, and overlays to burn into them."""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES, LANDMARK_STRIDE, MASK_NAMES, SCORE_NAMES
from sonokine.hip_dysplasia.segmentation import Segmentation
from sonokine_training.simulation.hip_examination import simulate_hip_still

UNSEEN_SEED = 2**32 + 5  # training uses smaller seeds
HEAT_MAP_SD_CELLS = 1.5


@cache
def get_still(index):
    return simulate_hip_still(UNSEEN_SEED, index)


def list_standard_stills(count):
    """Return the first `count` stills that show the standard plane of a centred hip."""
    stills = (get_still(index) for index in range(100 * count))
    standard_stills = (still for still in stills if still.section.is_standard and not still.section.shape.is_decentred)
    return [next(standard_stills) for _ in range(count)]


def create_true_segmentation(section):
    """Return what a perfect network would give for `section`."""
    masks = [cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.7) for mask in section.compute_masks()]
    rows, columns = np.indices(np.array(section.image_shape) // LANDMARK_STRIDE)
    cells = (np.nan_to_num(section.locate_landmarks(), nan=-100) - (LANDMARK_STRIDE - 1) / 2) / LANDMARK_STRIDE
    heat_maps = [np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * HEAT_MAP_SD_CELLS**2)) for x, y in cells]
    return Segmentation(
        masks=dict(zip(MASK_NAMES, masks, strict=True)),
        heat_maps=dict(zip(LANDMARK_NAMES, heat_maps, strict=True)),
        scores=dict.fromkeys(SCORE_NAMES, 1.0),
        orientation=np.eye(8, dtype=np.float32)[0],
        plane_offset=0.0,
        origin=np.zeros(2),
        spacing=np.ones(2),
    )


def draw_name(shape, position, height_px):
    """Return the opacity, from 0 to 1, of a patient's name whose top-left corner is at `position` (x, y)."""
    image = Image.new("L", shape[::-1])
    ImageDraw.Draw(image).text(position, "DOE^JANE 2026", fill=255, font=ImageFont.load_default(height_px))
    return np.asarray(image) / 255

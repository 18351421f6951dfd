import cv2
import numpy as np
import pytest

from hip_support import draw_name, get_still
from sonokine.hip_dysplasia.text_detection import find_text_blocks

HEAD_DIAMETER_PX = 130


@pytest.fixture(scope="module")
def image():
    return cv2.resize(get_still(0).image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)


def find_blocks(image, probe_side="top", colour_mask=None):
    colour_mask = np.zeros(image.shape, bool) if colour_mask is None else colour_mask
    return find_text_blocks(image, colour_mask, HEAD_DIAMETER_PX, probe_side)


def test_tissue_is_kept():
    blanked_fractions = [find_blocks(get_still(index).image).mean() for index in range(10)]
    assert np.median(blanked_fractions) == 0
    assert max(blanked_fractions) < 0.1


@pytest.mark.parametrize("probe_side", ["top", "left"])
@pytest.mark.parametrize(("height_px", "contrast"), [(11, 120), (16, 200), (30, 120), (30, 35), (30, -35)])
def test_text_over_tissue_is_covered(image, probe_side, height_px, contrast):
    screen = np.rot90(image, 1 if probe_side == "left" else 0).clip(40)
    strokes = draw_name(screen.shape, (40, 170), height_px)
    blocks = find_blocks((screen + contrast * strokes).clip(0, 255).astype(np.uint8), probe_side)
    assert blocks[strokes > 0.5].all()
    assert blocks.mean() < 0.3


@pytest.mark.parametrize("quarter_turns", [0, 1])
@pytest.mark.parametrize("height_px", [12, 20, 32])
@pytest.mark.parametrize("level_offset", [-20, 0, 20])
def test_opaque_text_near_the_level_of_the_tissue_is_covered(image, quarter_turns, height_px, level_offset):
    strokes = draw_name(image.shape, (40, 60), height_px)
    level = np.average(image, weights=strokes) + level_offset
    screen = (image + strokes * (level - image)).round().astype(np.uint8)
    blocks = find_blocks(np.rot90(screen, quarter_turns).copy(), "left" if quarter_turns else "top")
    assert np.rot90(blocks, -quarter_turns)[strokes > 0.5].mean() > 0.95


def test_black_text_on_dark_tissue_is_covered(image):
    strokes = draw_name(image.shape, (40, 60), 18)
    assert find_blocks((image / 6 * (1 - strokes)).round().astype(np.uint8))[strokes > 0.5].all()


def test_coloured_mark_is_covered_although_it_has_no_grey_contrast(image):
    strokes = draw_name(image.shape, (40, 170), 14) > 0.5
    assert find_blocks(image, colour_mask=strokes)[strokes].all()

"""Removal of text that is drawn over speckle at a known position."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from freehand_support import create_speckle_sweep
from sonokine.freehand.preprocessing import remove_region_text
from sonokine.freehand.region_detection import find_region
from sonokine.freehand.text_removal import remove_text

FRAME_COUNT = 40
NAME = "Doe, Jane"


def draw_texts(frames, texts, grey_level=255, opacity=1.0, font_size=14):
    """Return `frames` with one antialiased text on each, and the mask of the strokes in each."""
    coverages = []
    for text in texts:
        image = Image.new("L", frames.shape[:0:-1])
        ImageDraw.Draw(image).text((30, 70), text, fill=255, font=ImageFont.load_default(font_size))
        coverages.append(np.asarray(image) / 255)
    alpha = opacity * np.array(coverages)
    return (alpha * grey_level + (1 - alpha) * frames).round().astype(np.uint8), alpha > 0


def remove_text_from_sweep(frames):
    region = find_region(frames)
    assert region.moving.shape == frames.shape[1:]
    return np.array(list(remove_text(list(frames), region.outline, region.moving)))


def assert_only_text_removed(frames, stroke_masks):
    output_frames = remove_text_from_sweep(frames)
    assert not output_frames[stroke_masks].any()
    is_far = ndimage.distance_transform_edt(~stroke_masks.any(axis=0)) > 20
    np.testing.assert_array_equal(output_frames[:, is_far], frames[:, is_far])


@pytest.mark.parametrize(
    ("grey_level", "opacity"), [(255, 1), (0, 1), (128, 1), (255, 0.3)], ids=["white", "black", "grey", "translucent"]
)
def test_static_text_is_removed(grey_level, opacity):
    assert_only_text_removed(*draw_texts(create_speckle_sweep(FRAME_COUNT), [NAME] * FRAME_COUNT, grey_level, opacity))


@pytest.mark.parametrize("shown_indices", [[17], range(0, 40, 2), range(30, 40), range(1, 40)])
def test_text_in_some_frames_is_removed(shown_indices):
    texts = [NAME if index in shown_indices else "" for index in range(FRAME_COUNT)]
    assert_only_text_removed(*draw_texts(create_speckle_sweep(FRAME_COUNT), texts))


@pytest.mark.parametrize("grey_level", [255, 0])
@pytest.mark.parametrize("text_format", ["{}", "12:07:{:02}"], ids=["counter", "clock"])
def test_changing_text_is_removed(text_format, grey_level):
    texts = [text_format.format(index) for index in range(FRAME_COUNT)]
    assert_only_text_removed(*draw_texts(create_speckle_sweep(FRAME_COUNT), texts, grey_level))


def test_text_in_an_enlarged_recording_is_removed():
    frames, stroke_masks = draw_texts(create_speckle_sweep(8), [NAME] * 8)
    output_frames = remove_text_from_sweep(ndimage.zoom(frames, (1, 4, 4), order=1))
    assert not output_frames[:, 2::4, 2::4][stroke_masks].any()
    assert output_frames[:, :200].all()


def test_saturated_echo_is_kept():
    frames = create_speckle_sweep(FRAME_COUNT)
    rows, columns = np.indices(frames.shape[1:])
    echo = 400 * np.exp(-0.5 * ((rows - 60 - (columns - 76) ** 2 / 300) / 1.5) ** 2 - ((columns - 76) / 50) ** 6)
    echo_frames = (frames + echo).clip(0, 255).astype(np.uint8)
    assert (echo_frames == 255).all(axis=0).sum() > 200
    np.testing.assert_array_equal(remove_text_from_sweep(echo_frames), echo_frames)


def test_speckle_of_a_paused_probe_is_kept():
    frames = create_speckle_sweep()[np.r_[:10, [10] * 40, 10:20]]
    np.testing.assert_array_equal(remove_text_from_sweep(frames), frames)


def test_black_text_on_dark_tissue_is_removed():
    frames = create_speckle_sweep(FRAME_COUNT)
    frames[:, 45:] //= 10
    annotated_frames, stroke_masks = draw_texts(frames, [NAME] * FRAME_COUNT, grey_level=0)
    assert_only_text_removed(annotated_frames, stroke_masks)


def test_grey_text_in_four_frames_is_removed():
    assert_only_text_removed(*draw_texts(create_speckle_sweep(FRAME_COUNT)[::10], [NAME] * 4, grey_level=128))


@pytest.mark.parametrize("grey_level", [0, 255])
def test_barely_visible_text_is_removed(grey_level):
    texts = [NAME] * FRAME_COUNT
    assert_only_text_removed(*draw_texts(create_speckle_sweep(FRAME_COUNT), texts, grey_level, opacity=0.12))


def test_tissue_beside_a_doppler_box_is_kept():
    frames = create_speckle_sweep(FRAME_COUNT)
    frames[:, 30:130, [40, 110]] = 255
    np.testing.assert_array_equal(remove_text_from_sweep(frames), frames)


@pytest.mark.parametrize(("probe_side", "quarter_turns"), [("left", 1), ("right", -1)])
def test_removal_in_the_stored_orientation_matches_the_upright_one(probe_side, quarter_turns):
    frames, _ = draw_texts(create_speckle_sweep(), [NAME] * 20)
    stored_frames = np.rot90(frames, quarter_turns, axes=(1, 2)).copy()
    output_frames = list(remove_region_text(list(stored_frames), find_region(stored_frames), probe_side))
    region = find_region(frames)
    expected = list(remove_text(list(frames), region.outline, region.moving, probe_side))
    np.testing.assert_array_equal(np.rot90(output_frames, -quarter_turns, axes=(1, 2)), expected)


def test_large_text_along_the_beam_is_removed():
    stored_frames = np.rot90(create_speckle_sweep(), axes=(1, 2))
    frames, stroke_masks = draw_texts(stored_frames, ["HILL"] * 20, opacity=0.5, font_size=32)
    output_frames = np.array(list(remove_region_text(list(frames), find_region(frames), "left")))
    assert not output_frames[stroke_masks].any()

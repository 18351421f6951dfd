"""Detection of the ultrasound region, on speckle at a known position in a screen."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freehand_support import FRAME_SHAPE, create_speckle_sweep, draw_scanner_screen
from sonokine.freehand.region_detection import Region, find_region

SCREEN_BOX = (40, 200, 70, 222)


def draw_text(text, origin):
    return cv2.putText(np.zeros(FRAME_SHAPE, np.uint8), text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255) > 0


@given(st.tuples(*[st.integers(0, 60)] * 4))
def test_black_borders_are_excluded_exactly(borders):
    top, bottom, left, right = borders
    region = find_region(np.pad(create_speckle_sweep(), ((0, 0), (top, bottom), (left, right))))
    assert region.box == (top, top + 160, left, left + 152)


def test_name_counter_ruler_and_grey_scale_are_excluded():
    frames = create_speckle_sweep()
    screens = draw_scanner_screen(frames)
    region = find_region(screens)
    assert region.box == SCREEN_BOX
    np.testing.assert_array_equal(region.crop_images(screens), frames)


def test_static_cine_has_no_region():
    assert find_region(draw_scanner_screen(create_speckle_sweep())[[0] * 10]) is None


def test_repeated_frames_do_not_change_the_region():
    screens = draw_scanner_screen(create_speckle_sweep())
    np.testing.assert_array_equal(find_region(screens.repeat(3, axis=0)).moving, find_region(screens).moving)


def test_moving_pixels_match_a_sector():
    rows, columns = np.indices(FRAME_SHAPE)
    sector = (np.abs(columns - 76) < 10 + 0.4 * rows) & (np.hypot(rows, columns - 76) < 155)
    region = find_region(create_speckle_sweep() * sector)
    assert region.moving.sum() == pytest.approx(sector.sum(), rel=0.005)
    assert (region.moving == region.crop_images(sector)).mean() > 0.995


def test_dark_band_does_not_split_the_region():
    frames = create_speckle_sweep()
    frames[:, 110:145] = 0
    region = find_region(draw_scanner_screen(frames))
    assert region.box == SCREEN_BOX
    assert not region.moving[110:145].any()


@pytest.mark.parametrize(("static_rows", "expected_top"), [(15, 40), (50, 90)])
def test_static_near_field_is_included_only_if_it_is_thin(static_rows, expected_top):
    frames = create_speckle_sweep()
    frames[:, :static_rows] = 90
    assert find_region(draw_scanner_screen(frames)).box == (expected_top, 200, 70, 222)


def test_search_area_offsets_the_region_or_becomes_it():
    screens = draw_scanner_screen(create_speckle_sweep())
    area = Region.create_empty((30, 60, 100, 100))
    assert find_region(screens, area).box == (40, 130, 70, 160)
    region = find_region(screens, area, keep_bounds=True)
    assert region.box == area.box
    assert not region.moving[:10].any()
    assert region.moving[11:, 11:].all()


def test_text_over_the_image_is_not_moving():
    frames = create_speckle_sweep() // 2
    text = draw_text("DOE", (55, 110))
    frames[:, text] = 255
    moving = find_region(frames).moving
    assert not moving[text].any()
    assert moving[:80].all()


def test_static_shadow_is_not_moving_but_stays_in_the_outline():
    frames = create_speckle_sweep()
    frames[:, 50:100, 50:100] = 5
    region = find_region(frames)
    assert not region.moving[51:99, 51:99].any()
    assert region.outline.all()


@pytest.mark.parametrize(("noise_sd", "border_level"), [(1, 0), (1, 16), (3, 16)])
@pytest.mark.parametrize("is_tissue_noisy", [False, True])
def test_frame_grabber_noise_is_not_moving(noise_sd, border_level, is_tissue_noisy):
    frames = np.maximum(draw_scanner_screen(create_speckle_sweep() // 4 + 30), border_level)
    expected = find_region(frames)
    noise = np.random.default_rng(0).normal(0, noise_sd, frames.shape)
    expected.crop_images(noise)[:] *= is_tissue_noisy
    region = find_region((frames + noise).round().clip(0, 255).astype(np.uint8))
    assert region.box == expected.box == SCREEN_BOX
    assert region.moving.mean() > 0.99


def test_correlated_noise_in_a_border_is_not_moving():
    frames = np.pad(create_speckle_sweep() // 4 + 30, ((0, 0), (40, 30), (70, 50)), constant_values=16)
    block_noise = np.random.default_rng(0).integers(-1, 2, (20, 58, 68)).repeat(4, axis=1).repeat(4, axis=2)
    assert find_region((frames + block_noise[:, :230]).astype(np.uint8)).box == SCREEN_BOX


def test_saturated_corner_stays_in_the_outline():
    frames = create_speckle_sweep()
    frames[:, :30, :30] = 255
    assert find_region(frames).outline.all()


def test_colour_box_is_not_moving_but_stays_in_the_outline():
    colour_mask = draw_text("flow", (60, 80)) | draw_text("flow", (60, 90))
    region = find_region(create_speckle_sweep(), colour_mask=colour_mask)
    assert not region.moving[72:90, 64:84].any()
    assert region.moving[:60].all()
    assert region.outline.all()


def test_colour_over_the_whole_image_is_measured():
    assert find_region(create_speckle_sweep(), colour_mask=np.ones(FRAME_SHAPE, bool)).moving.all()


@pytest.mark.parametrize("axis", [1, 2], ids=["stacked", "side-by-side"])
@pytest.mark.parametrize("gap", [0, 2, 12, 40])
def test_first_of_two_identical_panes_is_the_region(axis, gap):
    frames = create_speckle_sweep()
    gap_frames = np.zeros_like(frames).take(range(gap), axis)
    region = find_region(np.concatenate([frames, gap_frames, frames], axis))
    assert region.box == (0, 160, 0, 152)
    assert region.pane_count == 2


def test_pane_without_colour_is_preferred():
    frames = create_speckle_sweep()
    screens = np.concatenate([frames, np.zeros((20, 160, 10), np.uint8), frames[::-1]], axis=2)
    colour_mask = np.zeros(screens.shape[1:], bool)
    colour_mask[40:100, 40:100] = True
    assert find_region(screens).box == (0, 160, 0, 152)
    assert find_region(screens, colour_mask=colour_mask).box == (0, 160, 162, 314)


def test_shadow_below_a_static_near_field_does_not_split_the_region():
    frames = create_speckle_sweep()
    frames[:, :8] = 90
    frames[:, 8:, 66:86] = 0
    assert find_region(frames).box == (0, 160, 0, 152)

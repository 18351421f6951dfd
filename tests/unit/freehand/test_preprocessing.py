"""The scale, orientation and repeated frames of a scan."""

import cv2
import numpy as np
import pytest

from freehand_support import create_speckle_sweep, create_speckle_volume, draw_scanner_screen
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.sweep import Sweep
from sonokine.freehand.preprocessing import preprocess_sweep
from support import expect_error


def preprocess_frames(frames, **options):
    return preprocess_sweep(Sweep(frames, "sweep"), SweepOptions.parse_fields(options))


def get_warning_codes(scan):
    return [warning.code for warning in scan.warnings]


def simulate_air_frames(frame_count, is_convex=False):
    """Return reverberation bands that decay with the distance from the probe, and noise that grows with it."""
    rows, columns = np.indices((160, 152))
    distance = np.hypot(rows + 40, columns - 76) - 40 if is_convex else rows
    bands = 150 * np.exp(-distance / 16) * (1 + 0.5 * np.sin(distance))
    noise = np.random.default_rng(0).rayleigh(2 + distance / 20, (frame_count, 160, 152))
    return (bands + noise).astype(np.uint8)


def test_depth_mm_spans_the_region_of_a_screen():
    scan = preprocess_frames(draw_scanner_screen(create_speckle_sweep()), depth_mm=40)
    assert scan.size_mm == (40, 38)


def test_depth_mm_includes_the_shadow_of_a_borderless_frame():
    frames = create_speckle_sweep()
    frames[:, 120:] = 0
    assert preprocess_frames(frames, depth_mm=40).size_mm == (30, 38)


def test_depth_mm_is_ambiguous_only_above_a_black_border():
    screens = draw_scanner_screen(create_speckle_sweep())
    screens[:, 140:200, 70:222] = 0
    assert get_warning_codes(preprocess_frames(screens, depth_mm=40)) == ["ambiguous_depth"]
    assert get_warning_codes(preprocess_frames(screens, pixel_mm=0.25)) == []
    cropped_scan = preprocess_frames(screens, depth_mm=40, crop=(40, 200, 70, 222))
    assert cropped_scan.pixel_mm == (0.25, 0.25)
    assert get_warning_codes(cropped_scan) == []


def test_depth_mm_spans_the_box_that_the_file_declares():
    screens = draw_scanner_screen(create_speckle_sweep())
    screens[:, 140:200, 70:222] = 0
    scan = preprocess_sweep(Sweep(screens, "sweep", box=(40, 200, 70, 222)), SweepOptions(depth_mm=40))
    assert scan.pixel_mm == (0.25, 0.25)


@pytest.mark.parametrize(
    ("options", "expected_mm"),
    [
        ({"depth_mm": 40}, (0.25, 0.3)),
        ({"pixel_mm": 0.25}, (0.25, 0.3)),
        ({"pixel_mm": (0.25, 0.25)}, (0.25, 0.25)),
        ({"depth_mm": 48, "probe_side": "left"}, (0.3, 0.25)),
    ],
)
def test_pixel_aspect_ratio_completes_a_single_scale(options, expected_mm):
    frames = np.rot90(create_speckle_sweep(), int("probe_side" in options), (1, 2))
    scan = preprocess_sweep(Sweep(frames, "sweep", pixel_aspect_ratio=1.2), SweepOptions.parse_fields(options))
    assert scan.pixel_mm == pytest.approx(expected_mm)


def test_probe_at_the_left_swaps_the_pixel_spacings():
    frames = create_speckle_sweep()
    scan = preprocess_frames(np.rot90(frames, 1, (1, 2)), pixel_mm=(0.3, 0.25), probe_side="left")
    np.testing.assert_array_equal(scan.frames, frames)
    assert scan.pixel_mm == (0.25, 0.3)


def test_frame_with_only_compression_noise_is_a_repeat():
    frames = create_speckle_sweep()[[0, 1, 2, 2, 2, 3, 4, 5]]
    frames[3, ::5] ^= 1
    assert preprocess_frames(frames, pixel_mm=0.25).find_distinct_frames().tolist() == [0, 1, 2, 5, 6, 7]


@pytest.mark.parametrize("repeat_counts", [[2], [3], [1, 1, 1, 1, 2]], ids=["60-fps", "90-fps", "25-in-30-fps"])
def test_copies_with_strong_compression_noise_are_repeats(repeat_counts):
    counts = np.resize(repeat_counts, 21)
    frames = create_speckle_sweep(21).repeat(counts, axis=0)
    noisy_frames = (frames + np.random.default_rng(0).normal(0, 2.5, frames.shape)).clip(0, 255).astype(np.uint8)
    indices = preprocess_frames(noisy_frames, pixel_mm=0.25).find_distinct_frames()
    np.testing.assert_array_equal(indices, counts.cumsum() - counts)


@pytest.mark.parametrize("repeat_count", [1, 2])
def test_uneven_steps_are_not_repeats(repeat_count):
    frames = create_speckle_volume()[np.cumsum([1, 2] * 12)].repeat(repeat_count, axis=0)
    assert len(preprocess_frames(frames, pixel_mm=0.25).find_distinct_frames()) == 24


@pytest.mark.parametrize("is_convex", [False, True])
@pytest.mark.parametrize("air_index", [0, 8, 20], ids=["start", "middle", "end"])
def test_frames_in_air_have_no_contact_and_are_not_distinct(air_index, is_convex):
    frames = np.insert(create_speckle_sweep(), air_index, simulate_air_frames(30, is_convex), axis=0)
    expected = np.insert(np.ones(20, bool), air_index, np.zeros(30, bool))
    scan = preprocess_frames(draw_scanner_screen(frames), pixel_mm=0.25)
    np.testing.assert_array_equal(scan.contact, expected)
    np.testing.assert_array_equal(scan.find_distinct_frames(), np.flatnonzero(expected))
    assert scan.region.box == (40, 200, 70, 222)
    assert get_warning_codes(scan) == ["no_contact"]


def test_dark_frames_with_moving_anatomy_have_contact():
    frames = create_speckle_sweep()
    frames[8:, 20:] //= 8
    for index, frame in enumerate(frames[8:]):
        cv2.ellipse(frame, (76, 20), (20 + 3 * index, 100), 0, 0, 180, 150, 5)
    assert preprocess_frames(frames, pixel_mm=0.25).contact.all()


def test_stationary_probe_has_contact_only_on_tissue():
    assert not preprocess_frames(simulate_air_frames(10), pixel_mm=0.25).contact.any()
    assert preprocess_frames(create_speckle_sweep()[[0] * 10], pixel_mm=0.25).contact.all()


def test_lifting_a_stationary_probe_is_not_motion():
    frames = np.concatenate([create_speckle_sweep()[[0] * 10], simulate_air_frames(10)])
    assert preprocess_frames(frames, pixel_mm=0.25).find_distinct_frames().tolist() == [0]


@pytest.mark.parametrize("repeat_count", [1, 5])
def test_unrelated_images_are_rejected(repeat_count):
    frames = create_speckle_volume()[::25].repeat(repeat_count, axis=0)
    with expect_error("unrelated_frames", field="sweep", status=422):
        preprocess_frames(frames, pixel_mm=0.25).find_distinct_frames()


def test_bright_edge_that_moves_does_not_make_frames_unrelated():
    frames = create_speckle_sweep()[:5] // 2
    for index, frame in enumerate(frames):
        frame[60 + 10 * index :][:5, 40:110] = 255
    assert preprocess_frames(frames, pixel_mm=0.25).find_distinct_frames().tolist() == [0, 1, 2, 3, 4]


def test_bright_far_field_needs_an_explicit_probe_side():
    frames = create_speckle_sweep()
    frames[:, :80] //= 3
    with expect_error("probe_side_mismatch", field="probe_side"):
        preprocess_frames(frames, pixel_mm=0.25)
    assert preprocess_frames(frames, pixel_mm=0.25, probe_side="top").size_mm == (40, 38)


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"pixel_mm": 0.25, "depth_mm": 40}, "conflicting_options", None),
        ({"depth_mm": 3}, "implausible_scale", "depth_mm"),
        ({"pixel_mm": 4}, "implausible_scale", "pixel_mm"),
        ({"pixel_mm": 0.25, "pivot_mm": 11}, "pivot_too_deep", "pivot_mm"),
        ({"pixel_mm": 0.25, "crop": (0, 31, 0, 100)}, "image_too_small", "crop"),
    ],
)
def test_inconsistent_options_are_rejected(options, code, field):
    with expect_error(code, field=field, status=422):
        preprocess_frames(create_speckle_sweep(), **options)

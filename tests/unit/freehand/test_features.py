"""The inputs of the default sweep network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freehand_support import FRAME_SIZE_MM, create_speckle_sweep, create_speckle_volume, filter_frames
from sonokine.core.profile import APPEARANCE_CHANNEL_COUNT, CORRELATION_CHANNEL_COUNT
from sonokine.freehand.correlation import FRAMES_PER_CHUNK, LAGS, compute_patch_correlations, compute_step_features
from sonokine.freehand.filter_bank import COVERAGE_CHANNEL, MEDIUM_LATERAL, FilterResponses
from sonokine.freehand.network_inputs import (
    NETWORK_INPUT_NAMES,
    build_prior_inputs,
    compute_band_depths_mm,
    compute_band_weights,
    compute_curvature,
)
from support import PIXEL_MM


@pytest.mark.parametrize("frame_count", [2, 30])
def test_features_are_finite_and_match_the_profile_format(frame_count):
    features, _ = compute_step_features(filter_frames(create_speckle_sweep(frame_count)))
    assert features.keys() | build_prior_inputs(None, None, 40).keys() == NETWORK_INPUT_NAMES
    assert features["correlation"].shape[1] == CORRELATION_CHANNEL_COUNT
    assert features["appearance"].shape[1] == APPEARANCE_CHANNEL_COUNT == COVERAGE_CHANNEL + 1
    assert all(np.isfinite(values).all() for values in features.values())


def test_correlation_follows_the_decay_of_the_speckle():
    features, _ = compute_step_features(filter_frames(create_speckle_volume()[:30]))
    by_filter_and_lag = features["correlation"].mean(axis=(0, 2, 3)).reshape(-1, len(LAGS))
    expected = 16.0 ** -np.square(np.array(LAGS) / 10)
    np.testing.assert_allclose(by_filter_and_lag[MEDIUM_LATERAL], expected, atol=0.05)


def test_probe_moves_opposite_to_the_image():
    image = create_speckle_volume()[0]
    features, _ = compute_step_features(filter_frames([image, np.roll(image, (2, -4), axis=(0, 1))]))
    np.testing.assert_allclose(features["in_plane"], [(4 * PIXEL_MM, -2 * PIXEL_MM, 0)], atol=0.02)


def test_patch_correlation_equals_the_cosine_across_chunks():
    frame_count = FRAMES_PER_CHUNK + 6
    images = np.random.default_rng(0).standard_normal((frame_count, 40, 40), np.float32)
    correlations = compute_patch_correlations(
        images, np.tile(np.eye(3), (frame_count, 1, 1)), np.arange(frame_count), 3
    )
    patches = images[:, 10:15, 30:40].reshape(frame_count, -1)
    patches /= np.linalg.norm(patches, axis=1, keepdims=True)
    np.testing.assert_allclose(correlations[:-3, 3, 2, 3], np.vecdot(patches[:-3], patches[3:]), atol=1e-4)
    assert np.isnan(correlations[-3:, 3]).all()


def test_appearance_does_not_depend_on_gain():
    frames = create_speckle_sweep(3) // 2
    np.testing.assert_allclose(filter_frames(2 * frames).appearance, filter_frames(frames).appearance, atol=0.03)


def test_static_pixels_have_no_response_and_no_coverage():
    frames = create_speckle_sweep(3)
    moving = np.ones(frames.shape[1:], bool)
    moving[120:] = False
    responses = FilterResponses.from_frames(frames, moving, FRAME_SIZE_MM)
    assert not any(response[:, response.shape[1] * 3 // 4 :].any() for response in responses.filtered)
    assert responses.appearance[:, COVERAGE_CHANNEL].mean(axis=(0, 2)).tolist() == [1] * 6 + [0] * 2


@given(st.floats(20, 40))
def test_profile_bands_keep_their_depths_in_a_shallower_region(depth_mm):
    profile_depths_mm = compute_band_depths_mm(40)
    interpolated_mm = compute_band_weights(profile_depths_mm, depth_mm) @ profile_depths_mm
    np.testing.assert_allclose(interpolated_mm, compute_band_depths_mm(depth_mm).clip(2.5))


@pytest.mark.parametrize(("pivot_mm", "expected"), [(None, 0), (0, 2), (-80, 0.4)])
def test_curvature_is_tilt_per_image_depth_of_translation(pivot_mm, expected):
    assert compute_curvature(pivot_mm, 40) == pytest.approx(expected)

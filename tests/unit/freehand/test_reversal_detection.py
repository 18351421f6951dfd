"""Reversal detection, on known paths through a speckle volume and on exact correlation tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freehand_support import SLICES_PER_BEAM, create_speckle_volume, filter_frames
from sonokine.freehand.filter_bank import MEDIUM_LATERAL, PATCH_GRID_SHAPE
from sonokine.freehand.measurements import convert_reversals_to_directions
from sonokine.freehand.reversal_detection import (
    KEYFRAME_SPACING,
    MAX_LAG,
    MIN_SCORE,
    detect_speckle_reversals,
    find_reversals,
    select_speckle_keyframes,
)


def estimate_directions(slice_steps, noise_ratio=0):
    """Run the detector with exact step lengths, on a path that advances by `slice_steps` slices of the volume."""
    slice_indices = 30 + np.cumulative_sum(slice_steps, include_initial=True)
    images = filter_frames(create_speckle_volume()[slice_indices]).filtered[MEDIUM_LATERAL]
    images = images + noise_ratio * images.std() * np.random.default_rng(0).standard_normal(images.shape, np.float32)
    transforms = np.tile(np.eye(3), (len(images), 1, 1))
    weights = np.ones((len(slice_steps), *PATCH_GRID_SHAPE))
    decorrelation = weights * np.abs(slice_steps)[:, None, None] / SLICES_PER_BEAM
    reversal_indices = detect_speckle_reversals(images, transforms, decorrelation, weights).indices
    return convert_reversals_to_directions(reversal_indices, np.abs(slice_steps))


def compute_correlation_table(keyframe_steps):
    """Return the correlation of Gaussian speckle between keyframes whose steps are multiples of the spacing."""
    positions = KEYFRAME_SPACING * np.cumulative_sum(keyframe_steps, include_initial=True)
    padded = np.pad(positions, (0, MAX_LAG), constant_values=np.nan)
    later_positions = np.lib.stride_tricks.sliding_window_view(padded, MAX_LAG + 1)
    return 16.0 ** -np.square(later_positions - positions[:, None])


def find_exact_reversals(correlation, keyframe_steps):
    return find_reversals(correlation, np.cumulative_sum(np.abs(keyframe_steps), include_initial=True), MIN_SCORE)


@pytest.mark.parametrize("slices_per_step", [1, 3, 8])
def test_one_way_sweep_has_no_reversal(slices_per_step):
    assert estimate_directions(np.full(20, slices_per_step)).tolist() == [1] * 20


def test_pause_is_not_a_reversal():
    assert estimate_directions(np.repeat([2, 0, 2], [20, 15, 20])).tolist() == [1] * 55


@pytest.mark.parametrize("segment_lengths", [(20, 16), (25, 20, 25)])
def test_each_reversal_is_located_at_its_slowest_step(segment_lengths):
    segments = [(-1) ** index * np.r_[np.full(length, 3), 0] for index, length in enumerate(segment_lengths)]
    slice_steps = np.concatenate(segments)
    is_moving = slice_steps != 0
    np.testing.assert_array_equal(estimate_directions(slice_steps)[is_moving], np.sign(slice_steps[is_moving]))


def test_first_sustained_motion_is_positive_after_a_short_initial_backward_motion():
    directions = estimate_directions(np.repeat([-3, 0, 3], [4, 1, 50]))
    assert directions.tolist() == [-1] * 4 + [1] * 51


def test_fast_and_noisy_sweep_reverses_where_it_slows_down():
    slice_steps = np.r_[[12] * 9, 8, 4, 2, 0, -3, -5, -9, [-11] * 9]
    is_moving = slice_steps != 0
    directions = estimate_directions(slice_steps, noise_ratio=2)
    np.testing.assert_array_equal(directions[is_moving], np.sign(slice_steps[is_moving]))


def test_reversal_is_confirmed_when_the_return_is_faster():
    keyframe_steps = np.r_[np.ones(26), -np.ones(4), np.full(12, -5)]
    assert find_exact_reversals(compute_correlation_table(keyframe_steps), keyframe_steps) == [26]


def test_sweep_with_too_few_keyframes_is_taken_as_one_way():
    assert estimate_directions(np.array([3, 3, -3])).tolist() == [1, 1, 1]


@given(st.lists(st.integers(7, 30), min_size=1, max_size=4))
def test_exact_correlations_give_the_exact_reversals(segment_lengths):
    keyframe_steps = np.repeat((-1) ** np.arange(len(segment_lengths)), segment_lengths)
    expected = np.cumsum(segment_lengths)[:-1].tolist()
    assert find_exact_reversals(compute_correlation_table(keyframe_steps), keyframe_steps) == expected


def test_local_symmetry_is_rejected_if_distant_keyframes_contradict_it():
    correlation = compute_correlation_table(np.ones(40))
    for distance in range(2, 7):
        correlation[20 - distance, 2 * distance] = 1
    assert find_exact_reversals(correlation, np.ones(40)) == []
    assert find_exact_reversals(correlation[13:28], np.ones(14)) == [7]


def test_keyframes_are_evenly_spaced_in_decorrelation():
    step_lengths = np.repeat([0.05, 0, 0.25], [50, 30, 20])
    positions = np.cumulative_sum(step_lengths, include_initial=True)
    np.testing.assert_allclose(positions[select_speckle_keyframes(step_lengths)], np.arange(31) * KEYFRAME_SPACING)

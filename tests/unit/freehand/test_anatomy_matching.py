"""Reversals and loop closures from anatomy, on known paths through a random volume."""

from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from sonokine.freehand.anatomy_matching import detect_anatomy_reversals, match_known_passes
from sonokine.freehand.loop_closure import Reversals

SIDE = 40
SLICES_PER_BEAM = 3


@cache
def create_anatomy():
    noise = np.random.default_rng(0).standard_normal((400, SIDE, 2 * SIDE), np.float32)
    anatomy = ndimage.gaussian_filter(noise, (4, 0.7, 1.5))
    return anatomy / anatomy.std()


def render_path(slice_steps, lateral_shifts=0):
    """Return the slice index and the image of each frame. No two frames share their speckle."""
    slice_indices = np.cumulative_sum(slice_steps, include_initial=True)
    columns = np.broadcast_to(lateral_shifts, slice_indices.shape)
    frames = [
        create_anatomy()[index, :, left : left + SIDE] for index, left in zip(slice_indices, columns, strict=True)
    ]
    return slice_indices, frames + np.random.default_rng(1).standard_normal((len(frames), SIDE, SIDE), np.float32)


def detect_reversals(images, slice_steps):
    transforms = np.tile(np.eye(3), (len(images), 1, 1))
    return detect_anatomy_reversals(images, transforms, np.abs(slice_steps) / SLICES_PER_BEAM, Reversals())


def test_displaced_and_faster_return_is_found_and_matched():
    slice_steps = np.repeat([2, 1, -4], [40, 1, 20])
    slice_indices, images = render_path(slice_steps, np.repeat([0, 4], [42, 20]))
    reversals = detect_reversals(images, slice_steps)
    assert reversals.indices.tolist() == [40]
    assert len(reversals.loop_closures) >= 8
    assert np.abs(np.diff(slice_indices[reversals.loop_closures])).max() < 4  # one step of the return


@pytest.mark.parametrize("pass_count", [3, 6])
def test_each_of_several_reversals_is_found_once(pass_count):
    slice_steps = np.concatenate([(-1) ** number * np.r_[np.full(25, 3), 0] for number in range(pass_count)])
    reversals = detect_reversals(render_path(slice_steps)[1], slice_steps)
    assert reversals.indices.tolist() == [26 * number - 1 for number in range(1, pass_count)]


def test_one_way_sweep_has_no_reversal():
    slice_steps = np.random.default_rng(2).integers(0, 6, 120)
    assert not detect_reversals(render_path(slice_steps)[1], slice_steps).indices.size


def test_symmetric_anatomy_at_a_steady_speed_is_not_a_reversal_unless_it_is_given():
    slice_steps = np.repeat([2, -2], 30)
    _, images = render_path(slice_steps)
    assert not detect_reversals(images, slice_steps).indices.size
    closures = match_known_passes(images, np.abs(slice_steps) / SLICES_PER_BEAM, np.array([30])).loop_closures
    assert np.abs(closures.sum(axis=1) - 60).max() <= 1

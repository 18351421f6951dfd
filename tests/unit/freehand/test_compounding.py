"""Resampling posed frames onto a voxel grid."""

import numpy as np
import pytest

from sonokine.freehand.compounding import MAX_GAP_MM, compound_frames
from support import expect_error

MASK = np.ones((8, 6), bool)


def create_parallel_planes(offsets_mm):
    """Return planes of 1 mm pixels, at these z coordinates."""
    return np.array([np.diag([1.0, 1.0, offset_mm]) for offset_mm in offsets_mm])


def compound_uniform_frames(levels, offsets_mm):
    """Return the voxels along z at one pixel."""
    frames = [np.full(MASK.shape, level, np.uint8) for level in levels]
    return compound_frames(frames, MASK, create_parallel_planes(offsets_mm), np.eye(3), 1).values[:, 4, 3].tolist()


def test_pose_that_flips_between_frames_gives_a_volume():
    planes = create_parallel_planes([0, 2])
    planes[1, 0] = (-1, 0, 5)  # the blend midway between the two has no width
    frames = [np.full(MASK.shape, 100, np.uint8)] * 2
    assert compound_frames(frames, MASK, planes, np.eye(3), 1).values[[0, 2], 4, 3].tolist() == [100, 100]


def test_frames_on_the_grid_are_copied_exactly():
    frames = np.random.default_rng(0).integers(0, 256, (4, *MASK.shape), np.uint8)
    voxels = compound_frames(list(frames), MASK, create_parallel_planes(range(10, 14)), np.eye(3), None)
    np.testing.assert_array_equal(voxels.values, np.pad(frames, (0, 1)))
    assert voxels.origin_mm.tolist() == [0, 0, 10]
    assert voxels.voxel_mm == 1


def test_coincident_frames_are_averaged():
    assert compound_uniform_frames([100, 200, 50], [0, 0, 1]) == [150, 50, 0]


def test_gap_is_interpolated_linearly():
    assert compound_uniform_frames([100, 200], [0, 4]) == [100, 125, 150, 175, 200, 0]


def test_gap_at_the_limit_stays_empty():
    assert compound_uniform_frames([100, 200], [0, MAX_GAP_MM]) == [100, *[0] * (MAX_GAP_MM - 1), 200, 0]


@pytest.mark.parametrize("row_direction", [(1, 0, 0), (0, 0, 0)])
def test_plane_that_is_a_line_is_rejected(row_direction):
    planes = create_parallel_planes([0, 1])
    planes[1, :, 1] = row_direction
    with expect_error("degenerate_poses", field="poses"):
        compound_frames([np.zeros(MASK.shape, np.uint8)] * 2, MASK, planes, np.eye(3), 1)

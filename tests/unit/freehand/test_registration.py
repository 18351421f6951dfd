"""In-plane registration, on speckle that is moved by a known affine transform."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from freehand_support import FRAME_SHAPE, create_speckle_volume, filter_frames
from sonokine.freehand import registration
from sonokine.freehand.registration import (
    AXIAL_SHIFT,
    AXIAL_STRAIN,
    LATERAL_SHIFT,
    ROLL,
    SHIFT,
    STEPS_PER_CHUNK,
    accumulate_motion,
    register_frames,
    warp_frames,
)

ROW_COUNT, COLUMN_COUNT = FRAME_SHAPE


def shift_image(image, rows, columns):
    return ndimage.shift(image, (rows, columns), mode="grid-wrap")


def register_pair(first, second):
    (motion,) = register_frames(filter_frames([first, second]))
    return motion


def test_identical_frames_have_no_motion():
    image = create_speckle_volume()[0]
    np.testing.assert_allclose(register_pair(image, image), 0, atol=2e-4)


@given(st.floats(-12, 12), st.floats(-12, 12))
def test_shift_is_recovered_to_a_fraction_of_a_pixel(rows, columns):
    image = create_speckle_volume()[0]
    motion = register_pair(image, shift_image(image, rows, columns))
    assert motion[AXIAL_SHIFT] * ROW_COUNT == pytest.approx(rows, abs=0.1)
    assert motion[LATERAL_SHIFT] * COLUMN_COUNT == pytest.approx(columns, abs=0.1)


@pytest.mark.parametrize("roll_deg", [-1, 0.5])
def test_roll_is_recovered(roll_deg):
    image = create_speckle_volume()[0]
    rotated = ndimage.rotate(image, -roll_deg, reshape=False, mode="reflect")  # SciPy's angle is anticlockwise
    assert np.degrees(register_pair(image, rotated)[ROLL]) == pytest.approx(roll_deg, abs=0.08)  # 0.067


def test_axial_strain_is_recovered():
    image = create_speckle_volume()[0]
    scale = 1 / 0.985
    offset = (1 - scale) * (ROW_COUNT - 1) / 2
    compressed = ndimage.affine_transform(image, np.diag([scale, 1]), (offset, 0), mode="reflect")
    assert register_pair(image, compressed)[AXIAL_STRAIN] == pytest.approx(-0.015, rel=0.05)  # 0.034


def test_decorrelating_speckle_is_tracked_across_chunks():
    slices = create_speckle_volume()[: 2 * (STEPS_PER_CHUNK + 9) : 2]
    frames = [np.roll(image, index, axis=1) for index, image in enumerate(slices)]
    shifts = register_frames(filter_frames(frames))[:, SHIFT] * (COLUMN_COUNT, ROW_COUNT)
    np.testing.assert_allclose(shifts, np.tile((1, 0), (STEPS_PER_CHUNK + 8, 1)), atol=0.1)


def test_extrapolation_approximates_a_third_iteration(monkeypatch):
    slices = create_speckle_volume()[:60:5]
    responses = filter_frames([shift_image(image, 0.6 * index, 0.8 * index) for index, image in enumerate(slices)])
    extrapolated = register_frames(responses)
    monkeypatch.setattr(registration, "CONVERGENCE_RATIO_RANGE", (0, 0))
    after_two = register_frames(responses)
    monkeypatch.setattr(registration, "ITERATION_COUNT", 3)
    after_three = register_frames(responses)
    assert np.linalg.norm(extrapolated - after_three) < 0.4 * np.linalg.norm(after_two - after_three)


def test_uncorrelated_speckle_gives_no_large_shift():
    shifts = register_frames(filter_frames(create_speckle_volume()[::20]))[:, SHIFT] * (COLUMN_COUNT, ROW_COUNT)
    assert np.abs(shifts).max() < 1


def test_warping_by_accumulated_motion_restores_the_first_frame():
    image = create_speckle_volume()[0, :80, :80].astype(np.float32)
    images = np.stack([np.roll(image, (index, 2 * index), axis=(0, 1)) for index in range(4)])
    motion = np.tile((2 / 80, 1 / 80, 0, 0, 0), (3, 1))
    restored = warp_frames(images, np.arange(4), accumulate_motion(motion, (40, 40)))
    np.testing.assert_allclose(restored[:, :70, :70], np.tile(image[:70, :70], (4, 1, 1)), atol=1e-2)

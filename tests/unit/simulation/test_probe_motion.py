"""Random probe trajectories."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, TILT
from sonokine_training.demo_data import SCANNER
from sonokine_training.simulation.probe_motion import MAX_FAN_RAD, SweepType, sample_probe_motion


def sample_motion(seed, frame_count, *, slides=False, steady=False, whole=False):
    return sample_probe_motion(np.random.default_rng(seed), SCANNER, frame_count, SweepType(slides, steady, whole))


@given(st.integers(0, 999), st.integers(55, 135))
def test_complete_calibration_is_a_one_way_fan_of_18_to_50_degrees_at_any_frame_count(seed, frame_count):
    steps = sample_motion(seed, frame_count, steady=True, whole=True).steps
    tilt_rad = steps[:, TILT]
    assert len(steps) == frame_count - 1
    assert np.abs(tilt_rad).sum() == abs(tilt_rad.sum())
    assert 17.9 < np.degrees(np.abs(tilt_rad).sum()) < 50.1


@given(st.integers(0, 999))
def test_slide_has_no_fixed_axis(seed):
    assert sample_motion(seed, 40, slides=True).pivot_mm is None


def test_motorized_fan_is_a_limited_rotation_about_its_pivot():
    motions = [sample_motion(seed, 130) for seed in range(60)]
    motorized = [motion for motion in motions if motion.pivot_mm]
    assert len(motorized) > 5
    for motion in motorized:
        tilt_rad = motion.steps[:, TILT]
        lever_mm = SCANNER.depth_mm / 2 - motion.pivot_mm
        np.testing.assert_allclose(motion.steps[:, ELEVATIONAL_TRANSLATION], lever_mm * np.sin(tilt_rad))
        assert np.abs(tilt_rad).sum() < MAX_FAN_RAD

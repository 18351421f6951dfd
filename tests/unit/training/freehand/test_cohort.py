"""Cohorts split by subject, and load sweeps with the probe at the top."""

import pickle

import numpy as np
import pytest

from sonokine.core.geometry import compose_poses, create_fan_steps
from sonokine_training.freehand.cohort import CustomCohort, SimulatedCohort, split_subjects
from sonokine_training.freehand.protocol import compute_true_angles
from support import expect_error

FRAMES = np.random.default_rng(0).integers(30, 220, (6, 96, 80), dtype=np.uint8)
POSES = compose_poses(create_fan_steps(np.radians(np.full(5, 0.25)), -81, 24), (24, 20))


def create_cohort(directory, frames=FRAMES, poses=POSES, probe_side="top"):
    rows = ["file,subject,pixel_mm,frame_axis,probe_side,poses"]
    np.save(directory / "poses.npy", poses)
    for subject in "abc":
        np.save(directory / f"{subject}.npy", frames)
        rows.append(f"{subject}.npy,{subject},0.25,0,{probe_side},poses.npy")
    (directory / "manifest.csv").write_text("\n".join(rows))
    return CustomCohort(directory, volumes=False, seed=0)


def test_subjects_are_split_70_10_20_without_overlap():
    parts = split_subjects([f"s{index // 3}" for index in range(354)], seed=0)
    assert {part: len(subjects) for part, subjects in parts.items()} == {"train": 82, "validation": 12, "test": 24}
    assert len(set.union(*parts.values())) == 118


def test_two_subjects_are_too_few():
    with expect_error("too_few_subjects", field="subject"):
        split_subjects(["a", "b", "a"], seed=0)


def test_tracked_sweep_keeps_its_frames_and_poses(tmp_path):
    sweep = create_cohort(tmp_path).load_sweep(1)
    np.testing.assert_array_equal(sweep.frames, FRAMES)
    np.testing.assert_allclose(sweep.poses, POSES, atol=1e-9)
    np.testing.assert_allclose(compute_true_angles(sweep), np.arange(6) * 0.25, atol=1e-6)
    assert sweep.pixel_mm == pytest.approx((0.25, 0.25))


@pytest.mark.parametrize("probe_side", ["left", "right", "bottom"])
def test_reoriented_pixel_keeps_its_world_position(tmp_path, probe_side):
    frames = FRAMES.copy()
    frames[:, 10, 30] = 255
    sweep = create_cohort(tmp_path, frames, probe_side=probe_side).load_sweep(0)
    [[row, column]] = np.argwhere(sweep.frames[0] == 255)
    assert (row, column) != (10, 30)
    np.testing.assert_allclose(sweep.poses @ [column / 4, row / 4, 0, 1], POSES @ [30 / 4, 10 / 4, 0, 1], atol=1e-9)


def test_untracked_frames_are_dropped(tmp_path):
    poses = POSES.copy()
    poses[2] = np.nan
    np.testing.assert_array_equal(
        create_cohort(tmp_path, poses=poses).load_sweep(0).frames, np.delete(FRAMES, 2, axis=0)
    )


def test_sweep_without_poses_is_refused(tmp_path):
    create_cohort(tmp_path)
    (tmp_path / "manifest.csv").write_text("file,subject,frame_axis\na.npy,a,0\nb.npy,b,0\nc.npy,c,0")
    with expect_error("missing_poses", field="poses"):
        CustomCohort(tmp_path, volumes=False, seed=0).load_sweep(0)


def test_cohorts_are_picklable(tmp_path):
    cohort = create_cohort(tmp_path)
    copy = pickle.loads(pickle.dumps(cohort))
    assert (copy.fingerprint, copy.split_indices) == (cohort.fingerprint, cohort.split_indices)
    np.testing.assert_array_equal(copy.load_sweep(0).frames, FRAMES)
    assert vars(pickle.loads(pickle.dumps(SimulatedCohort(3)))) == vars(SimulatedCohort(3))

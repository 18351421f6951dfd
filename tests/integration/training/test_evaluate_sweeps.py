"""`sonokine evaluate sweeps` compares every model with a tracker."""

import json

import numpy as np
import pytest
from PIL import Image

from engine_support import simulate_short_fan
from sonokine.cli import main
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, compose_poses, create_fan_steps
from sonokine_training.freehand.tracked_metrics import compute_pixel_errors_mm
from support import ROOT

SIZE_MM = (40, 38)


def create_slide_poses(step_mm):
    return compose_poses(np.outer(np.full(10, step_mm), np.eye(6)[ELEVATIONAL_TRANSLATION]), SIZE_MM)


def run_evaluation(directory, sweeps, *flags):
    rows = ["file,subject,poses,pixel_mm,pivot_mm"]
    for index, (frames, poses) in enumerate(sweeps):
        np.save(directory / f"doe-{index}.npy", frames)
        np.save(directory / f"poses-{index}.npy", poses)
        rows.append(f"doe-{index}.npy,doe,poses-{index}.npy,0.25,-81")
    (directory / "manifest.csv").write_text("\n".join(rows))
    return main(["evaluate", "sweeps", str(directory), "--out", str(directory / "out"), *flags])


def read_report(directory):
    return json.loads((directory / "out/figures.json").read_text())["models"]


def test_global_error_accumulates_and_local_error_does_not():
    world_pose = compose_poses(np.array([[5, 6, 7, 0.1, 0.2, 0.3]]), SIZE_MM)[1]
    errors_mm = compute_pixel_errors_mm(create_slide_poses(1.1), world_pose @ create_slide_poses(1), SIZE_MM)
    np.testing.assert_allclose(errors_mm, [0.1 * np.arange(1, 11).mean(), 0.1])


def test_pixel_error_of_a_missed_fan_is_the_arc_at_the_mean_depth():
    true_poses = compose_poses(create_fan_steps(np.full(10, 0.01), 0, 40), SIZE_MM)
    _, local_error_mm = compute_pixel_errors_mm(create_slide_poses(0), true_poses, SIZE_MM)
    assert local_error_mm == pytest.approx(0.01 * 20, rel=1e-3)


def test_border_and_direction_do_not_change_the_drift(tmp_path, capsys):
    fan = simulate_short_fan(0)
    border_to_image = np.eye(4)
    border_to_image[:2, 3] = (-10, -5)
    mirror = np.diag([1, 1, -1, 1])
    sweeps = [
        (fan.frames, fan.poses),
        (np.pad(fan.frames, ((0, 0), (20, 10), (40, 10))), fan.poses @ border_to_image),
        (fan.frames, mirror @ fan.poses @ mirror),
    ]
    assert run_evaluation(tmp_path, sweeps, "--profile", str(ROOT / "tests/stored/profile-1.json")) == 0
    report = read_report(tmp_path)
    assert set(report) == {"angles, blind", "angles, calibrated"}
    plain, bordered, mirrored = report["angles, blind"]["sweeps"]
    assert plain["angle_drift_pct"] < 25
    assert plain["angle_in_interval_pct"] == 100
    for key in ("angle_drift_pct", "travel_drift_pct", "global_pixel_error_mm"):
        assert bordered[key] == pytest.approx(plain[key], rel=0.15)
        assert mirrored[key] == pytest.approx(plain[key], abs=0.002)
    assert mirrored["signed_global_pixel_error_mm"] > 5 * plain["signed_global_pixel_error_mm"]
    assert "| angles, calibrated | " in capsys.readouterr().out
    assert "doe" not in (tmp_path / "out/figures.json").read_text()
    for name in ("trajectories.png", "summary.png"):
        assert len(Image.open(tmp_path / "out" / name).getcolors(2**24)) > 200


def test_rejected_sweep_counts_as_no_motion(tmp_path):
    noise = np.random.default_rng(0).integers(30, 220, (11, 160, 152), dtype=np.uint8)
    assert run_evaluation(tmp_path, [(noise, create_slide_poses(1))]) == 0
    metrics = read_report(tmp_path)["angles, blind"]
    assert metrics["sweeps"][0]["rejected"] == "unrelated_frames"
    assert (metrics["rejected_count"], metrics["angle_drift_pct"], metrics["travel_drift_pct"]) == (1, None, 100)
    assert (metrics["global_pixel_error_mm"], metrics["local_pixel_error_mm"]) == (5.5, 1)


def test_held_out_subjects_need_three_subjects(tmp_path, capsys):
    fan = simulate_short_fan(0)
    assert run_evaluation(tmp_path, [(fan.frames, fan.poses)], "--held-out-seed", "0") == 1
    assert "three" in capsys.readouterr().err

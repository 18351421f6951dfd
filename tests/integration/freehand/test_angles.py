"""The options, invariances and errors of `sonokine.angles` and `sonokine.calibrate`."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import sonokine
from freehand_support import create_speckle_volume, draw_scanner_screen, estimate_angles
from sonokine_training.demo_data import SCANNER, simulate_hip_fan
from support import PIXEL_MM, expect_error

ORIENTATIONS = {
    "left": lambda frames: np.rot90(frames, 1, (1, 2)),
    "right": lambda frames: np.rot90(frames, -1, (1, 2)),
    "bottom": lambda frames: frames[:, ::-1],
}


def test_poses_are_rigid_and_agree_with_the_angles(angles_result):
    rotations = angles_result.poses[:, :3, :3]
    np.testing.assert_allclose(rotations @ rotations.mT, np.broadcast_to(np.eye(3), rotations.shape), atol=1e-9)
    tilt_deg = np.degrees(np.arctan2(rotations[:, 2, 1], rotations[:, 1, 1]))
    np.testing.assert_allclose(tilt_deg, angles_result.angle_deg, atol=0.1)
    assert angles_result.travel_mm[-1] > 0


def test_mirror_negates_the_angles(simulated_fan, angles_result):
    np.testing.assert_allclose(estimate_angles(simulated_fan.frames, mirror=True).angle_deg, -angles_result.angle_deg)


def test_extent_deg_scales_the_angles(simulated_fan, angles_result):
    result = estimate_angles(simulated_fan.frames, extent_deg=16)
    assert result.extent_deg == pytest.approx(16)
    np.testing.assert_allclose(result.angle_deg, angles_result.angle_deg * 16 / angles_result.extent_deg, atol=1e-4)
    assert result.extent_interval_deg == (16, 16)
    assert result.warning_codes == []


def test_frame_range_keeps_the_frame_indices_of_the_file(simulated_fan):
    assert estimate_angles(simulated_fan.frames, frame_range="10,29").frames.tolist() == list(range(10, 30))


def test_repeated_frames_add_zero_steps(simulated_fan, angles_result):
    result = estimate_angles(simulated_fan.frames[np.r_[:21, 20, 20:48]])
    assert result.step_deg[20:22].tolist() == [0, 0]
    np.testing.assert_allclose(np.delete(result.step_deg, [20, 21]), angles_result.step_deg)


@pytest.mark.parametrize("noise_sd", [0, 8])
def test_stationary_probe_gives_zero_angles(simulated_fan, noise_sd):
    image = simulated_fan.frames[20]
    frames = image + np.random.default_rng(0).normal(0, noise_sd, (20, *image.shape))
    result = estimate_angles(frames.clip(0, 255).astype(np.uint8))
    assert not result.angle_deg.any()
    assert result.warning_codes == ["no_motion"]


def test_probe_in_air_with_frame_averaging_gives_zero_angles():
    white_noise = np.random.default_rng(0).normal(0, 8, (50, 160, 152))
    averaged_noise = signal.lfilter([0.3], [1, -0.7], white_noise, axis=0)[20:]
    frames = np.linspace(20, 90, 160)[:, None] + averaged_noise
    assert not estimate_angles(frames.round().astype(np.uint8)).angle_deg.any()


def test_text_rulers_and_borders_do_not_change_the_extent(simulated_fan, angles_result):
    result = estimate_angles(draw_scanner_screen(simulated_fan.frames))
    assert result.extent_deg == pytest.approx(angles_result.extent_deg, rel=0.01)
    np.testing.assert_allclose(result.crop, np.add(angles_result.crop, (40, 40, 70, 70)), atol=2)


@pytest.mark.parametrize("probe_side", ORIENTATIONS)
def test_probe_side_does_not_change_the_extent(simulated_fan, angles_result, probe_side):
    result = estimate_angles(ORIENTATIONS[probe_side](simulated_fan.frames), probe_side=probe_side)
    assert result.extent_deg == pytest.approx(angles_result.extent_deg, rel=0.002)


@pytest.mark.parametrize("probe_side", ["left", "right"])
def test_rotated_cine_without_probe_side_is_rejected(simulated_fan, probe_side):
    with expect_error("probe_side_mismatch", field="probe_side", match="left or right", status=422):
        estimate_angles(ORIENTATIONS[probe_side](simulated_fan.frames))


def test_bias_of_the_calibrating_model_cancels(simulated_fan, probe_profile):
    bias = 1.3
    biased_profile = probe_profile.model_copy(
        update={
            "steady_pace": bias * probe_profile.steady_pace,
            "decorrelation_mm": [distance_mm / bias for distance_mm in probe_profile.decorrelation_mm],
            "pace_gain": tuple((bias * decorrelation, gain) for decorrelation, gain in probe_profile.pace_gain),
        }
    )
    expected_deg = estimate_angles(simulated_fan.frames, profile=probe_profile).extent_deg
    result = estimate_angles(simulated_fan.frames, profile=biased_profile)
    assert result.extent_deg == pytest.approx(expected_deg, rel=1e-3)


def test_profile_from_extent_mm_reproduces_the_translation(simulated_fan):
    profile = sonokine.calibrate(simulated_fan.frames, pixel_mm=PIXEL_MM, extent_mm=5)
    assert profile.pivot_mm is None
    assert np.ptp(estimate_angles(simulated_fan.frames, profile=profile).travel_mm) == pytest.approx(5, rel=0.01)


def test_single_frame_is_rejected(simulated_fan):
    with expect_error("too_few_frames", field="sweep", status=422):
        estimate_angles(simulated_fan.frames[0])


def test_missing_or_implausible_scale_is_rejected(simulated_fan):
    with expect_error("missing_scale", field="pixel_mm", status=422):
        sonokine.angles(simulated_fan.frames)
    with expect_error("implausible_scale", field="pixel_mm", match="pixel_mm=0.025", status=422):
        sonokine.angles(simulated_fan.frames, pixel_mm=0.025)


def test_unrelated_frames_are_rejected():
    frames = np.stack([simulate_hip_fan(subject, np.zeros(1)).frames[0] for subject in range(20, 28)])
    with expect_error("unrelated_frames", field="sweep", status=422):
        estimate_angles(frames)


def test_extent_deg_of_a_stationary_probe_is_rejected(simulated_fan):
    with expect_error("insufficient_rotation", field="extent_deg", status=422):
        estimate_angles(simulated_fan.frames[[3, 3, 3]], extent_deg=20)


def test_profile_for_another_image_size_is_rejected(simulated_fan, probe_profile):
    with expect_error("profile_mismatch", field="profile", status=422):
        sonokine.angles(simulated_fan.frames, pixel_mm=0.3, profile=probe_profile)


def test_profile_of_a_newer_format_is_rejected(simulated_fan, probe_profile, tmp_path):
    path = tmp_path / "newer.json"
    path.write_text(json.dumps(probe_profile.model_dump() | {"format": 2}))
    with expect_error("unsupported_profile_format", field="profile", status=422):
        estimate_angles(simulated_fan.frames, profile=path)


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({}, "missing_extent", None),
        ({"extent_deg": 16, "extent_mm": 5}, "conflicting_options", None),
        ({"extent_mm": 500}, "implausible_extent", "extent_mm"),
        ({"extent_deg": 0.1}, "implausible_extent", "extent_deg"),
    ],
)
def test_calibration_needs_one_plausible_extent(simulated_fan, options, code, field):
    with expect_error(code, field=field, status=422):
        sonokine.calibrate(simulated_fan.frames, pixel_mm=PIXEL_MM, **options)


def test_calibration_with_too_little_motion_is_rejected():
    frames = simulate_hip_fan(1, np.full(9, 0.02), replace(SCANNER, looks=2)).frames
    with expect_error("insufficient_motion", field="sweep", status=422):
        sonokine.calibrate(frames, pixel_mm=PIXEL_MM, extent_deg=20)


def test_calibration_with_unmeasurable_steps_is_rejected():
    frames = create_speckle_volume()[np.cumsum([1, 1, 30] * 5)]  # every third step is 3 beam thicknesses
    with expect_error("motion_too_fast", field="sweep", status=422):
        sonokine.calibrate(frames, pixel_mm=PIXEL_MM, extent_deg=16)


def test_extent_mm_scales_the_travel(simulated_fan, angles_result):
    result = estimate_angles(simulated_fan.frames, extent_mm=7)
    expected_mm = angles_result.travel_mm * 7 / np.ptp(angles_result.travel_mm)
    np.testing.assert_allclose(result.travel_mm, expected_mm, atol=1e-4)
    assert result.travel_interval_mm == (7, 7)
    assert result.warning_codes == []


def test_reversal_frames_override_detection(simulated_fan):
    result = estimate_angles(simulated_fan.frames, frame_range=(10, 45), reversal_frames=[30])
    assert result.reversal_frames == [30]
    assert result.frames[result.travel_mm.argmax()] == 30
    there_and_back = simulated_fan.frames[np.r_[:30, 30:0:-1]]
    assert estimate_angles(there_and_back).reversal_frames != []
    assert estimate_angles(there_and_back, reversal_frames="none").reversal_frames == []
    with expect_error("invalid_option", field="reversal_frames"):
        estimate_angles(simulated_fan.frames, reversal_frames=99)


def test_lift_off_between_unrelated_planes_adds_no_travel_and_no_speed_warning(simulated_fan):
    air_frames = np.zeros_like(simulated_fan.frames[:6])
    air_frames[:, :6] = 120
    frames = np.concatenate([simulated_fan.frames[:25], air_frames, simulated_fan.frames[:22:-1, :, ::-1]])
    result = estimate_angles(frames)
    assert np.ptp(result.travel_mm[24:32]) < 0.02
    assert not result.confidence[24:31].any()
    assert result.warning_codes == ["no_contact", "uncalibrated"]

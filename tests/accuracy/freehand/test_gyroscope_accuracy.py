"""Fusion with a simulated gyroscope, and calibration from it or from a tracker."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import sonokine
from freehand_support import FRAME_RATE_HZ, create_speckle_sweep, estimate_angles, simulate_gyroscope
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, ROLL, TILT, YAW, compose_poses, create_fan_steps
from sonokine_training.demo_data import SCANNER
from sonokine_training.simulation.anatomy import SoftTissue
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.sweep import render_sweep
from support import PIXEL_MM, encode_npy, expect_error

MOUNTING = Rotation.from_rotvec([1, -2, 0.7]).as_matrix()
OFFSET_S = 1.23
REVERSAL_FRAME = 40
STEP_INDICES = np.arange(60)
STEPS = create_fan_steps(np.radians(0.6 * np.tanh((REVERSAL_FRAME - 0.5 - STEP_INDICES) / 4)), 0, 40)
STEPS[:, ROLL] = np.radians(0.15 * np.sin(STEP_INDICES / 3))
STEPS[:, YAW] = np.radians(0.05 * np.cos(STEP_INDICES / 2))
ANGLE_DEG = np.degrees(np.cumulative_sum(STEPS[:, TILT], include_initial=True))
TRAVEL_MM = np.cumulative_sum(STEPS[:, ELEVATIONAL_TRANSLATION], include_initial=True)
POSES = compose_poses(STEPS, SCANNER.size_mm)
IMU = simulate_gyroscope(POSES, MOUNTING, OFFSET_S)
ALIGNMENT = {"imu_to_image": MOUNTING, "imu_offset_s": OFFSET_S}


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(1)
    return render_sweep(rng, SoftTissue(rng, 40), SCANNER, ProbeMotion(STEPS)).frames


def fuse_gyroscope(frames, imu=IMU, **options):
    return estimate_angles(frames, imu=imu, **{"frame_rate_hz": FRAME_RATE_HZ} | options)


def test_offset_mounting_and_bias_are_estimated_from_a_fan(frames):
    result = fuse_gyroscope(frames)
    assert result.imu_offset_s == pytest.approx(OFFSET_S, abs=0.01)
    mounting_error = Rotation.from_matrix(np.reshape(result.imu_to_image, (3, 3)) @ MOUNTING.T)
    assert np.degrees(mounting_error.magnitude()) < 6
    np.testing.assert_allclose(result.angle_deg, ANGLE_DEG, atol=0.3)  # 0.25
    np.testing.assert_allclose(result.travel_mm, TRAVEL_MM, atol=0.3)
    lower_deg, upper_deg = result.extent_interval_deg
    assert lower_deg < np.ptp(ANGLE_DEG) < upper_deg < 1.1 * lower_deg
    assert result.reversal_frames == [REVERSAL_FRAME]
    assert result.warning_codes == ["direction_reversal"]


def test_known_mounting_determines_the_direction_and_all_three_rotations(frames):
    mirror = np.diag([1, 1, -1, 1])
    mirrored_poses = mirror @ POSES @ mirror
    result = fuse_gyroscope(frames, simulate_gyroscope(mirrored_poses, MOUNTING, OFFSET_S), **ALIGNMENT)
    np.testing.assert_allclose(result.poses[:, :3, :3], mirrored_poses[:, :3, :3], atol=0.003)
    np.testing.assert_allclose(result.travel_mm, -TRAVEL_MM, atol=0.3)


def test_offset_refers_to_frame_0_of_the_file(frames):
    assert fuse_gyroscope(frames, frame_range=(20, 60)).imu_offset_s == pytest.approx(OFFSET_S, abs=0.02)


def test_two_equal_sweeps_in_one_recording_give_a_warning(frames):
    imu = np.vstack([IMU, IMU + np.array([IMU[-1, 0] + 0.005, 0, 0, 0])])
    assert "ambiguous_imu_offset" in fuse_gyroscope(frames, imu).warning_codes


def test_frame_rate_that_is_too_low_gives_a_warning(frames):
    assert "imu_frame_rate" in fuse_gyroscope(frames, frame_rate_hz=22).warning_codes


def test_wrong_mounting_gives_a_warning(frames):
    result = fuse_gyroscope(frames, imu_to_image=np.roll(MOUNTING, 2, axis=0), imu_offset_s=OFFSET_S)
    assert "imu_disagreement" in result.warning_codes


def test_csv_and_text_fields_are_accepted_over_http(frames, http_client):
    rows = ["time_s,gyro_x_rad_s,gyro_y_rad_s,gyro_z_rad_s", *(",".join(map(str, row)) for row in IMU)]
    files = {"sweep": ("sweep.npy", encode_npy(frames)), "imu": ("imu.csv", "\n".join(rows).encode())}
    mounting = ",".join(f"{value:.3f}" for value in MOUNTING.ravel())
    fields = {"pixel_mm": PIXEL_MM, "frame_rate_hz": FRAME_RATE_HZ, "imu_to_image": mounting}
    reply = http_client.post("/v1/angles", files=files, data=fields).json()
    np.testing.assert_allclose(reply["angle_deg"], ANGLE_DEG, atol=0.3)
    assert reply["imu_offset_s"] == pytest.approx(OFFSET_S, abs=0.01)
    assert reply["contact"] == [True] * len(frames)


def test_volume_uses_the_gyroscope(frames):
    volume = sonokine.volume(frames, pixel_mm=PIXEL_MM, imu=IMU, frame_rate_hz=FRAME_RATE_HZ, voxel_mm=1)
    assert volume.summary["extent_deg"] == pytest.approx(np.ptp(ANGLE_DEG), rel=0.01)


@pytest.mark.parametrize(
    "reference", [{"imu": IMU, "frame_rate_hz": FRAME_RATE_HZ}, {"poses": POSES}], ids=["imu", "poses"]
)
def test_calibration_needs_no_extent(frames, reference):
    profile = sonokine.calibrate(frames, pixel_mm=PIXEL_MM, **reference)
    assert profile.pivot_mm == pytest.approx(0, abs=0.3)
    assert estimate_angles(frames, profile=profile, pivot_mm=0).extent_deg == pytest.approx(np.ptp(ANGLE_DEG), rel=0.03)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"frame_rate_hz": None}, "missing_frame_rate"),
        ({"imu": None, "imu_offset_s": 1}, "missing_imu"),
        ({"extent_deg": 20}, "conflicting_options"),
        ({"imu_to_image": -MOUNTING}, "invalid_option"),
        ({"imu": IMU[:100]}, "imu_too_short"),
        ({"imu_offset_s": 3}, "imu_too_short"),
        ({"imu": np.delete(IMU, slice(150, 220), axis=0), **ALIGNMENT}, "imu_gap"),
        ({"imu": simulate_gyroscope(POSES[np.r_[:8, [8] * 50]], MOUNTING, OFFSET_S)}, "imu_mismatch"),
        ({"imu": simulate_gyroscope(POSES[[0] * 60], MOUNTING, OFFSET_S)}, "imu_mismatch"),
        ({"pivot_mm": -300, **ALIGNMENT}, "imu_mismatch"),
    ],
)
def test_unusable_recording_is_rejected(frames, options, code):
    with expect_error(code, status=422):
        fuse_gyroscope(frames, **options)


def test_slide_needs_the_mounting_and_cannot_be_calibrated_by_a_gyroscope():
    imu = simulate_gyroscope(POSES[[0] * 20], MOUNTING, OFFSET_S)
    options = {"imu": imu, "pixel_mm": PIXEL_MM, "frame_rate_hz": FRAME_RATE_HZ, "imu_offset_s": OFFSET_S}
    with expect_error("missing_imu_to_image", field="imu_to_image"):
        sonokine.angles(create_speckle_sweep(), **options)
    assert sonokine.angles(create_speckle_sweep(), imu_to_image=MOUNTING, **options).extent_interval_deg[1] < 0.2
    with expect_error("insufficient_rotation", field="imu"):
        sonokine.calibrate(create_speckle_sweep(), imu_to_image=MOUNTING, **options)

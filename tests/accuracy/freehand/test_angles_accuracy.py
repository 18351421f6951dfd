"""Simulate a sweep, and recover its motion. The comment beside a bound gives the measured value."""

import numpy as np
import pytest

import sonokine
from freehand_support import create_speckle_sweep, estimate_angles
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, LATERAL_TRANSLATION, TILT, create_fan_steps, decompose_poses
from sonokine_training.demo_data import SCANNER, simulate_hip_fan
from sonokine_training.freehand.cohort import SimulatedCohort
from sonokine_training.simulation.anatomy import SoftTissue
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.scenarios import Scenario, sample_probe_sweeps
from sonokine_training.simulation.sweep import render_sweep
from support import PIXEL_MM, ROOT

MOTOR_PIVOT_MM = -81


def compute_true_step_deg(sweep):
    return np.degrees(decompose_poses(sweep.poses, SCANNER.size_mm)[:, TILT])


def compute_drift(result, sweep):
    """Return the largest error of the cumulative angle, as a fraction of the angular path length."""
    true_step_deg = compute_true_step_deg(sweep)
    return np.abs(result.angle_deg[1:] - true_step_deg.cumsum()).max() / np.abs(true_step_deg).sum()


def compute_relative_interval_width(result):
    return np.ptp(result.extent_interval_deg) / result.extent_deg


@pytest.fixture(scope="module")
def calibration_frames():
    """The 20° fan from which `probe_profile` is made."""
    return simulate_hip_fan(12, np.full(50, 0.4)).frames


def test_uncalibrated_estimate_follows_the_speed_and_its_interval_contains_the_truth(simulated_fan, angles_result):
    assert np.corrcoef(angles_result.step_deg, compute_true_step_deg(simulated_fan))[0, 1] > 0.995  # 0.998
    assert angles_result.extent_deg == pytest.approx(16, rel=0.13)  # 14.5
    lower_deg, upper_deg = angles_result.extent_interval_deg
    assert lower_deg < 16 < upper_deg
    assert not angles_result.calibrated
    assert angles_result.warning_codes == ["uncalibrated"]


def test_profile_from_another_subject_sets_the_scale_and_narrows_the_interval(
    simulated_fan, angles_result, probe_profile
):
    result = estimate_angles(simulated_fan.frames, profile=probe_profile)
    assert compute_drift(result, simulated_fan) < 0.06  # 0.041
    assert compute_relative_interval_width(result) < 0.7 * compute_relative_interval_width(angles_result)  # 0.61
    assert result.calibrated
    assert result.warning_codes == []


def test_profile_reproduces_its_calibration_extent_at_two_speeds(calibration_frames, probe_profile):
    assert estimate_angles(calibration_frames, profile=probe_profile).extent_deg == pytest.approx(20, rel=0.001)
    faster = estimate_angles(calibration_frames[::2], profile=probe_profile)
    assert faster.extent_deg == pytest.approx(20, rel=0.02)  # 20.3


def test_profile_from_a_fast_slide_corrects_steps_longer_than_the_beam_is_thick():
    sweep, _ = sample_probe_sweeps(2**32 + 5, 7, Scenario.LIMB_SLIDE)
    pixel_mm = sweep.scanner.pixel_mm
    extent_mm = abs(decompose_poses(sweep.poses, sweep.scanner.size_mm)[:, ELEVATIONAL_TRANSLATION].sum())
    profile = sonokine.calibrate(sweep.frames, pixel_mm=pixel_mm, extent_mm=extent_mm)
    faster = sonokine.angles(sweep.frames[::2], pixel_mm=pixel_mm, profile=profile)
    assert np.ptp(faster.travel_mm) / extent_mm == pytest.approx(1, abs=0.08)  # 0.98; 0.80 at a constant gain


def test_gain_curve_multiplies_the_extent(calibration_frames, probe_profile):
    profile = probe_profile.model_copy(update={"pace_gain": ((0.0, 1.0), (0.01, 2.0))})
    assert estimate_angles(calibration_frames, profile=profile).extent_deg == pytest.approx(40, rel=0.015)  # 40.2


def test_profile_gives_the_same_extent_when_a_shadow_hides_the_deepest_quarter(calibration_frames, probe_profile):
    frames = calibration_frames.copy()
    frames[:, 120:] = 0
    result = estimate_angles(frames, profile=probe_profile)
    assert result.region_mm[0] < 31
    assert result.extent_deg == pytest.approx(20, rel=0.02)  # 19.63


def test_profile_from_a_sweep_whose_deepest_third_is_shadowed_fits_an_unshadowed_sweep(calibration_frames):
    shadowed_frames = calibration_frames.copy()
    shadowed_frames[:, 108:] = 0
    profile = sonokine.calibrate(shadowed_frames, pixel_mm=PIXEL_MM, extent_deg=20)
    assert profile.region_mm[0] < 28
    assert estimate_angles(calibration_frames, profile=profile).extent_deg == pytest.approx(20, rel=0.06)  # 19.23


def test_format_1_profile_sets_the_scale(simulated_fan):
    result = estimate_angles(simulated_fan.frames, profile=ROOT / "tests/stored/profile-1.json")
    assert compute_drift(result, simulated_fan) < 0.14  # 0.125


def test_reversal_is_detected_at_its_frame(probe_profile):
    sweep = simulate_hip_fan(13, 0.45 * np.tanh((40 - np.arange(70)) / 5))
    result = estimate_angles(sweep.frames, profile=probe_profile)
    assert compute_drift(result, sweep) < 0.07  # 0.057
    assert result.angle_deg.argmax() in (40, 41)  # the true step between them is 0
    assert result.warning_codes == ["direction_reversal"]


def test_pause_is_not_detected_as_a_reversal(probe_profile):
    sweep = simulate_hip_fan(14, np.repeat([0.4, 0, 0.4], [25, 15, 25]))
    result = estimate_angles(sweep.frames, profile=probe_profile)
    assert result.step_deg.min() >= 0
    assert compute_drift(result, sweep) < 0.055  # 0.029


def test_fast_motorised_sweep_has_no_reversal_and_a_wider_interval_when_short():
    cohort = SimulatedCohort(0)
    sweep = cohort.load_sweep(cohort.split_indices["validation"][0])
    true_step_deg = 0.47  # between every second frame
    short_result, long_result = (
        sonokine.angles(sweep.frames[::2][:frame_count], pixel_mm=sweep.pixel_mm, pivot_mm=MOTOR_PIVOT_MM)
        for frame_count in (5, 58)
    )
    assert long_result.step_deg.mean() == pytest.approx(true_step_deg, rel=0.07)  # 0.494
    for result in (short_result, long_result):
        assert result.step_deg.min() > 0
        lower_deg, upper_deg = result.extent_interval_deg
        assert lower_deg < true_step_deg * len(result.step_deg) < upper_deg
    assert compute_relative_interval_width(short_result) > compute_relative_interval_width(long_result)


def test_profile_from_a_fan_about_the_skin_applies_to_a_motorised_sweep(probe_profile):
    sweep = simulate_hip_fan(15, np.full(50, 0.15), pivot_mm=MOTOR_PIVOT_MM)
    result = estimate_angles(sweep.frames, pivot_mm=MOTOR_PIVOT_MM, profile=probe_profile)
    assert compute_drift(result, sweep) < 0.02  # 0.005


def test_fan_of_over_100_degrees_keeps_its_angle(calibration_frames, probe_profile):
    thick_beam_profile = probe_profile.model_copy(
        update={
            "step_mm": 2 * probe_profile.step_mm,
            "decorrelation_mm": [2 * distance_mm for distance_mm in probe_profile.decorrelation_mm],
            "pace_gain": ((0.0, 4.5),),
        }
    )
    assert estimate_angles(calibration_frames, profile=thick_beam_profile).extent_deg > 100


def test_poses_include_lateral_translation():
    steps = create_fan_steps(np.radians(np.full(30, 0.25)), 0, 40)
    steps[:, LATERAL_TRANSLATION] = 0.15
    rng = np.random.default_rng(0)
    sweep = render_sweep(rng, SoftTissue(rng, 40), SCANNER, ProbeMotion(steps))
    assert estimate_angles(sweep.frames).poses[-1, 0, 3] == pytest.approx(4.5, rel=0.05)  # 4.68


def test_unmeasurable_step_has_low_confidence_and_widens_the_interval():
    steady = estimate_angles(simulate_hip_fan(16, np.full(40, 0.3)).frames, pivot_mm=0)
    jumped = estimate_angles(simulate_hip_fan(16, np.repeat([0.3, 12, 0.3], [20, 1, 19])).frames, pivot_mm=0)
    assert jumped.confidence[20] < 0.3 < np.median(jumped.confidence)
    assert jumped.extent_interval_deg[1] / jumped.extent_deg > 1.1 * steady.extent_interval_deg[1] / steady.extent_deg
    assert "low_confidence_steps" in jumped.warning_codes


@pytest.mark.parametrize(("seed", "index"), [(77, 1106), (2**32 + 1, 77)], ids=["straight", "drifting-sideways"])
def test_displaced_return_pass_along_a_limb_is_detected(seed, index):
    _, sweep = sample_probe_sweeps(seed, index, Scenario.LIMB_RETURN)
    true_steps = decompose_poses(sweep.poses, sweep.scanner.size_mm)
    true_travel_mm = np.cumulative_sum(true_steps[:, ELEVATIONAL_TRANSLATION], include_initial=True)
    result = sonokine.angles(sweep.frames, pixel_mm=sweep.scanner.pixel_mm)
    assert result.reversal_frames == [pytest.approx(np.abs(true_travel_mm).argmax(), abs=2)]
    assert abs(np.corrcoef(result.travel_mm, true_travel_mm)[0, 1]) > 0.97


def test_interval_of_a_motorised_fan_without_its_pivot_holds_the_truth():
    result = estimate_angles(simulate_hip_fan(15, np.full(80, 0.25), pivot_mm=MOTOR_PIVOT_MM).frames)
    lower_deg, upper_deg = result.extent_interval_deg
    assert lower_deg < 20 < upper_deg
    lower_mm, upper_mm = result.travel_interval_mm
    assert lower_mm < np.radians(20) * (20 - MOTOR_PIVOT_MM) < upper_mm
    assert result.reversal_frames == []


def test_slide_has_an_interval_from_zero_and_a_warning_that_names_the_pivot():
    result = estimate_angles(create_speckle_sweep(40))
    assert result.extent_interval_deg[0] == 0
    assert "pivot_mm" in result.warnings[result.warning_codes.index("ambiguous_rotation")]

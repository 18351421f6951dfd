"""Limb sweeps: their motion, and how their frames decorrelate."""

from dataclasses import replace

import numpy as np
import pytest

from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, TILT, create_fan_steps
from sonokine_training.demo_data import SCANNER
from sonokine_training.simulation.anatomy import FluidFilledAbdomen
from sonokine_training.simulation.echoes import SPARSE_MEAN, SPARSE_SD, SPARSE_THRESHOLD, sample_fine_textures
from sonokine_training.simulation.hip import InfantHip
from sonokine_training.simulation.limb import Limb
from sonokine_training.simulation.limb_motion import MAX_STEP_MM, LimbSweepType, sample_limb_motion
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.scanner import suppress_speckle
from sonokine_training.simulation.scenarios import Scenario, sample_probe_sweeps
from sonokine_training.simulation.sweep import render_sweep


def sample_motions(**intent):
    return [sample_limb_motion(np.random.default_rng(seed), SCANNER, 80, LimbSweepType(**intent)) for seed in range(30)]


def scan_limb(motion, has_fine_textures=False, scanner=SCANNER):
    rng = np.random.default_rng(1)
    limb = Limb(rng, SCANNER.depth_mm, rng, is_transverse=True)
    limb.bone = None
    limb.fine_textures = sample_fine_textures(rng, rng, SCANNER) if has_fine_textures else []
    return render_sweep(rng, limb, scanner, motion).frames.astype(float)


def correlate_detail(first, second):
    return np.corrcoef(np.diff(first).ravel(), np.diff(second).ravel())[0, 1]


def create_slide_steps(*steps_mm):
    return np.outer(steps_mm, np.eye(6)[ELEVATIONAL_TRANSLATION])


def test_slides_reach_3_mm_a_frame():
    longest_step_mm = max(np.abs(motion.steps[:, ELEVATIONAL_TRANSLATION]).max() for motion in sample_motions())
    assert 3 < longest_step_mm < 1.2 * MAX_STEP_MM


def test_roll_tilts_against_its_translation():
    for motion in sample_motions(rolls=True, steady=True):
        assert motion.surface_tilt_rad.sum() * motion.steps[:, ELEVATIONAL_TRANSLATION].sum() < 0


def test_return_pass_reverses_once_and_is_usually_faster():
    speed_ratios = []
    for motion in sample_motions(returns=True):
        if motion.speckle_directions is not None:
            assert np.count_nonzero(np.diff(motion.speckle_directions)) == 1
            step_mm = np.abs(motion.steps[:, ELEVATIONAL_TRANSLATION])
            is_return = motion.speckle_directions < 0
            speed_ratios.append(step_mm[is_return].mean() / step_mm[~is_return].mean())
    assert np.median(speed_ratios) > 1.1


def test_rolling_decorrelates_shallow_tissue_faster_than_deep_tissue():
    steps = create_fan_steps(np.array([-0.012]), pivot_mm=45, depth_mm=SCANNER.depth_mm)
    first, second = scan_limb(ProbeMotion(steps, surface_tilt_rad=steps[:, TILT]))
    assert correlate_detail(first[20:60], second[20:60]) + 0.1 < correlate_detail(first[110:150], second[110:150])


def test_return_pass_can_meet_the_same_anatomy_with_new_speckle():
    steps = create_slide_steps(3, -3)
    first, _, retraced = scan_limb(ProbeMotion(steps), has_fine_textures=True)
    _, displaced, returned = scan_limb(ProbeMotion(steps, speckle_directions=np.array([1, -1])), has_fine_textures=True)
    assert correlate_detail(first, retraced) > 0.9
    assert correlate_detail(first, displaced) < correlate_detail(first, returned) < 0.6


def test_fine_textures_correlate_beyond_the_beam():
    motion = ProbeMotion(create_slide_steps(1.6 * SCANNER.thickness_mm))
    assert correlate_detail(*scan_limb(motion, has_fine_textures=True)) > correlate_detail(*scan_limb(motion)) + 0.01


def test_musculoskeletal_preset_has_less_speckle():
    motion = ProbeMotion(create_slide_steps(0))
    preset = replace(suppress_speckle(np.random.default_rng(0), SCANNER), fade_db=10, tissue_grey=SCANNER.tissue_grey)
    plain, suppressed = (np.diff(scan_limb(motion, scanner=scanner)[0]).std() for scanner in (SCANNER, preset))
    assert suppressed < 0.4 * plain  # 0.35


def test_constants_of_a_sparse_texture_give_it_zero_mean_and_unit_variance():
    excess = np.maximum(np.random.default_rng(0).standard_normal(100_000) - SPARSE_THRESHOLD, 0)
    assert (excess.mean(), excess.std()) == pytest.approx((SPARSE_MEAN, SPARSE_SD), abs=0.005)


@pytest.mark.parametrize(
    ("scenario", "body_type"),
    [(Scenario.LIMB_ROLL, Limb), (Scenario.FEW_ECHOES, FluidFilledAbdomen), (Scenario.HIP_FAN, InfantHip)],
)
def test_scenario_gives_two_sweeps_of_one_probe_with_a_pose_for_each_frame(scenario, body_type):
    calibration, sweep = sample_probe_sweeps(9, 4, scenario)
    assert calibration.scanner == sweep.scanner
    assert isinstance(sweep.body, body_type)
    assert len(sweep.frames) == len(sweep.poses)
    assert sweep.frames.std(axis=0).mean() > 0.5

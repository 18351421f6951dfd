"""Speckle in rendered sweeps follows the motion of the probe and of the tissue."""

from dataclasses import replace

import numpy as np
import pytest

from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, LATERAL_TRANSLATION
from sonokine_training.demo_data import SCANNER
from sonokine_training.simulation.body import Body, Tissue
from sonokine_training.simulation.patient import Organ, Patient
from sonokine_training.simulation.pixel_grid import create_pixel_grid
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.scenarios import sample_probe_sweeps
from sonokine_training.simulation.speckle import SpeckleModel
from sonokine_training.simulation.sweep import render_sweep


class UniformTissue(Body):
    """Tissue with little structure, so that frames correlate mostly through their speckle."""

    def add_structures(self, x, y, z, layers):
        return Tissue(0.3 * layers.echo_db, layers.layer_mm, 0.5 * layers.fibrous, layers.bone)


def create_translation(column, steps_mm):
    steps = np.zeros((len(steps_mm), 6))
    steps[:, column] = steps_mm
    return ProbeMotion(steps)


def scan_uniform_tissue(motion, scanner=SCANNER, patient=None):
    rng = np.random.default_rng(0)
    return render_sweep(rng, UniformTissue(rng, 40), scanner, motion, patient)


def compute_correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_sweeps_are_determined_by_seed_and_index():
    _, first = sample_probe_sweeps(3, 1)
    _, second = sample_probe_sweeps(3, 1)
    np.testing.assert_array_equal(first.frames, second.frames)


@pytest.mark.parametrize("look_count", [1, 2, 4])
def test_speckle_power_has_unit_mean_and_a_contrast_of_one_over_root_looks(look_count):
    scanner = replace(SCANNER, looks=look_count, noise_db=(-200, -200))
    grid = create_pixel_grid(scanner)
    ones = np.ones_like(grid.x_mm)
    zeros = np.zeros_like(grid.x_mm)
    model = SpeckleModel(scanner, Patient(), grid, gain=ones, origin=[0, 0, 0.5])
    power = model.add_echo_power(np.random.default_rng(0), zeros, 0, (grid.x_mm, grid.y_mm), ones, zeros)
    assert power.mean() == pytest.approx(1, abs=0.08)
    assert power.std() / power.mean() == pytest.approx(look_count**-0.5, rel=0.06)


def test_speckle_decorrelates_as_a_gaussian_beam_predicts_and_returns_with_the_probe():
    frames = scan_uniform_tissue(create_translation(ELEVATIONAL_TRANSLATION, [0.5, -0.5])).frames
    first, displaced, returned = np.diff(frames[:, 40:60].astype(float), axis=2)
    gaussian_beam_correlation = np.exp(-0.5 * (0.5 * 2.355 / SCANNER.thickness_mm) ** 2)
    assert 0.42 < compute_correlation(first, displaced) < gaussian_beam_correlation
    assert compute_correlation(first, returned) > 0.98


def test_lateral_translation_shifts_the_image_the_opposite_way():
    first, second = scan_uniform_tissue(create_translation(LATERAL_TRANSLATION, [4 * SCANNER.pixel_mm])).frames
    assert compute_correlation(first[20:, 4:], second[20:, :-4]) > 0.95


def test_moving_organ_decorrelates_only_its_own_speckle_under_a_static_probe():
    organ = Organ(centre_mm=[-9, 12, 0], radii_mm=[5, 5, 5], shift_mm=np.array([[0, 0, 0], [0, 0, 3]]))
    frames = scan_uniform_tissue(ProbeMotion(np.zeros((1, 6))), patient=Patient(organ=organ)).frames
    assert compute_correlation(*frames[:, 38:58, 30:50]) < 0.15
    assert compute_correlation(*frames[:, 38:58, 110:130]) > 0.99


def test_poses_describe_the_saved_frames_under_rolling_compounding_and_a_frame_stride():
    scanner = replace(SCANNER, shape=(32, 32), looks=3, rolling_compounding=True, frame_stride=2)
    sweep = scan_uniform_tissue(create_translation(ELEVATIONAL_TRANSLATION, np.ones(11)), scanner)
    assert len(sweep.frames) == len(sweep.poses)
    np.testing.assert_allclose(sweep.poses[:, 2, 3], np.array([2, 4, 6, 8, 10, 11]) - 2)

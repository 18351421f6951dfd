"""Simulated RF moves as its truth states."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from sonokine_training.simulation.phantom import RASTER_AXIS, RASTER_SHAPE, Phantom
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import sample_rf_pair, simulate_rf_pair, simulate_rf_sequence
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.scene import MAX_TOP_DISPLACEMENT_PERIODS, Scene, sample_scene

PROBE = RfProbe(centre_mhz=7.5, sampling_mhz=30, pitch_mm=0.2, sample_count=400, line_count=50, beam_mm=0.45)
SIDE_MM = 11
NO_NOISE_DB = -200
DEPTH, LATERAL = np.meshgrid(RASTER_AXIS, RASTER_AXIS, indexing="ij")


def create_scene(axial_mm, lateral_mm):
    displacement_mm = np.stack([np.broadcast_to(component, RASTER_SHAPE) for component in (axial_mm, lateral_mm)])
    return Scene(SIDE_MM, np.zeros(2), displacement_mm, np.zeros(RASTER_SHAPE))


def compute_correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_rf_pairs_are_determined_by_seed_and_index():
    pair = sample_rf_pair(3, 1)
    np.testing.assert_array_equal(sample_rf_pair(3, 1).post, pair.post)
    assert sample_rf_pair(3, 2).probe != pair.probe


def test_phase_between_frames_matches_the_true_displacement(compressed_pair):
    window = np.s_[60:120, 50:78]  # the displacement here is under half a period
    pre, post = (signal.hilbert(rf, axis=0)[window] for rf in (compressed_pair.pre, compressed_pair.post))
    phase_per_sample = np.angle(np.vdot(pre[:-1], pre[1:]))
    displacement_samples = -np.angle(np.vdot(pre, post)) / phase_per_sample
    true_displacement_samples, *_ = compressed_pair.compute_ground_truth()
    assert displacement_samples == pytest.approx(true_displacement_samples[window].mean(), rel=0.04)


def test_truth_is_in_samples_lines_and_strain():
    scene = create_scene(-0.02 * DEPTH * SIDE_MM, 0.01 * LATERAL * SIDE_MM)
    pair = simulate_rf_pair(np.random.default_rng(0), PROBE, scene, RfArtifacts())
    truth = pair.compute_ground_truth(np.array([300.5]), np.array([20]))
    assert truth.ravel() == pytest.approx([-0.02 * 300.5, 0.01 * 20, -0.02, 0.01])


def test_sequence_frames_are_shifted_by_their_fraction_of_the_displacement():
    scene = create_scene(6 * PROBE.sample_mm, 2 * PROBE.pitch_mm)
    first, middle, last = simulate_rf_sequence(np.random.default_rng(0), PROBE, scene, [0, 0.5, 1], NO_NOISE_DB)
    assert compute_correlation(first[:-3, :-1], middle[3:, 1:]) > 0.99
    assert compute_correlation(first[:-6, :-2], last[6:, 2:]) > 0.99


def test_out_of_plane_motion_lowers_the_correlation_exponentially():
    artifacts = RfArtifacts((NO_NOISE_DB, NO_NOISE_DB), out_of_plane=0.3)
    pair = simulate_rf_pair(np.random.default_rng(0), PROBE, create_scene(0.0, 0.0), artifacts)
    assert compute_correlation(pair.pre, pair.post) == pytest.approx(np.exp(-0.3), abs=0.02)


def test_flow_decorrelates_only_its_own_region():
    scene = replace(create_scene(0.0, 0.0), flow_mask=(DEPTH > 0.5).astype(float))
    pair = simulate_rf_pair(np.random.default_rng(0), PROBE, scene, RfArtifacts((NO_NOISE_DB, NO_NOISE_DB)))
    assert compute_correlation(pair.pre[:190], pair.post[:190]) > 0.999
    assert abs(compute_correlation(pair.pre[240:], pair.post[240:])) < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_random_scene_contains_the_frame_and_deforms_it_within_the_limits(seed):
    rng = np.random.default_rng(seed)
    load_cases = np.zeros((3, 2, *RASTER_SHAPE))
    load_cases[0, 0] = -DEPTH
    scene = sample_scene(rng, PROBE, Phantom(np.zeros(RASTER_SHAPE), [], []), load_cases)
    assert (scene.corner_mm <= 0).all()
    assert (scene.corner_mm + scene.side_mm >= PROBE.size_mm).all()
    axial_samples, _, axial_strain, _ = simulate_rf_pair(rng, PROBE, scene, RfArtifacts()).compute_ground_truth()
    assert 0.0005 < np.abs(axial_strain).mean() < 0.08
    assert abs(axial_samples[0].mean()) < 1.01 * MAX_TOP_DISPLACEMENT_PERIODS * PROBE.samples_per_period

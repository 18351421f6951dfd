"""The classical baselines recover a simulated compression."""

import numpy as np

from sonokine.elastography.channels import AXIAL_DISPLACEMENT, AXIAL_STRAIN
from sonokine.elastography.demodulation import standardize_rf
from sonokine.elastography.metrics import compute_least_squares_strain
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.elastography.baselines.dynamic_programming import estimate_initial_displacement
from sonokine_training.elastography.baselines.overwind import estimate_overwind_displacement
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from support import compute_relative_error, crop_interior


def compute_axial_error_samples(displacement, truth):
    return np.abs(crop_interior(displacement[AXIAL_DISPLACEMENT] - truth[AXIAL_DISPLACEMENT])).mean()


def test_dynamic_programming_then_overwind_recovers_3_pct_compression():
    pair = simulate_rf_pair(np.random.default_rng(4), PROBE, create_inclusion_scene(PROBE, -0.03), RfArtifacts())
    truth = pair.compute_ground_truth()
    initial = estimate_initial_displacement(standardize_rf(pair.pre), standardize_rf(pair.post))
    refined = estimate_overwind_displacement(pair.pre, pair.post, initial)
    strain = compute_least_squares_strain(refined[AXIAL_DISPLACEMENT], 40)
    assert compute_axial_error_samples(initial, truth) < 0.27  # measured: 0.22
    assert compute_axial_error_samples(refined, truth) < 0.013  # measured: 0.0096
    assert compute_relative_error(strain, truth[AXIAL_STRAIN]) < 0.017  # measured: 0.013

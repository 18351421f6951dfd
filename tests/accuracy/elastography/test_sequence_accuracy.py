"""The default model recovers the simulated motion of a sequence of frames."""

import numpy as np

import sonokine
from elastography_support import simulate_scene
from sonokine.elastography.channels import AXIAL_DISPLACEMENT, AXIAL_STRAIN
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.simulation.rf_pair import simulate_rf_sequence
from support import compute_relative_error, crop_interior


def test_accumulation_reduces_the_error_of_a_single_pair():
    scene = create_inclusion_scene(PROBE, -0.025)
    frames = simulate_rf_sequence(np.random.default_rng(3), PROBE, scene, np.linspace(0, 1, 11), noise_db=-14)
    expected = simulate_scene(scene).compute_ground_truth()[AXIAL_STRAIN]
    pair_errors = [
        compute_relative_error(sonokine.strain(frames, pair=(index, index + 1)).axial_strain, expected / 10)
        for index in (0, 2, 4)
    ]
    sequence_error = compute_relative_error(sonokine.sequence(frames).axial_strain, expected)
    assert sequence_error / np.median(pair_errors) < 0.32


def test_11_percent_compression_is_recovered_at_the_first_frame_positions():
    scene = create_inclusion_scene(PROBE, -0.11)
    frames = simulate_rf_sequence(np.random.default_rng(4), PROBE, scene, np.linspace(0, 1, 9), noise_db=-25)
    result = sonokine.sequence(frames)
    expected = simulate_scene(scene).compute_ground_truth()
    assert compute_relative_error(result.axial_strain, expected[AXIAL_STRAIN]) < 0.006
    assert np.abs(crop_interior(result.axial_displacement_samples - expected[AXIAL_DISPLACEMENT])).mean() < 0.016
    assert result.summary["warning_codes"] == []

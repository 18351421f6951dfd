"""Kaderdina et al.'s measures, on estimators whose error is known."""

from dataclasses import replace

import numpy as np
import pytest

from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import compose_poses, create_fan_steps
from sonokine.core.sweep import Sweep
from sonokine_training.freehand.protocol import (
    compute_drift_metrics,
    compute_mean_prediction_error_deg,
    compute_true_angles,
    create_pair_estimator,
    sample_single_steps,
    sample_trajectories,
    score_rejections_as_zero,
)

POSES = compose_poses(create_fan_steps(np.radians(np.full(127, 0.235)), -81, 40), (40, 38))
FAN = Sweep(np.zeros((128, 1, 1)), "fan", poses=POSES)


def overestimate_angles(sweep):
    return 1.1 * compute_true_angles(sweep)


def test_final_drift_is_error_over_extent():
    trajectories = sample_trajectories(FAN, overestimate_angles, np.random.default_rng(0))
    true_deg, _ = trajectories.T
    np.testing.assert_allclose(true_deg, np.tile([2, 7, 12, 17, 22, 27], 2), atol=0.235)
    assert compute_drift_metrics(trajectories) == {"final_drift_mean_pct": 10.0, "final_drift_sd_pct": 0.0}


def test_single_steps_compare_one_slice_with_each_of_the_next_15():
    frame_indices = []

    def record_pair(sweep):
        frame_indices.append(sweep.frames.ravel())
        return overestimate_angles(sweep)

    numbered_fan = replace(FAN, frames=np.arange(128).reshape(-1, 1, 1))
    steps_deg = sample_single_steps(numbered_fan, record_pair, np.random.default_rng(0))
    first_indices, second_indices = np.reshape(frame_indices, (15, -1, 2)).T
    assert (first_indices == first_indices[:, :1]).all()
    assert (second_indices - first_indices == np.arange(1, 16)).all()
    # Gaps of 1 to 12 slices are within 3°.
    assert compute_mean_prediction_error_deg(steps_deg) == pytest.approx(0.1 * 0.235 * 6.5)


def test_rejected_sweep_drifts_by_minus_100_pct():
    def reject_sweep(sweep):
        raise InvalidInputError("No motion.")

    trajectories = sample_trajectories(FAN, score_rejections_as_zero(reject_sweep), np.random.default_rng(0))
    assert compute_drift_metrics(trajectories)["final_drift_mean_pct"] == -100


def test_pair_estimator_sums_steps_and_predicts_each_pair_once():
    predicted_pairs = []

    def predict_steps(pairs):
        predicted_pairs.extend(pairs)
        return np.full(len(pairs), 0.5)

    sweep = Sweep(np.random.default_rng(0).integers(0, 256, (6, 128, 128), dtype=np.uint8), "noise")
    estimate_angles = create_pair_estimator(predict_steps, "prevost")
    assert estimate_angles(replace(sweep, frames=sweep.frames[:4])) == pytest.approx([0, 0.5, 1, 1.5])
    assert estimate_angles(sweep) == pytest.approx(0.5 * np.arange(6))
    assert len(predicted_pairs) == 5

"""The bundled hip model on simulated hips that training never saw."""

import numpy as np

import sonokine
from hip_support import UNSEEN_SEED, get_still
from sonokine_training.simulation.hip_examination import simulate_hip_sweep

STILL_COUNT = 40
SWEEP_COUNT = 8


def test_stills_give_their_metrics_intervals_and_plane():
    errors = []
    is_covered = []
    is_judged_correctly = []
    for still in map(get_still, range(STILL_COUNT)):
        result = sonokine.hip(still.image, image=False)
        is_judged_correctly.append(result.standard_plane == still.section.is_standard)
        if still.section.is_standard:
            truth = still.section.measure_metrics()
            expected = np.array([truth.alpha_deg, truth.beta_deg, truth.coverage_pct])
            low, high = np.transpose(
                [result.alpha_interval_deg, result.beta_interval_deg, result.coverage_interval_pct]
            )
            errors.append([result.alpha_deg, result.beta_deg, result.coverage_pct] - expected)
            is_covered.append((low <= expected) & (expected <= high))
    assert (np.abs(errors).mean(axis=0) < (3, 5, 4)).all(), np.abs(errors).mean(axis=0)
    assert np.mean(is_covered) >= 0.9
    assert np.mean(is_judged_correctly) >= 0.8


def test_sweeps_give_their_standard_plane_and_3d_metrics():
    errors = []
    for index in range(SWEEP_COUNT):
        hip = simulate_hip_sweep(UNSEEN_SEED, index, frame_count=32)
        result = sonokine.hip(
            hip.sweep.frames, poses=hip.sweep.poses, pixel_mm=hip.sweep.scanner.pixel_mm, frame_axis=0, image=False
        )
        alpha_error_deg = result.alpha_3d_deg - hip.metrics_3d.alpha_deg
        coverage_error_pct = result.coverage_3d_pct - hip.metrics_3d.coverage_pct
        errors.append([hip.sections[result.standard_frame].plane_offset_mm, alpha_error_deg, coverage_error_pct])
    assert (np.abs(errors).mean(axis=0) < (1.2, 3, 5)).all(), np.abs(errors).mean(axis=0)

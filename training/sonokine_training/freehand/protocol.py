"""Kaderdina et al.'s two measures, single-step error and final drift, for any estimator of a sweep's angles."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import TILT, decompose_poses
from sonokine.core.sweep import Sweep
from sonokine.freehand.estimators.pairwise import predict_step_degrees

type AngleEstimator = Callable[[Sweep], Array]  # Returns each frame's angle from the first, in degrees.

FRAME_STRIDES = (1, 2)  # 0.235° and 0.47°
TRAJECTORY_EXTENTS_DEG = (2, 7, 12, 17, 22, 27)
MAX_FRAME_GAP = 15  # 3.5°
MAX_SCORED_STEP_DEG = 3
REFERENCE_FRAME_COUNT = 6  # in each volume; the paper took one, but had twelve volumes of each subject
MIN_DRIFT_DENOMINATOR_DEG = 0.1
EPSILON_DEG = 1e-9


def compute_true_angles(sweep: Sweep) -> Array:
    """Return each frame's cumulative tilt in degrees, from `sweep.poses`; shape (frame,)."""
    assert sweep.poses is not None
    tilts_rad = decompose_poses(sweep.poses, (0, 0))[:, TILT]  # The image size does not affect rotations.
    return np.degrees(np.r_[0, np.cumsum(tilts_rad)])


def _select_segment(sweep: Sweep, first_index: int, step_count: int, stride: int) -> Sweep:
    assert sweep.poses is not None
    frame_slice = slice(first_index, first_index + step_count * stride + 1, stride)
    return replace(sweep, frames=sweep.frames[frame_slice], poses=sweep.poses[frame_slice], time_s=None)


def score_rejections_as_zero(estimate_angles: AngleEstimator) -> AngleEstimator:
    """Wrap an estimator so that a sweep which it rejects counts as one in which it measured no motion."""

    def estimate_angles_or_zero(sweep: Sweep) -> Array:
        try:
            return estimate_angles(sweep)
        except InvalidInputError:
            return np.zeros(len(sweep.frames))

    return estimate_angles_or_zero


def create_pair_estimator(predict: Callable[[Array], Array], arch: str) -> AngleEstimator:
    """Return an estimator that sums a pair network's steps. Segments overlap, so it caches each pair's prediction.

    Args:
        predict: Maps network inputs, shape (pair, channel, row, column), to degrees, shape (pair,).
        arch: The network's architecture, which determines its input channels.
    """
    cached_steps_deg: dict[int, float] = {}

    def estimate_angles(sweep: Sweep) -> Array:
        pairs = list(pairwise(sweep.frames))
        keys = [hash(first.tobytes() + second.tobytes()) for first, second in pairs]
        uncached_indices = [index for index, key in enumerate(keys) if key not in cached_steps_deg]
        if uncached_indices:
            steps_deg = predict_step_degrees(predict, [pairs[index] for index in uncached_indices], arch)
            cached_steps_deg.update(zip([keys[index] for index in uncached_indices], steps_deg, strict=True))
        return np.r_[0, np.cumsum([cached_steps_deg[key] for key in keys])]

    return estimate_angles


def sample_trajectories(sweep: Sweep, estimate_angles: AngleEstimator, rng: np.random.Generator) -> Array:
    """Estimate segments of 2° to 27° that start at random frames, at each of FRAME_STRIDES.

    Returns:
        The true and the estimated degrees from end to end, shape (trajectory, 2).
    """
    angles_deg = compute_true_angles(sweep)
    mean_step_deg = np.abs(np.diff(angles_deg)).mean() + EPSILON_DEG
    extents_deg = []
    for stride in FRAME_STRIDES:
        max_step_count = (len(angles_deg) - 1) // stride
        step_counts = {min(round(extent / mean_step_deg / stride), max_step_count) for extent in TRAJECTORY_EXTENTS_DEG}
        for step_count in sorted(step_counts - {0}):
            first_index = int(rng.integers(len(angles_deg) - step_count * stride))
            true_deg = angles_deg[first_index + step_count * stride] - angles_deg[first_index]
            estimated_deg = estimate_angles(_select_segment(sweep, first_index, step_count, stride))[-1]
            extents_deg.append((abs(true_deg), abs(estimated_deg)))
    return np.array(extents_deg)


def sample_single_steps(sweep: Sweep, estimate_angles: AngleEstimator, rng: np.random.Generator) -> Array:
    """Estimate the angle from a random frame to each of the next MAX_FRAME_GAP, from those two frames alone.

    Returns:
        The true and the estimated degrees, shape (gap, REFERENCE_FRAME_COUNT, 2).
    """
    steps_deg = np.empty((MAX_FRAME_GAP, REFERENCE_FRAME_COUNT, 2))
    reference_indices = rng.integers(len(sweep.frames) - MAX_FRAME_GAP, size=REFERENCE_FRAME_COUNT)
    for gap_index, position in np.ndindex(steps_deg.shape[:2]):
        pair = _select_segment(sweep, int(reference_indices[position]), step_count=1, stride=gap_index + 1)
        steps_deg[gap_index, position] = np.abs([compute_true_angles(pair)[-1], estimate_angles(pair)[-1]])
    return steps_deg


def compute_mean_prediction_error_deg(single_steps: Array) -> float:
    """Return the absolute error of each gap's mean estimate, averaged over the gaps up to MAX_SCORED_STEP_DEG."""
    true_deg, estimated_deg = single_steps.mean(axis=1).T
    return float(np.abs(estimated_deg - true_deg)[true_deg <= MAX_SCORED_STEP_DEG].mean())


def compute_drift_pct(trajectories: Array) -> Array:
    """Return the signed final error of each row of `sample_trajectories`, as a percentage of its true extent."""
    true_deg, estimated_deg = trajectories.T
    return 100 * (estimated_deg - true_deg) / np.maximum(true_deg, MIN_DRIFT_DENOMINATOR_DEG)


def compute_worst_drift_pct(estimated: Array, truth: Array) -> float:
    """Return the largest error of a cumulative angle or travel, shape (frame,), as a percentage of the true path.

    Images do not determine the direction of a sweep, so the better sign counts.
    """
    worst_error = min(np.abs(sign * estimated - truth).max() for sign in (1, -1))
    return float(100 * worst_error / (np.abs(np.diff(truth)).sum() + EPSILON_DEG))


def compute_drift_metrics(trajectories: Array) -> dict[str, float]:
    """Return the mean and the standard deviation of `compute_drift_pct`."""
    drift_pct = compute_drift_pct(trajectories)
    return {
        "final_drift_mean_pct": round(float(drift_pct.mean()), 1),
        "final_drift_sd_pct": round(float(drift_pct.std()), 1),
    }

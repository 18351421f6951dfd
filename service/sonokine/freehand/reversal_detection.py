"""Find where a sweep reverses direction.

Decorrelation has no sign, but the frames after a reversal resemble the frames before it. The search runs on
keyframes that are evenly spaced in decorrelation, so that it does not depend on the speed, and a pause has no length.
Distances and lags in this module count keyframes.
"""

import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.freehand.correlation import compute_patch_correlations
from sonokine.freehand.loop_closure import Reversals, find_loop_closures, select_keyframes

KEYFRAME_SPACING = 0.25  # beam thicknesses
MIN_KEYFRAME_SPACING = 0.4 * KEYFRAME_SPACING
TARGET_KEYFRAME_COUNT = 20  # the spacing is reduced for a sweep that would have fewer
MIN_KEYFRAME_COUNT = 5
MAX_INFORMATIVE_DECORRELATION = 0.5  # a patch's weight grows with its decorrelation per step, up to this value

# Candidates are scored on the keyframes from MIN_DISTANCE to SEARCH_RADIUS away, on both sides.
MIN_DISTANCE = 2
SEARCH_RADIUS = 6
MIN_AVERAGED_DISTANCES = 3  # a score from fewer distances, near an end of the sweep, is reduced in proportion
SUPPRESSION_RADIUS = 2
MIN_SCORE = 0.03  # a difference of correlations
MAX_SCORE_THRESHOLD = 0.2

# Candidates are confirmed on more distant keyframes.
MIN_CONFIRMATION_DISTANCE = SEARCH_RADIUS + 2
CONFIRMATION_RADIUS = 13
MIN_CONFIRMATION_DISTANCES = 3
LAG_TOLERANCE = 2
MAX_LAG = 2 * CONFIRMATION_RADIUS + LAG_TOLERANCE


def detect_speckle_reversals(
    images: Float32, transforms: Array, decorrelation: Array, patch_weights: Array
) -> Reversals:
    """Find the frames from which the probe retraces the same speckle.

    Args:
        images: A filter response that is mostly speckle, shape (frame, side, side).
        transforms: The result of `accumulate_motion`, shape (frame, 3, 3).
        decorrelation: In beam thicknesses, shape (step, band, column).
        patch_weights: The reliability of each value of `decorrelation`, in the same shape.
    """
    step_lengths = np.average(decorrelation, axis=(1, 2), weights=patch_weights)
    keyframes = select_speckle_keyframes(step_lengths)
    if len(keyframes) < MIN_KEYFRAME_COUNT:
        return Reversals()

    weights = (patch_weights * np.minimum(decorrelation, MAX_INFORMATIVE_DECORRELATION)).mean(axis=0)
    patch_correlations = compute_patch_correlations(images, transforms, keyframes, MAX_LAG)
    correlation = np.tensordot(patch_correlations, weights / weights.sum())

    positions = np.cumulative_sum(step_lengths, include_initial=True)[keyframes]
    reversal_indices = []
    for index in find_reversals(correlation, positions, _compute_thresholds(step_lengths, keyframes)):
        # The probe reverses at the shortest step between the two neighbouring keyframes.
        start = keyframes[index - 1]
        stop = keyframes[index + 1]
        reversal_indices.append(start + step_lengths[start:stop].argmin())
    indices = np.array([index for index in reversal_indices if index > 0], int)
    return Reversals(indices, find_loop_closures(correlation, keyframes, indices))


def select_speckle_keyframes(step_lengths: Array) -> Array:
    """Return the indices of frames at approximately equal intervals of `step_lengths`, in beam thicknesses."""
    spacing = np.clip(step_lengths.sum() / TARGET_KEYFRAME_COUNT, MIN_KEYFRAME_SPACING, KEYFRAME_SPACING)
    return select_keyframes(step_lengths, spacing)


def find_reversals(correlation: Array, positions: Array, thresholds: Array | float) -> list[int]:
    """Return the ascending indices of the keyframes at which the sweep reverses.

    Args:
        correlation: Between each keyframe and later ones, shape (keyframe, MAX_LAG + 1); NaN beyond the last.
        positions: The length of the path up to each keyframe, shape (keyframe,).
        thresholds: The symmetry score that a candidate must exceed: a scalar, or shape (keyframe,).
    """
    candidates = _find_peaks(_compute_symmetry_scores(correlation) / thresholds, 1)
    segment_lengths = np.diff([0, *candidates, len(correlation) - 1])
    available_distances = np.minimum(segment_lengths[:-1], segment_lengths[1:])
    return [
        index
        for index, max_distance in zip(candidates, available_distances, strict=True)
        if _confirm_reversal(correlation, positions, index, max_distance)
    ]


def _compute_thresholds(step_lengths: Array, keyframes: Array) -> Array:
    """Return the symmetry score that a reversal at each keyframe must exceed, shape (keyframe,).

    Where the probe is fast, all keyframes are decorrelated, so the scores are noise about 0 and need a high threshold.
    A hand slows down to reverse, so the speed is that of the shortest step on either side of the keyframe.
    """
    # Nesting these calls makes mypy try every combination of their overloads, which takes minutes.
    steps = step_lengths[: keyframes[-1]]
    starts = keyframes[:-1]
    shortest_steps: Array = np.minimum.reduceat(steps, starts)
    padded_steps: Array = np.pad(shortest_steps, 1, "edge")
    relative_speed = np.minimum(padded_steps[:-1], padded_steps[1:]) / KEYFRAME_SPACING
    return (MIN_SCORE * relative_speed**2).clip(MIN_SCORE, MAX_SCORE_THRESHOLD)


def _compute_symmetry_scores(correlation: Array) -> Array:
    """Return by how much keyframes on opposite sides of each keyframe correlate more with each other than with it.

    The score is positive at a reversal, well below 0 in steady motion, and about 0 in a pause or in noise.
    """
    centres = np.arange(len(correlation))[:, None]
    distances = np.arange(MIN_DISTANCE, SEARCH_RADIUS + 1)
    is_in_range = distances <= np.minimum(centres, centres[::-1])
    earlier = (centres - distances).clip(0)
    with_opposite = np.fmax.reduce([correlation[earlier, 2 * distances + offset] for offset in (-1, 0, 1)])
    with_centre = np.maximum(correlation[earlier, distances], correlation[centres, distances])
    totals = (with_opposite - with_centre).sum(axis=1, where=is_in_range)
    counts = is_in_range.sum(axis=1)
    return np.where(counts > 0, totals / counts.clip(MIN_AVERAGED_DISTANCES), -np.inf)


def _find_peaks(scores: Array, threshold: float) -> list[int]:
    """Return the ascending indices of the scores above `threshold` that survive non-maximum suppression."""
    remaining = scores.copy()
    peaks = []
    while remaining.max() > threshold:
        peak = int(remaining.argmax())
        peaks.append(peak)
        remaining[max(0, peak - SUPPRESSION_RADIUS) : peak + SUPPRESSION_RADIUS + 1] = -np.inf
    return sorted(peaks)


def _confirm_reversal(correlation: Array, positions: Array, index: int, max_distance: int) -> bool:
    """Return whether the symmetry about keyframe `index` persists, or `max_distance` is too short to test it.

    A hesitation consists of two reversals. If only one is detected, accepting it would mirror the rest of the sweep.
    """
    distances = range(MIN_CONFIRMATION_DISTANCE, min(max_distance, CONFIRMATION_RADIUS) + 1)
    if len(distances) < MIN_CONFIRMATION_DISTANCES:
        return True
    with_opposite = []
    baseline = []  # with a keyframe a third as far past the candidate: nearer, unless the probe has reversed
    for distance in distances:
        by_lag = correlation[index - distance]
        # Steps longer than the spacing are keyframes themselves, so passes at unequal speeds have unequal counts.
        mirrored_position = 2 * positions[index] - positions[index - distance]
        mirrored_lag = distance + int(np.abs(positions[index:] - mirrored_position).argmin())
        min_lag, max_lag = sorted([2 * distance, mirrored_lag])
        min_lag = max(min_lag - LAG_TOLERANCE, distance + distance // 2)
        with_opposite.append(np.nanmax(by_lag[min_lag : max_lag + LAG_TOLERANCE + 1]))
        baseline.append(by_lag[distance + distance // 3])
    return bool(np.mean(with_opposite) > np.mean(baseline) + MIN_SCORE)

"""Find reversals from anatomy, which a displaced return pass shares with the outward one.

Speckle is lost if the hand shifts or spins by a fraction of a millimetre, but layers and vessels recur. Distances and
lags in this module count keyframes.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonokine.core.arrays import Array, Float32
from sonokine.freehand.loop_closure import (
    Reversals,
    accumulate_best_paths,
    compute_symmetry_gains,
    find_loop_closures,
    select_keyframes,
)
from sonokine.freehand.registration import warp_frames

KEYFRAME_SPACING = 0.6  # beam thicknesses
SEARCH_RADIUS = 24  # on each side of a reversal
MAX_LAG = 2 * SEARCH_RADIUS
MIN_KEYFRAME_COUNT = 8
KEYFRAMES_PER_CHUNK = 32
# The displacement between passes, in pixels of a thumbnail of 40 rows by 20 columns.
MAX_AXIAL_SHIFT = 2
MAX_LATERAL_SHIFT = 2

# Sums of differences of correlations.
MIN_REGISTERED_SCORE = 1.2
MIN_TOTAL_SCORE = 3.0  # with and without registration
PEAK_FRACTION = 0.85  # the reversal is the slowest step among the keyframes that score this fraction of the peak
PEAK_RADIUS = 4
SUPPRESSION_FRACTION = 0.5  # of the keyframes that matched across a stronger reversal
# Symmetric anatomy, such as a hip, is crossed at a steady speed. At a reversal the speed falls or jumps.
MIN_SPEED_RATIO = 1.5


def detect_anatomy_reversals(images: Float32, transforms: Array, step_lengths: Array, known: Reversals) -> Reversals:
    """Add the reversals that anatomy shows to those that are known.

    Args:
        images: A coarse band-pass response, shape (frame, side, side).
        transforms: The result of `accumulate_motion`, shape (frame, 3, 3).
        step_lengths: In beam thicknesses, shape (step,).
        known: The reversals that speckle shows.
    """
    keyframes = select_keyframes(step_lengths, KEYFRAME_SPACING)
    if len(keyframes) < MIN_KEYFRAME_COUNT:
        return known
    # Registration drifts along oblique layers. A true return pass retraces that drift, and a symmetric organ does not.
    registered_similarity = _compute_similarity_by_lag(images, keyframes, transforms)
    registered_scores = _compute_path_scores(registered_similarity)
    if registered_scores.max() < MIN_REGISTERED_SCORE:
        return known

    # Without registration, a probe that drifts sideways scores low, so that score only adds to the evidence.
    similarity = _compute_similarity_by_lag(images, keyframes)
    total_scores = registered_scores + _compute_path_scores(similarity)
    is_confirmed = (registered_scores > MIN_REGISTERED_SCORE) & (total_scores > MIN_TOTAL_SCORE)
    similarity = (similarity + registered_similarity) / 2
    scores = np.where(is_confirmed, total_scores, 0)

    indices = known.indices.tolist()
    for index in indices:
        _suppress_scores(scores, similarity, keyframes, index)
    while scores.any():
        index = _locate_reversal(scores, keyframes, step_lengths)
        scores[scores.argmax()] = 0
        if index is not None:
            _suppress_scores(scores, similarity, keyframes, index)
            indices.append(index)
    reversal_indices = np.unique(np.array(indices, int))
    return Reversals(reversal_indices, find_loop_closures(similarity, keyframes, reversal_indices))


def match_known_passes(images: Float32, step_lengths: Array, reversal_indices: Array) -> Reversals:
    """Find the loop closures across given reversals. The arguments are those of `detect_anatomy_reversals`."""
    keyframes = select_keyframes(step_lengths, KEYFRAME_SPACING)
    if len(keyframes) < MIN_KEYFRAME_COUNT or not reversal_indices.size:
        return Reversals(reversal_indices)
    similarity = _compute_similarity_by_lag(images, keyframes)
    return Reversals(reversal_indices, find_loop_closures(similarity, keyframes, reversal_indices))


def _compute_path_scores(similarity: Array) -> Array:
    gains = compute_symmetry_gains(similarity, np.arange(len(similarity)))
    return accumulate_best_paths(gains).max(axis=(1, 2))


def _locate_reversal(scores: Array, keyframes: Array, step_lengths: Array) -> int | None:
    """Return the frame of the slowest step about the highest score, or None if the speed is steady there."""
    peak = int(scores.argmax())
    nearby = np.arange(max(1, peak - PEAK_RADIUS), min(peak + PEAK_RADIUS + 1, len(scores) - 1))
    nearby_lengths = step_lengths[keyframes[nearby[0] - 1] : keyframes[nearby[-1] + 1]]
    if nearby_lengths.max() < MIN_SPEED_RATIO * nearby_lengths.min():
        return None
    candidates = nearby[scores[nearby] >= PEAK_FRACTION * scores[peak]]
    start = max(1, keyframes[candidates[0] - 1])
    return int(start + step_lengths[start : keyframes[candidates[-1] + 1]].argmin())


def _suppress_scores(scores: Array, similarity: Array, keyframes: Array, reversal_index: int) -> None:
    """Clear, in place, the scores that the reversal at frame `reversal_index` explains."""
    centre = int(np.abs(keyframes - reversal_index).argmin())
    totals = accumulate_best_paths(compute_symmetry_gains(similarity, np.array([centre])))[0]
    back, ahead = (
        max(PEAK_RADIUS, round(SUPPRESSION_FRACTION * distance))
        for distance in divmod(int(totals.argmax()), totals.shape[1])
    )
    scores[max(0, centre - back) : centre + ahead + 1] = 0


def _compute_similarity_by_lag(images: Float32, keyframes: Array, transforms: Array | None = None) -> Array:
    """Return the similarity of each keyframe to later ones, shape (keyframe, MAX_LAG + 1); NaN beyond the last.

    The frames are registered by `transforms`, if it is given.
    """
    rows = []
    for start in range(0, len(keyframes), KEYFRAMES_PER_CHUNK):
        # The window extends before the chunk too, so that its mean image holds no single keyframe's anatomy.
        window_start = max(0, start - MAX_LAG)
        window = keyframes[window_start : start + KEYFRAMES_PER_CHUNK + MAX_LAG]
        if transforms is None:
            frames = images[window]
        else:
            frames = warp_frames(
                images, window, transforms[window] @ np.linalg.inv(transforms[np.median(window).astype(int)])
            )
        thumbnails = frames[..., ::2] + frames[..., 1::2]
        later = (thumbnails - thumbnails.mean(axis=0))[start - window_start :]
        similarity = _correlate_over_shifts(later[:KEYFRAMES_PER_CHUNK], later)
        padded = np.pad(similarity, ((0, 0), (0, MAX_LAG)), constant_values=np.nan)
        indices = np.arange(len(padded))[:, None]
        rows.append(padded[indices, indices + np.arange(MAX_LAG + 1)])
    return np.concatenate(rows)


def _correlate_over_shifts(first: Float32, second: Float32) -> Float32:
    """Return the correlation of each pair of thumbnails at its best shift, shape (len(first), len(second))."""
    centres = second[:, MAX_AXIAL_SHIFT:-MAX_AXIAL_SHIFT, MAX_LATERAL_SHIFT:-MAX_LATERAL_SHIFT]
    windows = sliding_window_view(first, centres.shape[1:], axis=(1, 2)).reshape(-1, centres[0].size)
    vectors = centres.reshape(len(second), -1)
    products = windows @ vectors.T
    products /= np.sqrt(np.vecdot(windows, windows)[:, None] * np.vecdot(vectors, vectors) + 1e-12)
    return products.reshape(len(first), -1, len(second)).max(axis=1)

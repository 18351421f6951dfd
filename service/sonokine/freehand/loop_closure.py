"""Align the two passes on either side of a reversal, by dynamic time warping.

The input is a table of the similarity between keyframes, which are evenly spaced in decorrelation, so that a pause
has no length. Distances and lags in this module count keyframes.
"""

from dataclasses import dataclass, field

import numpy as np

from sonokine.core.arrays import Array

PATH_MOVES = ((1, 1), (1, 2), (2, 1))  # keyframes back along one pass, and on along the other
MIN_CLOSURE_GAIN = 0.1  # a difference of correlations


@dataclass(frozen=True, slots=True)
class Reversals:
    """Where a sweep reverses, and which frames of its passes coincide.

    Attributes:
        indices: The ascending frames from which the probe moves the other way, shape (reversal,).
        loop_closures: Pairs of frames that show the same plane, shape (pair, 2).
    """

    indices: Array = field(default_factory=lambda: np.empty(0, int))
    loop_closures: Array = field(default_factory=lambda: np.empty((0, 2), int))


def select_keyframes(step_lengths: Array, spacing: float) -> Array:
    """Return the indices of frames at intervals of about `spacing`, in the unit of `step_lengths`, shape (step,)."""
    keyframes = [0]
    distance = 0.0
    for frame_index, step_length in enumerate(step_lengths.tolist(), start=1):
        distance += step_length
        if distance >= spacing - step_length / 2:
            keyframes.append(frame_index)
            distance = 0.0
    return np.array(keyframes)


def compute_symmetry_gains(similarity: Array, centres: Array) -> Array:
    """Return by how much keyframes k - i and k + j resemble each other more than either resembles k.

    Args:
        similarity: Between each keyframe and later ones, shape (keyframe, 2 × radius + 1); NaN beyond the last.
        centres: The keyframes k, shape (centre,).

    Returns:
        Shape (centre, radius + 1, radius + 1), by i and j; minus infinity beyond the ends of the sweep.
    """
    radius = similarity.shape[1] // 2
    back, ahead = np.ogrid[: radius + 1, : radius + 1]
    padded = np.pad(similarity, ((radius, 0), (0, 0)), constant_values=np.nan)
    centres = radius + centres[:, None, None]
    gains = padded[centres - back, back + ahead] - np.maximum(padded[centres - back, back], padded[centres, ahead])
    return np.where(np.isnan(gains), -np.inf, gains)


def accumulate_best_paths(gains: Array) -> Array:
    """Return the largest sum of `gains` over a path of PATH_MOVES from [0, 0] to each entry of its last two axes."""
    totals = np.full_like(gains, -np.inf)
    totals[..., 0, 0] = 0
    for row in range(1, gains.shape[-2]):
        for row_move, column_move in PATH_MOVES:
            if row_move <= row:
                weight = (row_move + column_move) / 2
                candidates = totals[..., row - row_move, :-column_move] + weight * gains[..., row, column_move:]
                np.maximum(totals[..., row, column_move:], candidates, out=totals[..., row, column_move:])
    return totals


def find_loop_closures(similarity: Array, keyframes: Array, reversal_indices: Array) -> Array:
    """Return pairs of frames that match across each reversal, shape (pair, 2).

    Args:
        similarity: As in `compute_symmetry_gains`.
        keyframes: The frame index of each keyframe, shape (keyframe,).
        reversal_indices: Ascending frame indices, shape (reversal,).
    """
    centres = np.abs(keyframes - reversal_indices[:, None]).argmin(axis=1)
    pass_lengths = np.diff([0, *centres, len(keyframes) - 1])
    pairs = []
    for number, (centre, all_gains) in enumerate(
        zip(centres, compute_symmetry_gains(similarity, centres), strict=True)
    ):
        gains = all_gains[: pass_lengths[number] + 1, : pass_lengths[number + 1] + 1]
        path = _trace_best_path(gains)
        pairs += [(centre - back, centre + ahead) for back, ahead in path if gains[back, ahead] > MIN_CLOSURE_GAIN]
    return keyframes[np.array(pairs, int).reshape(-1, 2)]


def _trace_best_path(gains: Array) -> list[tuple[int, int]]:
    """Return the entries, without [0, 0], of the path with the largest sum of `gains`, shape (row, column)."""
    totals = accumulate_best_paths(gains)
    row, column = divmod(int(totals.argmax()), totals.shape[1])
    path = []
    while row:
        path.append((row, column))
        _, row, column = max(
            (totals[row - up, column - left] + (up + left) / 2 * gains[row, column], row - up, column - left)
            for up, left in PATH_MOVES
            if up <= row and left <= column
        )
    return path

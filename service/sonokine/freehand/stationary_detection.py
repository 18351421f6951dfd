"""Detect a cine in which the probe does not move, so that only noise changes between frames."""

from functools import cache

import cv2
import numpy as np

from sonokine.core.arrays import Array
from sonokine.freehand.thumbnails import create_thumbnail

SAMPLED_FRAME_COUNT = 8

# Differences are means of the absolute difference between thumbnails, in grey levels.
MAX_STATIONARY_DIFFERENCE = 0.4
MAX_AVERAGED_NOISE_DIFFERENCE = 2.0
MAX_PLATEAU_RATIO = 1.3
MAX_FAR_TO_ADJACENT_RATIO = 1.2
MIN_DETAIL_SIMILARITY = 0.7  # the cosine between the Laplacians of the first and the last thumbnail


def is_probe_stationary(frames: Array) -> bool:
    """Return whether frames far apart differ no more than noise makes adjacent frames differ.

    Args:
        frames: The ultrasound region of two or more frames, shape (frame, row, column).
    """

    @cache
    def get_thumbnail(index: int) -> Array:
        return create_thumbnail(frames[index])

    def compute_difference(index: int, other_index: int) -> float:
        return np.abs(get_thumbnail(index) - get_thumbnail(other_index)).mean()

    sampled_indices = np.unique(np.linspace(0, len(frames) - 1, SAMPLED_FRAME_COUNT).round().astype(int))
    differences_from_first = [compute_difference(index, 0) for index in sampled_indices[1:]]
    max_difference = max(differences_from_first)
    if max_difference < MAX_STATIONARY_DIFFERENCE:
        return True
    if len(sampled_indices) < SAMPLED_FRAME_COUNT:
        return False

    # Frame averaging correlates the noise of adjacent frames. The difference then reaches a plateau by the second
    # sample, at a level far below that of decorrelated speckle.
    if max_difference < min(MAX_PLATEAU_RATIO * differences_from_first[1], MAX_AVERAGED_NOISE_DIFFERENCE):
        return True

    adjacent_difference = np.median([compute_difference(index, index - 1) for index in sampled_indices[1:]])
    if max_difference > MAX_FAR_TO_ADJACENT_RATIO * adjacent_difference:
        return False

    # Unrelated images also differ equally at every lag, but they have no detail in common.
    first_detail = cv2.Laplacian(get_thumbnail(0), -1).ravel()
    last_detail = cv2.Laplacian(get_thumbnail(len(frames) - 1), -1).ravel()
    threshold = MIN_DETAIL_SIMILARITY * np.linalg.norm(first_detail) * np.linalg.norm(last_detail)
    return bool(first_detail @ last_detail > threshold)

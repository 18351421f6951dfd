"""Find the pixels of a screen capture in which only the noise of a frame grabber or of a video codec changes."""

from itertools import pairwise

import cv2
import numpy as np

from sonokine.core.arrays import Array

WINDOW_SIZE = (5, 5)
WINDOW_KERNEL = np.ones(WINDOW_SIZE, np.uint8)
MAX_NOISE_ACTIVITY = 4.5  # grey levels; that of noise with a standard deviation of 4
MAX_BORDER_RANGE = 4.5  # of the mean grey level within a window
MIN_NOISE_AREA = 0.02  # of the image
NOISE_CEILING_QUANTILE = 0.999

# A frame grabber's noise is spatially white, whereas the beam correlates every echo over several pixels.
MAX_NOISE_COHERENCE = 0.32  # the fraction of the activity that averaging over a window leaves: 0.2 for white noise

# A codec correlates that noise too. It is then found by the grey level of a border that surrounds the image.
MIN_BORDER_PERIMETER_FRACTION = 0.7
BORDER_LEVEL_TOLERANCE = 1.5  # grey levels
MIN_BORDER_ACTIVITY = 0.1  # grey levels


def find_noise_pixels(activity: Array, mean_level: Array, samples: Array) -> Array:
    """Return the pixels that change only by noise: Boolean, shape (row, column).

    Args:
        activity: Each pixel's mean absolute change between consecutive `samples`, float32, shape (row, column).
        mean_level: The mean of `samples`, float32, shape (row, column).
        samples: Two or more frames from across the sweep, uint8, shape (frame, row, column).
    """
    min_area = MIN_NOISE_AREA * activity.size
    local_activity = cv2.blur(activity, WINDOW_SIZE)
    is_weak = local_activity < MAX_NOISE_ACTIVITY
    if np.count_nonzero(is_weak & (activity > 0)) < min_area:
        return np.zeros_like(is_weak)
    is_uniform = cv2.morphologyEx(mean_level, cv2.MORPH_GRADIENT, WINDOW_KERNEL) < MAX_BORDER_RANGE
    is_white = _measure_coherent_activity(samples) < MAX_NOISE_COHERENCE * local_activity
    is_border = _find_noisy_border(activity, mean_level, is_uniform)
    is_noise = cv2.morphologyEx((is_weak & (is_white | is_border)).astype(np.uint8), cv2.MORPH_OPEN, WINDOW_KERNEL) > 0

    # Tissue that hardly moves may also show only noise, but it is not as uniform as a border.
    noise_area = np.count_nonzero(is_noise)
    if noise_area < min_area or np.count_nonzero(is_noise & is_uniform) < noise_area / 2:
        return np.zeros_like(is_weak)
    return _extend_to_tissue(is_noise, activity, mean_level)


def _measure_coherent_activity(samples: Array) -> Array:
    """Return the local mean of the activity that `samples` have once they are averaged over a window."""
    total_change = np.zeros(samples.shape[1:], np.float32)
    for earlier, later in pairwise(cv2.boxFilter(sample, cv2.CV_32F, WINDOW_SIZE) for sample in samples):
        total_change += cv2.absdiff(earlier, later)
    return cv2.blur(total_change, WINDOW_SIZE) / (len(samples) - 1)


def _find_noisy_border(activity: Array, mean_level: Array, is_uniform: Array) -> Array:
    """Return the uniform pixels at the grey level of the image's perimeter, if that is mostly one flickering level."""
    is_perimeter = np.ones(activity.shape, bool)
    is_perimeter[1:-1, 1:-1] = False
    is_border = is_uniform & (np.abs(mean_level - np.median(mean_level[is_perimeter])) < BORDER_LEVEL_TOLERANCE)
    if is_border[is_perimeter].mean() < MIN_BORDER_PERIMETER_FRACTION:
        return np.zeros_like(is_border)
    return np.asarray(is_border & (activity[is_border & is_perimeter].mean() > MIN_BORDER_ACTIVITY))


def _extend_to_tissue(is_noise: Array, activity: Array, mean_level: Array) -> Array:
    """Add the similar pixels near `is_noise`, whose windows include tissue."""
    is_near_noise = cv2.dilate(is_noise.astype(np.uint8), WINDOW_KERNEL, iterations=3) > 0
    max_activity = np.quantile(activity[is_noise], NOISE_CEILING_QUANTILE)
    has_border_level = np.abs(mean_level - np.median(mean_level[is_noise])) <= max_activity
    return np.asarray(is_noise | (is_near_noise & has_border_level & (activity <= max_activity)))

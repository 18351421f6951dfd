"""Find the time of a sweep within a gyroscope's recording, by matching the motion that both measure."""

import numpy as np
from scipy import fft

from sonokine.core.arrays import Array

SUBSTEPS_PER_FRAME = 10  # the resolution of the offset
MAX_OFFSET_COUNT = 2**20  # a longer recording is searched at a coarser resolution
AMBIGUOUS_MISMATCH_RATIO = 1.2  # another offset whose mismatch is within this ratio of the best fits as well
DISTINCT_OFFSET_FRACTION = 0.25  # of the sweep's duration; nearer offsets belong to the same minimum


def create_offset_grid(frame_time_s: Array, recording_time_s: Array) -> Array:
    """Return evenly spaced times over a recording, at a fraction of the interval between frames."""
    duration_s = recording_time_s[-1] - recording_time_s[0]
    spacing_s = max(np.ptp(frame_time_s) / (len(frame_time_s) - 1) / SUBSTEPS_PER_FRAME, duration_s / MAX_OFFSET_COUNT)
    return recording_time_s[0] + spacing_s * np.arange(int(duration_s / spacing_s) + 1)


def compute_mismatch(
    frame_time_s: Array, step_values: Array, grid_s: Array, grid_values: Array, min_gain: float
) -> Array:
    """Compare a signal that the images measure with the same signal from the gyroscope, up to a positive factor.

    Args:
        frame_time_s: Ascending, from 0, shape (step + 1,).
        step_values: The images' signal, shape (step,).
        grid_s: The result of `create_offset_grid`, shape (time,).
        grid_values: The gyroscope's signal over one frame interval centred on each time, shape (time,).
        min_gain: The smallest factor from the images' signal to the gyroscope's. It keeps the bias of a sensor at
            rest from matching a steady sweep.

    Returns:
        One minus the squared cosine similarity, with frame 0 at each of the first times of `grid_s`, for as long as
        the last step lies within it. The result is empty if the sweep is longer than the recording.
    """
    centres_s = (frame_time_s[:-1] + frame_time_s[1:]) / 2
    indices = np.rint(centres_s / (grid_s[1] - grid_s[0])).astype(int)
    if indices[-1] >= len(grid_s):
        return np.empty(0)
    products = _correlate_valid(grid_values, np.bincount(indices, step_values))
    energies = _correlate_valid(np.square(grid_values), np.bincount(indices))
    step_energy = np.square(step_values).sum()
    similarities = np.square(products) / (np.abs(energies) * step_energy + 1e-30)
    return 1 - similarities * (products > min_gain * step_energy)


def is_minimum_ambiguous(mismatch: Array, grid_s: Array, duration_s: float) -> bool:
    """Return whether an offset far from the best one, in a sweep of `duration_s`, matches almost as well."""
    best = mismatch.argmin()
    is_distinct = np.abs(grid_s[: len(mismatch)] - grid_s[best]) > DISTINCT_OFFSET_FRACTION * duration_s
    return bool((mismatch[is_distinct] < AMBIGUOUS_MISMATCH_RATIO * mismatch[best]).any())


def _correlate_valid(signal: Array, template: Array) -> Array:
    """Return `numpy.correlate` in mode "valid", by FFT. Importing `scipy.signal` takes longer than a whole request."""
    size = fft.next_fast_len(len(signal), real=True)
    circular = fft.irfft(fft.rfft(signal, size) * fft.rfft(template, size).conj(), size)
    return circular[: len(signal) - len(template) + 1]

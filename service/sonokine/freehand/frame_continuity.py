"""Compare consecutive frames, to find those that repeat their predecessor and those that are unrelated to it."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonokine.core.arrays import Array
from sonokine.freehand.thumbnails import create_thumbnail, create_thumbnails

SAMPLED_ROW_COUNT = 20  # frames are compared on at least this many whole rows, which are contiguous in memory
TYPICAL_CHANGE_QUANTILE = 0.75
MAX_REPEAT_CHANGE_FRACTION = 0.04  # of the typical change in the sweep

# A recording that is faster than the scanner holds copies of each frame, which a video codec makes differ. The change
# then drops abruptly at many steps, as it does in no hand motion. An uneven frame rate only halves it.
MAX_DROP_RATIO = 0.35  # of a step's change to its predecessor's
MIN_DROP_FRACTION = 0.08  # of the steps; a scanner at 25 Hz, recorded at 30 Hz, gives 0.17
# In such a recording, a copy changes much less than a step shortly before it and a step shortly after it.
MAX_COPY_RUN = 5  # a scanner at 10 Hz, recorded at 60 Hz
MAX_COPY_CHANGE = 4  # grey levels per pixel; H.264 gives up to 2
MAX_COPY_RATIO = 0.5
COPY_RATIO_MARGIN = 4  # nor does its ratio exceed the upper quartile of the drops' ratios by more than this factor

MAX_RELATION_PAIR_COUNT = 32
DECISIVE_MAJORITY = 3  # pairs are compared in a shuffled order, until the related ones lead by this many
ANATOMY_SIGMA = 2  # thumbnail pixels; coarser variation, such as attenuation, is common to unrelated images
MIN_RELATED_CORRELATION = 0.32  # stills of different hips give about 0.1, and 95 % of simulated sweeps over 0.6


def find_distinct_frames(frames: Array, tissue_mask: Array, candidate_indices: Array) -> Array:
    """Return those of `candidate_indices` whose frames do not repeat the preceding candidate's.

    Args:
        frames: Grey levels, uint8, shape (frame, row, column).
        tissue_mask: The pixels to compare, Boolean, shape (row, column).
        candidate_indices: One or more ascending indices into `frames`.
    """
    if len(candidate_indices) < 2 or not tissue_mask.any():
        return candidate_indices[:1]
    rows = np.flatnonzero(tissue_mask.any(axis=1))
    rows = rows[:: max(1, len(rows) // SAMPLED_ROW_COUNT)]
    samples = frames[candidate_indices[:, None], rows].reshape(len(candidate_indices), -1)
    samples *= tissue_mask[rows].ravel()
    changes = cv2.absdiff(samples[1:], samples[:-1]).sum(axis=1, dtype=np.uint32)
    threshold = MAX_REPEAT_CHANGE_FRACTION * np.quantile(changes, TYPICAL_CHANGE_QUANTILE)
    is_copy = _find_compressed_copies(changes) & (changes < MAX_COPY_CHANGE * tissue_mask[rows].sum())
    distinct_indices = [0]
    for index in (np.flatnonzero(~is_copy) + 1).tolist():
        last = distinct_indices[-1]
        change = changes[last] if index == last + 1 else cv2.norm(samples[index], samples[last], cv2.NORM_L1)
        if change > threshold:
            distinct_indices.append(index)
    return candidate_indices[distinct_indices]


def are_frames_unrelated(frames: Array, tissue_mask: Array, indices: Array) -> bool:
    """Return whether most consecutive frames at `indices` show different anatomy.

    Args:
        frames: Grey levels, uint8, shape (frame, row, column).
        tissue_mask: The pixels to compare, Boolean, shape (row, column).
        indices: The ascending indices of the distinct frames.
    """
    mask = create_thumbnail(tissue_mask.astype(np.uint8)) > 0.5
    if len(indices) < 2 or not mask.any():
        return False
    related_majority = 0
    for position in np.random.default_rng(0).permutation(len(indices) - 1)[:MAX_RELATION_PAIR_COUNT]:
        pair = create_thumbnails(frames, indices[position : position + 2])
        related_majority += 1 if _correlate_anatomy(pair, mask) >= MIN_RELATED_CORRELATION else -1
        if related_majority >= DECISIVE_MAJORITY:
            break
    return related_majority < 0


def _find_compressed_copies(changes: Array) -> Array:
    """Return which steps lead to a copy of a frame, from the `changes` of all steps."""
    ratios = changes[1:] / changes[:-1].clip(1)
    drop_ratios = ratios[(ratios < MAX_DROP_RATIO) & (changes[:-1] > 0)]
    if len(drop_ratios) < max(2, MIN_DROP_FRACTION * len(changes)):
        return np.zeros(len(changes), bool)
    max_ratio = min(MAX_COPY_RATIO, COPY_RATIO_MARGIN * np.quantile(drop_ratios, 0.75))
    peaks = sliding_window_view(np.pad(changes, MAX_COPY_RUN, mode="reflect"), MAX_COPY_RUN).max(axis=1)
    peak_before = peaks[: len(changes)]
    peak_after = peaks[MAX_COPY_RUN + 1 :]
    return np.asarray(changes < max_ratio * np.minimum(peak_before, peak_after))


def _correlate_anatomy(thumbnails: Array, mask: Array) -> float:
    """Return the correlation of two high-pass filtered thumbnails within `mask`.

    Their square roots are compared, so that one bright edge that moves cannot outweigh the rest of the image.
    """
    details = np.array([(image - cv2.GaussianBlur(image, (0, 0), ANATOMY_SIGMA))[mask] for image in thumbnails])
    first, second = np.sign(details) * np.sqrt(np.abs(details))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))

"""Select the frame of a sweep that is nearest to the standard plane."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage

from sonokine.hip_dysplasia.contours import Contours, fit_head_sphere
from sonokine.hip_dysplasia.detection import Detection
from sonokine.hip_dysplasia.frame_analysis import SAMPLE_DIAMETER, FrameAnalysis, analyze_frames
from sonokine.inference.session import Model

# The joint is sought, and then sampled, in one of this many frames, within these bounds on their number.
SEARCH_STRIDE = 20
SEARCH_FRAME_COUNTS = (7, 48)
SAMPLE_STRIDE = 5
SAMPLE_FRAME_COUNTS = (40, 200)
OFFSET_SD = 0.2  # head radii: the preference for a frame falls as a Gaussian of its offset from the standard plane
MIN_PLANE_WEIGHT = 0.2  # lets the offset rank the frames of a sweep in which none is standard
SMOOTHING_SD = 1.0  # sampled frames


def _space_evenly(indices: range, stride: int, count_limits: tuple[int, int]) -> list[int]:
    """Return the middles of equal parts of `indices`, each about `stride` long if `count_limits` allow."""
    count = min(int(np.clip(len(indices) // stride, *count_limits)), len(indices))
    return [indices[int((part + 0.5) * len(indices) / count)] for part in range(count)]


def select_search_frames(frame_count: int) -> list[int]:
    """Return the frames in which to seek the joint."""
    return _space_evenly(range(frame_count), SEARCH_STRIDE, SEARCH_FRAME_COUNTS)


def sample_sweep(model: Model, detection: Detection) -> list[FrameAnalysis]:
    """Analyze frames that are spaced evenly over the part of the sweep that may show the joint."""
    frame_count = len(detection.upright.frames)
    search_indices = select_search_frames(frame_count)
    first_index = max((index for index in search_indices if index < min(detection.anatomies)), default=0)
    last_index = min((index for index in search_indices if index > max(detection.anatomies)), default=frame_count - 1)
    frame_indices = _space_evenly(range(first_index, last_index + 1), SAMPLE_STRIDE, SAMPLE_FRAME_COUNTS)
    head = detection.anatomies[detection.best_index].head
    return analyze_frames(model, detection.upright, frame_indices, head, [SAMPLE_DIAMETER])


def select_standard_frame(
    frames: Sequence[FrameAnalysis], contours: Mapping[int, Contours] | None = None
) -> FrameAnalysis | None:
    """Return the best of `frames`, or None if none shows a hip. Alpha has no part in the choice.

    The standard plane passes through the middle of the acetabulum. The centre of the head's sphere marks that better
    than the network can from one frame, so it is used if there are `contours` in 3D and the head is not decentred.
    """
    has_anatomy = np.array([frame.anatomy is not None for frame in frames])
    if not has_anatomy.any():
        return None
    offsets = np.array([frame.plane_offset for frame in frames])
    if contours and (head := fit_head_sphere(contours.values())):
        distances = {index: frame.head_centre[2] - head.centre[2] for index, frame in contours.items()}
        head_offsets = np.array([distances.get(frame.index, np.inf) for frame in frames])
        if not frames[int(np.abs(head_offsets).argmin())].is_decentred:
            offsets = head_offsets
    scores = np.array([frame.plane.score for frame in frames])
    preference = has_anatomy * (scores + MIN_PLANE_WEIGHT) * np.exp(-0.5 * (offsets / OFFSET_SD) ** 2)
    smoothed = ndimage.gaussian_filter1d(preference, SMOOTHING_SD, mode="nearest")
    return frames[int(np.where(has_anatomy, smoothed, -1).argmax())]

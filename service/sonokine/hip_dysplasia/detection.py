"""Find a hip in frames whose scale and orientation are unknown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sonokine.hip_dysplasia.anatomy import Anatomy, fit_anatomy, fit_head
from sonokine.hip_dysplasia.orientation import UprightFrames
from sonokine.hip_dysplasia.segmentation import Segmentation, segment_frames
from sonokine.inference.session import Model

# The network knows heads of 20 to 64 pixels. These sizes suit a usual image, a close crop and a wide screen.
SEARCH_LONG_SIDES = (160, 96, 320)
MIN_CANDIDATE_SCORE = 0.2  # a closer view then decides whether it is a hip
CERTAIN_EVIDENCE = 0.5
ILIUM_CONFIDENCE_RANGE = (0.35, 0.6)  # over which the evidence rises from none to the network's scores
OTHER_ORIENTATION_PRIOR = 0.2  # against 1 for the orientation that the options give
MIN_SECOND_HEAD_RATIO = 0.7  # of its radius to the first head's


@dataclass(frozen=True, slots=True)
class Detection:
    """A hip at a coarse scale.

    Attributes:
        upright: The frames, in the orientation in which it was found.
        anatomies: Its geometry by frame index, for the searched frames that show it.
        best_index: The one of those that is nearest to the standard plane.
        evidence: The probability that it is an upright hip.
        has_second_head: Whether the best frame shows another hip too.
    """

    upright: UprightFrames
    anatomies: dict[int, Anatomy]
    best_index: int
    evidence: float
    has_second_head: bool


def detect_hip(
    model: Model,
    create_upright: Callable[[int], UprightFrames],
    frame_indices: Sequence[int],
    allowed_orientations: Sequence[int],
) -> Detection | None:
    """Search the frames `frame_indices` at each scale in turn, and return the most probable hip.

    Args:
        model: A model for the `hip` job.
        create_upright: Returns the frames turned upright from the given orientation.
        frame_indices: The frames to search.
        allowed_orientations: The orientations that the options allow. Another is returned if it is far more probable.
    """
    candidates: list[tuple[float, Detection]] = []
    stored = create_upright(0)
    for long_side in SEARCH_LONG_SIDES:
        segmentations = list(segment_frames(model, stored, frame_indices, stored.box, long_side))
        votes = np.sum([segmentation.orientation for segmentation in segmentations], axis=0)
        expected_orientation = 0 if 0 in allowed_orientations else max(allowed_orientations, key=votes.__getitem__)
        for orientation in dict.fromkeys([expected_orientation, int(votes.argmax())]):
            upright = create_upright(orientation)
            turned = segment_frames(model, upright, frame_indices, upright.box, long_side)
            detection = _collect_detection(upright, frame_indices, list(turned) if orientation else segmentations)
            if detection and orientation == expected_orientation:
                candidates.append((detection.evidence, detection))
            elif detection and detection.evidence >= CERTAIN_EVIDENCE:
                candidates.append((OTHER_ORIENTATION_PRIOR * detection.evidence, detection))
        if any(detection.evidence >= CERTAIN_EVIDENCE for _, detection in candidates):
            break
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _measure_evidence(segmentation: Segmentation) -> float:
    ilium_weight = np.interp(segmentation.measure_ilium_confidence(), ILIUM_CONFIDENCE_RANGE, (0, 1))
    return float(segmentation.scores["hip"] * segmentation.orientation[0] * ilium_weight)


def _collect_detection(
    upright: UprightFrames, frame_indices: Sequence[int], segmentations: Sequence[Segmentation]
) -> Detection | None:
    by_index = dict(zip(frame_indices, segmentations, strict=True))
    anatomies = {
        index: anatomy
        for index, segmentation in by_index.items()
        if segmentation.scores["hip"] >= MIN_CANDIDATE_SCORE and (anatomy := fit_anatomy(segmentation))
    }
    if not anatomies:
        return None
    evidence = {index: _measure_evidence(by_index[index]) for index in anatomies}
    best_index = max(anatomies, key=lambda index: evidence[index] / (1 + by_index[index].plane_offset ** 2))
    other_heads = (
        fit_head(by_index[best_index], outline) for outline in by_index[best_index].find_outlines("head")[1:]
    )
    min_radius = MIN_SECOND_HEAD_RATIO * anatomies[best_index].head.radius
    has_second_head = any(head and head.radius >= min_radius for head in other_heads)
    return Detection(upright, anatomies, best_index, evidence[best_index], has_second_head)

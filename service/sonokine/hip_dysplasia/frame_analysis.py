"""Segment the surroundings of a detected joint at a known scale, and judge each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonokine.core.timing import time_stage
from sonokine.hip_dysplasia.anatomy import Anatomy, average_anatomies, fit_anatomy
from sonokine.hip_dysplasia.fitting import Sphere
from sonokine.hip_dysplasia.metrics import compute_coverage_pct
from sonokine.hip_dysplasia.network_interface import SCORE_NAMES
from sonokine.hip_dysplasia.orientation import UprightFrames
from sonokine.hip_dysplasia.segmentation import Segmentation, segment_frames
from sonokine.hip_dysplasia.standard_plane import PlaneAssessment, assess_plane
from sonokine.inference.session import Model

# The top-left and bottom-right corners of the joint's surroundings, in head radii from the head's centre.
JOINT_CORNERS = np.array([[-4.3, -2.6], [2.3, 2.4]])
# The head's diameter in the network's pixels. A measured frame is fitted at several, whose spread widens the intervals.
MEASUREMENT_DIAMETERS = (38, 44, 50, 55)
SAMPLE_DIAMETER = 44
MIN_HIP_SCORE = 0.5
MIN_ILIUM_CONFIDENCE = 0.5  # hips average 0.7; other anatomy that the network scores as a hip is about 0.4
MIN_DECENTRED_SCORE = 0.5
MAX_DECENTRED_COVERAGE_PCT = 50  # the network can mistake a tilted image for a decentred head


@dataclass(frozen=True, slots=True)
class FrameAnalysis:
    """One frame, seen at one or more scales.

    Attributes:
        index: The frame's index in the sweep.
        fits: Its geometry at each scale at which that was found.
        anatomy: The mean of `fits`, or None if the frame shows no hip.
        scores: The network's mean scores.
        plane_offset: The mean signed distance from the standard plane, in head radii.
        plane: The result of Graf's checklist.
    """

    index: int
    fits: list[Anatomy]
    anatomy: Anatomy | None
    scores: dict[str, float]
    plane_offset: float
    plane: PlaneAssessment

    @property
    def is_decentred(self) -> bool:
        """Whether the head has left the acetabulum."""
        is_covered = self.anatomy is not None and compute_coverage_pct(self.anatomy) > MAX_DECENTRED_COVERAGE_PCT
        return self.scores["decentred"] >= MIN_DECENTRED_SCORE and not is_covered


def analyze_frames(
    model: Model, upright: UprightFrames, frame_indices: Sequence[int], head: Sphere, diameters: Sequence[int]
) -> list[FrameAnalysis]:
    """Analyze the surroundings of `head` in each frame, resized so that the head has each of `diameters` in turn."""
    box = upright.compute_box(head.centre + JOINT_CORNERS * head.radius)
    top, bottom, left, right = box
    long_side_diameters = max(bottom - top, (right - left) * upright.aspect_ratio) / (2 * head.radius)
    views = [
        segment_frames(model, upright, frame_indices, box, round(long_side_diameters * diameter))
        for diameter in diameters
    ]
    return [
        _combine_views(index, segmentations, head.radius)
        for index, *segmentations in zip(frame_indices, *views, strict=True)
    ]


def _combine_views(index: int, segmentations: Sequence[Segmentation], radius: float) -> FrameAnalysis:
    with time_stage("derive"):
        scores = {name: float(np.mean([view.scores[name] for view in segmentations])) for name in SCORE_NAMES}
        confidence = np.mean([view.measure_ilium_confidence() for view in segmentations])
        is_hip = scores["hip"] >= MIN_HIP_SCORE and confidence >= MIN_ILIUM_CONFIDENCE
        fits = [fit for view in segmentations if is_hip and (fit := fit_anatomy(view, radius))]
        anatomy = average_anatomies(fits) if 2 * len(fits) > len(segmentations) else None
        border_area = max(view.measure_area("femur") for view in segmentations)
        plane_offset = float(np.mean([view.plane_offset for view in segmentations]))
        return FrameAnalysis(index, fits, anatomy, scores, plane_offset, assess_plane(anatomy, scores, border_area))

"""Graf's checklist, which decides whether a frame may be typed."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sonokine.core.hip import CHECKLIST_LABELS
from sonokine.hip_dysplasia.anatomy import LATERAL, Anatomy
from sonokine.hip_dysplasia.fitting import measure_angle_deg

PASS_SCORE = 0.5
MAX_ILIUM_TILT_DEG = 15
TILT_SCORE_SLOPE = 0.1  # for each degree
MIN_BORDER_AREA = 0.02  # of the chondro-osseous border, in squared head radii
NETWORK_ITEMS = ("lower_limb", "straight_ilium", "labrum")


class PlaneAssessment(NamedTuple):
    """A frame's score from 0 to 1, and the items that it failed. It has failures exactly if the score is below 0.5."""

    score: float
    failures: list[str]


NO_ANATOMY = PlaneAssessment(0.0, ["femoral_head", "bony_roof", "lower_limb", "straight_ilium", "labrum"])


def assess_plane(anatomy: Anatomy | None, scores: Mapping[str, float], border_area: float) -> PlaneAssessment:
    """Apply the checklist to one frame.

    The network scores the frame as a whole too, having learnt from sonographers' verdicts. If it rejects the frame, a
    missing chondro-osseous border fails. So does the plane, if the ilium is not straight or nothing else has failed.

    Args:
        anatomy: The frame's geometry.
        scores: The network's scores.
        border_area: The area of the chondro-osseous border's mask.
    """
    if anatomy is None:
        return NO_ANATOMY
    tilt_deg = measure_angle_deg(anatomy.baseline.normal, LATERAL)
    item_scores = {name: scores[name] for name in NETWORK_ITEMS}
    item_scores["parallel_ilium"] = float(
        np.clip(PASS_SCORE + TILT_SCORE_SLOPE * (MAX_ILIUM_TILT_DEG - tilt_deg), 0, 1)
    )
    if anatomy.roof_line is None:
        item_scores |= {"bony_roof": 0.0, "lower_limb": 0.0}
    if anatomy.labrum is None:
        item_scores["labrum"] = 0.0
    failures = {name for name, score in item_scores.items() if score < PASS_SCORE}
    overall_score = scores["standard_plane"]
    if overall_score < PASS_SCORE and border_area < MIN_BORDER_AREA * anatomy.head.radius**2:
        failures.add("chondro_osseous_border")
    if overall_score < PASS_SCORE and (not failures or "straight_ilium" in failures):
        failures.add("middle_plane")
    lowest_score = min(overall_score, *item_scores.values())
    return PlaneAssessment(lowest_score, [name for name in CHECKLIST_LABELS if name in failures])

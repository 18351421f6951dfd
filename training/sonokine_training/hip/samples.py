"""Stills with their labels, from the simulator. A label that is unknown is NaN, and no loss is taken on it."""

from dataclasses import dataclass, fields

import numpy as np

from sonokine.core.arrays import Array
from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES, MASK_NAMES, SCORE_NAMES
from sonokine_training.simulation.hip_examination import simulate_hip_still, simulate_other_still

GROUP_SIZE = 4  # stills in one cached file, since opening a file costs as much as augmenting a still
OTHER_ANATOMY_PERIOD = 9  # one still in this many shows no hip
ABSENT_POSITION_PX = -1e4  # of a landmark that is known not to show, so that its heat map is empty
# A plane within the first distance of the standard one, in head radii, shows a hip; one beyond the second does not.
HIP_OFFSET_RANGE = (0.9, 1.4)
MAX_PLANE_OFFSET = 1.2
MAX_LANDMARK_OFFSET = 0.9
JOINT_CENTRE = (0.5, 0.1, 0)  # in hip coordinates
DEFAULT_DIAMETER_FRACTION = 0.35  # of the image's longer side: the scale of an image that has no head


@dataclass(frozen=True, slots=True)
class LabelledStill:
    """An upright image, and what is known of it.

    Attributes:
        image: Grey levels, uint8, shape (row, column).
        masks: Boolean, shape (len(MASK_NAMES), row, column).
        has_masks: Whether each mask is known, shape (len(MASK_NAMES),).
        landmarks_px: x and y, shape (len(LANDMARK_NAMES), 2).
        scores: From 0 to 1, shape (len(SCORE_NAMES),).
        plane_offset: Distance from the standard plane in head radii, shape ().
        centre_px: x and y of the joint, on which crops are centred, shape (2,).
        diameter_px: The head's diameter, which sets the scale of crops, shape ().
    """

    image: Array
    masks: Array
    has_masks: Array
    landmarks_px: Array
    scores: Array
    plane_offset: Array
    centre_px: Array
    diameter_px: Array


def create_scores(**scores: float) -> Array:
    """Return the named scores in the order of SCORE_NAMES, with NaN for the others."""
    return np.array([scores.get(name, np.nan) for name in SCORE_NAMES], np.float32)


def label_other_anatomy(image: Array) -> LabelledStill:
    """Return an image that shows no hip, with empty masks."""
    return LabelledStill(
        image=image,
        masks=np.zeros((len(MASK_NAMES), *image.shape), bool),
        has_masks=np.ones(len(MASK_NAMES), bool),
        landmarks_px=np.full((len(LANDMARK_NAMES), 2), ABSENT_POSITION_PX),
        scores=create_scores(hip=0, standard_plane=0, straight_ilium=0, lower_limb=0, labrum=0),
        plane_offset=np.array(np.nan),
        centre_px=np.array(image.shape[::-1]) / 2,
        diameter_px=np.array(DEFAULT_DIAMETER_FRACTION * max(image.shape)),
    )


def simulate_labelled_still(seed: int, index: int) -> LabelledStill:
    """Return still number `index` of the series that `seed` identifies: usually a hip, and sometimes other anatomy."""
    if index % OTHER_ANATOMY_PERIOD == OTHER_ANATOMY_PERIOD - 1:
        return label_other_anatomy(simulate_other_still(seed, index))
    still = simulate_hip_still(seed, index)
    section = still.section
    shape = section.shape
    plane_offset = section.plane_offset_mm / shape.head_radius_mm
    landmarks_px = np.nan_to_num(section.locate_landmarks(), nan=ABSENT_POSITION_PX)
    is_near = abs(plane_offset) < MAX_LANDMARK_OFFSET
    scores = create_scores(
        hip=float(np.interp(abs(plane_offset), HIP_OFFSET_RANGE, (1, 0))),
        decentred=shape.is_decentred if is_near else np.nan,
        **section.score_checklist(),
    )
    return LabelledStill(
        image=still.image,
        masks=section.compute_masks(),
        has_masks=np.ones(len(MASK_NAMES), bool),
        landmarks_px=landmarks_px if is_near else np.full_like(landmarks_px, np.nan),
        scores=scores,
        plane_offset=np.array(np.clip(plane_offset, -MAX_PLANE_OFFSET, MAX_PLANE_OFFSET)),
        centre_px=section.convert_to_image(np.array(JOINT_CENTRE))[:2] / still.pixel_mm,
        diameter_px=np.array(2 * shape.head_radius_mm / still.pixel_mm),
    )


def simulate_group(seed: int, group_index: int) -> dict[str, Array]:
    """Return the fields of GROUP_SIZE consecutive stills, each stacked along a new first axis, for the cache."""
    stills = [simulate_labelled_still(seed, group_index * GROUP_SIZE + offset) for offset in range(GROUP_SIZE)]
    return {field.name: np.stack([getattr(still, field.name) for still in stills]) for field in fields(LabelledStill)}


def split_group(group: dict[str, Array]) -> list[LabelledStill]:
    """Return the stills in a result of `simulate_group`."""
    return [LabelledStill(**{name: values[index] for name, values in group.items()}) for index in range(GROUP_SIZE)]

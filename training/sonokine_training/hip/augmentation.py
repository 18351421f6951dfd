"""Turn a labelled still into one training view: a random crop, scale, appearance and orientation, with its targets."""

import math

import cv2
import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES, SCORE_NAMES
from sonokine.hip_dysplasia.preprocessing import apply_orientation
from sonokine_training.hip.appearance import (
    draw_screen_graphics,
    sample_screen_background,
    sample_smooth_field,
    vary_appearance,
)
from sonokine_training.hip.samples import ABSENT_POSITION_PX, LabelledStill, create_scores
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform

# The head's diameter in a view. Serving measures at the usual scale, after finding the hip at any.
USUAL_DIAMETER_RANGE_PX = (33, 54)
FULL_DIAMETER_RANGE_PX = (18, 66)
MAX_DIAMETER_FRACTION = 0.52  # of the view's side
SMALL_ROLL_DEG = 3  # leaves the checklist's verdict as it was
FAILING_ROLL_DEG = 17  # makes a level ilium fail it
MAX_ROLL_DEG = 26
MAX_DISTORTION = 0.022  # standard deviation of the elastic displacement, in head diameters
# Upright, and then by `apply_orientation`. A mirror image differs least, so it needs the most examples.
ORIENTATION_PROBABILITIES = (0.87, 0.015, 0.01, 0.015, 0.055, 0.0125, 0.01, 0.0125)
VISIBLE_MARGIN_PX = 2  # a landmark shows if it is this far inside the view

HIP_SCORE = SCORE_NAMES.index("hip")
STANDARD_SCORE = SCORE_NAMES.index("standard_plane")
STRAIGHT_SCORE = SCORE_NAMES.index("straight_ilium")


def _sample_transform(rng: Rng, still: LabelledStill, side_px: int, roll_deg: float) -> Array:
    """Return the affine transform from the still's pixels to the view's, shape (2, 3)."""
    low_px, high_px = USUAL_DIAMETER_RANGE_PX if sample_bernoulli(rng, 0.72) else FULL_DIAMETER_RANGE_PX
    scale = sample_log_uniform(rng, low_px, min(high_px, MAX_DIAMETER_FRACTION * side_px)) / float(still.diameter_px)
    stretch = math.exp(rng.normal(0, 0.035))
    linear = np.diag([stretch, 1 / stretch]) @ cv2.getRotationMatrix2D((0, 0), roll_deg, scale)[:, :2]
    max_shift = 0.16 if sample_bernoulli(rng, 0.92) else 0.8
    centre_px = side_px * (0.5 + rng.uniform(-max_shift, max_shift, 2))
    return np.column_stack([linear, centre_px - linear @ still.centre_px])


def _sample_field_of_view(rng: Rng, still: LabelledStill) -> Array:
    """Return the corners of the scanned region in the still's pixels: all of it, or a narrower or trapezoid part."""
    bottom, right = np.array(still.image.shape, float) - 1
    left = taper = 0.0
    if sample_bernoulli(rng, 0.3):
        left = rng.uniform(0, 0.12) * right
        right *= rng.uniform(0.85, 1)
        bottom *= rng.uniform(0.85, 1)
    if sample_bernoulli(rng, 0.15):
        taper = rng.uniform(0.05, 0.3) * right
    if sample_bernoulli(rng, 0.1):  # a depth that barely holds the socket
        bottom = min(bottom, still.centre_px[1] + rng.uniform(0.5, 0.8) * still.diameter_px)
    if sample_bernoulli(rng, 0.04):  # only the tissue over the joint, so that texture alone never implies a hip
        bottom = max(1, still.centre_px[1] - rng.uniform(0.3, 0.7) * still.diameter_px)
    return np.array([[left + taper, 0], [right - taper, 0], [right, bottom], [left, bottom]])


class _Warp:
    """An affine transform with a smooth distortion, from a still to a square view."""

    def __init__(self, rng: Rng, transform: Array, side_px: int, diameter_px: float) -> None:
        self.transform = transform
        self.scale = math.sqrt(abs(np.linalg.det(transform[:, :2])))
        distortion_px = rng.uniform(0, MAX_DISTORTION) * diameter_px * self.scale
        shape = (side_px, side_px)
        self.displacement = [distortion_px * sample_smooth_field(rng, shape, (5, 5)) for _ in range(2)]
        y, x = np.indices(shape, np.float32)
        x += self.displacement[0]
        y += self.displacement[1]
        self.maps = [a * x + b * y + c for a, b, c in cv2.invertAffineTransform(transform).tolist()]

    def resample_image(self, image: Array) -> Array:
        """Return a uint8 `image` in the view, as float32 from 0 to 1."""
        source_x, source_y = self.maps
        view = cv2.remap(image, source_x, source_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return view * np.float32(1 / MAX_GREY_LEVEL)

    def transform_points(self, points_px: Array) -> Array:
        """Return x and y in the view, shape (point, 2). The distortion is inverted to first order."""
        points_px = points_px @ self.transform[:, :2].T + self.transform[:, 2]
        columns, rows = np.nan_to_num(points_px).round().clip(0, len(self.maps[0]) - 1).astype(int).T
        return points_px - np.transpose([component[rows, columns] for component in self.displacement])


def _find_visible_points(points_px: Array, field: Array) -> Array:
    indices = np.nan_to_num(points_px, nan=ABSENT_POSITION_PX).round().astype(int)
    inner_indices = indices.clip(VISIBLE_MARGIN_PX, len(field) - 1 - VISIBLE_MARGIN_PX)
    return (indices == inner_indices).all(1) & (field[inner_indices[:, 1], inner_indices[:, 0]] > 0.5)


def _revise_scores(scores: Array, roll_deg: float, is_lost: dict[str, bool], shows_joint: bool) -> Array:
    """Return the scores of a view that is rolled by `roll_deg`, and from which the landmarks in `is_lost` are cut."""
    if not shows_joint:
        is_empty = is_lost["turning_point"] and is_lost["head_centre"]
        return create_scores(hip=0 if is_empty or scores[HIP_SCORE] == 0 else np.nan, standard_plane=0)
    scores = scores.copy()
    if abs(roll_deg) > SMALL_ROLL_DEG and scores[HIP_SCORE] > 0:
        was_level = scores[STRAIGHT_SCORE] == 1 or scores[STANDARD_SCORE] == 1
        scores[[STRAIGHT_SCORE, STANDARD_SCORE]] = 0 if was_level and abs(roll_deg) > FAILING_ROLL_DEG else np.nan
    for name in ("lower_limb", "labrum"):
        if is_lost[name]:
            scores[[SCORE_NAMES.index(name), STANDARD_SCORE]] = 0
    return scores


def _render_view(rng: Rng, still: LabelledStill, warp: _Warp, field: Array) -> Array:
    antialiasing_sigma_px = rng.uniform(0.2, 0.5) / warp.scale
    image = vary_appearance(rng, warp.resample_image(cv2.GaussianBlur(still.image, (0, 0), antialiasing_sigma_px)))
    image = field * image + (1 - field) * sample_screen_background(rng, field.shape)
    if sample_bernoulli(rng, 0.6 if field.mean() < 0.6 else 0.25):
        image = draw_screen_graphics(rng, image)
    return np.clip(image, 0, 1).astype(np.float32)


def _turn_view(view: dict[str, Array], orientation: int) -> dict[str, Array]:
    """Return `view` in another orientation, in which nothing else is asked of the network unless it is no hip."""
    turned = {"image": apply_orientation(view["image"], orientation), "orientation": view["orientation"] + orientation}
    unknown = {name: np.full_like(view[name], np.nan) for name in ("landmarks_px", "scores", "plane_offset")}
    if view["scores"][HIP_SCORE] == 0:
        unknown["scores"] = view["scores"]
    return view | unknown | turned | {"has_masks": np.zeros_like(view["has_masks"])}


def create_view(rng: Rng, still: LabelledStill, side_px: int) -> dict[str, Array]:
    """Return a random square view of `still`.

    Returns:
        `image`, shape (1, side_px, side_px); `masks` as area fractions; `orientation`, which is NaN unless the view
        shows a hip; and `has_masks`, `landmarks_px`, `scores` and `plane_offset` as in `LabelledStill`.
    """
    max_roll_deg = MAX_ROLL_DEG if sample_bernoulli(rng, 0.15) else SMALL_ROLL_DEG
    roll_deg = rng.uniform(-max_roll_deg, max_roll_deg)
    warp = _Warp(rng, _sample_transform(rng, still, side_px, roll_deg), side_px, float(still.diameter_px))
    source_field = np.zeros_like(still.image)
    cv2.fillConvexPoly(source_field, _sample_field_of_view(rng, still).astype(np.int32), MAX_GREY_LEVEL)
    source_field[[0, -1]] = source_field[:, [0, -1]] = 0  # the border is replicated outside the still
    field = warp.resample_image(source_field)

    landmarks_px = warp.transform_points(still.landmarks_px)
    is_known = ~np.isnan(landmarks_px[:, 0])
    is_lost = is_known & ~_find_visible_points(landmarks_px, field)
    landmarks_px[is_lost] = ABSENT_POSITION_PX
    shows_joint = bool(_find_visible_points(warp.transform_points(still.centre_px[None]), field)[0])
    scores = _revise_scores(still.scores, roll_deg, dict(zip(LANDMARK_NAMES, is_lost, strict=True)), shows_joint)
    view = {
        "image": _render_view(rng, still, warp, field)[None],
        "masks": np.stack([warp.resample_image(mask * np.uint8(MAX_GREY_LEVEL)) for mask in still.masks]) * field,
        "has_masks": still.has_masks & (shows_joint or scores[HIP_SCORE] == 0),
        "landmarks_px": landmarks_px,
        "scores": scores,
        "plane_offset": np.array(still.plane_offset if shows_joint else np.nan),
        "orientation": np.array(0 if scores[HIP_SCORE] > 0.5 else np.nan),
    }
    orientation = int(rng.choice(len(ORIENTATION_PROBABILITIES), p=ORIENTATION_PROBABILITIES))
    return _turn_view(view, orientation) if orientation else view


def create_views(rng: Rng, stills: list[LabelledStill], side_px: int) -> dict[str, Array]:
    """Return a view of each still, with each array of `create_view` as float32, stacked along a new first axis."""
    views = [create_view(rng, still, side_px) for still in stills]
    return {name: np.stack([view[name] for view in views], dtype=np.float32) for name in views[0]}

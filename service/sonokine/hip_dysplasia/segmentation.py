"""Run a hip model on a part of upright frames, and read its outputs at the pipeline's points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import cv2
import numpy as np

from sonokine.core.arrays import Array, Box, Float32, make_index_grid
from sonokine.core.timing import time_stage
from sonokine.hip_dysplasia.network_interface import (
    INPUT_NAME,
    LANDMARK_NAMES,
    LANDMARK_STRIDE,
    MASK_NAMES,
    SCORE_NAMES,
)
from sonokine.hip_dysplasia.orientation import UprightFrames
from sonokine.hip_dysplasia.preprocessing import compute_resized_shape, prepare_frames
from sonokine.inference.session import Model

BATCH_FRAME_COUNT = 8  # keeps the network's activations in the CPU's cache
MASK_THRESHOLD = 0.5
MIN_PROBABILITY = 0.2
MIN_LANDMARK_PEAK = 0.05
LANDMARK_MASKS = {"turning_point": "ilium", "lower_limb": "ilium", "labrum": "labrum"}
SUPPORT_KERNEL = np.ones((7, 7), np.uint8)  # how far a landmark may be from its mask
MIN_SUPPORT = 0.1  # the weight of a peak that is further away, against 1
PEAK_RADIUS = 3  # cells: twice the heat maps' standard deviation
PEAK_FLOOR = 0.25  # of the peak; lower cells do not count towards a landmark's centroid


@dataclass(frozen=True, slots=True)
class Segmentation:
    """A model's outputs for one frame; `network_interface` describes them.

    Attributes:
        masks: By name, without the padding, each of shape (row, column).
        heat_maps: By landmark name, without the padding.
        scores: By name.
        orientation: The probability of each orientation, shape (8,).
        plane_offset: The signed distance from the standard plane, in head radii.
        origin: The point at the centre of the masks' first pixel, shape (2,).
        spacing: The distance between their pixels along x and y, shape (2,).
    """

    masks: dict[str, Float32]
    heat_maps: dict[str, Float32]
    scores: dict[str, float]
    orientation: Float32
    plane_offset: float
    origin: Array
    spacing: Array

    @property
    def bottom(self) -> float:
        """The y of the lower edge of the masks."""
        return float(self.origin[1] + (len(self.masks["ilium"]) - 0.5) * self.spacing[1])

    def sample_mask(self, name: str, points: Array) -> Float32:
        """Interpolate the mask `name` at `points`, shape (row, column, 2). It is 0 outside the image."""
        positions = ((points - self.origin) / self.spacing).astype(np.float32)
        return np.asarray(cv2.remap(self.masks[name], positions[..., 0], positions[..., 1], cv2.INTER_LINEAR))

    def measure_area(self, name: str) -> float:
        """Return the area of the mask `name`."""
        return float(np.count_nonzero(self.masks[name] > MASK_THRESHOLD) * self.spacing.prod())

    def measure_ilium_confidence(self) -> float:
        """Return the mean of the ilium's probability, where that is not negligible, and the turning point's peak."""
        probabilities = self.masks["ilium"][self.masks["ilium"] > MIN_PROBABILITY]
        mask_confidence = probabilities.mean() if probabilities.size else 0
        return float(mask_confidence + self.heat_maps["turning_point"].max()) / 2

    def find_outlines(self, name: str) -> list[Array]:
        """Return the outer pixels of each part of the mask `name`, largest first, each of shape (point, 2).

        Pixels on the image's border are left out, because the structure continues beyond it.
        """
        mask = (self.masks[name] > MASK_THRESHOLD).astype(np.uint8)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        last_pixel = np.array(mask.shape[::-1]) - 1
        outlines = [contour.reshape(-1, 2) for contour in sorted(contours, key=cv2.contourArea, reverse=True)]
        interiors = [pixels[((pixels > 0) & (pixels < last_pixel)).all(axis=1)] for pixels in outlines]
        return [self.origin + pixels * self.spacing for pixels in interiors]

    def locate_landmark(self, name: str, centre: Array, search_radius: float) -> Array | None:
        """Return the landmark `name` within `search_radius` of the point `centre`, or None if it has no peak there.

        Of several peaks, one that is beside the landmark's own mask is preferred.
        """
        heat_map = self.heat_maps[name]
        rows, columns = make_index_grid(heat_map)
        cell_spacing = LANDMARK_STRIDE * self.spacing
        cell_origin = self.origin + (cell_spacing - self.spacing) / 2
        x = cell_origin[0] + columns * cell_spacing[0]
        y = cell_origin[1] + rows * cell_spacing[1]
        nearby = heat_map * ((x - centre[0]) ** 2 + (y - centre[1]) ** 2 < search_radius**2)
        support = cv2.dilate(self.masks[LANDMARK_MASKS[name]], SUPPORT_KERNEL)[::LANDMARK_STRIDE, ::LANDMARK_STRIDE]
        row, column = divmod(int((nearby * (support + MIN_SUPPORT)).argmax()), nearby.shape[1])
        peak = nearby[row, column]
        if peak < MIN_LANDMARK_PEAK:
            return None
        is_in_peak = (np.abs(rows - row) <= PEAK_RADIUS) & (np.abs(columns - column) <= PEAK_RADIUS)
        weights = (heat_map - PEAK_FLOOR * peak).clip(0) * is_in_peak
        return np.array([(weights * x).sum(), (weights * y).sum()]) / weights.sum()


def segment_frames(
    model: Model, upright: UprightFrames, frame_indices: Sequence[int], box: Box, long_side: int
) -> Iterator[Segmentation]:
    """Yield the segmentation of `box` in each of the frames `frame_indices`, resized to `long_side` pixels."""
    top, bottom, left, right = box
    crops = upright.frames[:, top:bottom, left:right]
    row_count, column_count = compute_resized_shape(crops.shape[1:], long_side, upright.aspect_ratio)
    reduction = np.array([(right - left) / column_count, (bottom - top) / row_count])
    pixel_size = np.array([upright.aspect_ratio, 1])
    origin = (np.array([left, top]) + (reduction - 1) / 2) * pixel_size
    cell_rows, cell_columns = (-(-side // LANDMARK_STRIDE) for side in (row_count, column_count))
    for batch_indices in batched(frame_indices, BATCH_FRAME_COUNT, strict=False):
        with time_stage("prepare"):
            images = prepare_frames(crops[list(batch_indices)], long_side, upright.aspect_ratio)
        outputs = model.compute_outputs({INPUT_NAME: images})
        masks = outputs["masks"][..., :row_count, :column_count]
        heat_maps = outputs["landmarks"][..., :cell_rows, :cell_columns]
        for index in range(len(images)):
            yield Segmentation(
                masks=dict(zip(MASK_NAMES, masks[index], strict=True)),
                heat_maps=dict(zip(LANDMARK_NAMES, heat_maps[index], strict=True)),
                scores=dict(zip(SCORE_NAMES, outputs["scores"][index].tolist(), strict=True)),
                orientation=outputs["orientation"][index],
                plane_offset=float(outputs["plane_offset"][index]),
                origin=origin,
                spacing=reduction * pixel_size,
            )

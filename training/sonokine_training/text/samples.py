"""Simulated images with and without text, for the text network."""

import cv2
import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine.freehand.text_network import CELL_SIDE, compute_text_features
from sonokine.freehand.text_removal import convert_deviation_to_grey
from sonokine.hip_dysplasia.network_interface import ORIENTATION_COUNT
from sonokine.hip_dysplasia.preprocessing import apply_orientation
from sonokine_training.hip.appearance import vary_appearance
from sonokine_training.simulation.hip_examination import simulate_hip_still, simulate_other_still
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform
from sonokine_training.simulation.scenarios import sample_probe_sweeps, sample_scenario
from sonokine_training.text.overlays import draw_text_lines

HIP_STILL_COUNT = 9  # in a group of backgrounds
OTHER_STILL_COUNT = 5
VIEW_SIDE_PX = 96
ZOOM_RANGE = (0.8, 3.5)
LINE_COUNT_PROBABILITIES = (0.3, 0.55, 0.15)
JPEG_QUALITY_RANGE = (55, 96)
MAX_ANGLE_DEG = 12


def simulate_backgrounds(seed: int, group_index: int) -> dict[str, Array]:
    """Return uint8 images by name: stills, and a frame, the temporal mean and the deviation of each of two sweeps."""
    images = [simulate_hip_still(seed, group_index * HIP_STILL_COUNT + index).image for index in range(HIP_STILL_COUNT)]
    images += [
        simulate_other_still(seed, group_index * OTHER_STILL_COUNT + index) for index in range(OTHER_STILL_COUNT)
    ]
    for sweep in sample_probe_sweeps(seed, group_index, sample_scenario(seed, group_index)):
        images += [sweep.frames[0], sweep.frames.mean(0), convert_deviation_to_grey(sweep.frames.std(0))]
    return {str(index): image.astype(np.uint8) for index, image in enumerate(images)}


def _sample_tissue(rng: Rng, background: Array) -> Array:
    """Return a random view of `background`, as float32 grey levels. Beyond its edge the screen is black."""
    centre = rng.uniform(0.1, 0.9, 2) * background.shape[::-1]
    angle_deg = rng.uniform(-MAX_ANGLE_DEG, MAX_ANGLE_DEG) if sample_bernoulli(rng, 0.3) else 0
    transform: Array = cv2.getRotationMatrix2D(centre.tolist(), angle_deg, sample_log_uniform(rng, *ZOOM_RANGE))
    transform[:, 2] += VIEW_SIDE_PX / 2 - centre
    border_mode = cv2.BORDER_CONSTANT if sample_bernoulli(rng, 0.4) else cv2.BORDER_REFLECT
    interpolation = rng.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_NEAREST], p=[0.55, 0.35, 0.1])
    size = (VIEW_SIDE_PX, VIEW_SIDE_PX)
    view = cv2.warpAffine(background, transform, size, flags=int(interpolation), borderMode=border_mode)
    levels = view.astype(np.float32)
    if sample_bernoulli(rng, 0.6):
        levels = MAX_GREY_LEVEL * vary_appearance(rng, levels / MAX_GREY_LEVEL).clip(0, 1)
    return np.ascontiguousarray(levels.T if sample_bernoulli(rng, 0.2) else levels, np.float32)


def _degrade_image(rng: Rng, levels: Array) -> Array:
    """Return `levels` as uint8, sometimes after rescaling or compression."""
    if sample_bernoulli(rng, 0.4):
        levels = cv2.GaussianBlur(levels, (0, 0), rng.uniform(0.3, 0.9))
    image = levels.round().astype(np.uint8)
    if sample_bernoulli(rng, 0.3):
        _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(*JPEG_QUALITY_RANGE))])
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return image


def create_text_views(rng: Rng, backgrounds: list[Array]) -> dict[str, Array]:
    """Return the "features" of a view of each background, and "text": the fraction of each cell in a line's box."""
    features = []
    targets = []
    for background in backgrounds:
        line_count = int(rng.choice(len(LINE_COUNT_PROBABILITIES), p=LINE_COUNT_PROBABILITIES))
        levels, boxes = draw_text_lines(rng, _sample_tissue(rng, background), line_count)
        image = _degrade_image(rng, levels)
        cells = cv2.resize(boxes, None, fx=1 / CELL_SIDE, fy=1 / CELL_SIDE, interpolation=cv2.INTER_AREA)
        orientation = int(rng.integers(ORIENTATION_COUNT)) if sample_bernoulli(rng, 0.35) else 0
        features.append(compute_text_features(np.ascontiguousarray(apply_orientation(image, orientation))))
        targets.append(apply_orientation(cells, orientation)[None])
    return {"features": np.stack(features), "text": np.stack(targets)}

"""Compute a sweep's features with one ONNX graph, so that CUDA can run its filtering, registration and correlations.

`sonokine_training.freehand.feature_export` traces the graph from the functions that the CPU runs. It takes one window
of `split_windows` at a time, so its shapes are fixed, and no intermediate tensor leaves the device.
"""

import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.parallel import parallel_map
from sonokine.core.timing import time_stage
from sonokine.freehand.correlation import (
    FRAMES_PER_CHUNK,
    MAX_LAG,
    assemble_features,
    compute_step_features,
    split_windows,
)
from sonokine.freehand.filter_bank import (
    FILTER_SIDES,
    FRAMES_PER_STACK,
    FilterResponses,
    Frames,
    build_filter_masks,
    compute_appearance,
    create_tiles,
)
from sonokine.freehand.registration import build_motion_basis
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine.inference.session import Graph, Model

FEATURE_GRAPH_PATH = BUNDLED_MODEL_DIRECTORY / "graphs" / "sweep-features.onnx"
WINDOW_FRAME_COUNT = FRAMES_PER_CHUNK + MAX_LAG
RESPONSE_NAMES = tuple(f"response_{index}" for index in range(len(FILTER_SIDES)))
OUTPUT_NAMES = (*RESPONSE_NAMES, "magnitudes", "motion", "correlations")  # the first axis of each is the frame

type SweepFeatures = tuple[FilterResponses, dict[str, Float32], Array]


def select_feature_graph(model: Model) -> Graph | None:
    """Return the graph if `model` runs on CUDA and its settings enable `cuda_features`, and otherwise None."""
    return model.get_auxiliary_graph(FEATURE_GRAPH_PATH) if model.has_cuda_features else None


def extract_features(frames: Frames, moving: Array, size_mm: tuple[float, float], graph: Graph | None) -> SweepFeatures:
    """Return the filter responses of a sweep, followed by their `compute_step_features`.

    Args:
        frames: The ultrasound region's grey levels, uint8, each of shape (row, column), probe at the top.
        moving: The pixels that show tissue, Boolean, shape (row, column).
        size_mm: The depth and width of the region.
        graph: The result of `select_feature_graph`. Without it, or for fewer frames than `MAX_LAG` spans, OpenCV runs.
    """
    if graph is None or len(frames) <= MAX_LAG:
        with time_stage("prepare"):
            responses = FilterResponses.from_frames(frames, moving, size_mm)
            return responses, *compute_step_features(responses)

    masks = build_filter_masks(moving)
    outputs: dict[str, Array] = {}
    for window in split_windows(len(frames), MAX_LAG):
        with time_stage("prepare"):
            inputs = build_graph_inputs(frames[window.start : window.stop], masks, size_mm)
        for name, values in graph.compute_outputs(inputs).items():
            if name not in outputs:
                outputs[name] = np.empty((len(frames), *values.shape[1:]), np.float32)
            outputs[name][window.start : window.stop] = values[: len(window)]  # the next window replaces the overlap
    appearance = compute_appearance(outputs["magnitudes"], masks)
    responses = FilterResponses(tuple(outputs[name] for name in RESPONSE_NAMES), appearance, size_mm)
    motion = outputs["motion"][:-1].astype(float)
    return responses, assemble_features(responses, motion, outputs["correlations"]), motion


def build_graph_inputs(frames: Frames, masks: list[Float32], size_mm: tuple[float, float]) -> dict[str, Array]:
    """Return the graph's inputs for at most `WINDOW_FRAME_COUNT` frames. The last frame repeats to fill the window."""
    padded = [frames[min(index, len(frames) - 1)] for index in range(WINDOW_FRAME_COUNT)]
    stacks = [padded[start : start + FRAMES_PER_STACK] for start in range(0, WINDOW_FRAME_COUNT, FRAMES_PER_STACK)]
    return {
        "tiles": np.concatenate(parallel_map(create_tiles, stacks)),
        "motion_basis": build_motion_basis(size_mm).astype(np.float32),
        "reference_index": np.array([len(frames) // 2], np.int64),
        **{f"mask_{index}": mask for index, mask in enumerate(masks)},
    }

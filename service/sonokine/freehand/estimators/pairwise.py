"""The networks of Kaderdina et al., which estimate the unsigned angle between two frames for one fan geometry."""

from collections.abc import Callable
from itertools import batched, pairwise
from typing import override

import cv2
import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import compute_centre_lever_mm, create_fan_steps
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.freehand.estimators.base import SweepEstimator
from sonokine.freehand.measurements import (
    MAX_POSSIBLE_EXCESS,
    Z_SCORE_90_PERCENT,
    StepMeasurements,
    convert_reversals_to_directions,
    locate_reversals,
)
from sonokine.freehand.network_inputs import Calibration
from sonokine.freehand.preprocessing import Scan
from sonokine.inference.cards import FanGeometry, ModelCard
from sonokine.inference.session import Model

PAIR_IMAGE_SIDE = 128
BATCH_SIZE = 16
MID_GREY_LEVEL = 127.5
OPTICAL_FLOW_ARCHITECTURES = frozenset({"seven-layer-flow"})
FLOW_SCALE_PIXELS = 4
FLOW_WINDOW_SIDE = 15
FLOW_ITERATION_COUNT = 3
FLOW_POLYNOMIAL_RADIUS = 5
FLOW_POLYNOMIAL_SIGMA = 1.2
MAX_STEP_DEG = 3.5  # the largest angle between the frames of a training pair
SATURATED_STEP_DEG = 0.9 * MAX_STEP_DEG  # the true angle of a step estimated above this may be much larger
SATURATED_STEP_CONFIDENCE = 0.1
SIZE_TOLERANCE = 0.15  # the permitted relative difference from the training images' depth and width


class PairwiseEstimator(SweepEstimator):
    """Estimates each step from its two frames alone, as a forward rotation about a known pivot."""

    input_names = frozenset({"pairs"})

    @override
    def measure_steps(
        self, scan: Scan, frame_indices: Array, options: SweepOptions, calibration: Calibration | None, model: Model
    ) -> StepMeasurements:
        card = model.card
        geometry = card.geometry
        if geometry is None or options.pivot_mm is None:
            raise InvalidInputError(
                f"The model {card.name} cannot distinguish rotation from translation. Give pivot_mm (0 is the skin).",
                code="missing_pivot",
                field="pivot_mm",
            )
        _check_image_size(scan, geometry, card.name)

        def predict_batch(batch: Array) -> Array:
            return model.compute_outputs({"pairs": batch})["step_deg"]

        frames = [resize_frame(scan.frames[index]) for index in frame_indices]
        step_deg = predict_step_degrees(predict_batch, list(pairwise(frames)), card.arch)

        # The frames show the translation of the image centre. About another pivot, that is another angle.
        translation_mm = np.radians(step_deg) * compute_centre_lever_mm(geometry.pivot_mm, geometry.depth_mm)
        tilt_rad = translation_mm / compute_centre_lever_mm(options.pivot_mm, scan.depth_mm)
        steps = create_fan_steps(tilt_rad, options.pivot_mm, scan.depth_mm)

        drift = _compute_drift_bound(card)
        is_saturated = step_deg >= SATURATED_STEP_DEG
        reversal_indices = locate_reversals(
            options.reversal_frames or (), scan.source.first_frame_index + frame_indices
        )
        return StepMeasurements(
            forward_steps=steps,
            directions=convert_reversals_to_directions(reversal_indices, step_deg),
            relative_error=is_saturated.astype(float),  # the card's drift includes the errors of the other steps
            confidence=np.where(is_saturated, SATURATED_STEP_CONFIDENCE, 1 / (1 + drift**2)),
            is_unmeasurable=is_saturated,
            possible_excess=MAX_POSSIBLE_EXCESS * is_saturated,
            depth_mm=scan.depth_mm,
            scale_sd=drift / Z_SCORE_90_PERCENT,
            curvature_sd=0,
        )


def matches_image_size(geometry: FanGeometry, size_mm: tuple[float, float]) -> bool:
    """Return whether an image's depth and width, `size_mm`, are within SIZE_TOLERANCE of those of `geometry`."""
    return np.allclose(size_mm, (geometry.depth_mm, geometry.width_mm), rtol=SIZE_TOLERANCE)


def resize_frame(frame: Array) -> Array:
    """Return `frame` at the networks' input size, in the same dtype."""
    return cv2.resize(frame, (PAIR_IMAGE_SIDE, PAIR_IMAGE_SIDE), interpolation=cv2.INTER_AREA)


def build_pair_input(first: Array, second: Array, arch: str) -> Float32:
    """Stack two frames as a network's input channels.

    Args:
        first: Grey levels, uint8, shape (128, 128).
        second: The later frame, likewise.
        arch: The model's architecture.

    Returns:
        Shape (channel, 128, 128): both frames scaled to [-1, 1], then the x and y components of the optical flow
        between them if `arch` takes it.
    """
    channels = [first / MID_GREY_LEVEL - 1, second / MID_GREY_LEVEL - 1]
    if arch in OPTICAL_FLOW_ARCHITECTURES:
        flow = _compute_optical_flow(first, second)
        channels.extend(flow.transpose(2, 0, 1) / FLOW_SCALE_PIXELS)
    return np.stack(channels).astype(np.float32)


def predict_step_degrees(predict: Callable[[Array], Array], pairs: list[tuple[Array, Array]], arch: str) -> Array:
    """Return the non-negative angle between the frames of each pair, shape (pair,).

    Args:
        predict: Maps a batch of shape (pair, channel, 128, 128) to degrees, shape (pair,).
        pairs: One or more pairs of frames from `resize_frame`.
        arch: The model's architecture.
    """
    predictions = []
    for batch_pairs in batched(pairs, BATCH_SIZE, strict=False):
        batch = np.stack([build_pair_input(first, second, arch) for first, second in batch_pairs])
        predictions.append(predict(batch))
    return np.asarray(np.concatenate(predictions).clip(0), float)


def _compute_optical_flow(first: Array, second: Array) -> Array:
    """Return Farnebäck's dense flow in pixels, shape (row, column, 2)."""
    flow = np.zeros((PAIR_IMAGE_SIDE, PAIR_IMAGE_SIDE, 2), np.float32)
    return cv2.calcOpticalFlowFarneback(
        first,
        second,
        flow,
        pyr_scale=0.5,
        levels=3,
        winsize=FLOW_WINDOW_SIDE,
        iterations=FLOW_ITERATION_COUNT,
        poly_n=FLOW_POLYNOMIAL_RADIUS,
        poly_sigma=FLOW_POLYNOMIAL_SIGMA,
        flags=0,
    )


def _check_image_size(scan: Scan, geometry: FanGeometry, model_name: str) -> None:
    if not matches_image_size(geometry, scan.size_mm):
        depth_mm, width_mm = scan.size_mm
        raise InvalidInputError(
            f"The model {model_name} supports only images {geometry.depth_mm:.0f} mm deep and "
            f"{geometry.width_mm:.0f} mm wide, but {scan.source.name} is {depth_mm:.0f} by {width_mm:.0f} mm. "
            "Use the default model.",
            code="model_geometry_mismatch",
            field="model",
        )


def _compute_drift_bound(card: ModelCard) -> float:
    """Return the 90 % bound on the relative error of the extent, from the model's validation metrics."""
    bias_pct = abs(card.figures["final_drift_mean_pct"])
    return (bias_pct + Z_SCORE_90_PERCENT * card.figures["final_drift_sd_pct"]) / 100

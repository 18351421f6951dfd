"""The estimator for MPWC-Net++, which outputs only displacement, at every sample and line."""

import math
from typing import override

import cv2
import numpy as np
from scipy import fft

from sonokine.core import limits
from sonokine.core.arrays import Array, Float32, make_index_grid
from sonokine.core.errors import TooLargeError
from sonokine.core.timing import declare_large_job, time_stage
from sonokine.core.warnings import ResultWarning
from sonokine.elastography import channels
from sonokine.elastography.demodulation import Grid
from sonokine.elastography.estimators.base import PreparedFrame, StrainEstimator
from sonokine.elastography.metrics import compute_least_squares_strain
from sonokine.elastography.motion import ROWS_PER_POINT, Motion, compute_weighted_mean, is_speckle_matched
from sonokine.elastography.validation import check_beamformed
from sonokine.inference.session import Model

SIZE_MULTIPLE = 32  # the pyramid halves a frame five times
HILBERT_PADDING_SAMPLES = 32  # limits wrap-around between the two ends of a line
GAIN_WINDOW = (25, 97)  # (lines, samples), in OpenCV's order
GAIN_FLOOR = 0.02  # fraction of the mean envelope; limits the amplification of anechoic regions
WINDOW_PERIODS = 10  # the least-squares window for axial strain
WINDOW_SPECKLES = 12  # the least-squares window for lateral strain
COHERENCE_FLOOR = 0.05  # limits the strain error, which is divided by the squared coherence
MAX_LATERAL_ERROR_LINES = 0.25  # short training learns axial motion alone, and leaves over twice this error


class MpwcEstimator(StrainEstimator):
    """Serves `arch="mpwc++"`. One run gives both directions."""

    input_names = frozenset({"frames", "directions"})
    predicts_strain = False
    mismatch_advice = "This model may also be unable to track their motion: try model=strain."

    @override
    def list_model_warnings(self, model: Model) -> list[ResultWarning]:
        error_lines = model.card.figures.get("lateral_displacement_error_lines", 0)
        if error_lines <= MAX_LATERAL_ERROR_LINES:
            return []
        message = (
            f"model={model.card.name} has a lateral displacement error of {error_lines:.1f} lines on its validation "
            "pairs, so only its axial maps are usable. Use model=strain for lateral motion and for the modulus."
        )
        return [ResultWarning("lateral_motion_unreliable", message)]

    @override
    def estimate_motion(
        self, first: PreparedFrame, second: PreparedFrame, valid_mask: Float32, model: Model, *, backward: bool
    ) -> list[Motion]:
        direction_count = 2 if backward else 1
        if first.rf.size * direction_count > limits.MAX_MPWC_SAMPLES:
            raise TooLargeError(
                f"{first.name} has {first.rf.size:,} samples; model={model.card.name} accepts up to "
                f"{limits.MAX_MPWC_SAMPLES:,} per frame, or half that with backward. Crop it, or use model=strain.",
                code="frame_too_large_for_model",
                field="model",
            )
        declare_large_job()
        with time_stage("prepare"):
            check_beamformed(first.band.to_baseband(), first.name)
            frames = np.stack([compute_rf_channels(first.rf), compute_rf_channels(second.rf)])
        outputs = model.compute_outputs({"frames": pad_to_multiple(frames), "directions": np.arange(direction_count)})
        with time_stage("derive"):
            return [
                derive_dense_motion(frames[direction], frames[1 - direction], displacement, valid_mask, first.band.grid)
                for direction, displacement in enumerate(outputs["displacement"])
            ]


def compute_rf_channels(rf: Float32) -> Float32:
    """Return the RF, its envelope and its Hilbert transform, each divided by the local mean envelope.

    Args:
        rf: Standardized RF, shape (sample, line).

    Returns:
        Shape (3, sample, line), indexed by `channels.RF`, `channels.ENVELOPE` and `channels.QUADRATURE`.
    """
    fft_length = fft.next_fast_len(len(rf) + HILBERT_PADDING_SAMPLES, real=True)
    spectrum = fft.rfft(rf, fft_length, axis=0)
    quadrature = fft.irfft(-1j * spectrum, fft_length, axis=0)[: len(rf)]
    envelope = np.hypot(rf, quadrature)
    local_gain = cv2.blur(envelope, GAIN_WINDOW) + GAIN_FLOOR * envelope.mean() + 1e-20
    return np.asarray(np.stack([rf, envelope, quadrature]) / local_gain, np.float32)


def pad_to_multiple(frames: Float32) -> Float32:
    """Append zeros to the last two axes, up to a multiple of SIZE_MULTIPLE."""
    leading_padding = [(0, 0)] * (frames.ndim - 2)
    image_padding = [(0, -size % SIZE_MULTIPLE) for size in frames.shape[-2:]]
    return np.pad(frames, leading_padding + image_padding)


def derive_dense_motion(
    first: Float32, second: Float32, displacement: Float32, valid_mask: Float32, grid: Grid
) -> Motion:
    """Derive strain, its error and coherence from a displacement that is given at every sample.

    Args:
        first: The reference frame, as `compute_rf_channels` returns it.
        second: The deformed frame, likewise.
        displacement: Axial in samples and lateral in lines, shape (2, sample, line); any padding is cropped.
        valid_mask: 1 where both frames hold signal, on `grid`.
        grid: The recording's grid, which sets the window sizes.

    Returns:
        The motion, on a grid whose steps are one sample and one line.
    """
    sample_count, line_count = grid.frame_shape
    axial, lateral = np.ascontiguousarray(displacement[:, :sample_count, :line_count])
    window_samples = round(WINDOW_PERIODS * grid.samples_per_row)
    window_lines = round(WINDOW_SPECKLES * grid.lines_per_column)
    axial_strain = compute_least_squares_strain(axial, window_samples)
    lateral_strain = compute_least_squares_strain(np.ascontiguousarray(lateral.T), window_lines).T

    y, x = make_index_grid(axial)
    displaced_y = y + axial
    displaced_x = x + lateral
    frame_mask = np.asarray(grid.to_frame(valid_mask) > 0.5, np.float32)
    overlap_mask = frame_mask * cv2.remap(frame_mask, displaced_x, displaced_y, cv2.INTER_NEAREST)
    window = (window_lines // 2, window_samples)
    coherence = _compute_coherence(first, second, displaced_y, displaced_x, window)

    errors = [_estimate_strain_error(strain, coherence, window) for strain in (axial_strain, lateral_strain)]

    fields = _pool_rows([axial, lateral, axial_strain, lateral_strain])
    strain_error, lateral_strain_error, overlap_mask, coherence = _pool_rows([*errors, overlap_mask, coherence])
    sample_grid = Grid(grid.frame_shape, ROWS_PER_POINT * len(overlap_mask), line_count, fft_samples=1, fft_periods=1)
    return Motion(
        sample_grid,
        fields,
        strain_error=strain_error,
        lateral_strain_error=lateral_strain_error,
        correlation=coherence.clip(0, 1),
        overlap_mask=overlap_mask,
        coherence=compute_weighted_mean(coherence, overlap_mask),
        matched=is_speckle_matched(coherence, overlap_mask, frame_mask),
    )


def _estimate_strain_error(strain: Array, coherence: Array, window: tuple[int, int]) -> Array:
    """The network outputs no error, so the local mean absolute deviation of `strain` substitutes for it."""
    deviation = np.abs(strain - cv2.blur(strain, window))
    return cv2.blur(deviation, window) / coherence.clip(COHERENCE_FLOOR, 1) ** 2


def _compute_coherence(
    first: Float32, second: Float32, displaced_y: Array, displaced_x: Array, window: tuple[int, int]
) -> Array:
    """Return the magnitude of the analytic signals' normalized correlation, over a `window` of (lines, samples)."""
    first_real = first[channels.RF]
    first_imaginary = first[channels.QUADRATURE]
    second_real = cv2.remap(second[channels.RF], displaced_x, displaced_y, cv2.INTER_CUBIC)
    second_imaginary = cv2.remap(second[channels.QUADRATURE], displaced_x, displaced_y, cv2.INTER_CUBIC)
    product_real = cv2.blur(first_real * second_real + first_imaginary * second_imaginary, window)
    product_imaginary = cv2.blur(first_real * second_imaginary - first_imaginary * second_real, window)
    first_power = cv2.blur(first[channels.ENVELOPE] ** 2, window).clip(0)
    second_power = cv2.blur(second_real**2 + second_imaginary**2, window).clip(0)
    return np.hypot(product_real, product_imaginary) / np.sqrt(first_power * second_power + 1e-9)


def _pool_rows(maps: list[Array]) -> Float32:
    """Stack `maps` and average each ROWS_PER_POINT rows, repeating the last row to fill the last group."""
    sample_count, line_count = maps[0].shape
    pooled_row_count = math.ceil(sample_count / ROWS_PER_POINT)
    padded = np.pad(maps, ((0, 0), (0, -sample_count % ROWS_PER_POINT), (0, 0)), "edge")
    return padded.reshape(len(maps), pooled_row_count, ROWS_PER_POINT, line_count).mean(2)

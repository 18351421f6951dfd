"""The estimator for the default network, which refines a coarse displacement on the baseband grid."""

from functools import partial
from typing import NamedTuple, override

import cv2
import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.parallel import DeferredCall
from sonokine.core.timing import time_stage
from sonokine.elastography import channels
from sonokine.elastography.estimators.base import PreparedFrame, StrainEstimator
from sonokine.elastography.motion import Motion, compute_weighted_mean, is_speckle_matched
from sonokine.elastography.network_inputs import STRAIN_FLOOR, build_network_inputs
from sonokine.elastography.validation import check_beamformed
from sonokine.inference.session import Model

# The network predicts the axial error only. The lateral error is a sum of two terms, fitted on validation pairs: one
# proportional to the axial error, and one proportional to the noise-to-signal amplitude ratio.
LATERAL_ERROR_PER_AXIAL_ERROR = 1.6
LATERAL_ERROR_PER_NOISE_RATIO = 2.3e-4
MIN_COHERENCE = 0.1  # keeps that ratio finite


class NetworkOutputs(NamedTuple):
    """The ONNX graph's outputs, under their names in the graph. A cell is `CELL_SHAPE` grid steps.

    Attributes:
        fields: Shape (1, 4, 2 × cell row, 2 × cell column), indexed by `channels`.
        log_error: The log of the expected axial strain error, relative to the mean absolute strain plus
            STRAIN_FLOOR; shape (1, 1, cell row, cell column).
        coherence: Local coherence of the aligned frames; the same shape as `log_error`.
        overlap: 1 where both frames image the tissue; the same shape as `log_error`.
    """

    fields: Float32
    log_error: Float32
    coherence: Float32
    overlap: Float32


class DefaultEstimator(StrainEstimator):
    """Serves `arch="default"`. The backward motion comes from a second run with the frames swapped."""

    input_names = frozenset({"reference", "target", "valid", "start", "lines_per_column"})
    predicts_strain = True

    @override
    def estimate_motion(
        self, first: PreparedFrame, second: PreparedFrame, valid_mask: Float32, model: Model, *, backward: bool
    ) -> list[Motion]:
        motions = [_estimate_one_direction(first, second, valid_mask, model)]
        if backward:
            motions.append(_estimate_one_direction(second, first, valid_mask, model))
        return motions


def _estimate_one_direction(first: PreparedFrame, second: PreparedFrame, valid_mask: Float32, model: Model) -> Motion:
    with time_stage("prepare"):
        inputs = build_network_inputs(first.band, second.band, valid_mask)
    # Most of the graph's operators use one thread, so work that it does not depend on runs beside it.
    validation = DeferredCall(partial(check_beamformed, inputs["reference"][0], first.name))
    validation.start_call()
    if first.bmode:
        first.bmode.start_call()
    tensors = model.compute_outputs(inputs)
    with time_stage("check"):
        validation.get_result()
    outputs = NetworkOutputs(*(tensors[name] for name in NetworkOutputs._fields))

    fields = outputs.fields[0]
    cell_coherence = outputs.coherence[0, 0].clip(0, 1)
    cell_overlap = outputs.overlap[0, 0]
    overlap_mask = _upsample_cells(cell_overlap)
    strain_scale = compute_weighted_mean(np.abs(fields[channels.AXIAL_STRAIN]), overlap_mask)
    cell_error = np.exp(outputs.log_error[0, 0]) * (strain_scale + STRAIN_FLOOR)
    return Motion(
        first.band.grid,
        fields,
        strain_error=_upsample_cells(cell_error),
        lateral_strain_error=_upsample_cells(_estimate_lateral_error(cell_error, cell_coherence)),
        correlation=_upsample_cells(cell_coherence),
        overlap_mask=overlap_mask,
        coherence=compute_weighted_mean(cell_coherence, cell_overlap),
        matched=is_speckle_matched(cell_coherence, cell_overlap, valid_mask),
    )


def _estimate_lateral_error(axial_error: Float32, coherence: Float32) -> Array:
    noise_ratio = np.sqrt(1 - coherence**2) / coherence.clip(MIN_COHERENCE)
    return LATERAL_ERROR_PER_AXIAL_ERROR * axial_error + LATERAL_ERROR_PER_NOISE_RATIO * noise_ratio


def _upsample_cells(cell_values: Array) -> Float32:
    """Interpolate a map on cells to the resolution of the fields."""
    return np.asarray(cv2.resize(cell_values, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR), np.float32)

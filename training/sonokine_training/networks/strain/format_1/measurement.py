"""The signal processing for a format-1 refiner: measuring the motion that remains between two aligned frames.

Lengths are in grid steps: carrier periods along depth, and speckle widths across. Results are pooled over cells.
Nothing here has parameters, and all of it stays float32 under autocast.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine.elastography.coarse_search import CELL_SHAPE
from sonokine_training.networks.fields import AXIAL, CELL_HEIGHT, CELL_WIDTH, LATERAL
from sonokine_training.networks.layers import (
    AXIAL_DIM,
    LATERAL_DIM,
    box_filter,
    compress_range,
    compute_derivative,
    compute_frame_mean,
    compute_weighted_mean,
    scale_channels,
    upsample_bilinear,
    warp_image,
)
from sonokine_training.networks.strain.baseband import (
    COHERENCE_CEILING,
    DIFFERENCE_GAIN,
    ENVELOPE_WEIGHT_GAIN,
    EPSILON,
    LEAST_SQUARES_RIDGE,
    MAX_SPECKLE_BIAS_GAIN,
    UNIT_NOISE_PERIODS,
    ComplexMap,
    compute_phase_shift,
    warp_baseband,
)

# The channels of `Measurement.residual` and `Measurement.weight`. The first two are a displacement vector.
# The third is the axial residual of the envelope: less precise than the phase, but it never wraps.
RESIDUAL_COUNT = 3
VECTOR_RESIDUAL = slice(0, 2)

HALF_CELL_ROWS = (2.0, 1.0)  # the scale factors from cells to their upper and lower halves
MEASUREMENT_FEATURE_COUNT = 21


def _pool_cells(maps: Tensor) -> Tensor:
    return F.avg_pool2d(maps, CELL_SHAPE)


def _pool_parts(values: ComplexMap) -> ComplexMap:
    return ComplexMap(*map(_pool_cells, values))


def _compute_gradient(maps: Tensor) -> Tensor:
    """Return the lateral and then the axial derivative, per point."""
    return torch.cat([compute_derivative(maps, LATERAL_DIM), compute_derivative(maps, AXIAL_DIM)], 1)


def _pool_quadrants(maps: Tensor) -> Tensor:
    """Return the mean over each quadrant of each cell, as four channels on cells."""
    quadrants = F.avg_pool2d(maps, (CELL_HEIGHT // 2, CELL_WIDTH // 2))
    return torch.cat([quadrants[:, :, row::2, column::2] for row in range(2) for column in range(2)], 1)


def _measure_half_cell_phase(correlation: ComplexMap, cell_weight: Tensor) -> Tensor:
    """Return `Measurement.half_cell_phase`. For a small residual, the phase is the imaginary over the real part."""
    real, imaginary = (F.avg_pool2d(part, (CELL_HEIGHT // 2, CELL_WIDTH)) for part in correlation)
    parts = torch.cat([real, imaginary / (-2 * math.pi)], 1)
    return parts * F.interpolate(cell_weight, scale_factor=HALF_CELL_ROWS)


@dataclass(frozen=True)
class Measurement:
    """What the frames show once they are aligned by a displacement estimate. Maps are on cells.

    Attributes:
        residual: The remaining displacement in grid steps, 3 channels: axial from the phase, then lateral and axial
            from the envelope.
        weight: The information in each channel of `residual`, relative to a typical cell.
        noise: The axial error of a typical cell in grid steps, shape (batch, 1, 1, 1).
        coherence: The local coherence of the aligned frames, from 0 to 1.
        overlap: 1 where the tissue is inside both frames, and 0 elsewhere.
        features: `MEASUREMENT_FEATURE_COUNT` channels of input for the refiner.
        half_cell_phase: For the upper and lower half of each cell, the weight of the axial residual, and then the
            residual times that weight; shape (batch, 2, 2 × row, column).
    """

    residual: Tensor
    weight: Tensor
    noise: Tensor
    coherence: Tensor
    overlap: Tensor
    features: Tensor
    half_cell_phase: Tensor


class BasebandPair:
    """A batch of frame pairs, with every quantity that is independent of the motion computed once.

    Attributes named `local_*` are means over 3×3 cells.

    Args:
        reference: The first frame's baseband on the grid, shape (batch, 2, row, column).
        target: The second frame's baseband, which may be oversampled, shape (batch, 2, any, any).
        valid: 1 inside the frame and 0 in the padding, shape (batch, 1, row, column).
    """

    def __init__(self, reference: Tensor, target: Tensor, valid: Tensor) -> None:
        self.target = target
        self.valid = valid
        self.valid_cells = _pool_cells(valid)

        reference = reference * valid
        self.echo = ComplexMap(*reference.split(1, 1))
        # Each part has two channels: the lateral derivative, and then the axial one.
        self.derivatives = ComplexMap(*(_compute_gradient(part) * valid for part in self.echo))

        echo_power = self.echo.compute_power()
        self.energy = _pool_cells(echo_power)
        self.derivative_energy = _pool_cells(self.derivatives.compute_power())
        # Half the lateral and axial gradient of the echo's power.
        self.power_gradient = _pool_cells(self.derivatives.correlate_with(self.echo).real)
        self.local_energy = box_filter(self.energy) + 1e-6 * compute_frame_mean(self.energy) + EPSILON
        self.static_features = self._compute_static_features(reference, echo_power)

    def _compute_static_features(self, reference: Tensor, echo_power: Tensor) -> Tensor:
        unwarped_target = F.interpolate(self.target, reference.shape[2:], mode="bilinear") * self.valid
        difference = unwarped_target - reference
        difference_energy = _pool_cells(difference * difference).sum(1, keepdim=True)
        log_energy = torch.log(self.local_energy)

        brightness = (log_energy - compute_weighted_mean(log_energy, self.valid_cells)) * self.valid_cells / 2
        local_contrast = log_energy - box_filter(log_energy, (5, 5))
        quadrant_amplitude = torch.sqrt(_pool_quadrants(echo_power) / self.local_energy) - 1
        bandwidth = 2 * box_filter(self.derivative_energy) / self.local_energy - 1
        frame_difference = torch.log(box_filter(difference_energy) / self.local_energy + 1e-3) / 3  # low if static
        features = [self.valid_cells, brightness, local_contrast, quadrant_amplitude, bandwidth, frame_difference]
        return torch.cat(features, 1)

    def measure_residual(self, displacement: Tensor) -> Measurement:
        """Align the target by `displacement` (on cells, in grid steps, 2 channels), and measure the motion left."""
        warped = ComplexMap(*warp_baseband(self.target, upsample_bilinear(displacement, CELL_SHAPE)).split(1, 1))
        dense_correlation = self.echo.correlate_with(warped)
        echo_correlation = _pool_parts(dense_correlation)
        warped_energy = _pool_cells(warped.compute_power() * self.valid)
        overlap = self._compute_overlap(displacement)

        # The normalised complex gain from one frame to the other. Its magnitude is the coherence.
        local_means = box_filter(torch.cat([*echo_correlation, warped_energy], 1))
        local_real, local_imaginary, local_warped_energy = local_means.split(1, 1)
        joint_energy = torch.sqrt(self.local_energy * local_warped_energy) + 1e-3 * self.local_energy
        gain = ComplexMap(local_real / joint_energy, local_imaginary / joint_energy)
        coherence = torch.sqrt(gain.compute_power() + EPSILON)

        # The inverse variance of each cell's phase, and its geometric mean over the frame.
        information = overlap * coherence**2 / (COHERENCE_CEILING - coherence.clamp(max=1))
        typical_information = torch.exp(compute_weighted_mean(torch.log(information + 0.5), overlap))
        noise = UNIT_NOISE_PERIODS / torch.sqrt(typical_information)
        cell_weight = information / typical_information

        # Axial shift from the phase of the correlation.
        magnitude = torch.sqrt(echo_correlation.compute_power() + EPSILON * joint_energy**2)
        cosine = echo_correlation.real / magnitude
        sine = echo_correlation.imaginary / magnitude
        phase_weight = cell_weight * magnitude / joint_energy
        phase_shift = compute_phase_shift(ComplexMap(cosine, sine))
        phase_shift = self._remove_speckle_bias(phase_shift, phase_weight, displacement[:, AXIAL])

        # Lateral and axial shifts from the envelope: least squares on the derivatives, with the gain removed.
        derivative = _pool_parts(self.derivatives.correlate_with(warped))
        aligned_derivative = (derivative.real * gain.real + derivative.imaginary * gain.imaginary) / joint_energy
        gradient = coherence**2 * self.power_gradient / self.local_energy - aligned_derivative
        bandwidth = self.derivative_energy / self.local_energy + LEAST_SQUARES_RIDGE
        envelope_shifts = DIFFERENCE_GAIN * gradient / ((coherence**2 + LEAST_SQUARES_RIDGE) * bandwidth)
        envelope_weight = ENVELOPE_WEIGHT_GAIN * cell_weight * bandwidth

        cell_coherence = magnitude / (torch.sqrt(self.energy * warped_energy) + 1e-3 * joint_energy)
        log_decorrelation = torch.log(COHERENCE_CEILING - cell_coherence.clamp(max=1)) / 2
        log_energy_ratio = torch.log(local_warped_energy / self.local_energy + 0.1)
        quadrant_phase = _pool_quadrants(dense_correlation.imaginary) * cell_weight
        quadrant_noise = joint_energy * (2 * math.pi * noise) * (cell_weight + 0.3)
        features = [
            self.static_features,
            overlap,
            2 * coherence - 1,
            log_decorrelation + torch.log(typical_information) / 2,
            cosine,
            sine,
            gain.imaginary,
            log_energy_ratio,
            compress_range(quadrant_phase / quadrant_noise),
        ]
        return Measurement(
            residual=torch.cat([phase_shift, envelope_shifts], 1),
            weight=torch.cat([phase_weight, envelope_weight], 1),
            noise=noise,
            coherence=coherence,
            overlap=overlap,
            features=torch.cat(features, 1),
            half_cell_phase=_measure_half_cell_phase(dense_correlation, cell_weight / joint_energy),
        )

    def _compute_overlap(self, displacement: Tensor) -> Tensor:
        axial_cells = displacement[:, AXIAL] / CELL_HEIGHT
        lateral_cells = displacement[:, LATERAL] / CELL_WIDTH
        return self.valid_cells * warp_image(self.valid_cells, axial_cells, lateral_cells)

    def _remove_speckle_bias(self, phase_shift: Tensor, weight: Tensor, axial_displacement: Tensor) -> Tensor:
        """Regress out the error that arises because a bright speckle gives the motion at its centre, not the cell's."""
        gradient = scale_channels(_compute_gradient(axial_displacement), 1 / CELL_WIDTH, 1 / CELL_HEIGHT)
        regressors = gradient * self.power_gradient / (self.energy + 0.05 * self.local_energy)
        coefficients = compute_frame_mean(weight * regressors * phase_shift) / (
            compute_frame_mean(weight * regressors**2) + 1e-6
        )
        bias = (coefficients.clamp(0, MAX_SPECKLE_BIAS_GAIN) * regressors).sum(1, keepdim=True)
        return phase_shift - bias

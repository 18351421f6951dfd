"""The signal processing in the strain network: measuring the motion that remains between two aligned frames.

Lengths are in grid steps: carrier periods along depth, and speckle widths across. Results are pooled over cells.
Nothing here has parameters, and all of it stays float32 under autocast.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sonokine.elastography.coarse_search import CELL_SHAPE
from sonokine.elastography.demodulation import OVERSAMPLING
from sonokine_training.networks.fields import CELL_HEIGHT, CELL_WIDTH
from sonokine_training.networks.layers import (
    compute_frame_mean,
    compute_weighted_mean,
    scale_channels,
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
    shift_carrier,
)
from sonokine_training.networks.strain.cell_sampling import (
    CellSampler,
    build_interpolation_kernels,
    create_gathering_filter,
)
from sonokine_training.networks.strain.operators import (
    AXIAL_DERIVATIVE_KERNEL,
    COMPRESSION_KNEE,
    IDENTITY_KERNEL,
    LATERAL_DERIVATIVE_KERNEL,
    Feature,
    FixedFilter,
    compress_feature,
    pad_with_slope,
    select_channels,
    sum_windows,
)

MEASUREMENT_FEATURE_COUNT = 20
TEMPLATE_COUNT = 3  # the echo, then its lateral and its axial derivative
QUADRANT_COUNT = 4  # of a cell: upper left, upper right, lower left, lower right
POINT_COUNT = CELL_HEIGHT * CELL_WIDTH
TARGET_PIXELS_PER_CELL = (round(OVERSAMPLING * CELL_HEIGHT), round(OVERSAMPLING * CELL_WIDTH))


class _Pooled[T](NamedTuple):
    """The cell means of a product with each template."""

    echo: T
    derivatives: T  # lateral, then axial
    quadrants: T  # the means of `echo` over each quadrant


_POOLED_CHANNELS = _Pooled(echo=1, derivatives=2, quadrants=QUADRANT_COUNT)


def _create_warp_filter(taps: Tensor) -> FixedFilter:
    """Return the filter from padded displacement to the points' offsets from `taps`, and their carrier's phase."""
    kernels = build_interpolation_kernels(CELL_SHAPE)[:, None]
    axial, lateral = (kernels * component for component in torch.eye(2).view(2, 2, 1, 1))
    offset_kernels = OVERSAMPLING * torch.stack([axial, lateral], 1).flatten(0, 1)
    offsets_at_rest = OVERSAMPLING * (taps + 0.5) - 0.5 - taps
    bias = torch.cat([offsets_at_rest.flatten(), torch.zeros(POINT_COUNT)])
    return FixedFilter(torch.cat([offset_kernels, -2 * math.pi * axial]), pads=False, bias=bias)


def _repeat_for_templates(points: ComplexMap) -> ComplexMap:
    """Repeat the first POINT_COUNT channels of `points` for each template."""
    return ComplexMap(*(select_channels(part, *[*range(POINT_COUNT)] * TEMPLATE_COUNT) for part in points))


class MeasurementFilters(nn.Module):
    """The fixed filters of the measurement, as a module so that they move to the network's device.

    They store the grid's points by cell, as `cell_sampling` describes.
    """

    def __init__(self) -> None:
        super().__init__()
        templates = torch.stack([IDENTITY_KERNEL, LATERAL_DERIVATIVE_KERNEL, AXIAL_DERIVATIVE_KERNEL])[:, None]
        self.templates = create_gathering_filter(templates, CELL_SHAPE)
        self.gathering = create_gathering_filter(torch.ones(1, 1, 1, 1), CELL_SHAPE)

        cells = torch.eye(TEMPLATE_COUNT)[..., None, None] * torch.ones(CELL_SHAPE)
        quadrants = torch.zeros(QUADRANT_COUNT, TEMPLATE_COUNT, *CELL_SHAPE)
        quadrants[:, 0] = torch.eye(QUADRANT_COUNT).view(-1, 2, 2).repeat_interleave(CELL_HEIGHT // 2, 1)
        kernel = torch.cat([cells, quadrants]).flatten(1)
        self.pooling = FixedFilter((kernel / kernel.sum(1, keepdim=True))[..., None, None])

        self.overlap_sampler = CellSampler(1, (1, 1))
        self.target_sampler = CellSampler(2, CELL_SHAPE, TARGET_PIXELS_PER_CELL)
        self.warp_filter = _create_warp_filter(self.target_sampler.taps)

    def pool_products(self, products: Tensor) -> _Pooled[Tensor]:
        """Average `products`, which has the points of each template, over cells and their quadrants."""
        return _Pooled(*self.pooling(products).split(list(_POOLED_CHANNELS), 1))


@dataclass(frozen=True)
class Measurement:
    """What the frames show once they are aligned by a displacement estimate. Maps are on cells.

    The exported graph holds only the attributes that the network reads.

    Attributes:
        phase_shift: The remaining axial displacement in grid steps, from the phase.
        phase_weight: Its information, relative to a typical cell.
        envelope_shifts: The remaining lateral and axial displacement, from the envelope. The axial one is less
            precise than the phase's, but it never wraps.
        envelope_weights: Their information.
        noise: The axial error of a typical cell in grid steps, shape (batch, 1, 1, 1).
        coherence: The local coherence of the aligned frames, from 0 to 1.
        overlap: 1 where the tissue is inside both frames, and 0 elsewhere.
        quadrant_correlation: The correlation in each quadrant of a cell, weighted like `phase_weight`.
        features: `MEASUREMENT_FEATURE_COUNT` channels of input for the refiner.
    """

    phase_shift: Tensor
    phase_weight: Tensor
    envelope_shifts: Tensor
    envelope_weights: Tensor
    noise: Tensor
    coherence: Tensor
    overlap: Tensor
    quadrant_correlation: ComplexMap
    features: list[Feature]


class BasebandPair:
    """A batch of frame pairs, with every quantity that is independent of the motion computed once.

    Attributes named `local_*` are means over 3×3 cells.

    Args:
        filters: The network's fixed filters.
        reference: The first frame's baseband on the grid, shape (batch, 2, row, column).
        target: The second frame's baseband, OVERSAMPLING times finer along both axes.
        valid: 1 inside the frame and 0 in the padding, shape (batch, 1, row, column).
    """

    def __init__(self, filters: MeasurementFilters, reference: Tensor, target: Tensor, valid: Tensor) -> None:
        self.filters = filters
        self.target = target
        self.valid_points = filters.gathering(valid)
        self.valid_cells = self.valid_points.mean(1, keepdim=True)
        self.ones = torch.ones_like(self.valid_cells)

        self.templates = ComplexMap(*map(filters.templates, (reference * valid).split(1, 1)))
        self.energies = filters.pool_products(self.templates.compute_power())
        # Half the lateral and axial gradient of the echo's power.
        echo = _repeat_for_templates(self.templates)
        self.power_gradient = filters.pool_products(self.templates.correlate_with(echo).real).derivatives
        energy = self.energies.echo
        self.local_energy = self._average_windows(energy) + (1e-6 * compute_frame_mean(energy) + EPSILON)
        self.relative_derivative_energy = self.energies.derivatives / self.local_energy

    def _average_windows(self, maps: Tensor, size: tuple[int, int] = (3, 3)) -> Tensor:
        return sum_windows(maps, size) / sum_windows(self.ones, size)

    @cached_property
    def _static_features(self) -> list[Feature]:
        log_energy = torch.log(self.local_energy)
        brightness = (log_energy - compute_weighted_mean(log_energy, self.valid_cells)) * self.valid_cells
        return [
            Feature(self.valid_cells),
            Feature(brightness, gain=0.5),
            Feature(log_energy - self._average_windows(log_energy, (5, 5))),
            Feature(torch.sqrt((self.energies.quadrants / self.local_energy).abs()), offset=-1),
            Feature(self._average_windows(self.relative_derivative_energy), gain=2, offset=-1),
        ]

    def _warp_target(self, displacement: Tensor) -> tuple[ComplexMap, Tensor]:
        """Return the aligned target at the points of each cell, and the overlap on cells."""
        filters = self.filters
        cell_offsets = scale_channels(displacement, 1 / CELL_HEIGHT, 1 / CELL_WIDTH)
        overlap = self.valid_cells * filters.overlap_sampler(self.valid_cells, cell_offsets)
        offsets, phase_shift = filters.warp_filter(pad_with_slope(displacement)).split(2 * POINT_COUNT, 1)
        return shift_carrier(filters.target_sampler(self.target, offsets), phase_shift), overlap

    def measure_residual(self, displacement: Tensor) -> Measurement:
        """Align the target by `displacement` (on cells, in grid steps, 2 channels), and measure the motion left."""
        warped, overlap = self._warp_target(displacement)
        real, imaginary = map(self.filters.pool_products, self.templates.correlate_with(_repeat_for_templates(warped)))
        warped_energy = (warped.compute_power() * self.valid_points).mean(1, keepdim=True)

        # The normalised complex gain from one frame to the other. Its magnitude is the coherence.
        local_maps = self._average_windows(torch.cat([warped_energy, real.echo, imaginary.echo], 1))
        local_warped_energy, local_real, local_imaginary = local_maps.split(1, 1)
        joint_energy = torch.sqrt(self.local_energy * local_warped_energy) + 1e-3 * self.local_energy
        correlation = ComplexMap(real.echo / joint_energy, imaginary.echo / joint_energy)
        gain = ComplexMap(local_real / joint_energy, local_imaginary / joint_energy)
        squared_coherence = gain.compute_power()
        coherence = torch.sqrt(squared_coherence)

        # The inverse variance of each cell's phase, and its geometric mean over the frame.
        information = overlap * squared_coherence / (COHERENCE_CEILING - coherence)
        typical_information = torch.exp(compute_weighted_mean(torch.log(information + 0.5), overlap))
        noise = UNIT_NOISE_PERIODS * torch.rsqrt(typical_information)
        cell_weight = information / typical_information

        magnitude = torch.sqrt(correlation.compute_power() + EPSILON)
        phasor = ComplexMap(correlation.real / magnitude, correlation.imaginary / magnitude)

        # Lateral and axial shifts from the envelope: least squares on the derivatives, with the gain removed.
        aligned_derivative = (real.derivatives * gain.real + imaginary.derivatives * gain.imaginary) / joint_energy
        gradient = squared_coherence * (self.power_gradient / self.local_energy) - aligned_derivative
        bandwidth = self.relative_derivative_energy + LEAST_SQUARES_RIDGE
        envelope_shifts = gradient / ((squared_coherence + LEAST_SQUARES_RIDGE) * (bandwidth / DIFFERENCE_GAIN))

        quadrant_weight = cell_weight / joint_energy
        quadrants = ComplexMap(real.quadrants * quadrant_weight, imaginary.quadrants * quadrant_weight)
        quadrant_noise = (2 * math.pi * COMPRESSION_KNEE * noise) * (cell_weight + 0.3)
        cell_coherence = magnitude / (torch.sqrt((self.energies.echo * warped_energy).abs()) / joint_energy + 1e-3)
        features = [
            *self._static_features,
            Feature(overlap),
            Feature(coherence, gain=2, offset=-1),
            Feature(torch.log((COHERENCE_CEILING - cell_coherence.clamp(max=1)) * typical_information), gain=0.5),
            Feature(phasor.real),
            Feature(phasor.imaginary),
            Feature(gain.imaginary),
            Feature(torch.log(local_warped_energy / self.local_energy + 0.1)),
            compress_feature(quadrants.imaginary / quadrant_noise),
        ]
        return Measurement(
            phase_shift=compute_phase_shift(phasor),
            phase_weight=cell_weight * magnitude,
            envelope_shifts=envelope_shifts,
            envelope_weights=cell_weight * (ENVELOPE_WEIGHT_GAIN * bandwidth),
            noise=noise,
            coherence=coherence,
            overlap=overlap,
            quadrant_correlation=quadrants,
            features=features,
        )

    def estimate_speckle_bias(self, measurement: Measurement, axial_gradient: Tensor) -> Tensor:
        """Return the error of the phase shift that arises because a bright speckle gives the motion at its centre.

        Args:
            measurement: The residual motion.
            axial_gradient: The lateral and then the axial derivative of the axial displacement, per grid step.
        """
        regressors = axial_gradient * self.power_gradient / (self.energies.echo + 0.05 * self.local_energy)
        weighted_regressors = measurement.phase_weight * regressors
        covariances = compute_frame_mean(weighted_regressors * measurement.phase_shift)
        coefficients = covariances / (compute_frame_mean(weighted_regressors * regressors) + 1e-6)
        return (coefficients.clamp(0, MAX_SPECKLE_BIAS_GAIN) * regressors).sum(1, keepdim=True)

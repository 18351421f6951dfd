"""The last block of the strain network, which doubles the resolution of the fields.

It sharpens edges, and resolves layers about as thin as one cell. Such a layer hardly shows in the noise of one cell,
but it extends laterally. The axial strain is therefore measured again on half-cell rows, averaged over lateral windows,
and a learnt gate accepts it where it shows a layer.
"""

import math
from typing import NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.fields import AXIAL_STRAIN, CELL_HEIGHT, FIELD_COUNT
from sonokine_training.networks.layers import AXIAL_DIM, LATERAL_DIM, ResidualBlock, scale_channels
from sonokine_training.networks.strain.cell_sampling import (
    CellSampler,
    PointScattering,
    build_interpolation_kernels,
    list_point_positions,
)
from sonokine_training.networks.strain.measurement import QUADRANT_COUNT, Measurement
from sonokine_training.networks.strain.operators import (
    AXIAL_DERIVATIVE_KERNEL,
    COMPRESSION_KNEE,
    IDENTITY_KERNEL,
    LATERAL_DERIVATIVE_KERNEL,
    FeatureProjection,
    FixedFilter,
    build_head,
    compress_feature,
    pad_with_slope,
    select_channels,
)
from sonokine_training.networks.strain.pyramid import PyramidLevel
from sonokine_training.networks.strain.unet_stage import STAGE_WIDTHS

UPSAMPLE_FACTOR = 2
QUADRANT_SHAPE = (UPSAMPLE_FACTOR, UPSAMPLE_FACTOR)
PADDING = 1  # cells by which the strains are replicated
PHASE_WINDOW = 5  # cells, over which the phase of a half-cell row is measured
LAYER_WINDOW = 15  # cells, over which the strain from that phase is also averaged
LAYER_ESTIMATE_COUNT = 2  # without and with that average
LAYER_WEIGHT_FLOOR = 0.1  # shrinks the residual to zero where there is no information
MAX_LAYER_GAIN = 1.5
INITIAL_LAYER_GATE = -3.5

# The per-frame scales: those of the four fields' updates, and the mean strain.
AXIAL_SHIFT, LATERAL_SHIFT, AXIAL_UPDATE, LATERAL_UPDATE, MEAN_STRAIN = range(FIELD_COUNT + 1)
# For each feature, a per-frame scale and its factor.
FEATURE_SCALES = (
    *((AXIAL_SHIFT, 1), (LATERAL_SHIFT, 1), (AXIAL_UPDATE, 1), (LATERAL_UPDATE, 1)),  # the rejected update
    *(
        (AXIAL_UPDATE, 1 / 4),
        (LATERAL_UPDATE, 1 / 4),
        (MEAN_STRAIN, 1 / 20),
        (MEAN_STRAIN, 1 / 20),
    ),  # high-pass strains
    *((MEAN_STRAIN, 1 / 10),) * 2,  # the gradient of axial strain
    *((AXIAL_UPDATE, 2),) * QUADRANT_COUNT,  # the innovations of the narrow window
    *((AXIAL_UPDATE, 1),) * QUADRANT_COUNT,  # and of the wide one
    *((MEAN_STRAIN, 1),) * 2,  # the strains
)
CORRECTION_SCALES = (AXIAL_SHIFT, LATERAL_SHIFT, MEAN_STRAIN, MEAN_STRAIN)
CORRECTION_FRACTION = 0.1  # of those scales
CORRECTION_SLOPE = 0.1  # at zero. It grows with the head's output, so that one head is both precise and far-reaching.


class _HeadOutput[T](NamedTuple):
    sampling_offset: T  # lateral and axial: where to sample the strains, in cells
    correction: T  # for each field
    layer_gate: T


_HEAD_CHANNELS = _HeadOutput(sampling_offset=2, correction=FIELD_COUNT, layer_gate=LAYER_ESTIMATE_COUNT)


def _create_shape_filter() -> FixedFilter:
    """Return the filter from padded strains to their high-pass parts, twice, and the gradient of the axial one."""
    axial, lateral = torch.eye(2).view(2, 2, 1, 1)
    high_pass = IDENTITY_KERNEL - 1 / IDENTITY_KERNEL.numel()
    gradient = [axial * AXIAL_DERIVATIVE_KERNEL, axial * LATERAL_DERIVATIVE_KERNEL]
    kernels = [axial * high_pass, lateral * high_pass] * 2 + gradient
    return FixedFilter(torch.stack(kernels), pads=False)


def _create_row_filter() -> FixedFilter:
    """Return the filter from the real and imaginary quadrants to the weights and weighted shifts of two half rows."""
    halves = torch.eye(4).repeat_interleave(2, 1) / (2 * PHASE_WINDOW)
    halves[2:] /= -2 * math.pi  # for a small residual, the phase is the imaginary over the real part
    return FixedFilter(halves[..., None, None].repeat(1, 1, 1, PHASE_WINDOW))


def _create_layer_filter() -> FixedFilter:
    """Return the filter from the two half rows' shifts, and the strain's update, to the innovation of each quadrant."""
    slope = 1 / CELL_HEIGHT
    upper = torch.tensor([[0, 0, 0], [-slope, slope, 0], [-0.25, -0.75, 0]])
    lower = torch.tensor([[0, -slope, slope], [0, 0, 0], [0, -0.75, -0.25]])
    columns = torch.arange(LAYER_WINDOW) - LAYER_WINDOW // 2
    kernels = []
    for half_widths in (torch.tensor([1, 1, PHASE_WINDOW / 2]), torch.full((3,), LAYER_WINDOW / 2)):
        for row_kernel in (upper, lower):
            for column_offset in (-0.25, 0.25):
                window = (half_widths[:, None] - (columns - column_offset).abs()).clamp(0, 1)
                kernels.append(row_kernel[..., None] * (window / window.sum(1, keepdim=True))[:, None])
    return FixedFilter(torch.stack(kernels))


def _create_layer_sum_filter() -> FixedFilter:
    """Return the filter from each window's accepted innovations to the change of the four fields, by quadrant."""
    gains = torch.zeros(FIELD_COUNT, LAYER_ESTIMATE_COUNT)
    gains[AXIAL_STRAIN] = MAX_LAYER_GAIN
    return FixedFilter(torch.kron(gains, torch.eye(QUADRANT_COUNT))[..., None, None])


def _create_offset_filter(taps: Tensor) -> FixedFilter:
    """Return the filter from `_HeadOutput.sampling_offset` to the offsets from `taps` in the padded strains."""
    lateral, axial = torch.eye(2 * QUADRANT_COUNT).split(QUADRANT_COUNT)
    kernel = torch.stack([axial, lateral], 1).flatten(0, 1)
    offsets_at_rest = PADDING + list_point_positions(QUADRANT_SHAPE) - taps
    return FixedFilter(kernel[..., None, None], bias=offsets_at_rest.flatten())


class UpsampleHead(nn.Module):
    """Upsamples the updated fields from cells to twice that resolution."""

    def __init__(self) -> None:
        super().__init__()
        width = STAGE_WIDTHS[0]
        self.shape_filter = _create_shape_filter()
        self.row_filter = _create_row_filter()
        self.layer_filter = _create_layer_filter()
        interpolation_kernels = build_interpolation_kernels(QUADRANT_SHAPE)[:, None]
        self.interpolation_filter = FixedFilter(
            torch.kron(torch.eye(2).view(2, 2, 1, 1), interpolation_kernels), pads=False
        )
        self.layer_sum_filter = _create_layer_sum_filter()
        self.strain_sampler = CellSampler(2, QUADRANT_SHAPE, margin=PADDING)
        self.offset_filter = _create_offset_filter(self.strain_sampler.taps)
        self.scattering = PointScattering(FIELD_COUNT, QUADRANT_SHAPE)
        self.input_projection = FeatureProjection(len(FEATURE_SCALES), width)
        self.residual_block = ResidualBlock(width, dilation=2)
        initial_bias = [0.0] * (_HEAD_CHANNELS.sampling_offset + _HEAD_CHANNELS.correction) + [
            INITIAL_LAYER_GATE
        ] * LAYER_ESTIMATE_COUNT
        self.head = build_head(width, [bias for bias in initial_bias for _ in range(QUADRANT_COUNT)])

    def _measure_layer_innovations(self, measurement: Measurement, update: Tensor) -> Tensor:
        """Return the measured minus the updated axial strain, for each window and quadrant, as channels on cells."""
        weight, weighted_shift = self.row_filter(torch.cat(list(measurement.quadrant_correlation), 1)).split(2, 1)
        shift = weighted_shift / (F.relu(weight) + LAYER_WEIGHT_FLOOR)
        return self.layer_filter(torch.cat([shift, update[:, AXIAL_STRAIN]], 1))

    def _sample_strains(self, padded_strains: Tensor, sampling_offset: Tensor, ones: Tensor) -> Tensor:
        """Sample the strains near each quadrant. Moving away from an edge sharpens it, whatever its contrast."""
        counts = torch.cat([ones.cumsum(LATERAL_DIM)] * QUADRANT_COUNT + [ones.cumsum(AXIAL_DIM)] * QUADRANT_COUNT, 1)
        # The offsets reach at most the frame's edges, so the samples stay within the padding.
        min_offset = 0.5 - counts
        max_offset = min_offset + counts.amax((AXIAL_DIM, LATERAL_DIM), keepdim=True)
        offsets = self.offset_filter(torch.minimum(torch.maximum(sampling_offset, min_offset), max_offset))
        return self.strain_sampler(padded_strains, offsets)

    @override
    def forward(
        self,
        features: Tensor,
        fields: Tensor,
        update: Tensor,
        level: PyramidLevel,
        measurement: Measurement,
        strain_scale: Tensor,
        ones: Tensor,
    ) -> Tensor:
        """Return the fields with shape (batch, 4, 2 × row, 2 × column).

        Args:
            features: The finest stage's decoded features.
            fields: The updated fields on cells, shape (batch, 4, row, column).
            update: The change that gave them, decoupled.
            level: The finest level of the pyramid.
            measurement: The residual motion before the update.
            strain_scale: The frame's mean absolute axial strain, shape (batch, 1, 1, 1).
            ones: A map of ones on cells.
        """
        displacement, strains = fields.split(2, 1)
        layer_innovations = self._measure_layer_innovations(measurement, update)
        padded_strains = F.pad(strains, (PADDING,) * 4, "replicate")
        shapes = self.shape_filter(padded_strains)
        values = [level.measured_update - update, shapes, layer_innovations, strains]
        frame_scales = torch.cat([level.update_scale, COMPRESSION_KNEE * strain_scale], 1)
        scale_indices, scale_factors = zip(*FEATURE_SCALES, strict=True)
        scales = scale_channels(select_channels(frame_scales, *scale_indices), *scale_factors)
        input_features = self.input_projection([compress_feature(torch.cat(values, 1) / scales)])
        features = self.residual_block(features + input_features)

        output = _HeadOutput(
            *self.head(features).contiguous().split([QUADRANT_COUNT * count for count in _HEAD_CHANNELS], 1)
        )
        fine_displacement = self.interpolation_filter(pad_with_slope(displacement))
        fine_strains = self._sample_strains(padded_strains, output.sampling_offset, ones)
        correction_indices = [index for index in CORRECTION_SCALES for _ in range(QUADRANT_COUNT)]
        correction_scale = select_channels(frame_scales, *correction_indices) * (CORRECTION_FRACTION / COMPRESSION_KNEE)
        correction = output.correction * (CORRECTION_SLOPE + output.correction.abs()) * correction_scale
        layer_correction = self.layer_sum_filter(torch.sigmoid(output.layer_gate) * layer_innovations)
        quadrant_fields = torch.cat([fine_displacement, fine_strains], 1) + correction + layer_correction
        return self.scattering(quadrant_fields)

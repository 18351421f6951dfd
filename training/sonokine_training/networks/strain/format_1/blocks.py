"""The learnt blocks of a format-1 refiner. Under autocast, hidden layers run in half precision and heads do not."""

from typing import NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.fields import (
    AXIAL,
    AXIAL_STRAIN,
    DISPLACEMENTS,
    FIELD_COUNT,
    LATERAL,
    LATERAL_STRAIN,
    STRAINS,
    decouple_lateral_strain,
)
from sonokine_training.networks.layers import (
    AXIAL_DIM,
    LATERAL_DIM,
    InputProjection,
    ResidualBlock,
    box_filter,
    compress_range,
    compute_derivative,
    initialize_to_zero,
    scale_channels,
    upsample_bilinear,
    warp_image,
)
from sonokine_training.networks.precision import Float32Conv2d
from sonokine_training.networks.strain.format_1.pyramid import PyramidLevel
from sonokine_training.networks.strain.format_1.thin_layers import ThinLayerHead
from sonokine_training.networks.strain.operators import build_head
from sonokine_training.networks.strain.unet_stage import (
    MAX_MEASUREMENT_GAIN,
    MAX_UNWRAP_GAIN,
    STAGE_WIDTHS,
    StageLayers,
)

INDEPENDENCE_SLOPE = 2
UPSAMPLE_FACTOR = 2
UPSAMPLE_FEATURE_COUNT = 10


class Format1Stage(StageLayers):
    """A U-Net stage with format 1's features and lateral gates."""

    def __init__(self, depth: int, in_channels: int) -> None:
        width = STAGE_WIDTHS[depth]
        super().__init__(depth, InputProjection(in_channels, width), nn.Conv2d(FIELD_COUNT, width, 1))
        # Its output is 0 where lateral strain follows axial strain by Poisson's ratio, and 1 where it is independent.
        self.independence_head = initialize_to_zero(Float32Conv2d(width, 1, 1))

    def decode_level(
        self, coarse_features: Tensor, coarse_update: Tensor, skip_features: Tensor, level: PyramidLevel
    ) -> tuple[Tensor, Tensor]:
        """See `UNetStage.decode_level`."""
        coarse_features = self.decoder_projection(coarse_features)
        if not self.is_coarsest:
            coarse_features = F.interpolate(coarse_features, scale_factor=2.0, mode="bilinear")
            coarse_update = upsample_bilinear(coarse_update)

        innovation = level.measured_update - coarse_update
        innovation_features = self.innovation_projection(compress_range(innovation / level.update_scale))
        features = self.decoder(skip_features + coarse_features + innovation_features)
        output = self.compute_gates(features)

        measurement_gain = MAX_MEASUREMENT_GAIN * torch.sigmoid(output.measurement_gate)
        accepted = measurement_gain * innovation
        correction = output.correction * (1 + output.correction.abs()) * (level.update_scale / 2)
        added_detail = accepted + correction

        unwrapping = torch.sigmoid(output.unwrap_gate) * level.unwrap_offset
        # Where the strains are independent, the axial part of the decoupled lateral strain bypasses the lateral gates.
        bypass_ratio = INDEPENDENCE_SLOPE * level.poisson_ratio * self.independence_head(features)
        axial_detail = level.detail[:, AXIAL_STRAIN]
        axial_part = axial_detail + measurement_gain[:, LATERAL_STRAIN] * innovation[:, AXIAL_STRAIN]
        coupling = output.coupling_gain * axial_detail - bypass_ratio * axial_part
        # The first term is for axial displacement, and the last for lateral strain.
        single_field_terms = torch.cat([unwrapping, unwrapping, coupling, coupling], 1)
        added_detail = added_detail + scale_channels(single_field_terms, MAX_UNWRAP_GAIN, 0, 0, 1)

        gated_detail = torch.sigmoid(output.detail_gate) * (level.detail + added_detail)
        new_detail = decouple_lateral_strain(gated_detail, bypass_ratio)
        return features, coarse_update + new_detail - level.detail


class _UpsampleOutput[T](NamedTuple):
    sampling_offset: T  # axial and lateral: where to sample the strains, in cells
    correction: T


class _UpsampleCorrection[T](NamedTuple):
    axial_displacement: T
    strains: T


_CORRECTION_CHANNELS = _UpsampleCorrection(axial_displacement=1, strains=2)
_UPSAMPLE_CHANNELS = _UpsampleOutput(sampling_offset=2, correction=sum(_CORRECTION_CHANNELS))


class UpsampleHead(nn.Module):
    """Upsamples the updated fields from cells to twice that resolution.

    The next pass does not use the result, so the exported graph runs this only in the last pass.
    """

    def __init__(self) -> None:
        super().__init__()
        width = STAGE_WIDTHS[0]
        self.input_projection = InputProjection(UPSAMPLE_FEATURE_COUNT, width)
        self.residual_block = ResidualBlock(width, dilation=2)
        self.head = build_head(width, [0.0] * (sum(_UPSAMPLE_CHANNELS) * UPSAMPLE_FACTOR**2))
        self.thin_layer_head = ThinLayerHead(width)

    @override
    def forward(
        self,
        features: Tensor,
        fields: Tensor,
        rejected_update: Tensor,
        update_scale: Tensor,
        strain_scale: Tensor,
        layer_innovations: Tensor,
        noise: Tensor,
    ) -> Tensor:
        """Return the fields with shape (batch, 4, 2 × row, 2 × column).

        Args:
            features: The finest stage's decoded features.
            fields: The updated fields on cells, shape (batch, 4, row, column).
            rejected_update: The part of the measured update that was not applied, same shape.
            update_scale: The size of a typical change to each field, shape (batch, 4, 1, 1).
            strain_scale: The frame's mean absolute axial strain, shape (batch, 1, 1, 1).
            layer_innovations: The result of `measure_layer_innovations`.
            noise: The axial error of a typical cell, shape (batch, 1, 1, 1).
        """
        strains = fields[:, STRAINS]
        axial_strain = fields[:, AXIAL_STRAIN]
        high_pass = strains - box_filter(strains)
        strain_gradient = torch.cat(
            [compute_derivative(axial_strain, AXIAL_DIM), compute_derivative(axial_strain, LATERAL_DIM)], 1
        )
        inputs = [
            rejected_update / update_scale,
            high_pass * (4 / update_scale[:, STRAINS]),
            high_pass * (20 / strain_scale),
            strain_gradient * (10 / strain_scale),
        ]
        input_features = self.input_projection([compress_range(torch.cat(inputs, 1))])
        layer_features = self.thin_layer_head.encode_innovations(layer_innovations, noise, strain_scale)
        features = self.residual_block(features + input_features + layer_features)

        upsampled = F.pixel_shuffle(self.head(features).contiguous(), UPSAMPLE_FACTOR)
        output = _UpsampleOutput(*upsampled.split(list(_UPSAMPLE_CHANNELS), 1))
        scaled_correction = output.correction * (0.1 + output.correction.abs()) * (strain_scale / 10)
        correction = _UpsampleCorrection(*scaled_correction.split(list(_CORRECTION_CHANNELS), 1))

        axial_offset = UPSAMPLE_FACTOR * output.sampling_offset[:, AXIAL]
        lateral_offset = UPSAMPLE_FACTOR * output.sampling_offset[:, LATERAL]
        fine_strains = correction.strains + warp_image(strains, axial_offset, lateral_offset, "border")

        displacement_correction = scale_channels(correction.axial_displacement, 1, 0)
        fine_displacement = upsample_bilinear(fields[:, DISPLACEMENTS]) + displacement_correction
        fine_axial_strain = fine_strains[:, AXIAL] + self.thin_layer_head.compute_correction(
            features, layer_innovations
        )
        return torch.cat([fine_displacement, fine_axial_strain, fine_strains[:, LATERAL]], 1)

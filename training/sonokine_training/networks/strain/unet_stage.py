"""One stage of the refiner's U-Net. Under autocast, hidden layers run in half precision and heads do not."""

from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.fields import AXIAL_STRAIN, FIELD_COUNT
from sonokine_training.networks.layers import ResidualBlock, scale_channels
from sonokine_training.networks.strain.operators import (
    COMPRESSION_KNEE,
    Feature,
    FeatureProjection,
    build_head,
    compress_feature,
)
from sonokine_training.networks.strain.pyramid import LEVEL_COUNT, PyramidLevel

STAGE_WIDTHS = (24, 40, 64, 64)  # feature channels at each pyramid level, from the finest
MAX_MEASUREMENT_GAIN = 1.5
MAX_UNWRAP_GAIN = 2
COUPLING_SLOPE = 2


class StageOutput[T](NamedTuple):
    """The channels of a stage's head."""

    measurement_gate: T  # for each field: how much of the innovation to accept
    detail_gate: T  # for each field: how much of this scale's detail to keep
    correction: T  # for each field: a learnt change, relative to `update_scale`
    unwrap_gate: T  # how far to move the axial displacement from the phase's estimate to the envelope's
    coupling_gain: T  # how much of the axial strain's detail to add to the decoupled lateral strain


class StageLayers(nn.Module):
    """The encoder and decoder layers of the U-Net at one pyramid level.

    Args:
        depth: The level's index; 0 is the finest.
        input_projection: The layer that reads the level's features.
        innovation_projection: The layer that reads what the measurement adds to the coarser levels' update.
    """

    def __init__(self, depth: int, input_projection: nn.Module, innovation_projection: nn.Module) -> None:
        super().__init__()
        width = STAGE_WIDTHS[depth]
        self.is_coarsest = depth == LEVEL_COUNT - 1
        coarser_width = width if self.is_coarsest else STAGE_WIDTHS[depth + 1]

        self.input_projection = input_projection
        self.encoder = ResidualBlock(width)
        self.downsample = nn.Identity() if self.is_coarsest else nn.Conv2d(width, coarser_width, 2, stride=2)
        self.decoder_projection = nn.Conv2d(coarser_width, width, 1)
        self.innovation_projection = innovation_projection
        self.decoder: nn.Module
        if self.is_coarsest:
            self.decoder = nn.Sequential(ResidualBlock(width, dilation=2), ResidualBlock(width))
        else:
            self.decoder = ResidualBlock(width)

        # The gates start more open at coarse levels, where pooling has removed more of the noise.
        initial_bias = StageOutput(
            measurement_gate=[depth - 1.0, depth - 3.0, depth - 2.0, depth - 4.0],
            detail_gate=[4.0, 2.0, float(depth), depth - 1.0],
            correction=[0.0] * FIELD_COUNT,
            unwrap_gate=[-4.0],
            coupling_gain=[0.0],
        )
        self.output_channels = [len(bias) for bias in initial_bias]
        self.head = build_head(width, list(chain.from_iterable(initial_bias)))

    def encode_level(self, inputs: list[Feature] | list[Tensor], finer_features: Tensor | None) -> Tensor:
        """Encode this level's input maps with the finer stage's downsampled features, if there is such a stage."""
        features = self.input_projection(inputs)
        if finer_features is not None:
            features = features + finer_features
        return self.encoder(features)

    def compute_gates(self, features: Tensor) -> StageOutput[Tensor]:
        """Return the head's outputs for decoded `features`."""
        return StageOutput(*self.head(features).contiguous().split(self.output_channels, 1))


class UNetStage(StageLayers):
    """The stage at level `depth` of the pyramid, which has `in_channels` features."""

    def __init__(self, depth: int, in_channels: int) -> None:
        width = STAGE_WIDTHS[depth]
        super().__init__(depth, FeatureProjection(in_channels, width), FeatureProjection(FIELD_COUNT, width))

    def decode_level(
        self, coarse_features: Tensor, coarse_update: Tensor, skip_features: Tensor, level: PyramidLevel
    ) -> tuple[Tensor, Tensor]:
        """Extend the coarser levels' update of the fields to this level.

        Args:
            coarse_features: The coarser stage's decoded features; frame means for the coarsest stage.
            coarse_update: The update so far, at the resolution of `coarse_features`, 4 channels.
            skip_features: The result of `encode_level`.
            level: This stage's pyramid level.

        Returns:
            The decoded features and the update, both at this level's resolution.
        """
        coarse_features = self.decoder_projection(coarse_features)
        if not self.is_coarsest:
            coarse_features = F.interpolate(coarse_features, scale_factor=2.0, mode="bilinear")
            coarse_update = F.interpolate(coarse_update, scale_factor=2.0, mode="bilinear")

        innovation = level.measured_update - coarse_update
        innovation_features = self.innovation_projection([compress_feature(innovation / level.update_scale)])
        features = self.decoder(skip_features + innovation_features + coarse_features)
        output = self.compute_gates(features)

        accepted = MAX_MEASUREMENT_GAIN * torch.sigmoid(output.measurement_gate) * innovation
        correction = output.correction * (1 + output.correction.abs()) * (level.update_scale / (2 * COMPRESSION_KNEE))
        unwrapping = scale_channels(torch.sigmoid(output.unwrap_gate) * level.unwrap_offset, MAX_UNWRAP_GAIN, 0, 0, 0)
        new_detail = torch.sigmoid(output.detail_gate) * (level.detail + accepted + correction + unwrapping)
        # This term bypasses the lateral gates: where the strains are independent, it cancels the decoupling.
        coupling = scale_channels(output.coupling_gain * new_detail[:, AXIAL_STRAIN], 0, 0, 0, COUPLING_SLOPE)
        return features, coarse_update + new_detail + coupling - level.detail

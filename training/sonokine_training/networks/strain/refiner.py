"""The second pass of the strain network, which estimates the fields from frames that are well aligned.

The refiner is a U-Net that controls a multigrid update. At each scale it gates how much of the measurement is accepted
and how much of the current detail is kept, and adds a learnt correction. Closing those gates gives an exactly smooth
map, which convolutions alone only approximate.
"""

from dataclasses import dataclass
from typing import Protocol, cast, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine.elastography.network_inputs import STRAIN_FLOOR
from sonokine_training.networks.fields import AXIAL_STRAIN, CELL_HEIGHT, CELL_WIDTH, LATERAL
from sonokine_training.networks.layers import (
    compute_frame_mean,
    compute_weighted_mean,
    scale_channels,
)
from sonokine_training.networks.strain.measurement import (
    MEASUREMENT_FEATURE_COUNT,
    BasebandPair,
    Measurement,
)
from sonokine_training.networks.strain.operators import (
    AXIAL_DERIVATIVE_KERNEL,
    LATERAL_DERIVATIVE_KERNEL,
    Feature,
    FixedFilter,
    build_head,
    pad_with_slope,
)
from sonokine_training.networks.strain.pyramid import (
    LEVEL_COUNT,
    LEVEL_FEATURE_COUNT,
    FrameScales,
    Pyramid,
    PyramidLevel,
)
from sonokine_training.networks.strain.unet_stage import STAGE_WIDTHS, UNetStage
from sonokine_training.networks.strain.upsample_head import UpsampleHead

ERROR_HEAD_WIDTH = 16
INITIAL_LOG_ERROR = -2.0
PRIOR_POISSON_RATIO = 0.5  # of incompressible tissue
POISSON_RIDGE_FRACTION = 1e-3


@dataclass(frozen=True)
class Estimate:
    """The motion from the reference frame to the target. See `fields` for the channels and their units.

    Attributes:
        fields: Axial and lateral displacement, then axial and lateral strain, on cells: (batch, 4, row, column).
        log_error: The logarithm of the expected error of axial strain, relative to the frame's mean absolute axial
            strain, shape (batch, 1, row, column).
        fine_fields: `fields` at twice the resolution.
    """

    fields: Tensor
    log_error: Tensor
    fine_fields: Tensor


class MatchQuality(Protocol):
    """The attributes that a `Measurement` shares with that of format 1."""

    @property
    def noise(self) -> Tensor: ...
    @property
    def coherence(self) -> Tensor: ...
    @property
    def overlap(self) -> Tensor: ...


def _create_gradient_filter() -> FixedFilter:
    """Return the filter from padded displacement to the channels of `Refiner.compute_gradients`."""
    derivatives = (AXIAL_DERIVATIVE_KERNEL / CELL_HEIGHT, LATERAL_DERIVATIVE_KERNEL / CELL_WIDTH)
    kernel = torch.cat([torch.eye(2).view(2, 2, 1, 1) * derivative for derivative in derivatives])
    return FixedFilter(kernel, pads=False)


def compute_frame_scales(axial_strain: Tensor, lateral_strain: Tensor, measurement: MatchQuality) -> FrameScales:
    """Return each frame's scales. Poisson's ratio is a regression, with a ridge towards `PRIOR_POISSON_RATIO`."""
    moments = torch.cat([axial_strain.abs(), axial_strain * axial_strain, axial_strain * lateral_strain], 1)
    weight = measurement.overlap * (measurement.coherence * measurement.coherence)
    mean_magnitude, mean_square, mean_product = compute_weighted_mean(moments, weight).split(1, 1)
    ridge = POISSON_RIDGE_FRACTION * mean_square + STRAIN_FLOOR**2
    poisson_ratio = ((PRIOR_POISSON_RATIO * ridge - mean_product) / (mean_square + ridge)).clamp(0, 1)
    return FrameScales(measurement.noise, mean_magnitude + STRAIN_FLOOR, poisson_ratio)


def compute_peak_locking(lateral_displacement: Tensor, lines_per_column: Tensor) -> Tensor:
    """Return the shape of the bias towards whole lines, which arises if lines are far apart for their beam width."""
    return torch.sin(lateral_displacement * (2 * torch.pi * lines_per_column)) / (1 + lines_per_column**4)


def build_error_head(in_channels: int) -> nn.Module:
    """Return the layers that predict `Estimate.log_error`."""
    hidden_layer = nn.Conv2d(in_channels, ERROR_HEAD_WIDTH, 1)
    return nn.Sequential(hidden_layer, nn.ReLU(), build_head(ERROR_HEAD_WIDTH, [INITIAL_LOG_ERROR]))


class Refiner(nn.Module):
    """Estimates the fields from a displacement that aligns the frames, and the measurement under it."""

    def __init__(self) -> None:
        super().__init__()
        self.gradient_filter = _create_gradient_filter()
        self.pyramid = Pyramid()
        self.stages = nn.ModuleList([UNetStage(0, LEVEL_FEATURE_COUNT + MEASUREMENT_FEATURE_COUNT)])
        self.stages.extend(UNetStage(depth, LEVEL_FEATURE_COUNT) for depth in range(1, LEVEL_COUNT))
        self.upsample_head = UpsampleHead()
        self.error_head = build_error_head(STAGE_WIDTHS[0])

    def compute_gradients(self, displacement: Tensor) -> tuple[Tensor, ...]:
        """Return the axial strain, the two shears (lateral displacement's, then axial's), and the lateral strain."""
        return self.gradient_filter(pad_with_slope(displacement)).split(1, 1)

    @override
    def forward(
        self, frames: BasebandPair, displacement: Tensor, measurement: Measurement, lines_per_column: Tensor
    ) -> Estimate:
        axial_strain, lateral_shear, axial_shear, lateral_strain = self.compute_gradients(displacement)
        frame = compute_frame_scales(axial_strain, lateral_strain, measurement)
        speckle_bias = frames.estimate_speckle_bias(measurement, torch.cat([axial_shear, axial_strain], 1))
        decoupled_strain = lateral_strain + frame.poisson_ratio * axial_strain
        fields = torch.cat([displacement, axial_strain, decoupled_strain], 1)

        log_scales = torch.log(scale_channels(torch.cat([frame.strain_scale, frame.noise], 1), 100, 50))
        frame_maps = torch.cat([log_scales, frame.poisson_ratio], 1) * frames.ones
        peak_locking = compute_peak_locking(displacement[:, LATERAL], lines_per_column)
        context = [axial_shear, lateral_shear, frame_maps, peak_locking, axial_strain / frame.strain_scale]
        levels = self.pyramid(fields, context, measurement.phase_shift - speckle_bias, measurement, frame)

        features, update = self._run_unet(levels, measurement.features)
        fields = fields + update
        fields = fields - scale_channels(frame.poisson_ratio, 0, 0, 0, 1) * fields[:, AXIAL_STRAIN]
        fine_fields = self.upsample_head(
            features, fields, update, levels[0], measurement, frame.strain_scale, frames.ones
        )
        return Estimate(fields, self.error_head(features), fine_fields)

    def _run_unet(self, levels: list[PyramidLevel], measurement_features: list[Feature]) -> tuple[Tensor, Tensor]:
        """Return the decoded features and the update of the (decoupled) fields, both on cells."""
        stages = cast(list[UNetStage], list(self.stages))
        skip_features = [stages[0].encode_level([levels[0].feature, *measurement_features], None)]
        for depth in range(1, LEVEL_COUNT):
            finer_features = stages[depth - 1].downsample(skip_features[-1])
            skip_features.append(stages[depth].encode_level([levels[depth].feature], finer_features))

        features = compute_frame_mean(F.relu(skip_features[-1]))
        update = compute_frame_mean(levels[-1].measured_update)
        for depth in reversed(range(LEVEL_COUNT)):
            features, update = stages[depth].decode_level(features, update, skip_features[depth], levels[depth])
        return features, update

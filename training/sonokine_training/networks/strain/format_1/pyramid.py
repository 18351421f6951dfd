"""The multigrid pyramid of a format-1 refiner: the current estimate and the measurement, pooled to each scale.

Lateral strain is decoupled from axial strain throughout (see `fields.decouple_lateral_strain`).
Each operator is a node of the exported graph, so channels are stacked and then scaled together.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine_training.networks.fields import (
    AXIAL,
    CELL_HEIGHT,
    CELL_WIDTH,
    DISPLACEMENTS,
    FIELD_COUNT,
    STRAINS,
    compute_normal_strains,
    decouple_lateral_strain,
)
from sonokine_training.networks.layers import (
    AXIAL_DIM,
    LATERAL_DIM,
    box_filter,
    compress_range,
    compute_derivative,
    compute_frame_mean,
    scale_channels,
    upsample_bilinear,
)
from sonokine_training.networks.strain.format_1.measurement import RESIDUAL_COUNT, VECTOR_RESIDUAL, Measurement
from sonokine_training.networks.strain.pyramid import (
    LATERAL_NOISE_RATIO,
    LEVEL_COUNT,
    WEIGHT_FLOOR,
    compute_strain_update_scale,
)

LEVEL_FEATURE_COUNT = 22


@dataclass(frozen=True)
class PyramidLevel:
    """The estimate and the measurement at one scale.

    Attributes:
        measured_update: The change to each of the four fields that the measurement implies.
        detail: The part of each field that is present at this scale and absent from the next coarser one.
        update_scale: The size of a typical change to each field.
        unwrap_offset: The envelope's axial residual minus the phase's, one channel.
        features: Maps with `LEVEL_FEATURE_COUNT` channels in all, as input for the U-Net.
        poisson_ratio: The ratio by which the lateral strains here are decoupled, shape (batch, 1, 1, 1).
    """

    measured_update: Tensor
    detail: Tensor
    update_scale: Tensor
    unwrap_offset: Tensor
    features: list[Tensor]
    poisson_ratio: Tensor


class _FrameScales(NamedTuple):
    """One value of each for every frame, shape (batch, 1, 1, 1)."""

    noise: Tensor
    poisson_ratio: Tensor
    strain_scale: Tensor


class _PooledMaps[T](NamedTuple):
    """The maps that are stacked along channels, so that one pooling operation halves all of them."""

    weighted_residual: T
    weight: T
    strain_mismatch: T  # the gradient of the displacement minus the strain
    fields: T


_POOLED_CHANNELS = _PooledMaps(
    weighted_residual=RESIDUAL_COUNT, weight=RESIDUAL_COUNT, strain_mismatch=2, fields=FIELD_COUNT
)


def build_pyramid(
    fields: Tensor, measurement: Measurement, poisson_ratio: Tensor, strain_scale: Tensor
) -> list[PyramidLevel]:
    """Return `LEVEL_COUNT` levels. The first is on cells, and each has half the resolution of the one before.

    Args:
        fields: The current estimate on cells, shape (batch, 4, row, column).
        measurement: The residual motion under that estimate.
        poisson_ratio: The frame's effective Poisson's ratio, shape (batch, 1, 1, 1).
        strain_scale: The frame's mean absolute axial strain, same shape.
    """
    strain_mismatch = compute_normal_strains(fields[:, DISPLACEMENTS]) - fields[:, STRAINS]
    finest = _PooledMaps(
        weighted_residual=measurement.residual * measurement.weight,
        weight=measurement.weight,
        strain_mismatch=strain_mismatch + scale_channels(poisson_ratio, 0, 1) * strain_mismatch[:, AXIAL],
        fields=decouple_lateral_strain(fields, poisson_ratio),
    )
    pyramid = [finest]
    stacked = torch.cat(list(finest), 1)
    for _ in range(1, LEVEL_COUNT):
        stacked = F.avg_pool2d(stacked, 2)
        pyramid.append(_PooledMaps(*stacked.split(list(_POOLED_CHANNELS), 1)))

    details = [maps.fields - upsample_bilinear(coarser.fields) for maps, coarser in pairwise(pyramid)]
    # The coarsest level has detail in its strains only: a box filter would distort a displacement ramp at the borders.
    coarsest_fields = pyramid[-1].fields
    details.append(scale_channels(coarsest_fields - box_filter(coarsest_fields), 0, 0, 1, 1))
    frame = _FrameScales(measurement.noise, poisson_ratio, strain_scale)
    return [_build_level(pyramid[depth], details[depth], 2**depth, frame) for depth in range(LEVEL_COUNT)]


def _build_level(maps: _PooledMaps[Tensor], detail: Tensor, cell_stride: int, frame: _FrameScales) -> PyramidLevel:
    row_spacing = CELL_HEIGHT * cell_stride
    column_spacing = CELL_WIDTH * cell_stride
    residual = maps.weighted_residual / (maps.weight + WEIGHT_FLOOR)
    phase_residual, lateral_residual, envelope_residual = residual.split(1, 1)
    axial_displacement, lateral_displacement, strains = maps.fields.split([1, 1, 2], 1)

    # Along each axis, the residual's difference is a normal strain, and the other displacement's is a shear.
    axial_differences = compute_derivative(torch.cat([phase_residual, lateral_displacement], 1), AXIAL_DIM)
    lateral_differences = compute_derivative(torch.cat([lateral_residual, axial_displacement], 1), LATERAL_DIM)
    axial_change, lateral_shear = axial_differences.split(1, 1)
    lateral_change, axial_shear = lateral_differences.split(1, 1)
    normal_strains = scale_channels(torch.cat([axial_change, lateral_change], 1), 1 / row_spacing, 1 / column_spacing)
    decoupling = scale_channels(frame.poisson_ratio, 0, 1 / row_spacing) * axial_change
    strain_update = normal_strains + decoupling + maps.strain_mismatch
    measured_update = torch.cat([phase_residual, lateral_residual, strain_update], 1)

    # The measurement error of each field after pooling.
    noise_ratio = 1 / cell_stride
    lateral_noise_ratio = LATERAL_NOISE_RATIO / cell_stride
    displacement_noise = scale_channels(frame.noise, noise_ratio, lateral_noise_ratio)
    strain_noise = scale_channels(frame.noise, noise_ratio / row_spacing, lateral_noise_ratio / column_spacing)
    displacement_update_scale = displacement_noise + compute_frame_mean(residual[:, VECTOR_RESIDUAL].abs())
    strain_update_scale = compute_strain_update_scale(strain_noise, frame.strain_scale)

    strain_contrast = strains - compute_frame_mean(strains)
    signed_maps = [measured_update, detail, maps.strain_mismatch, strain_contrast, strain_update]
    signed_maps += [axial_shear, lateral_shear]
    signed_scales = [displacement_noise, strain_noise, displacement_noise, strain_update_scale / 2, strain_update_scale]
    signed_scales += [scale_channels(frame.strain_scale, 1 / 3, 1 / 3, 1 / 5, 1 / 5, column_spacing, row_spacing)]
    scale_ratios = torch.cat(
        [strain_noise[:, AXIAL] / frame.strain_scale, displacement_update_scale / displacement_noise], 1
    )
    features = [
        compress_range(torch.cat(signed_maps, 1) / torch.cat(signed_scales, 1)),
        torch.sqrt(maps.weight[:, VECTOR_RESIDUAL] + 1e-6) - 1,
        compress_range(envelope_residual * 4),
        scale_channels(torch.log(scale_ratios), 1 / 3, 1, 1).expand_as(residual),
    ]
    return PyramidLevel(
        measured_update,
        detail,
        update_scale=torch.cat([displacement_update_scale, strain_update_scale], 1),
        unwrap_offset=envelope_residual - phase_residual,
        features=features,
        poisson_ratio=frame.poisson_ratio,
    )

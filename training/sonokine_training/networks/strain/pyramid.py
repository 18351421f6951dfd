"""The multigrid pyramid of the strain network: the aligned estimate and the measurement, pooled to each scale.

Lateral strain is decoupled from axial strain throughout: it is the deviation from -poisson_ratio × axial strain.
Each operator is a node of the exported graph, so channels are stacked and then processed together.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.fields import CELL_HEIGHT, CELL_WIDTH, FIELD_COUNT, STRAINS
from sonokine_training.networks.layers import AXIAL_DIM, box_filter, compute_frame_mean, scale_channels
from sonokine_training.networks.strain.measurement import Measurement
from sonokine_training.networks.strain.operators import (
    AXIAL_DERIVATIVE_KERNEL,
    COMPRESSION_KNEE,
    IDENTITY_KERNEL,
    LATERAL_DERIVATIVE_KERNEL,
    Feature,
    FixedFilter,
    compress_feature,
    halve_maps,
    upsample_with_slope,
)

LEVEL_COUNT = 4
LEVEL_FEATURE_COUNT = 24
LATERAL_NOISE_RATIO = 8.0  # lateral error over axial error, in grid steps: there is no carrier across the beam
WEIGHT_FLOOR = 0.03  # shrinks the residual to zero where there is no information
# The scale of a strain update follows the noise, within about these fractions of the frame's mean strain.
MIN_STRAIN_UPDATE_FRACTION = 0.005
MAX_STRAIN_UPDATE_DIVISOR = 10
DISPLACEMENT_UPDATE_RATIO = 2  # the scale of a displacement update, over the noise
# The scales of the two strain updates, the two strain contrasts and the two shears, over the mean strain.
STRAIN_FEATURE_SCALES = (1 / 5, 1 / 5, 1 / 3, 1 / 3, 1, 1)


@dataclass(frozen=True)
class PyramidLevel:
    """The estimate and the measurement at one scale.

    Attributes:
        measured_update: The change to each of the four fields that the measurement implies.
        detail: The part of each field that is present at this scale and absent from the next coarser one.
        update_scale: COMPRESSION_KNEE times the size of a typical change to each field, shape (batch, 4, 1, 1).
        unwrap_offset: The envelope's axial residual minus the phase's, one channel.
        feature: `LEVEL_FEATURE_COUNT` channels of input for the U-Net.
    """

    measured_update: Tensor
    detail: Tensor
    update_scale: Tensor
    unwrap_offset: Tensor
    feature: Feature


class FrameScales(NamedTuple):
    """One value of each for every frame, shape (batch, 1, 1, 1).

    Attributes:
        noise: The axial error of a typical cell.
        strain_scale: The mean absolute axial strain.
        poisson_ratio: The ratio by which lateral strain is decoupled.
    """

    noise: Tensor
    strain_scale: Tensor
    poisson_ratio: Tensor


class _PooledMaps[T](NamedTuple):
    """The maps that are stacked along channels, so that one pooling operation halves all of them."""

    weighted_residual: T  # the phase's shift, the envelope's two, and the first again times Poisson's ratio
    weight: T
    fields: T
    context: T  # maps that are only features


class _ResidualTerms[T](NamedTuple):
    """The linear functions of the residual."""

    measured_update: T
    strain_update: T  # the strains of `measured_update` again
    envelope_residual: T
    unwrap_offset: T


_POOLED_CHANNELS = _PooledMaps(weighted_residual=4, weight=4, fields=FIELD_COUNT, context=9)
_TERM_CHANNELS = _ResidualTerms(measured_update=FIELD_COUNT, strain_update=2, envelope_residual=1, unwrap_offset=1)


def _create_residual_filter(cell_stride: int) -> FixedFilter:
    """Return the filter from the four channels of the residual to the `_ResidualTerms`."""
    phase, lateral, envelope, coupled_phase = torch.eye(4).view(4, 4, 1, 1)
    axial_derivative = AXIAL_DERIVATIVE_KERNEL / (CELL_HEIGHT * cell_stride)
    lateral_derivative = LATERAL_DERIVATIVE_KERNEL / (CELL_WIDTH * cell_stride)
    strains = [phase * axial_derivative, lateral * lateral_derivative + coupled_phase * axial_derivative]
    displacements = [phase * IDENTITY_KERNEL, lateral * IDENTITY_KERNEL]
    envelope_terms = [envelope * IDENTITY_KERNEL, (envelope - phase) * IDENTITY_KERNEL]
    return FixedFilter(torch.stack([*displacements, *strains, *strains, *envelope_terms]))


def compute_strain_update_scale(strain_noise: Tensor, strain_scale: Tensor) -> Tensor:
    """Return the size of a typical change to a strain, from its measurement error and the frame's mean strain."""
    capped_noise = (strain_noise.reciprocal() + MAX_STRAIN_UPDATE_DIVISOR / strain_scale).reciprocal()
    return capped_noise + MIN_STRAIN_UPDATE_FRACTION * strain_scale


def _pool_maps(
    fields: Tensor, context: list[Tensor], phase_shift: Tensor, measurement: Measurement, poisson_ratio: Tensor
) -> list[_PooledMaps[Tensor]]:
    residual = torch.cat([phase_shift, measurement.envelope_shifts, poisson_ratio * phase_shift], 1)
    weight = torch.cat([measurement.phase_weight, measurement.envelope_weights, measurement.phase_weight], 1)
    strains = fields[:, STRAINS]
    context_maps = torch.cat([strains - compute_frame_mean(strains), *context], 1)
    pyramid = [_PooledMaps(residual * weight, weight + WEIGHT_FLOOR, fields, context_maps)]
    stacked = torch.cat(list(pyramid[0]), 1)
    for _ in range(1, LEVEL_COUNT):
        stacked = halve_maps(stacked)
        pyramid.append(_PooledMaps(*stacked.split(list(_POOLED_CHANNELS), 1)))
    return pyramid


def _build_level(
    residual_filter: nn.Module, maps: _PooledMaps[Tensor], detail: Tensor, feature_scales: Tensor, update_scale: Tensor
) -> PyramidLevel:
    terms = _ResidualTerms(*residual_filter(maps.weighted_residual / maps.weight).split(list(_TERM_CHANNELS), 1))
    values = [terms.measured_update, detail, terms.strain_update, maps.context, terms.envelope_residual, maps.weight]
    feature = compress_feature(torch.cat(values, 1) / feature_scales)
    return PyramidLevel(terms.measured_update, detail, update_scale, terms.unwrap_offset, feature)


class Pyramid(nn.Module):
    """Builds `LEVEL_COUNT` levels. The first is on cells, and each has half the resolution of the one before."""

    noise_factors: Tensor
    strain_factors: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.residual_filters = nn.ModuleList(_create_residual_filter(2**depth) for depth in range(LEVEL_COUNT))
        # These have the shape (1, channel, level, 1). The first is the error of each field after pooling.
        ratios = 0.5 ** torch.arange(LEVEL_COUNT)
        displacement = torch.outer(torch.tensor([1, LATERAL_NOISE_RATIO]), ratios)
        strain = displacement * ratios / torch.tensor([[CELL_HEIGHT], [CELL_WIDTH]])
        noise_factors = torch.cat([displacement, strain])
        strain_factors = torch.outer(torch.tensor(STRAIN_FEATURE_SCALES), torch.ones(LEVEL_COUNT))
        self.register_buffer("noise_factors", COMPRESSION_KNEE * noise_factors[None, ..., None], persistent=False)
        self.register_buffer("strain_factors", COMPRESSION_KNEE * strain_factors[None, ..., None], persistent=False)

    def _compute_scales(self, frame: FrameScales) -> tuple[Tensor, Tensor]:
        """Return COMPRESSION_KNEE times the scales of the features and of the updates: (batch, channel, level, 1)."""
        noise = frame.noise * self.noise_factors
        displacement_noise, strain_noise = noise.split(2, 1)
        strain_update = compute_strain_update_scale(strain_noise, COMPRESSION_KNEE * frame.strain_scale)
        feature_scales = [noise, displacement_noise, strain_update / 2, frame.strain_scale * self.strain_factors]
        unscaled_count = LEVEL_FEATURE_COUNT - sum(int(scales.shape[1]) for scales in feature_scales)
        return (
            F.pad(torch.cat(feature_scales, 1), (0, 0, 0, 0, 0, unscaled_count), value=COMPRESSION_KNEE),
            torch.cat([DISPLACEMENT_UPDATE_RATIO * displacement_noise, strain_update], 1),
        )

    @override
    def forward(
        self, fields: Tensor, context: list[Tensor], phase_shift: Tensor, measurement: Measurement, frame: FrameScales
    ) -> list[PyramidLevel]:
        """Return the levels.

        Args:
            fields: The decoupled estimate on cells, shape (batch, 4, row, column).
            context: Features on cells: the two shears, and then five channels of order 1.
            phase_shift: The measurement's, without its bias.
            measurement: The residual motion under `fields`.
            frame: The scales of each frame.
        """
        pyramid = _pool_maps(fields, context, phase_shift, measurement, frame.poisson_ratio)
        details = [maps.fields - upsample_with_slope(coarser.fields) for maps, coarser in pairwise(pyramid)]
        # The coarsest level has detail in its strains only: a box filter would distort a displacement ramp.
        coarsest_fields = pyramid[-1].fields
        details.append(scale_channels(coarsest_fields - box_filter(coarsest_fields), 0, 0, 1, 1))

        feature_scales, update_scales = (scales.split(1, AXIAL_DIM) for scales in self._compute_scales(frame))
        return list(
            map(_build_level, self.residual_filters, pyramid, details, feature_scales, update_scales, strict=True)
        )

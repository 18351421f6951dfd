"""The refiner of format 1, which runs twice: each pass measures the residual motion, and refines the estimate."""

from typing import cast, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.fields import (
    AXIAL,
    AXIAL_DISPLACEMENT,
    AXIAL_STRAIN,
    DISPLACEMENTS,
    LATERAL,
    LATERAL_DISPLACEMENT,
    STRAINS,
    compute_consistency_correction,
    compute_normal_strains,
    recouple_lateral_strain,
)
from sonokine_training.networks.layers import (
    AXIAL_DIM,
    LATERAL_DIM,
    box_filter,
    compress_range,
    compute_frame_mean,
    warp_image,
)
from sonokine_training.networks.strain.format_1.blocks import Format1Stage, UpsampleHead
from sonokine_training.networks.strain.format_1.measurement import MEASUREMENT_FEATURE_COUNT, BasebandPair, Measurement
from sonokine_training.networks.strain.format_1.pyramid import LEVEL_FEATURE_COUNT, PyramidLevel, build_pyramid
from sonokine_training.networks.strain.format_1.thin_layers import measure_layer_innovations
from sonokine_training.networks.strain.operators import build_head
from sonokine_training.networks.strain.pyramid import LEVEL_COUNT
from sonokine_training.networks.strain.refiner import (
    Estimate,
    build_error_head,
    compute_frame_scales,
    compute_peak_locking,
)
from sonokine_training.networks.strain.unet_stage import STAGE_WIDTHS

CONTEXT_FEATURE_COUNT = MEASUREMENT_FEATURE_COUNT + 7  # see `_build_context_features`
ERROR_FEATURE_COUNT = 4  # coherence, overlap, strain scale and noise

# The channels of the per-frame features: log strain scale, log noise, and Poisson's ratio.
SCALE_AND_NOISE = slice(0, 2)


def _build_context_features(
    estimate: Estimate,
    measurement: Measurement,
    finest_level: PyramidLevel,
    frame_features: Tensor,
    strain_scale: Tensor,
    lines_per_column: Tensor,
) -> list[Tensor]:
    """Return the `CONTEXT_FEATURE_COUNT` channels of input that only the finest stage gets."""
    fields = estimate.fields
    axial_strain = fields[:, AXIAL_STRAIN]
    measured_displacement = fields[:, AXIAL_DISPLACEMENT] + finest_level.measured_update[:, AXIAL_DISPLACEMENT]
    inconsistency = compute_consistency_correction(measured_displacement, axial_strain, AXIAL_DIM)
    return [
        measurement.features,
        frame_features.expand(-1, -1, *fields.shape[2:]),
        compute_peak_locking(fields[:, LATERAL_DISPLACEMENT], lines_per_column),
        estimate.log_error / 2 + 1,
        compress_range(axial_strain / strain_scale),
        compress_range(inconsistency / measurement.noise),
    ]


class Format1Refiner(nn.Module):
    """One update of the estimate from one measurement."""

    def __init__(self) -> None:
        super().__init__()
        width = STAGE_WIDTHS[0]
        self.stages = nn.ModuleList([Format1Stage(0, LEVEL_FEATURE_COUNT + CONTEXT_FEATURE_COUNT)])
        self.stages.extend(Format1Stage(depth, LEVEL_FEATURE_COUNT) for depth in range(1, LEVEL_COUNT))
        self.regularization_head = build_head(width, [0.0] * 4)  # two (axial, lateral) vectors
        self.upsample_head = UpsampleHead()
        self.error_head = build_error_head(width + ERROR_FEATURE_COUNT)

    @override
    def forward(self, estimate: Estimate, measurement: Measurement, lines_per_column: Tensor) -> Estimate:
        fields = estimate.fields
        axial_strain, lateral_strain = fields[:, STRAINS].split(1, 1)
        _, strain_scale, poisson_ratio = compute_frame_scales(axial_strain, lateral_strain, measurement)
        levels = build_pyramid(fields, measurement, poisson_ratio, strain_scale)
        finest = levels[0]

        log_strain_scale = torch.log(100 * strain_scale) / 2
        log_noise = torch.log(50 * measurement.noise)
        frame_features = torch.cat([log_strain_scale, log_noise, 2 * poisson_ratio - 1], 1)
        context = _build_context_features(estimate, measurement, finest, frame_features, strain_scale, lines_per_column)

        features, update = self._run_unet(levels, context)
        fields = fields + recouple_lateral_strain(update, poisson_ratio)
        fields = self._regularize_fields(fields, features)
        rejected_update = finest.measured_update - update
        layer_innovations = measure_layer_innovations(
            measurement, estimate.fields[:, AXIAL_DISPLACEMENT], fields[:, AXIAL_STRAIN]
        )
        fine_fields = self.upsample_head(
            features, fields, rejected_update, finest.update_scale, strain_scale, layer_innovations, measurement.noise
        )

        scale_and_noise = frame_features[:, SCALE_AND_NOISE].expand_as(fields[:, DISPLACEMENTS])
        error_features = torch.cat([measurement.coherence, measurement.overlap, scale_and_noise], 1)
        log_error = self.error_head(torch.cat([features, error_features], 1))
        return Estimate(fields, log_error, fine_fields)

    def run_passes(
        self, reference: Tensor, target: Tensor, valid: Tensor, start: Tensor, lines_per_column: Tensor
    ) -> tuple[Tensor, Estimate, Measurement]:
        """See `StrainNetwork.run_passes`."""
        frames = BasebandPair(reference, target, valid)
        fields = torch.cat([start, box_filter(compute_normal_strains(start))], 1)
        initial = Estimate(fields, log_error=torch.zeros_like(fields[:, AXIAL_DISPLACEMENT]), fine_fields=fields)
        first = self(initial, frames.measure_residual(start), lines_per_column)
        detached = Estimate(first.fields.detach(), first.log_error.detach(), first.fine_fields.detach())
        measurement = frames.measure_residual(detached.fields[:, DISPLACEMENTS])
        return first.fields, self(detached, measurement, lines_per_column), measurement

    def _run_unet(self, levels: list[PyramidLevel], context: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Return the decoded features and the update of the (decoupled) fields, both on cells."""
        stages = cast(list[Format1Stage], list(self.stages))
        skip_features = [stages[0].encode_level(levels[0].features + context, None)]
        for depth in range(1, LEVEL_COUNT):
            finer_features = stages[depth - 1].downsample(skip_features[-1])
            skip_features.append(stages[depth].encode_level(levels[depth].features, finer_features))

        features = compute_frame_mean(F.relu(skip_features[-1]))
        update = compute_frame_mean(levels[-1].measured_update)
        for depth in reversed(range(LEVEL_COUNT)):
            features, update = stages[depth].decode_level(features, update, skip_features[depth], levels[depth])
        return features, update

    def _regularize_fields(self, fields: Tensor, features: Tensor) -> Tensor:
        """Sharpen the edges of the strains, then make the displacements consistent with them."""
        consistency_gate, sampling_offset = self.regularization_head(features).contiguous().split(2, 1)
        # Sampling each cell's strain slightly further from an edge sharpens that edge, whatever its contrast.
        strains = warp_image(fields[:, STRAINS], sampling_offset[:, AXIAL], sampling_offset[:, LATERAL], "border")

        axial = compute_consistency_correction(fields[:, AXIAL_DISPLACEMENT], strains[:, AXIAL], AXIAL_DIM)
        lateral = compute_consistency_correction(fields[:, LATERAL_DISPLACEMENT], strains[:, LATERAL], LATERAL_DIM)
        correction = torch.sigmoid(consistency_gate) * torch.cat([axial, lateral], 1)
        return torch.cat([fields[:, DISPLACEMENTS] + correction, strains], 1)

"""The first half of the sweep network: the speckle decorrelation of each patch at each step.

A patch's own correlations give a first estimate. Each refinement block then updates it from the patch's neighbours in
time and depth, from the same tissue over the whole sweep, and from what all patches together show of the scanner.

Patch tensors have shape (step, band, column, ...), where bands divide the depth and columns the width of the image.
"""

from typing import NamedTuple, override

import torch
from torch import Tensor, nn

from sonokine.core.profile import APPEARANCE_CHANNEL_COUNT, CORRELATION_CHANNEL_COUNT
from sonokine.freehand.correlation import LAGS
from sonokine.freehand.filter_bank import COVERAGE_CHANNEL, PATCH_GRID_SHAPE
from sonokine_training.networks.layers import average_over_dims, build_mlp, build_output_layer, compress_range
from sonokine_training.networks.packed_sequence import PackedSequence, TemporalBlock

BAND_COUNT, COLUMN_COUNT = PATCH_GRID_SHAPE
BAND_DIM = 1
COLUMN_DIM = 2
PATCH_DIMS = (BAND_DIM, COLUMN_DIM)

WIDTH = 48
PATCH_ENCODER_WIDTH = 96
ATTENTION_HEAD_COUNT = 4
REFINEMENT_DILATIONS = (3, 7)
# Two encodings of each correlation, the appearance, the band's position, the image depth and two in-plane shifts.
PATCH_FEATURE_COUNT = 2 * CORRELATION_CHANNEL_COUNT + APPEARANCE_CHANNEL_COUNT + 4
MEAN_FEATURE_COUNT = CORRELATION_CHANNEL_COUNT + APPEARANCE_CHANNEL_COUNT

TYPICAL_DEPTH_MM = 45
CORRELATION_CEILING = 1.004  # stands for 1 in `1 - correlation`, to keep it positive
DECORRELATION_UNIT = 0.03  # in beam thicknesses; the estimate is linear below about this, and exponential above
MAX_LOG_DECORRELATION = 6
MAX_LOG_WEIGHT = 4
COVERAGE_FLOOR = 1e-3
RATE_FLOOR = 0.02  # in beam thicknesses per step
MAX_MOTION_WEIGHT = 0.4

# Channels of the last axis.
IMAGE_DEPTH = slice(0, 1)  # of `size_mm`
IN_PLANE_SHIFTS = slice(0, 2)  # of `in_plane`
IN_PLANE_ROLL = slice(2, 3)
MEAN_COVERAGE = slice(MEAN_FEATURE_COUNT - 1, MEAN_FEATURE_COUNT)  # of the mean features


class Decorrelation(NamedTuple):
    """An estimate for every patch. Both tensors have shape (step, band, column).

    Attributes:
        magnitude: The elevational translation, in beam thicknesses, that would decorrelate the speckle as much.
        weight: The precision of that estimate.
    """

    magnitude: Tensor
    weight: Tensor


class PatchFeatures(NamedTuple):
    """What the network extracts from sweeps before it uses any prior about the probe.

    Attributes:
        estimates: The initial estimate, then the estimate of each refinement block. The last is the best.
        step_embedding: Shape (step, WIDTH).
        appearance_embedding: The tissue and the scanner, shape (sweep, band, 2 × WIDTH).
        decorrelation_rate: The mean decorrelation rate, in beam thicknesses per step, shape (sweep, band).
        mean_features: The mean correlations, then the mean appearance, shape (sweep, band, MEAN_FEATURE_COUNT).
    """

    estimates: list[Decorrelation]
    step_embedding: Tensor
    appearance_embedding: Tensor
    decorrelation_rate: Tensor
    mean_features: Tensor


def compute_patch_centres(count: int, like: Tensor) -> Tensor:
    """Return the centres of `count` equal patches that span -0.5 to 0.5, on the device of `like`."""
    return (torch.arange(count, device=like.device) + 0.5) / count - 0.5


def encode_correlation(correlation: Tensor) -> Tensor:
    """Return a normalised log(1 - correlation), which resolves the values close to 1."""
    return torch.log(CORRELATION_CEILING - correlation) / 1.5 + 0.7


def _encode_lag_differences(correlation: Tensor) -> Tensor:
    """Return the first lag's correlation, then the decrease to each next lag, which is insensitive to noise.

    Both have shape (step, channel, band, column): ONNX Runtime is slow on a short last axis, as the lags would be.
    """
    by_lag = correlation.reshape(-1, len(LAGS), BAND_COUNT * COLUMN_COUNT)
    decrease = 40 * (by_lag[:, :-1] - by_lag[:, 1:])
    arcsinh_decrease = torch.log(decrease + torch.sqrt(decrease**2 + 1))
    encoded = torch.cat([3 * by_lag[:, :1] - 2, 0.8 * arcsinh_decrease - 1.4], 1)
    return encoded.reshape(-1, CORRELATION_CHANNEL_COUNT, BAND_COUNT, COLUMN_COUNT)


def _decode_decorrelation(head_output: Tensor, coverage: Tensor) -> Decorrelation:
    raw_level, raw_weight = head_output.unbind(-1)
    level = raw_level + 2
    units = torch.exp(level.clamp(max=MAX_LOG_DECORRELATION)) + 0.2 * torch.tanh(level) - 1
    log_weight = MAX_LOG_WEIGHT * torch.tanh(raw_weight / MAX_LOG_WEIGHT)
    weight = torch.exp(log_weight) * (coverage + COVERAGE_FLOOR)
    return Decorrelation(DECORRELATION_UNIT * units.clamp(min=1e-3), weight)


def _compute_mean_rate(estimate: Decorrelation, sequence: PackedSequence) -> Tensor:
    """Return each band's mean decorrelation per step, shape (sweep, band).

    A band is compared with the other bands only at the steps where it has weight.
    """
    band_weight = estimate.weight.sum(COLUMN_DIM)
    band_rate = (estimate.magnitude * estimate.weight).sum(COLUMN_DIM) / band_weight
    overall_rate = average_over_dims(band_rate, band_weight, (BAND_DIM,))
    band_total = sequence.sum_by_sweep(band_weight * band_rate)
    overall_total = sequence.sum_by_sweep(band_weight * overall_rate)
    return sequence.average_by_sweep(overall_rate) * band_total / overall_total


class _BlockOutput(NamedTuple):
    features: Tensor
    estimate: Decorrelation
    step_embedding: Tensor
    appearance_embedding: Tensor


class RefinementBlock(nn.Module):
    """One update of the patch features. `dilation` is that of its second temporal block, in steps."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.tissue_encoder = build_mlp(2 * WIDTH + 1, 2 * WIDTH, WIDTH + ATTENTION_HEAD_COUNT, small_output=False)
        self.scanner_encoder = build_mlp(WIDTH, WIDTH, WIDTH, small_output=False)
        self.context_encoder = build_mlp(3 * WIDTH, WIDTH, WIDTH)
        self.step_projection = nn.Linear(WIDTH + len(LAGS) + 1, WIDTH)
        self.temporal_blocks = nn.ModuleList(
            [TemporalBlock(WIDTH, dilation=1, across_bands=True), TemporalBlock(WIDTH, dilation)]
        )
        self.channel_mixer = build_mlp(WIDTH, WIDTH, WIDTH)
        self.decorrelation_head = build_output_layer(WIDTH, len(Decorrelation._fields))

    @override
    def forward(
        self, features: Tensor, previous: Decorrelation, coverage: Tensor, sequence: PackedSequence
    ) -> _BlockOutput:
        """Update `features`, shape (step, band, column, WIDTH). `coverage` is each patch's fraction of tissue."""
        step_rate = average_over_dims(previous.magnitude, previous.weight, PATCH_DIMS)[:, 0].detach()  # (step, 1)
        context, appearance_embedding = self._encode_sweep(features, previous.weight, step_rate, coverage, sequence)

        band_weight = previous.weight.sum(COLUMN_DIM, keepdim=True)
        band_features = (features * (previous.weight / band_weight)[..., None]).sum(COLUMN_DIM)
        step_embedding = average_over_dims(band_features, band_weight, (BAND_DIM,))[:, 0]
        step_inputs = torch.cat([step_embedding, *self._encode_step_rate(step_rate, sequence)], -1)

        band_context = sequence.broadcast_to_steps(context.mean(COLUMN_DIM))
        updated_bands = band_features + self.step_projection(step_inputs)[:, None] + band_context
        for block in self.temporal_blocks:
            updated_bands = block(updated_bands, sequence)

        band_update = updated_bands - band_features
        features = features + band_update[:, :, None] + sequence.broadcast_to_steps(context)
        features = features + self.channel_mixer(features)
        estimate = _decode_decorrelation(self.decorrelation_head(features), coverage)
        return _BlockOutput(features, estimate, step_embedding, appearance_embedding)

    @staticmethod
    def _encode_step_rate(step_rate: Tensor, sequence: PackedSequence) -> list[Tensor]:
        """Return each step's log rate: absolute, relative to its sweep, and relative to the span of each lag."""
        log_rate = torch.log(step_rate + RATE_FLOOR)
        features = [log_rate + 2, log_rate - sequence.broadcast_to_steps(sequence.average_by_sweep(log_rate))]
        # A long lag spans other steps, which may be faster or slower than this one.
        for lag in LAGS[1:]:
            span_rate = sequence.compute_moving_average(step_rate, lag).clamp(min=0)
            features.append(2 * (torch.log(span_rate + RATE_FLOOR) - log_rate))
        return features

    def _encode_sweep(
        self, features: Tensor, weight: Tensor, step_rate: Tensor, coverage: Tensor, sequence: PackedSequence
    ) -> tuple[Tensor, Tensor]:
        """Return the context, (sweep, band, column, WIDTH), and the appearance embedding, (sweep, band, 2 × WIDTH)."""
        motion_weight = (step_rate[:, 0] + RATE_FLOOR).clamp(max=MAX_MOTION_WEIGHT)
        mean_features = sequence.average_by_sweep(features)
        moving_features = sequence.average_by_sweep(features, motion_weight)
        log_sweep_rate = torch.log(sequence.average_by_sweep(step_rate) + 0.002) / 2 + 0.9
        patch_ones = torch.ones_like(mean_features[..., :1])  # multiplying by this broadcasts to every patch
        summary = [mean_features, 3 * (moving_features - mean_features), patch_ones * log_sweep_rate[:, None, None]]
        encoded = self.tissue_encoder(torch.cat(summary, -1))
        tissue, attention_logits = encoded.split([WIDTH, ATTENTION_HEAD_COUNT], -1)

        # With attention, a few patches can characterise the scanner: a shadow holds only its noise and persistence.
        mean_coverage = sequence.average_by_sweep(coverage)[..., None]
        attention = torch.exp(MAX_LOG_WEIGHT * torch.tanh(attention_logits / 2)) * (mean_coverage + COVERAGE_FLOOR)
        heads = tissue.reshape(-1, BAND_COUNT, COLUMN_COUNT, ATTENTION_HEAD_COUNT, WIDTH // ATTENTION_HEAD_COUNT)
        attended = average_over_dims(heads, attention[..., None], PATCH_DIMS)
        scanner = self.scanner_encoder(attended.flatten(3))

        band_tissue = average_over_dims(tissue, sequence.average_by_sweep(weight)[..., None], (COLUMN_DIM,))
        appearance = torch.cat([patch_ones * band_tissue, patch_ones * scanner], -1)
        context = self.context_encoder(torch.cat([tissue, appearance], -1))
        return context, appearance[:, :, 0]  # every column has the same appearance


class DecorrelationEstimator(nn.Module):
    """Encodes and refines each patch. `SweepNetwork.estimate_decorrelation` documents the inputs."""

    def __init__(self) -> None:
        super().__init__()
        self.patch_encoder = build_mlp(PATCH_FEATURE_COUNT, PATCH_ENCODER_WIDTH, WIDTH, small_output=False)
        self.decorrelation_head = build_output_layer(WIDTH, len(Decorrelation._fields))
        self.refinement_blocks = nn.ModuleList(RefinementBlock(dilation) for dilation in REFINEMENT_DILATIONS)

    @override
    def forward(
        self, correlation: Tensor, appearance: Tensor, in_plane: Tensor, size_mm: Tensor, sequence: PackedSequence
    ) -> PatchFeatures:
        lag_differences = _encode_lag_differences(correlation).permute(0, 2, 3, 1)
        correlation = correlation.permute(0, 2, 3, 1).contiguous()
        appearance = appearance.permute(0, 2, 3, 1).contiguous()
        coverage = appearance[..., COVERAGE_CHANNEL]

        patch_zeros = torch.zeros_like(appearance[..., :1])  # adding this broadcasts to every patch
        band_position = 3 * compute_patch_centres(BAND_COUNT, appearance)[:, None, None]
        log_depth = sequence.broadcast_to_steps(torch.log(size_mm[:, IMAGE_DEPTH] / TYPICAL_DEPTH_MM))
        shift_size = compress_range(10 * in_plane[:, IN_PLANE_SHIFTS].abs())
        step_inputs = torch.cat([log_depth, shift_size], 1)[:, None, None]
        inputs = [
            lag_differences,
            encode_correlation(correlation),
            appearance,
            patch_zeros + band_position,
            patch_zeros + step_inputs,
        ]
        features = self.patch_encoder(torch.cat(inputs, -1))

        estimates = [_decode_decorrelation(self.decorrelation_head(features), coverage)]
        for block in self.refinement_blocks:
            features, estimate, step_embedding, appearance_embedding = block(
                features, estimates[-1], coverage, sequence
            )
            estimates.append(estimate)

        mean_rate = _compute_mean_rate(estimates[-1], sequence)
        patch_means = torch.cat([sequence.average_by_sweep(correlation), sequence.average_by_sweep(appearance)], -1)
        mean_features = average_over_dims(patch_means, patch_means[..., MEAN_COVERAGE], (COLUMN_DIM,))[:, :, 0]
        return PatchFeatures(estimates, step_embedding, appearance_embedding, mean_rate, mean_features)

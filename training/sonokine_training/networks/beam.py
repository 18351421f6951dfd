"""The sweep network's estimate of the beam's thickness and of the type of motion, over a whole sweep.

Tensors have shape (sweep, case, ...). A case is one set of priors for the same sweep, such as with and without a
calibration. Curvature is tilt in radians over elevational translation in image depths: 0 for a linear sweep, 2 for
a fan about the skin, and negative for a probe that rolls round a convex body.
"""

from typing import NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine.core.profile import CORRELATION_CHANNEL_COUNT
from sonokine_training.networks.decorrelation import (
    BAND_COUNT,
    COLUMN_DIM,
    IMAGE_DEPTH,
    MEAN_FEATURE_COUNT,
    TYPICAL_DEPTH_MM,
    WIDTH,
    PatchFeatures,
    compute_patch_centres,
    encode_correlation,
)
from sonokine_training.networks.layers import average_over_dims, build_mlp, build_output_layer
from sonokine_training.networks.packed_sequence import PackedSequence, stack_adjacent_bands

CASE_BAND_DIM = 2  # the band axis of (sweep or step, case, band, ...)
CONTEXT_WIDTH = 16
HIDDEN_WIDTH = 64
APPEARANCE_DROPOUT = 0.1
MEAN_RATE_FLOOR = 0.01  # in beam thicknesses per step
# Before any learnt offset, log(thickness in mm) is this intercept plus this exponent × log(relative image depth).
LOG_THICKNESS_INTERCEPT = 0.5
THICKNESS_DEPTH_EXPONENT = 0.7
MIN_CURVATURE = -0.1
CURVATURE_RANGE = 2.2
MIN_ROLLING_CURVATURE = -2.2  # the axis is then just below the deepest band
ROLLING_OUTPUT_GAIN = 4  # lets a short run from weights that lack the module learn it


class PriorFlags(NamedTuple):
    """The channels of `Priors.knowledge`, each of shape (sweep, case, 1)."""

    has_pivot: Tensor
    pivot_curvature: Tensor
    is_calibrated: Tensor
    calibration_curvature: Tensor


class Priors(NamedTuple):
    """What is known about the probe: the ONNX inputs of `sonokine.freehand.network_inputs.build_prior_inputs`.

    Attributes:
        knowledge: See `PriorFlags`; shape (sweep, case, 4).
        reference_mm: The calibration sweep's mean step at the image's centre, shape (sweep, case, 1).
        reference_pace: Its mean decorrelation rate, shape (sweep, case, band).
        reference_seen: Its mean correlations and appearance, shape (sweep, case, band, MEAN_FEATURE_COUNT).
    """

    knowledge: Tensor
    reference_mm: Tensor
    reference_pace: Tensor
    reference_seen: Tensor

    def split_flags(self) -> PriorFlags:
        """Return the channels of `knowledge` by name."""
        return PriorFlags(*self.knowledge.split(1, -1))


class Beam(NamedTuple):
    """The beam and the type of motion.

    Attributes:
        decorrelation_length_mm: The translation of the image's centre that decorrelates each band's speckle by one
            beam thickness, shape (sweep, case, band).
        log_thickness: The logarithm of the beam's thickness in mm, as the network estimates it before it is blended
            with the calibration's, shape (sweep, case, band).
        log_lever: The logarithm of the translation, in image depths, that decorrelates the speckle as much as one
            radian of tilt, shape (sweep, case, 1).
        curvature: The sweep's curvature, shape (sweep, case, 1).
        context: Learnt features, shape (sweep, case, CONTEXT_WIDTH).
    """

    decorrelation_length_mm: Tensor
    log_thickness: Tensor
    log_lever: Tensor
    curvature: Tensor
    context: Tensor


class _HeadOutput[T](NamedTuple):
    thickness_profile: T
    thickness_offset: T
    lever: T
    curvature: T
    calibration_curvature_gate: T  # whether the sweep has the same type of motion as its calibration
    calibration_thickness_gate: T  # how far the calibration's thickness replaces the estimate from appearance
    context: T


_HEAD_CHANNELS = _HeadOutput(
    thickness_profile=BAND_COUNT,
    thickness_offset=1,
    lever=1,
    curvature=1,
    calibration_curvature_gate=1,
    calibration_thickness_gate=1,
    context=CONTEXT_WIDTH,
)


class _CalibrationComparison(NamedTuple):
    """A sweep relative to its calibration, by band. All of it is 0 in an uncalibrated case."""

    rate_mismatch: Tensor  # (sweep, case, band); flat if both have the same type of motion
    log_length_correction: Tensor  # (sweep, case, band)
    similarity: Tensor  # (sweep, case, band, CONTEXT_WIDTH)


def _encode_mean_features(mean_features: Tensor) -> Tensor:
    correlation = mean_features[..., :CORRELATION_CHANNEL_COUNT]
    appearance = mean_features[..., CORRELATION_CHANNEL_COUNT:]
    return torch.cat([encode_correlation(correlation), appearance], -1)


def _average_bands(values: Tensor, band_weight: Tensor) -> Tensor:
    return average_over_dims(values, band_weight, (CASE_BAND_DIM,))


def _compute_decorrelation_gain(curvature: Tensor, log_lever: Tensor, band_position: Tensor) -> Tensor:
    """Return each band's effective translation per unit translation of the centre: its own, and the beam's tilt."""
    translation = 1 + curvature * band_position
    tilt = curvature * torch.exp(log_lever)
    return torch.sqrt(translation**2 + tilt**2 + 1e-3)


def _decode_curvature(output: _HeadOutput[Tensor], flags: PriorFlags) -> Tensor:
    """Return the estimated curvature of a fan or a slide, blended with the calibration's."""
    curvature = CURVATURE_RANGE * torch.sigmoid(2 * output.curvature + 1) + MIN_CURVATURE
    calibration_gate = flags.is_calibrated * torch.sigmoid(2 * output.calibration_curvature_gate + 1)
    return curvature + calibration_gate * (flags.calibration_curvature - curvature)


def _fit_depth_slope(profile: Tensor, band_weight: Tensor) -> Tensor:
    """Return the weighted slope of `profile` over the image's depth: (sweep, case, band) to (sweep, case, 1)."""
    band_position = compute_patch_centres(BAND_COUNT, profile)
    centred_position = band_position - _average_bands(band_position, band_weight)
    variance = _average_bands(centred_position**2, band_weight)
    return _average_bands(centred_position * profile, band_weight) / (variance + 5e-3)


class RollingEstimator(nn.Module):
    """Corrects the curvature, which lets it become negative.

    It reads how decorrelation varies with depth, and not the sweep's appearance, so it has little to memorise.
    """

    def __init__(self) -> None:
        super().__init__()
        feature_count = 2 * (BAND_COUNT + 1) + BAND_COUNT + len(PriorFlags._fields) + 3
        self.hidden_layer = nn.Linear(feature_count, HIDDEN_WIDTH)
        self.output_layer = build_output_layer(HIDDEN_WIDTH, 1)

    @override
    def forward(self, state: Tensor, rate_profile: Tensor, rate_mismatch: Tensor, band_weight: Tensor) -> Tensor:
        """Return the correction, shape (sweep, case, 1).

        Args:
            state: The priors, the curvature so far, the image depth and the mean rate, shape (sweep, case, feature).
            rate_profile: The centred log decorrelation rate, shape (sweep, 1, band).
            rate_mismatch: The same, relative to the calibration's, shape (sweep, case, band).
            band_weight: Shape (sweep, 1, band).
        """
        case_ones = torch.ones_like(rate_mismatch)  # multiplying by this broadcasts to every case
        profiles = [case_ones * rate_profile, rate_mismatch]
        slopes = [_fit_depth_slope(profile, band_weight) / 2 for profile in profiles]
        inputs = torch.cat([*profiles, *slopes, case_ones * torch.sqrt(band_weight) - 1, state], -1)
        return ROLLING_OUTPUT_GAIN * self.output_layer(F.relu(self.hidden_layer(inputs)))


class BeamEstimator(nn.Module):
    """Estimates the beam from a sweep's appearance, and by comparison with a calibration sweep if there is one."""

    def __init__(self) -> None:
        super().__init__()
        flag_count = len(PriorFlags._fields)
        self.band_projection = nn.Linear(2 * WIDTH + 5, WIDTH)
        self.band_mixer = build_mlp(3 * WIDTH, WIDTH, WIDTH)
        comparison_count = WIDTH + 2 * MEAN_FEATURE_COUNT + flag_count + 3
        self.calibration_encoder = build_mlp(comparison_count, HIDDEN_WIDTH, 1 + CONTEXT_WIDTH)
        self.beam_head = build_mlp(2 * WIDTH + 2 * BAND_COUNT + flag_count + 3, HIDDEN_WIDTH, sum(_HEAD_CHANNELS))
        self.calibration_head = build_output_layer(CONTEXT_WIDTH, sum(_HEAD_CHANNELS))
        self.rolling_estimator = RollingEstimator()

    @override
    def forward(self, patches: PatchFeatures, size_mm: Tensor, priors: Priors, sequence: PackedSequence) -> Beam:
        """Estimate the beam of each sweep and case. `size_mm` is the image's depth and width, shape (sweep, 2)."""
        flags = priors.split_flags()
        band_position = compute_patch_centres(BAND_COUNT, size_mm)
        log_depth = torch.log(size_mm[:, None, IMAGE_DEPTH] / TYPICAL_DEPTH_MM)
        total_weight = sequence.sum_by_sweep(patches.estimates[-1].weight.sum(COLUMN_DIM))[:, None]
        band_weight = total_weight / total_weight.mean(-1, keepdim=True)
        log_rate = torch.log(patches.decorrelation_rate[:, None] + MEAN_RATE_FLOOR)
        mean_log_rate = _average_bands(log_rate, band_weight)

        rate_profile = 3 * (log_rate - mean_log_rate) * band_weight.clamp(max=1)
        band_inputs = [
            rate_profile,
            log_rate / 2 + 1,
            torch.log(band_weight + 0.05) / 2,
            (3 * band_position).expand_as(log_rate),
            log_depth.expand_as(log_rate),
        ]
        bands = self._encode_bands(patches.appearance_embedding, torch.stack(band_inputs, -1))
        band_mean = (bands * band_weight[..., None]).mean(CASE_BAND_DIM)
        band_trend = (bands * 3 * band_position[:, None]).mean(CASE_BAND_DIM)
        appearance = F.dropout(torch.cat([band_mean, band_trend], -1), APPEARANCE_DROPOUT, self.training)
        comparison = self._compare_with_calibration(bands, log_rate, band_weight, patches.mean_features, priors)

        # The sweep's length is not an input: it correlates with the beam in the simulator, but not in real use.
        sweep_inputs = torch.cat([appearance, log_depth, mean_log_rate / 2 + 0.9], -1)
        log_calibration_length = torch.log(priors.reference_mm / priors.reference_pace)
        mean_log_calibration_length = log_calibration_length.mean(-1, keepdim=True)
        depth_trend = THICKNESS_DEPTH_EXPONENT * log_depth
        head_inputs = [
            torch.ones_like(flags.is_calibrated) * sweep_inputs,  # broadcast to every case
            comparison.rate_mismatch,
            2 * (log_calibration_length - mean_log_calibration_length),
            priors.knowledge,
            flags.is_calibrated * (mean_log_calibration_length - depth_trend),
        ]
        similarity = (comparison.similarity * band_weight[..., None]).mean(CASE_BAND_DIM)
        stacked_output = self.beam_head(torch.cat(head_inputs, -1)) + self.calibration_head(similarity)
        output = _HeadOutput(*stacked_output.split(list(_HEAD_CHANNELS), -1))

        log_thickness = output.thickness_profile / 3 + output.thickness_offset + LOG_THICKNESS_INTERCEPT + depth_trend
        log_lever = output.lever - 1
        curvature = _decode_curvature(output, flags)
        case_ones = torch.ones_like(curvature)
        state = torch.cat([priors.knowledge, curvature, case_ones * log_depth, case_ones * (mean_log_rate + 1.5)], -1)
        curvature = curvature + self.rolling_estimator(state, rate_profile, comparison.rate_mismatch, band_weight)
        curvature = curvature.clamp(min=MIN_ROLLING_CURVATURE)
        curvature = curvature + flags.has_pivot * (flags.pivot_curvature - curvature)

        calibration_gain = _compute_decorrelation_gain(flags.calibration_curvature, log_lever, band_position)
        log_calibrated = log_calibration_length + torch.log(calibration_gain) + comparison.log_length_correction
        calibration_gate = flags.is_calibrated * torch.sigmoid(output.calibration_thickness_gate + 3)
        thickness_mm = torch.exp(log_thickness + calibration_gate * (log_calibrated - log_thickness))
        decorrelation_length_mm = thickness_mm / _compute_decorrelation_gain(curvature, log_lever, band_position)
        return Beam(decorrelation_length_mm, log_thickness, log_lever, curvature, output.context)

    def _encode_bands(self, appearance_embedding: Tensor, band_inputs: Tensor) -> Tensor:
        """Return features of shape (sweep, 1, band, WIDTH)."""
        bands = self.band_projection(torch.cat([appearance_embedding[:, None], band_inputs], -1))
        return F.relu(bands + self.band_mixer(stack_adjacent_bands(bands)))

    def _compare_with_calibration(
        self, bands: Tensor, log_rate: Tensor, band_weight: Tensor, mean_features: Tensor, priors: Priors
    ) -> _CalibrationComparison:
        is_calibrated = priors.split_flags().is_calibrated
        log_rate_ratio = is_calibrated * (log_rate - torch.log(priors.reference_pace + MEAN_RATE_FLOOR))
        mean_log_rate_ratio = _average_bands(log_rate_ratio, band_weight)
        rate_mismatch = 4 * (log_rate_ratio - mean_log_rate_ratio) * band_weight.clamp(max=1)

        calibration_features = _encode_mean_features(priors.reference_seen)
        feature_difference = _encode_mean_features(mean_features)[:, None] - calibration_features
        case_inputs = torch.cat([priors.knowledge, mean_log_rate_ratio], -1)[:, :, None]
        band_ones = torch.ones_like(log_rate_ratio)[..., None]  # multiplying by this broadcasts to every case and band
        inputs = [
            band_ones * bands,
            calibration_features,
            3 * feature_difference,
            log_rate_ratio[..., None],
            rate_mismatch[..., None],
            band_ones * case_inputs,
        ]
        encoded = is_calibrated[..., None] * self.calibration_encoder(torch.cat(inputs, -1))
        correction, similarity = encoded.split([1, CONTEXT_WIDTH], -1)
        return _CalibrationComparison(rate_mismatch, correction[..., 0] / 4, similarity)

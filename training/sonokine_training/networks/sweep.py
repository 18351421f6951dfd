"""The default sweep network: from the correlations between frames to the probe's steps.

1. `decorrelation` estimates the speckle decorrelation of each patch at each step.
2. `beam` estimates the beam and the type of motion, from the sweep's appearance or by comparison with a calibration.
3. Speckle decorrelates by translation across the beam's thickness, and by tilt. Inverting that gives each step's size.
4. A second temporal network splits each step into translation, tilt and yaw, and estimates its error.

Each step moves the centre forwards. From stage 2 on, the second axis runs over cases: sets of priors for the same
sweep. The network runs in float32 even under autocast, since it takes small differences of its features and
exponentials of its outputs.
"""

from typing import NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.beam import CASE_BAND_DIM, CONTEXT_WIDTH, Beam, BeamEstimator, PriorFlags, Priors
from sonokine_training.networks.decorrelation import (
    BAND_COUNT,
    COLUMN_COUNT,
    IN_PLANE_ROLL,
    IN_PLANE_SHIFTS,
    TYPICAL_DEPTH_MM,
    WIDTH,
    DecorrelationEstimator,
    PatchFeatures,
    compute_patch_centres,
)
from sonokine_training.networks.layers import average_over_dims, build_mlp, compress_range
from sonokine_training.networks.migrations import FORMAT_1_NAMES, register_key_migration
from sonokine_training.networks.packed_sequence import PackedSequence, TemporalBlock
from sonokine_training.networks.precision import disable_autocast

__all__ = ["Beam", "Prediction", "Priors", "SweepNetwork"]

CASE_COLUMN_DIM = 3  # the column axis of (step, case, band, column)
CASE_PATCH_DIMS = (CASE_BAND_DIM, CASE_COLUMN_DIM)
MOTION_DILATIONS = (1, 2, 4, 9)
# Two values for each band, two context vectors, and 12 scalars; see `SweepNetwork._build_step_inputs`.
STEP_FEATURE_COUNT = 2 * BAND_COUNT + 2 * CONTEXT_WIDTH + 12
INTERVAL_HEAD_WIDTH = 24
AXIAL_SLOPE_RIDGE = 5e-3
LATERAL_SLOPE_RIDGE = 1e-2
STEP_FLOOR_MM = 0.01  # at the typical image depth
MOTION_WEIGHT_FLOOR = 0.01  # in beam thicknesses per step
MAX_IN_PLANE_GAIN = 1.3
MAX_YAW_GAIN = 2
INITIAL_LOG_ERROR = -1.5
OPTIONAL_MODULE = "beam_estimator.rolling_estimator."  # which weights of format 1 lack


class Prediction(NamedTuple):
    """The motion of a batch of sweeps.

    Attributes:
        steps: Translations in mm and rotations in radians, as `sonokine.core.geometry` defines a step,
            shape (step, case, 6).
        log_step_error: The logarithm of each step's expected error, as a fraction of the step, shape (step, case).
        interval_half_width: The half-width of the 90 % interval of the total tilt, as a fraction of that tilt and
            per unit of elevational translation, shape (sweep, case, 2).
        beam: The beam that the steps were computed with.
    """

    steps: Tensor
    log_step_error: Tensor
    interval_half_width: Tensor
    beam: Beam


class _PlaneFit(NamedTuple):
    """A weighted plane through the patches' distances. Each tensor has shape (step, case, 1)."""

    mean_mm: Tensor
    centroid_depth: Tensor  # from -0.5 to 0.5
    axial_slope_mm: Tensor  # over the image's depth
    lateral_slope_mm: Tensor  # over its width


class _Correction[T](NamedTuple):
    log_gain: T
    translation: T
    tilt: T
    yaw_gate: T
    log_error: T
    in_plane_gate: T  # for the two shifts and the roll
    smoothing_gate: T  # for the previous and the next step


_CORRECTION_CHANNELS = _Correction(
    log_gain=1, translation=1, tilt=1, yaw_gate=1, log_error=1, in_plane_gate=3, smoothing_gate=2
)


def _fit_plane(distance_mm: Tensor, weight: Tensor) -> _PlaneFit:
    def average_patches(values: Tensor) -> Tensor:
        return average_over_dims(values, weight, CASE_PATCH_DIMS)

    depth = compute_patch_centres(BAND_COUNT, weight)[:, None]
    lateral = compute_patch_centres(COLUMN_COUNT, weight)
    mean_mm = average_patches(distance_mm)
    centroid_depth = average_patches(depth)
    centred_depth = depth - centroid_depth
    centred_lateral = lateral - average_over_dims(lateral, weight, (CASE_COLUMN_DIM,))

    axial_covariance = average_patches(centred_depth * (distance_mm - mean_mm))
    lateral_covariance = average_patches(centred_lateral * distance_mm)
    axial_slope_mm = axial_covariance / (average_patches(centred_depth**2) + AXIAL_SLOPE_RIDGE)
    lateral_slope_mm = lateral_covariance / (average_patches(centred_lateral**2) + LATERAL_SLOPE_RIDGE)
    return _PlaneFit(mean_mm[..., 0], centroid_depth[..., 0], axial_slope_mm[..., 0], lateral_slope_mm[..., 0])


class _StepGeometry(NamedTuple):
    """The measurements that each step is decoded from. Each tensor broadcasts to (step, case, ...)."""

    distance_mm: Tensor  # by band and column: the translation of the image's centre that the patch implies
    weight: Tensor  # by band and column
    plane: _PlaneFit
    in_plane: Tensor
    depth_mm: Tensor
    width_mm: Tensor


def _smooth_steps(step_mm: Tensor, gate_logits: Tensor, sequence: PackedSequence) -> Tensor:
    """Blend each step's size with its two neighbours', since a probe's speed changes smoothly."""
    neighbors = torch.cat([sequence.shift_steps(step_mm, -1), sequence.shift_steps(step_mm, 1)], -1)
    return step_mm + (torch.sigmoid(gate_logits - 1) * (neighbors - step_mm)).sum(-1, keepdim=True) / 2


def _decode_steps(
    geometry: _StepGeometry, correction: _Correction[Tensor], beam: Beam, flags: PriorFlags, sequence: PackedSequence
) -> Tensor:
    """Return `Prediction.steps`."""
    step_mm = geometry.plane.mean_mm * torch.exp(correction.log_gain / 2)
    step_mm = _smooth_steps(step_mm, correction.smoothing_gate, sequence)

    # A known pivot fixes the ratio of tilt to translation. Without one, each step may deviate from the sweep's ratio.
    is_unconstrained = 1 - sequence.broadcast_to_steps(flags.has_pivot)
    translation_mm = step_mm * (1 + is_unconstrained * torch.tanh(correction.translation / 2))
    curvature = sequence.broadcast_to_steps(beam.curvature) + is_unconstrained * correction.tilt / 2
    tilt_rad = step_mm * curvature / geometry.depth_mm
    yaw_rad = -MAX_YAW_GAIN * torch.sigmoid(correction.yaw_gate) * geometry.plane.lateral_slope_mm / geometry.width_mm

    in_plane = geometry.in_plane * MAX_IN_PLANE_GAIN * torch.sigmoid(correction.in_plane_gate + 1)
    components = [in_plane[..., IN_PLANE_SHIFTS], translation_mm, tilt_rad, yaw_rad, in_plane[..., IN_PLANE_ROLL]]
    return torch.cat(components, -1)


def _add_optional_module(network: nn.Module, state_dict: dict[str, Tensor], prefix: str, *_: object) -> None:
    """Complete weights that lack `OPTIONAL_MODULE`, in place, so that its output is zero."""
    for name, values in network.state_dict().items():
        if name.startswith(OPTIONAL_MODULE):
            state_dict.setdefault(prefix + name, torch.zeros_like(values) if "output_layer" in name else values)


class SweepNetwork(nn.Module):
    """The graph that is exported. Training calls its two halves separately, on a batch of sweeps.

    Attributes:
        interval_gain: Factors on the interval's width, uncalibrated then calibrated. They are fitted on held-out
            sweeps at the end of training.
    """

    OUTPUTS = ("steps", "log_step_error", "spread", "beams", "weight", "pace", "seen")
    interval_gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.decorrelation_estimator = DecorrelationEstimator()
        self.beam_estimator = BeamEstimator()
        self.fit_projection = nn.Linear(STEP_FEATURE_COUNT, WIDTH)
        self.sweep_projection = nn.Linear(WIDTH, WIDTH)
        self.embedding_projection = nn.Linear(WIDTH, CONTEXT_WIDTH)
        self.motion_blocks = nn.ModuleList(TemporalBlock(WIDTH, dilation) for dilation in MOTION_DILATIONS)
        self.correction_head = build_mlp(WIDTH, WIDTH, sum(_CORRECTION_CHANNELS))
        self.interval_head = build_mlp(WIDTH + 3, INTERVAL_HEAD_WIDTH, 2)
        self.register_buffer("interval_gain", torch.ones(2))
        register_key_migration(self, FORMAT_1_NAMES["sweep"])
        self.register_load_state_dict_pre_hook(_add_optional_module)

    @override
    def forward(
        self, correlation: Tensor, appearance: Tensor, in_plane: Tensor, size_mm: Tensor, *priors: Tensor
    ) -> tuple[Tensor, ...]:
        """Run one sweep with one set of priors, as the service does, and return the tensors that `OUTPUTS` names.

        The inputs are those of `estimate_decorrelation`, then the fields of `Priors`. No input or output has a
        sweep or a case axis.
        """
        sequence = PackedSequence(torch.ones_like(in_plane[None, :, 0]))
        single_case = Priors(*(prior[None, None] for prior in priors))
        patches = self.estimate_decorrelation(correlation, appearance, in_plane, size_mm[None], sequence)
        prediction = self.predict_steps(patches, in_plane, size_mm[None], single_case, sequence)
        decorrelation = patches.estimates[-1]
        return (
            prediction.steps[:, 0],
            prediction.log_step_error[:, 0],
            prediction.interval_half_width[0, 0],
            decorrelation.magnitude,
            decorrelation.weight,
            patches.decorrelation_rate[0],
            patches.mean_features[0],
        )

    def estimate_decorrelation(
        self, correlation: Tensor, appearance: Tensor, in_plane: Tensor, size_mm: Tensor, sequence: PackedSequence
    ) -> PatchFeatures:
        """Estimate the decorrelation of every patch, which does not depend on the priors.

        Args:
            correlation: For each filter and lag, shape (step, CORRELATION_CHANNEL_COUNT, band, column).
            appearance: Shape (step, APPEARANCE_CHANNEL_COUNT, band, column).
            in_plane: The registered shifts along x and y in mm, then the roll in radians, shape (step, 3).
            size_mm: The image's depth and width, shape (sweep, 2).
            sequence: The layout of the sweeps along the step axis.
        """
        with disable_autocast(correlation.device):
            return self.decorrelation_estimator(correlation, appearance, in_plane, size_mm, sequence)

    def predict_steps(
        self, patches: PatchFeatures, in_plane: Tensor, size_mm: Tensor, priors: Priors, sequence: PackedSequence
    ) -> Prediction:
        """Predict the steps for each case of `priors`, from the inputs and result of `estimate_decorrelation`."""
        with disable_autocast(in_plane.device):
            flags = priors.split_flags()
            beam = self.beam_estimator(patches, size_mm, priors, sequence)

            decorrelation = patches.estimates[-1].magnitude[:, None]
            weight = patches.estimates[-1].weight[:, None]
            distance_mm = decorrelation * sequence.broadcast_to_steps(beam.decorrelation_length_mm)[..., None]
            depth_mm, width_mm = sequence.broadcast_to_steps(size_mm)[:, None].split(1, -1)
            plane = _fit_plane(distance_mm, weight)
            geometry = _StepGeometry(distance_mm, weight, plane, in_plane[:, None], depth_mm, width_mm)

            step_rate = average_over_dims(decorrelation, weight, CASE_PATCH_DIMS).flatten().detach()
            motion_weight = step_rate + MOTION_WEIGHT_FLOOR
            step_inputs = self._build_step_inputs(geometry, patches.step_embedding, beam, flags, sequence)
            hidden = self.fit_projection(step_inputs)
            sweep_context = self.sweep_projection(sequence.average_by_sweep(F.relu(hidden), motion_weight))
            hidden = hidden + sequence.broadcast_to_steps(sweep_context)
            for block in self.motion_blocks:
                hidden = block(hidden, sequence)

            correction = _Correction(*self.correction_head(hidden).split(list(_CORRECTION_CHANNELS), -1))
            steps = _decode_steps(geometry, correction, beam, flags, sequence)
            log_step_error = correction.log_error[..., 0] + INITIAL_LOG_ERROR
            half_width = self._predict_interval(
                sequence.average_by_sweep(hidden, motion_weight).detach(), flags, sequence
            )
            return Prediction(steps, log_step_error, half_width, beam)

    def _build_step_inputs(
        self, geometry: _StepGeometry, step_embedding: Tensor, beam: Beam, flags: PriorFlags, sequence: PackedSequence
    ) -> Tensor:
        """Return the input of the temporal network, shape (step, case, STEP_FEATURE_COUNT)."""
        plane = geometry.plane
        step_mm = plane.mean_mm + STEP_FLOOR_MM * geometry.depth_mm / TYPICAL_DEPTH_MM
        step_weight = geometry.weight.mean(CASE_PATCH_DIMS)[..., None]
        band_weight = geometry.weight.mean(CASE_COLUMN_DIM) / step_weight
        band_distance_mm = average_over_dims(geometry.distance_mm, geometry.weight, (CASE_COLUMN_DIM,))[..., 0]
        depth_profile = (band_distance_mm / step_mm - 1).clamp(max=3) * band_weight.clamp(max=1)
        roll_mm = geometry.in_plane[..., IN_PLANE_ROLL] * geometry.depth_mm
        in_plane_mm = torch.cat([geometry.in_plane[..., IN_PLANE_SHIFTS], roll_mm], -1)

        case_independent = [
            torch.sqrt(band_weight) - 1,
            5 * plane.centroid_depth,
            torch.log(step_weight + 1e-3) / 2,
            torch.log(geometry.depth_mm / TYPICAL_DEPTH_MM),
            self.embedding_projection(step_embedding)[:, None],
        ]
        step_independent = [flags.has_pivot, flags.is_calibrated, beam.curvature, beam.log_lever, beam.context]
        inputs = [
            2 * depth_profile,
            plane.axial_slope_mm / step_mm,
            torch.log(step_mm) / 2 + 1,
            compress_range(in_plane_mm.abs() / step_mm),
            torch.zeros_like(plane.mean_mm) + torch.cat(case_independent, -1),  # broadcast to every case
            sequence.broadcast_to_steps(torch.cat(step_independent, -1)),
        ]
        return torch.cat(inputs, -1)

    def _predict_interval(self, sweep_features: Tensor, flags: PriorFlags, sequence: PackedSequence) -> Tensor:
        """Return `Prediction.interval_half_width`."""
        log_length = torch.log(sequence.lengths)[:, None, None] / 2 - 2
        inputs = [sweep_features, log_length.expand_as(flags.is_calibrated), flags.is_calibrated, flags.has_pivot]
        log_half_width = self.interval_head(torch.cat(inputs, -1)) + INITIAL_LOG_ERROR
        uncalibrated_gain = self.interval_gain[0]
        calibrated_gain = self.interval_gain[1]
        gain = uncalibrated_gain * (1 - flags.is_calibrated) + calibrated_gain * flags.is_calibrated
        return gain * torch.exp(log_half_width)

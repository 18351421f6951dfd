"""The sweep network's losses. Errors are relative to each sweep's speed, so slow and fast sweeps weigh equally.

A case is one set of priors under which the network interprets a sweep: uncalibrated, or calibrated.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, TILT, YAW
from sonokine.freehand.measurements import MIN_FAN_CURVATURE
from sonokine.freehand.network_inputs import SLIDE_LEVER_DEPTHS
from sonokine_training.networks.beam import MIN_ROLLING_CURVATURE, Beam
from sonokine_training.networks.decorrelation import BAND_COUNT, COLUMN_COUNT, Decorrelation, compute_patch_centres
from sonokine_training.networks.packed_sequence import PackedSequence
from sonokine_training.networks.sweep import Prediction

IN_PLANE_COMPONENTS = [0, 1, 5]  # lateral translation, axial translation and roll
MIN_STEP_DEPTHS = 3e-4  # a floor on step lengths, in image depths
MIN_TOTAL_DEPTHS = 0.02  # a floor on sweep lengths, in image depths

# Drift.
DRIFT_WINDOW_STEPS = 8  # Noise averages out over this many steps, and bias does not.
SINGLE_STEP_WEIGHT = 0.3
WINDOW_WEIGHT = 0.4
WHOLE_SWEEP_WEIGHT = 0.5
DRIFT_FLOOR = 0.1
COMPONENT_WEIGHTS = (0.2, 0.2, 0.7, 1, 0.2, 0.2)  # lateral, axial, elevational, tilt, yaw, roll
PROGRESS_OVER_SPEED = 1.3

# Uncertainty.
RELATIVE_ERROR_RANGE = (0.01, 20)
STEP_UNCERTAINTY_WEIGHT = 0.1
INTERVAL_COVERAGE = 0.9
INTERVAL_WEIGHT = 0.5

# The beam.
THICKNESS_WEIGHT = 0.5
LEVER_WEIGHT = 0.2
CURVATURE_WEIGHT = 0.3
MAX_CURVATURE = 2.2  # A fan about the skin has 2.
CURVATURE_HUBER_BETA = 0.5

# Decorrelation.
DECORRELATION_FLOOR = 0.04  # beam thicknesses
UNPENALIZED_BIAS_FRACTION = 0.8  # A profile cancels a probe's bias, so this much of it is not counted as error.
LOG_ERROR_AT_UNIT_WEIGHT = 0.15
FINAL_ROUND_WEIGHT = 0.6
EARLIER_ROUND_WEIGHT = 0.09


class GroundTruth:
    """The labels of a packed batch, with a case axis of length 1 that broadcasts against predictions.

    Attributes:
        batch: The tensors of SweepArrays, concatenated by step or stacked by sweep.
        sequence: Which sweep each step belongs to.
        steps: Shape (step, 1, 6).
        depth_mm: Shape (sweep, 1).
        width_mm: Shape (sweep, 1).
    """

    def __init__(self, batch: dict[str, Tensor], sequence: PackedSequence) -> None:
        self.batch = batch
        self.sequence = sequence
        self.steps = batch["steps"][:, None]
        self.depth_mm, self.width_mm = batch["size_mm"].split(1, dim=1)

    def compute_progress_mm(self, steps: Tensor) -> Tensor:
        """Return how far each step moves the faster of two points, a quarter of the depth from the centre.

        Maps (step, case, 6) to (step, case).
        """
        lever_mm = self.sequence.broadcast_to_steps(self.depth_mm) / 4
        return steps[..., ELEVATIONAL_TRANSLATION] + steps[..., TILT].abs() * lever_mm


def compute_log_length_ratio(prediction: Prediction, truth: GroundTruth) -> Tensor:
    """Return the logarithm of each sweep's predicted length over its true length; shape (sweep, case)."""

    def compute_length_mm(steps: Tensor) -> Tensor:
        return truth.sequence.sum_by_sweep(truth.compute_progress_mm(steps)).abs() + MIN_TOTAL_DEPTHS * truth.depth_mm

    return torch.log(compute_length_mm(prediction.steps) / compute_length_mm(truth.steps))


def _compute_relative_step_errors(steps: Tensor, truth: GroundTruth) -> Tensor:
    """Return each component's error, as a distance relative to the sweep's mean speed; shape (step, case, 6)."""
    sequence = truth.sequence
    # Lever arms convert rotations to the distance that they move a typical point.
    unit = torch.ones_like(truth.depth_mm)
    tilt_lever_mm = truth.depth_mm / 2
    lateral_lever_mm = truth.width_mm / 3
    levers = sequence.broadcast_to_steps(
        torch.stack([unit, unit, unit, tilt_lever_mm, lateral_lever_mm, lateral_lever_mm], -1)
    )

    mean_progress_mm = sequence.average_by_sweep(truth.compute_progress_mm(truth.steps))
    speed = mean_progress_mm / PROGRESS_OVER_SPEED + MIN_STEP_DEPTHS * truth.depth_mm
    in_plane_speed = sequence.average_by_sweep((truth.steps * levers)[..., IN_PLANE_COMPONENTS].abs().mean(-1))
    total_speed = speed + in_plane_speed
    scales = torch.stack([total_speed, total_speed, speed, speed, total_speed, total_speed], -1)
    return (steps - truth.steps) * levers / sequence.broadcast_to_steps(scales)


def _compute_drift_losses(errors: Tensor, sequence: PackedSequence) -> Tensor:
    """Penalise the relative `errors` of single steps, of windows of steps, and of the whole sweep; shape (sweep,)."""
    step_term = SINGLE_STEP_WEIGHT * errors.abs()
    window_term = WINDOW_WEIGHT * sequence.compute_moving_average(errors, DRIFT_WINDOW_STEPS).abs()
    drift = (
        sequence.average_by_sweep(step_term + window_term)
        + WHOLE_SWEEP_WEIGHT * sequence.average_by_sweep(errors).abs()
    )
    # The logarithm keeps sweeps that are too fast to measure from dominating the batch.
    return (torch.log(drift + DRIFT_FLOOR) * errors.new_tensor(COMPONENT_WEIGHTS)).sum(-1).mean(-1)


def _compute_true_curvature(truth: GroundTruth) -> Tensor:
    """Return each sweep's tilt in radians per image depth of translation; shape (sweep, 1)."""
    total = truth.sequence.sum_by_sweep(truth.steps)
    translation_depths = total[..., ELEVATIONAL_TRANSLATION].abs() / truth.depth_mm + MIN_STEP_DEPTHS
    return (total[..., TILT] / translation_depths).clamp(MIN_ROLLING_CURVATURE, MAX_CURVATURE)


def _find_fans(truth: GroundTruth) -> Tensor:
    """Return whether each sweep is a fan; shape (sweep,)."""
    return _compute_true_curvature(truth)[:, 0] > MIN_FAN_CURVATURE


def compute_imitation_loss(steps: Tensor, teacher_steps: Tensor, truth: GroundTruth) -> Tensor:
    """Return the scalar loss on the drift of `steps` from `teacher_steps`. Only the sweeps that are fans count."""
    differences = _compute_relative_step_errors(steps, truth) - _compute_relative_step_errors(teacher_steps, truth)
    return (_compute_drift_losses(differences, truth.sequence) * _find_fans(truth)).mean()


def compute_feature_imitation_loss(
    estimates: tuple[Decorrelation, Beam], teacher_estimates: tuple[Decorrelation, Beam], truth: GroundTruth
) -> Tensor:
    """Return the scalar loss on the log ratios to the teacher's decorrelation and its length. Only fans count."""
    patches, beam = estimates
    teacher_patches, teacher_beam = teacher_estimates
    patch_ratios = (patches.magnitude + DECORRELATION_FLOOR) / (teacher_patches.magnitude + DECORRELATION_FLOOR)
    patch_losses = truth.sequence.sum_by_sweep((patch_ratios.log().abs() * teacher_patches.weight).sum((1, 2)))
    total_weights = truth.sequence.sum_by_sweep(teacher_patches.weight.sum((1, 2)))
    length_losses = (beam.decorrelation_length_mm / teacher_beam.decorrelation_length_mm).log().abs().mean((1, 2))
    return ((patch_losses / total_weights + length_losses) * _find_fans(truth)).mean()


def _compute_step_uncertainty_loss(prediction: Prediction, truth: GroundTruth) -> Tensor:
    """Return the negative log-likelihood of each step's relative error under its predicted Laplace scale."""
    progress_mm = truth.compute_progress_mm(prediction.steps.detach())
    step_length_mm = progress_mm.abs() + 4 * MIN_STEP_DEPTHS * truth.sequence.broadcast_to_steps(truth.depth_mm)
    error_mm = (progress_mm - truth.compute_progress_mm(truth.steps)).abs()
    relative_error = (error_mm / step_length_mm).clamp(*RELATIVE_ERROR_RANGE)
    log_scale = prediction.log_step_error
    return truth.sequence.average_by_sweep(log_scale + relative_error * torch.exp(-log_scale)).mean()


def _compute_interval_loss(prediction: Prediction, truth: GroundTruth) -> Tensor:
    """Return the pinball loss that makes the total tilt's half-width the INTERVAL_COVERAGE quantile of its error."""
    predicted_total = truth.sequence.sum_by_sweep(prediction.steps.detach())
    tilt_error = (predicted_total - truth.sequence.sum_by_sweep(truth.steps))[..., TILT].abs()
    tilt = predicted_total[..., TILT].abs()
    slide = predicted_total[..., ELEVATIONAL_TRANSLATION] / (SLIDE_LEVER_DEPTHS * truth.depth_mm)
    half_width_per_tilt, half_width_per_slide = prediction.interval_half_width.unbind(-1)
    excess = tilt_error - half_width_per_tilt * tilt - half_width_per_slide * slide
    relative_excess = excess / (tilt + slide + MIN_STEP_DEPTHS)
    return torch.maximum(INTERVAL_COVERAGE * relative_excess, (INTERVAL_COVERAGE - 1) * relative_excess).mean()


def compute_step_loss(prediction: Prediction, truth: GroundTruth) -> Tensor:
    """Return the scalar loss on the steps, on each step's predicted error, and on the interval of their sum."""
    uncertainty_loss = _compute_step_uncertainty_loss(prediction, truth)
    interval_loss = _compute_interval_loss(prediction, truth)
    drift_loss = _compute_drift_losses(_compute_relative_step_errors(prediction.steps, truth), truth.sequence).mean()
    return drift_loss + STEP_UNCERTAINTY_WEIGHT * uncertainty_loss + INTERVAL_WEIGHT * interval_loss


def compute_beam_loss(beam: Beam, truth: GroundTruth) -> Tensor:
    """Return the scalar loss on the beam's thickness and tilt lever, and on the path's curvature.

    It needs simulated sweeps, since only they have these labels.
    """
    curvature = _compute_true_curvature(truth)
    lever_depths = truth.batch["tilt_lever_mm"].mean(1, keepdim=True) / truth.depth_mm

    thickness_loss = (beam.log_thickness - torch.log(truth.batch["thickness_mm"][:, None])).abs().mean()
    lever_loss = (beam.log_lever.squeeze(-1) - torch.log(lever_depths)).abs().mean()
    curvature_loss = F.smooth_l1_loss(
        beam.curvature, curvature[..., None].expand_as(beam.curvature), beta=CURVATURE_HUBER_BETA
    )
    return THICKNESS_WEIGHT * thickness_loss + LEVER_WEIGHT * lever_loss + CURVATURE_WEIGHT * curvature_loss


def _compute_true_decorrelation(truth: GroundTruth) -> Tensor:
    """Return each patch's decorrelation in beam thicknesses; shape (step, band, column)."""
    sequence = truth.sequence
    steps = truth.batch["steps"][..., None, None]
    depth_mm, width_mm = sequence.broadcast_to_steps(truth.batch["size_mm"])[..., None, None].unbind(1)
    thickness_mm = sequence.broadcast_to_steps(truth.batch["thickness_mm"])[..., None]
    lever_mm = sequence.broadcast_to_steps(truth.batch["tilt_lever_mm"])[..., None]
    tilt_shift_mm = steps[:, TILT] * compute_patch_centres(BAND_COUNT, steps)[:, None] * depth_mm
    yaw_shift_mm = steps[:, YAW] * compute_patch_centres(COLUMN_COUNT, steps) * width_mm
    elevational_shift_mm = steps[:, ELEVATIONAL_TRANSLATION] + tilt_shift_mm - yaw_shift_mm
    return torch.hypot(elevational_shift_mm, steps[:, TILT] * lever_mm) / thickness_mm


def compute_decorrelation_loss(estimates: list[Decorrelation], truth: GroundTruth, reference_indices: Tensor) -> Tensor:
    """Return the scalar negative log-likelihood of the patches' decorrelation. It needs simulated sweeps.

    Args:
        estimates: The network's estimate after each round of refinement.
        truth: The labels.
        reference_indices: For each sweep, the index of the sweep that calibrates its probe; shape (sweep,).
    """
    sequence = truth.sequence
    patch_axes = (1, 2)
    true_log = torch.log(_compute_true_decorrelation(truth) + DECORRELATION_FLOOR)
    losses = []
    for decorrelation, weight in estimates:
        error = torch.log(decorrelation + DECORRELATION_FLOOR) - true_log
        fixed_weight = weight.detach()
        bias = sequence.sum_by_sweep((error * fixed_weight).sum(patch_axes)) / sequence.sum_by_sweep(
            fixed_weight.sum(patch_axes)
        )
        error = error - UNPENALIZED_BIAS_FRACTION * sequence.broadcast_to_steps(bias[reference_indices])[:, None, None]
        # A patch's weight is its precision, so its error should be proportional to 1/√weight.
        patch_losses = error.abs() / LOG_ERROR_AT_UNIT_WEIGHT * weight.sqrt() - torch.log(weight) / 2
        losses.append(sequence.average_by_sweep(patch_losses.mean(patch_axes)).mean())
    *earlier_losses, final_loss = losses
    return FINAL_ROUND_WEIGHT * final_loss + EARLIER_ROUND_WEIGHT * torch.stack(earlier_losses).sum()

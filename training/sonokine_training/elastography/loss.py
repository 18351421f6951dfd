"""The supervised strain loss. Each error enters as a logarithm, so clean and noisy pairs contribute equally.

Fields have the shape (batch, field, row, column), at half the rows of the demodulation grid. Weights have one channel.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine.elastography.channels import (
    AXIAL_STRAIN,
    DISPLACEMENTS,
    FIELD_COUNT,
    LATERAL_DISPLACEMENT,
    LATERAL_STRAIN,
    STRAINS,
)
from sonokine.elastography.network_inputs import STRAIN_FLOOR
from sonokine_training.networks.layers import box_filter, create_channel_constant, scale_channels, warp_image
from sonokine_training.networks.strain.refiner import Estimate

GRID_ROWS_PER_FIELD_ROW = 2
FIELD_WEIGHTS = (0.3, 0.25, 1.0, 0.7)
ERROR_FLOORS = (2e-4, 1e-3, 2e-3, 5e-3)  # for each field; smaller errors hardly change the loss
ROUGHNESS_WEIGHT = 1.0
CONTRAST_WEIGHTS = (3.0, 1.5, 1.0)  # waves, layers and lateral strain
# Waves and layers are deviations from the mean over these windows.
WAVE_WINDOW = (1, 13)
LAYER_WINDOW = (13, 1)
MIN_WAVE_PERIODS = 0.003  # root mean square; weaker waves add little to the contrast loss
MIN_DETAIL_FRACTION = 0.3  # of the mean strain; weaker detail adds little to the contrast loss
LEAKAGE_WEIGHT = 12.0
SHEAR_WEIGHT = 0.5
SHEAR_BLOCK_SIDE = 8  # points; over this distance a bias outweighs the noise
ROTATION_WEIGHT = 0.6
ROTATION_BLOCK_COUNTS = (4, 1)  # over so much of the frame, only the bias is left
RELATIVE_ERROR_RANGE = (1e-3, 3)  # of the uncertainty's target
MAX_LOG_ERROR_RATIO = 3  # beyond it, the likelihood's exponential continues linearly

# The weight of a point is the sum of these parts.
BASE_WEIGHT = 0.01
NEAR_TISSUE_WEIGHT = 0.1
OVERLAP_WEIGHT = 0.89
NEAR_TISSUE_WINDOW = (5, 1)


def select_field(fields: Tensor, channel: int) -> Tensor:
    """Return one channel of `fields`, with shape (batch, 1, row, column)."""
    return fields.narrow(1, channel, 1)


def _compute_weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Average over rows and columns, to shape (batch, channel)."""
    return (values * weights).sum((2, 3)) / weights.sum((2, 3))


def _compute_strain_scale(truth: Tensor, weights: Tensor) -> Tensor:
    return _compute_weighted_mean(select_field(truth, AXIAL_STRAIN).abs(), weights) + STRAIN_FLOOR


def compute_loss_weights(valid: Tensor, truth: Tensor) -> Tensor:
    """Return weights of 1 where both frames image the tissue, and small ones elsewhere, to keep the map plausible.

    Args:
        valid: The validity mask on the demodulation grid, shape (batch, 1, 2 × row, column).
        truth: The true fields.
    """
    valid = F.avg_pool2d(valid, (GRID_ROWS_PER_FIELD_ROW, 1))
    axial, lateral = truth[:, DISPLACEMENTS].split(1, 1)
    valid_after_motion = warp_image(valid, axial / GRID_ROWS_PER_FIELD_ROW, lateral)
    near_tissue = box_filter(valid, NEAR_TISSUE_WINDOW)
    return BASE_WEIGHT + NEAR_TISSUE_WEIGHT * near_tissue + OVERLAP_WEIGHT * valid * valid_after_motion


def _compute_sample_errors(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    errors = _compute_weighted_mean((fields - truth).abs(), weights)
    return torch.cat([errors[:, DISPLACEMENTS], errors[:, STRAINS] / _compute_strain_scale(truth, weights)], 1)


def compute_field_errors(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Return each field's mean absolute error, averaged over the batch, with shape (field,).

    Displacement errors are in grid steps. Strain errors are fractions of the sample's mean absolute axial strain
    plus STRAIN_FLOOR.
    """
    return _compute_sample_errors(fields, truth, weights).mean(0)


def _compute_relative_error(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Return the signed error of axial strain at each point, over the sample's mean absolute axial strain."""
    error = select_field(fields, AXIAL_STRAIN) - select_field(truth, AXIAL_STRAIN)
    return error / _compute_strain_scale(truth, weights)[..., None, None]


def _compute_roughness(relative_error: Tensor, weights: Tensor) -> Tensor:
    """Ripples add little to the mean error, but they dominate the visible noise and the contrast-to-noise ratio."""
    axial = _compute_weighted_mean(relative_error.diff(dim=2).abs(), weights[:, :, 1:])
    lateral = _compute_weighted_mean(relative_error.diff(dim=3).abs(), weights[..., 1:])
    return axial + lateral


def _extract_detail(fields: Tensor, weights: Tensor) -> Tensor:
    """Return the waves of the axial displacement, the layers of the axial strain, and the lateral strain's contrast."""
    displacement, _, axial, lateral = fields.split(1, 1)
    waves = displacement - box_filter(displacement, WAVE_WINDOW)
    layers = axial - box_filter(axial, LAYER_WINDOW)
    lateral_contrast = lateral - _compute_weighted_mean(lateral, weights)[..., None, None]
    return torch.cat([waves, layers, lateral_contrast], 1)


def compute_contrast_loss(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Penalise the fraction of the true detail that `fields` lacks. Noise adds nothing to this loss.

    Under noise, the estimate with the smallest error is a smoothed one, in which waves and layers lose contrast.
    """
    true_detail = _extract_detail(truth, weights)
    missing_detail = true_detail - _extract_detail(fields, weights)
    min_strain = MIN_DETAIL_FRACTION * _compute_strain_scale(truth, weights)
    min_detail = torch.cat([torch.full_like(min_strain, MIN_WAVE_PERIODS), min_strain, min_strain], 1)
    detail_power = _compute_weighted_mean(true_detail**2, weights) + min_detail**2
    missing_fraction = _compute_weighted_mean(missing_detail * true_detail, weights) / detail_power
    return scale_channels(missing_fraction.clamp(0, 1).square()[..., None, None], *CONTRAST_WEIGHTS).sum(1).mean()


def compute_leakage_loss(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Penalise the fraction of the true axial strain's contrast that appears in the error of the lateral strain."""
    axial_strain = select_field(truth, AXIAL_STRAIN)
    axial_contrast = axial_strain - _compute_weighted_mean(axial_strain, weights)[..., None, None]
    lateral_error = select_field(fields, LATERAL_STRAIN) - select_field(truth, LATERAL_STRAIN)
    ridge = (MIN_DETAIL_FRACTION * _compute_strain_scale(truth, weights)) ** 2
    contrast_power = _compute_weighted_mean(axial_contrast**2, weights) + ridge
    leaked_fraction = _compute_weighted_mean(lateral_error * axial_contrast, weights) / contrast_power
    return LEAKAGE_WEIGHT * leaked_fraction.clamp(-1, 1).square().mean()


def _compute_slope_loss(block_errors: Tensor, block_weights: Tensor, floor: float) -> Tensor:
    mean_error = _compute_weighted_mean(block_errors.diff(dim=2).abs(), block_weights[:, :, 1:])
    return torch.log(mean_error + floor).mean()


def compute_shear_loss(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Penalise the error in the axial slope of lateral displacement, which dominates the error of shear strain.

    A second term, over the whole frame, keeps the network from taking part of an axial shear for a rotation.
    """
    lateral_error = select_field(fields, LATERAL_DISPLACEMENT) - select_field(truth, LATERAL_DISPLACEMENT)
    floor = ERROR_FLOORS[LATERAL_DISPLACEMENT]
    block_errors, block_weights = (F.avg_pool2d(maps, SHEAR_BLOCK_SIDE) for maps in (lateral_error, weights))
    local_loss = _compute_slope_loss(block_errors, block_weights, floor / SHEAR_BLOCK_SIDE)
    band_sums, band_weights = (
        F.adaptive_avg_pool2d(maps, ROTATION_BLOCK_COUNTS) for maps in (lateral_error * weights, weights)
    )
    rotation_loss = _compute_slope_loss(band_sums / band_weights, band_weights, floor)
    return SHEAR_WEIGHT * local_loss + ROTATION_WEIGHT * rotation_loss


def compute_uncertainty_loss(estimate: Estimate, truth: Tensor, weights: Tensor) -> Tensor:
    """Return the negative log-likelihood of a Laplace distribution, whose scale is the predicted error."""
    log_error = estimate.log_error
    relative_error = _compute_relative_error(estimate.fine_fields.detach(), truth, weights)
    actual_error = F.avg_pool2d(relative_error.abs(), 2).clamp(*RELATIVE_ERROR_RANGE)
    log_ratio = torch.log(actual_error) - log_error
    ratio = torch.exp(log_ratio.clamp(max=MAX_LOG_ERROR_RATIO)) * (1 + F.relu(log_ratio - MAX_LOG_ERROR_RATIO))
    return (log_error + ratio).mean()


def _sum_log_errors(errors: Tensor) -> Tensor:
    """Return the weighted sum over the fields, averaged over the batch, of `errors` with shape (batch, field)."""
    floors = create_channel_constant(ERROR_FLOORS, errors.dtype, errors.device)
    return scale_channels(torch.log(errors[..., None, None] + floors), *FIELD_WEIGHTS).sum(1).mean()


def compute_first_pass_loss(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Return the accuracy loss of `fields`, which are on cells: at half the resolution of `truth` and `weights`."""
    return _sum_log_errors(_compute_sample_errors(fields, F.avg_pool2d(truth, 2), F.avg_pool2d(weights, 2)))


def compute_supervised_loss(fields: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Return the mean over the batch of each sample's accuracy and roughness losses."""
    roughness = ROUGHNESS_WEIGHT * _compute_roughness(_compute_relative_error(fields, truth, weights), weights)
    errors = _compute_sample_errors(fields, truth, weights)
    errors = errors + F.pad(roughness, (AXIAL_STRAIN, FIELD_COUNT - AXIAL_STRAIN - 1))
    return _sum_log_errors(errors)

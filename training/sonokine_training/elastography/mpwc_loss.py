"""The supervised loss that pretrains MPWC-Net++, at every level of its pyramid.

Flows have the shape (batch, 2, row, column), in a level's pixels. Weights have the shape (batch, 1, row, column).
"""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine_training.networks.fields import AXIAL, LATERAL
from sonokine_training.networks.layers import (
    AXIAL_DIM,
    LATERAL_DIM,
    average_over_dims,
    compute_weighted_mean,
    scale_channels,
    warp_image,
)
from sonokine_training.networks.mpwc import SEARCH_RADIUS, SEARCH_SIDE, MpwcNet, upsample_flow

LEVEL_WEIGHTS = (0.1, 0.1, 0.13, 0.2, 0.47)  # from the coarsest level
FIRST_STRAIN_LEVEL = 3  # the coarser levels only have to bring the next one within its search range
UNMATCHED_WEIGHT = 0.2  # of tissue that has left the second window
BLOCK_SIDE = 32  # errors are averaged in blocks, so that one shadow does not set the scale of a whole window's loss
FLOW_ERROR_FLOOR = 0.01
FLOW_COMPONENT_WEIGHTS = (1.0, 0.5)  # axial and lateral
STRAIN_LAG = 10  # about half of the least-squares window that the strain is served with
STRAIN_ERROR_FLOOR = 2e-4
STRAIN_WEIGHTS = (1.5, 0.3)  # axial and lateral
MATCHING_WEIGHT = 1.0
MATCHING_SHARPNESS = 2.5
MAX_INITIAL_ERROR_RANGE = (0.5, 8)
EPSILON = 1e-6


def _compute_log_error(errors: Tensor, weight: Tensor, floor: float) -> Tensor:
    """Return each channel's mean logarithm of the blocks' mean absolute errors, shape (1, channel, 1, 1).

    The logarithm gives clean and noisy pairs, and early and late steps, gradients of the same size.
    """
    block_shape = [min(BLOCK_SIDE, side) for side in errors.shape[2:]]
    block_weight = F.avg_pool2d(weight, block_shape, ceil_mode=True)
    weighted_errors = (errors.abs() * weight).contiguous()
    block_errors = F.avg_pool2d(weighted_errors, block_shape, ceil_mode=True) / (block_weight + EPSILON)
    return average_over_dims(torch.log(block_errors + floor), block_weight, (0, AXIAL_DIM, LATERAL_DIM))


def _compute_strain_loss(errors: Tensor, weight: Tensor, dim: int) -> Tensor:
    """Return the logarithmic error of the normal strain along `dim`, from that component's flow `errors`."""
    lag = min(STRAIN_LAG, errors.shape[dim] // 2)
    length = errors.shape[dim] - lag
    strain_errors = (errors.narrow(dim, lag, length) - errors.narrow(dim, 0, length)) / lag
    strain_weight = torch.minimum(weight.narrow(dim, lag, length), weight.narrow(dim, 0, length))
    return _compute_log_error(strain_errors, strain_weight, STRAIN_ERROR_FLOOR).sum()


def _compute_matching_loss(costs: Tensor, true_shifts: Tensor, weight: Tensor) -> Tensor:
    """Return the cross-entropy of the cost volume against the true shift, on every second row and column."""
    costs, true_shifts, weight = (values[..., ::2, ::2] for values in (costs, true_shifts, weight))
    rounded_shifts = true_shifts.round()
    is_in_range = (rounded_shifts.abs() <= SEARCH_RADIUS).all(1, keepdim=True)
    indices = rounded_shifts.nan_to_num().clamp(-SEARCH_RADIUS, SEARCH_RADIUS).long() + SEARCH_RADIUS
    log_probabilities = F.log_softmax(MATCHING_SHARPNESS * costs.float(), 1)
    cross_entropy = -log_probabilities.gather(1, indices[:, AXIAL] * SEARCH_SIDE + indices[:, LATERAL])
    return average_over_dims(cross_entropy, weight * is_in_range, (0, AXIAL_DIM, LATERAL_DIM)).sum()


def limit_initial_error(flow: Tensor, true_flow: Tensor, weight: Tensor) -> Tensor:
    """Scale each window's error down to a random bound, so that a level learns before the coarser ones work.

    This curriculum needs no schedule: it has no effect once the errors are below MAX_INITIAL_ERROR_RANGE.
    """
    errors = flow - true_flow
    mean_error = compute_weighted_mean(errors.abs(), weight)
    max_error = torch.empty_like(mean_error).uniform_(*map(math.log, MAX_INITIAL_ERROR_RANGE)).exp()
    excess_fraction = (1 - max_error / (mean_error + EPSILON)).clamp(min=0)
    return flow - excess_fraction * errors


def _pool_truth(displacement: Tensor, mask: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """Return a level's true flow and loss weight. One pixel of padding counts, because upsampling reads it."""
    true_flow = F.avg_pool2d(displacement, stride) / stride
    coverage = F.avg_pool2d(mask, stride)
    overlap = coverage * warp_image(coverage, true_flow[:, AXIAL], true_flow[:, LATERAL])
    dilated_coverage = F.max_pool2d(coverage, 3, stride=1, padding=1)
    return true_flow, UNMATCHED_WEIGHT * dilated_coverage + (1 - UNMATCHED_WEIGHT) * overlap


def compute_pyramid_loss(network: MpwcNet, frames: Tensor, displacement: Tensor, mask: Tensor) -> Tensor:
    """Run `network` from coarse to fine, and return the scalar loss. No gradient passes between the levels' flows.

    Args:
        network: The network.
        frames: Shape (batch, 2, 3, sample, line).
        displacement: The truth, in samples and lines, shape (batch, 2, sample, line).
        mask: 1 outside the padding, shape (batch, 1, sample, line).
    """
    losses = []
    flow = None
    for level, features in enumerate(network.extract_features(frames.transpose(0, 1).flatten(0, 1))):
        pre_features, post_features = features.chunk(2)
        true_flow, weight = _pool_truth(displacement, mask, frames.shape[-1] // features.shape[-1])
        if flow is None:
            initial_flow = torch.zeros_like(true_flow)
        else:
            initial_flow = limit_initial_error(upsample_flow(flow.detach()), true_flow, weight)
        warped = warp_image(post_features, initial_flow[:, AXIAL], initial_flow[:, LATERAL])
        flow, costs = network.refine_flow(level, pre_features, warped, initial_flow)

        errors = flow - true_flow
        log_errors = _compute_log_error(errors, weight, FLOW_ERROR_FLOOR)
        loss = scale_channels(log_errors, *FLOW_COMPONENT_WEIGHTS).sum()
        # Matching is slow to emerge from the flow's error alone. Its term fades with that error, because features
        # that peak sharply interpolate badly.
        matching_weight = MATCHING_WEIGHT * log_errors.detach().mean().exp().clamp(max=1)
        loss = loss + matching_weight * _compute_matching_loss(costs, true_flow - initial_flow, weight)
        if level >= FIRST_STRAIN_LEVEL:
            axial_weight, lateral_weight = STRAIN_WEIGHTS
            loss = loss + axial_weight * _compute_strain_loss(errors[:, AXIAL], weight, AXIAL_DIM)
            loss = loss + lateral_weight * _compute_strain_loss(errors[:, LATERAL], weight, LATERAL_DIM)
        losses.append(LEVEL_WEIGHTS[level] * loss)
    return torch.stack(losses).sum()

"""The loss of the hip network. A target that is NaN, or a mask that is unknown, contributes nothing."""

import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine.hip_dysplasia.network_interface import LANDMARK_STRIDE, MASK_NAMES, SCORE_NAMES
from sonokine_training.networks.hip import HipOutputs

HEAT_MAP_SIGMA_CELLS = 1.5
MASK_WEIGHTS = {
    "ilium": 3.0,
    "head": 2.0,
    "ischium": 0.3,
    "labrum": 0.5,
    "femur": 0.3,
}  # the metrics need the first two
SCORE_WEIGHTS = {"hip": 1.0, "standard_plane": 1.5}
DEFAULT_SCORE_WEIGHT = 0.4
PIXEL_LOSS_WEIGHT = 6  # of the mean cross-entropy against Dice's loss; few pixels are near an edge
DICE_SMOOTHING_PX = 20
HEAT_MAP_WEIGHT = 0.008  # of the cross-entropy summed over a map
LOCALISATION_WEIGHT = 0.25
SCORE_WEIGHT = 0.4
ORIENTATION_WEIGHT = 0.4
PLANE_OFFSET_WEIGHT = 2.5
PLANE_OFFSET_TRANSITION = 0.1  # in head radii; the loss is quadratic below this error


def create_heat_maps(landmarks_px: Tensor, shape: torch.Size) -> Tensor:
    """Return Gaussians of peak 1, shape (view, landmark, *shape), at x and y of shape (view, landmark, 2)."""
    positions = (landmarks_px.nan_to_num() - (LANDMARK_STRIDE - 1) / 2) / LANDMARK_STRIDE
    x_profile, y_profile = (
        torch.exp(
            -0.5 * ((torch.arange(size, device=positions.device) - position[..., None]) / HEAT_MAP_SIGMA_CELLS) ** 2
        )
        for position, size in zip(positions.unbind(-1), shape[::-1], strict=True)
    )
    return y_profile[..., :, None] * x_profile[..., None, :]


def compute_dice(probabilities: Tensor, masks: Tensor, smoothing_px: float) -> Tensor:
    """Return Dice's coefficient of each map, in the form that reaches 1 for equal area fractions."""
    overlap = (probabilities * masks).sum((-2, -1))
    total = torch.addcmul(masks * masks, probabilities, probabilities).sum((-2, -1))
    return (2 * overlap + smoothing_px) / (total + smoothing_px)


def _compute_mask_loss(logits: Tensor, masks: Tensor, has_masks: Tensor) -> Tensor:
    cross_entropy = F.binary_cross_entropy_with_logits(logits, masks, reduction="none").mean((-2, -1))
    loss = PIXEL_LOSS_WEIGHT * cross_entropy + 1 - compute_dice(logits.sigmoid(), masks, DICE_SMOOTHING_PX)
    return (loss * has_masks * loss.new_tensor([MASK_WEIGHTS[name] for name in MASK_NAMES])).sum(1).mean()


def _compute_landmark_loss(logits: Tensor, landmarks_px: Tensor) -> Tensor:
    """Cross-entropy for each cell calibrates the peak's height; over the whole map, it finds the position sooner."""
    heat_maps = create_heat_maps(landmarks_px, logits.shape[-2:]).flatten(2)
    logits = logits.flatten(2)
    cell_loss = F.binary_cross_entropy_with_logits(logits, heat_maps, reduction="none").sum(-1)
    map_loss = -(heat_maps * logits.log_softmax(-1)).sum(-1) / heat_maps.sum(-1).clamp(min=1)
    is_known = ~landmarks_px[..., 0].isnan()
    return ((HEAT_MAP_WEIGHT * cell_loss + LOCALISATION_WEIGHT * map_loss) * is_known).sum(1).mean()


def _compute_summary_loss(logits: HipOutputs, targets: dict[str, Tensor]) -> Tensor:
    scores, orientation, plane_offset = (targets[name] for name in ("scores", "orientation", "plane_offset"))
    score_weights = scores.new_tensor([SCORE_WEIGHTS.get(name, DEFAULT_SCORE_WEIGHT) for name in SCORE_NAMES])
    score_loss = F.binary_cross_entropy_with_logits(logits.scores, scores.nan_to_num(), reduction="none")
    orientation_loss = F.cross_entropy(logits.orientation, orientation.nan_to_num().long(), reduction="none")
    offset_loss = F.smooth_l1_loss(
        logits.plane_offset, plane_offset.nan_to_num(), reduction="none", beta=PLANE_OFFSET_TRANSITION
    )
    loss = SCORE_WEIGHT * (score_loss * score_weights * ~scores.isnan()).sum(1)
    loss = loss + ORIENTATION_WEIGHT * orientation_loss * ~orientation.isnan()
    return (loss + PLANE_OFFSET_WEIGHT * offset_loss * ~plane_offset.isnan()).mean()


def compute_hip_loss(logits: HipOutputs, targets: dict[str, Tensor]) -> Tensor:
    """Return the mean loss over a batch, given the result of `compute_logits` and that of `create_views`."""
    mask_loss = _compute_mask_loss(logits.masks, targets["masks"], targets["has_masks"])
    landmark_loss = _compute_landmark_loss(logits.landmarks, targets["landmarks_px"])
    return mask_loss + landmark_loss + _compute_summary_loss(logits, targets)

"""The figures of a hip model's card, measured on augmented views of stills that training never used."""

import numpy as np
import torch
from torch import Tensor

from sonokine.hip_dysplasia.network_interface import MASK_NAMES, SCORE_NAMES
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.hip.augmentation import create_views
from sonokine_training.hip.loss import compute_dice
from sonokine_training.hip.samples import LabelledStill
from sonokine_training.networks.hip import HipNetwork, HipOutputs
from sonokine_training.parameters import VALIDATION_SEED

VIEW_SIDE_PX = 128
BATCH_SIZE = 32
MEASURED_MASKS = ("ilium", "head", "labrum")
MEASURED_SCORES = ("hip", "standard_plane")


def _measure_views(outputs: HipOutputs, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the values of each figure, for the views whose target is known."""
    values = {}
    dice = compute_dice((outputs.masks > 0.5).float(), (targets["masks"] > 0.5).float(), smoothing_px=0)
    is_present = (targets["has_masks"] > 0) & (targets["masks"].amax((-2, -1)) > 0.5)
    for name in MEASURED_MASKS:
        index = MASK_NAMES.index(name)
        values[f"{name}_dice"] = dice[:, index][is_present[:, index]]
    is_correct = (outputs.scores > 0.5) == (targets["scores"] > 0.5)
    for name in MEASURED_SCORES:
        index = SCORE_NAMES.index(name)
        values[f"{name}_accuracy_pct"] = 100.0 * is_correct[:, index][~targets["scores"][:, index].isnan()]
    orientation = targets["orientation"]
    values["orientation_accuracy_pct"] = 100.0 * (outputs.orientation.argmax(1) == orientation)[~orientation.isnan()]
    offset_error = (outputs.plane_offset - targets["plane_offset"]).abs()
    values["plane_offset_error_radii"] = offset_error[~offset_error.isnan()]
    return values


@torch.no_grad()
def compute_validation_metrics(network: HipNetwork, stills: list[LabelledStill], prefix: str) -> dict[str, float]:
    """Return the mean of each figure that `stills` have labels for, with `prefix` before its name."""
    rng = np.random.default_rng(VALIDATION_SEED)
    device = next(network.parameters()).device
    batches = []
    for start in range(0, len(stills), BATCH_SIZE):
        targets = to_tensors(create_views(rng, stills[start : start + BATCH_SIZE], VIEW_SIDE_PX), device)
        batches.append(_measure_views(network(targets["image"]), targets))
    values = {name: torch.cat([batch[name] for batch in batches]) for name in batches[0]}
    return {prefix + name: round(value.mean().item(), 3) for name, value in values.items() if len(value)}

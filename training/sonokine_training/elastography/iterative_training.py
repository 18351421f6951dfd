"""Supervised training of the default strain network, with a loss on each of its two passes."""

from torch import Tensor

from sonokine_training.elastography.loss import (
    compute_contrast_loss,
    compute_first_pass_loss,
    compute_leakage_loss,
    compute_loss_weights,
    compute_shear_loss,
    compute_supervised_loss,
    compute_uncertainty_loss,
)
from sonokine_training.elastography.samples import INPUT_NAMES, Sample
from sonokine_training.networks.strain.network import StrainNetwork

TYPICAL_POINT_COUNT = 12_000  # of one sample's fields
FIRST_PASS_WEIGHT = 0.6
UNCERTAINTY_WEIGHT = 0.1


def compute_iterative_loss(network: StrainNetwork, batch: Sample) -> Tensor:
    """Return the weighted sum of the passes' losses. The network detaches the second pass from the first.

    Args:
        network: The network to train.
        batch: Float32 tensors on the network's device. Without "weights", these follow from "valid" and "truth".
    """
    truth = batch["truth"]
    label = batch.get("label", truth)
    weights = batch["weights"] if "weights" in batch else compute_loss_weights(batch["valid"], truth)
    first_fields, estimate, _ = network.run_passes(*(batch[name] for name in INPUT_NAMES))
    first_pass_loss = compute_first_pass_loss(first_fields, label, weights)
    loss = FIRST_PASS_WEIGHT * first_pass_loss + compute_supervised_loss(estimate.fine_fields, label, weights)
    loss = loss + compute_contrast_loss(estimate.fine_fields, truth, weights)
    loss = loss + compute_leakage_loss(estimate.fine_fields, truth, weights)
    loss = loss + compute_shear_loss(estimate.fine_fields, truth, weights)
    loss = loss + UNCERTAINTY_WEIGHT * compute_uncertainty_loss(estimate, truth, weights)
    size_weight: float = (weights[0].numel() / TYPICAL_POINT_COUNT) ** 0.5  # a small frame's gradient is mostly noise
    return size_weight * loss

"""A strain network's errors on held-out simulated pairs."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine.core.arrays import Array
from sonokine.elastography.channels import AXIAL_STRAIN
from sonokine_training.elastography.loss import compute_field_errors, compute_loss_weights
from sonokine_training.elastography.samples import get_scene_kind, simulate_sample
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.networks.strain.network import StrainNetwork
from sonokine_training.parameters import VALIDATION_SEED
from sonokine_training.simulation.scene_kinds import SceneKind

# The names of the metrics in model cards.
AXIAL_STRAIN_ERROR = "axial_strain_error_pct"
LATERAL_STRAIN_ERROR = "lateral_strain_error_pct_of_axial_strain"
OVERALL_ERROR = "axial_strain_error_geometric_mean_pct"
METRIC_NAMES = (
    "axial_displacement_error_pct_of_period",
    "lateral_displacement_error_pct_of_speckle",
    AXIAL_STRAIN_ERROR,
    LATERAL_STRAIN_ERROR,
    "error_in_most_confident_half_over_least_confident_tenth",
)

MIN_OVERLAP_WEIGHT = 0.9  # Loss weights exceed this only where the tissue is in both frames.
CACHED_SAMPLE_COUNT = 48


@lru_cache(maxsize=CACHED_SAMPLE_COUNT)
def simulate_validation_sample(index: int, kind: SceneKind | None = None) -> dict[str, Array]:
    """Return a simulated pair that no training run draws. It is cached, so callers must not modify it."""
    return simulate_sample(VALIDATION_SEED, index, kind)


def summarize_errors(metric_names: tuple[str, ...], errors_by_pair: list[list[float]]) -> dict[str, float]:
    """Return each metric's median over the pairs, and OVERALL_ERROR, which is steadier for comparing weights.

    Args:
        metric_names: The name of each column, AXIAL_STRAIN_ERROR among them.
        errors_by_pair: One row for each pair.
    """
    metrics = dict(zip(metric_names, np.median(errors_by_pair, axis=0), strict=True))
    axial_strain_errors = np.array(errors_by_pair)[:, metric_names.index(AXIAL_STRAIN_ERROR)]
    metrics[OVERALL_ERROR] = np.exp(np.log(axial_strain_errors).mean())
    return {"unseen_pairs": len(errors_by_pair)} | {name: round(float(value), 3) for name, value in metrics.items()}


def compute_confidence_error_ratio(errors: Tensor, uncertainties: Tensor) -> float:
    """Return the mean error in the most confident half of the points, over that in the least confident tenth.

    It is 1 if `uncertainties` says nothing about `errors`, and lower is better. Both have the shape (point,).
    """
    sorted_errors = errors[uncertainties.argsort()]
    most_confident_half = sorted_errors[: len(errors) // 2]
    least_confident_tenth = sorted_errors[-len(errors) // 10 :]
    return (most_confident_half.mean() / least_confident_tenth.mean()).item()


def summarize_errors_by_kind(errors_by_pair: list[list[float]]) -> dict[str, float]:
    """Return the geometric mean of each strain's error for each kind of scene, from rows of METRIC_NAMES by index."""
    kinds = np.array([get_scene_kind(index) for index in range(len(errors_by_pair))])
    metrics = {}
    for kind in dict.fromkeys(kinds):
        mean_errors = np.exp(np.log(errors_by_pair)[kinds == kind].mean(0))
        for name in (AXIAL_STRAIN_ERROR, LATERAL_STRAIN_ERROR):
            metrics[f"{kind}_{name}"] = round(float(mean_errors[METRIC_NAMES.index(name)]), 3)
    return metrics


def _compute_pair_errors(network: StrainNetwork, sample: dict[str, Array], device: torch.device) -> list[float]:
    """Return the values of METRIC_NAMES for one pair."""
    inputs = to_tensors(sample, device)
    truth = inputs.pop("truth")
    fields, log_error, *_ = network(**inputs)
    overlap_mask = compute_loss_weights(inputs["valid"], truth) > MIN_OVERLAP_WEIGHT
    field_errors_pct = 100 * compute_field_errors(fields, truth, overlap_mask.float())
    strain_errors = (fields - truth)[:, AXIAL_STRAIN, None].abs()
    uncertainties = F.interpolate(log_error, scale_factor=2.0, mode="bilinear")
    error_ratio = compute_confidence_error_ratio(strain_errors[overlap_mask], uncertainties[overlap_mask])
    return [*field_errors_pct.flatten().tolist(), error_ratio]


@torch.no_grad()
def validate_strain_network(network: StrainNetwork, pair_count: int, device: torch.device) -> dict[str, float]:
    """Return the model card's metrics on `pair_count` pairs, measured where the tissue is in both frames."""
    samples = map(simulate_validation_sample, range(pair_count))
    errors_by_pair = [_compute_pair_errors(network, sample, device) for sample in samples]
    return summarize_errors(METRIC_NAMES, errors_by_pair) | summarize_errors_by_kind(errors_by_pair)

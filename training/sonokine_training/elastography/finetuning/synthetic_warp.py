"""Label unlabelled RF by warping one frame of a real pair with a known, simulated compression.

The pair keeps its scanner's speckle, noise and artefacts. Its real motion is known only from the network's estimate,
which contains the errors that fine-tuning should remove. That estimate is therefore smoothed, and the label has a low
weight where the estimated strain varies quickly.

Fields have the shape (1, field, row, column), with half as many rows as the frames. Displacement is in grid steps.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine.elastography.channels import (
    AXIAL_DISPLACEMENT,
    AXIAL_STRAIN,
    DISPLACEMENTS,
    LATERAL_DISPLACEMENT,
    LATERAL_STRAIN,
    STRAINS,
)
from sonokine.elastography.motion import ROWS_PER_POINT
from sonokine.elastography.network_inputs import STRAIN_FLOOR
from sonokine_training.elastography.loss import compute_loss_weights
from sonokine_training.elastography.samples import Sample
from sonokine_training.networks.layers import (
    box_filter,
    compute_derivative,
    compute_frame_mean,
    compute_weighted_mean,
    pad_linearly,
    upsample_bilinear,
    warp_image,
)
from sonokine_training.networks.strain.baseband import warp_baseband
from sonokine_training.simulation.sampling import sample_log_uniform, sample_sign

ROW_AXIS = 2
COLUMN_AXIS = 3

SMOOTHING_POINTS = 8  # The side of the blocks that are averaged, before a further 3×3 blur.
SYNTHETIC_OVER_REAL_STRAIN_RANGE = (0.7, 6.0)
# A warp stretches the pulse too, so it lacks the decorrelation of a large real compression.
MAX_SYNTHETIC_STRAIN = 0.03
# At these weights, the axial strain of a compression is its largest component.
LATERAL_STRAIN_WEIGHT = 0.5
SHEAR_WEIGHT = 0.25
MIN_VALID_FRACTION = 0.99
VARIATION_WINDOW = (9, 9)
HALF_WEIGHT_VARIATION = 0.1  # The strain change over SMOOTHING_POINTS, relative to the mean, that halves the weight.


def _smooth_fields(fields: Tensor) -> Tensor:
    """Low-pass filter `fields`, preserving a linear trend up to the borders."""
    block_means = F.avg_pool2d(fields, SMOOTHING_POINTS)
    blurred = F.avg_pool2d(pad_linearly(pad_linearly(block_means, ROW_AXIS), COLUMN_AXIS), 3, stride=1)
    return upsample_bilinear(blurred, (SMOOTHING_POINTS, SMOOTHING_POINTS))


def _rescale_fields(fields: Tensor, shape: torch.Size, mean_strain: float) -> Tensor:
    """Resize `fields` to `shape`, remove their mean displacement, and scale them to a mean |axial strain|.

    A negative `mean_strain` reverses the motion. A motion that is mostly lateral, or mostly shear, is scaled by that
    component instead, because its axial strain may be zero.
    """
    resized = F.interpolate(fields, shape, mode="bilinear", align_corners=True)
    zoom_factors = [(new - 1) / (old - 1) for new, old in zip(shape, fields.shape[ROW_AXIS:], strict=True)]
    # Displacement scales with the grid, and strain does not.
    resized = resized * resized.new_tensor([*zoom_factors, 1, 1]).view(1, -1, 1, 1)
    displacement = resized[:, DISPLACEMENTS]
    centred = torch.cat([displacement - compute_frame_mean(displacement), resized[:, STRAINS]], dim=1)
    axial_shear = compute_derivative(resized[:, AXIAL_DISPLACEMENT, None], COLUMN_AXIS)
    magnitudes = torch.stack(
        [
            resized[:, AXIAL_STRAIN].abs().mean(),
            LATERAL_STRAIN_WEIGHT * resized[:, LATERAL_STRAIN].abs().mean(),
            SHEAR_WEIGHT * axial_shear.abs().mean(),
        ]
    )
    return centred * mean_strain / magnitudes.max().clamp(min=STRAIN_FLOOR)


def _sample_synthetic_strain(real_fields: Tensor, valid: Tensor, rng: np.random.Generator) -> float:
    """Draw a signed mean strain, in proportion to the real motion's."""
    weights = compute_loss_weights(valid, real_fields)
    real_strain = float(compute_weighted_mean(real_fields[:, AXIAL_STRAIN, None].abs(), weights))
    magnitude = real_strain * sample_log_uniform(rng, *SYNTHETIC_OVER_REAL_STRAIN_RANGE)
    return sample_sign(rng) * min(magnitude, max(MAX_SYNTHETIC_STRAIN, real_strain))


def _resample_at_displaced_points(values: Tensor, fields: Tensor) -> Tensor:
    """Return `values`, which are on the fields' grid, at the positions to which `fields` moves each point."""
    axial_points = fields[:, AXIAL_DISPLACEMENT, None] / ROWS_PER_POINT
    return warp_image(values, axial_points, fields[:, LATERAL_DISPLACEMENT, None], "border")


def _compose_fields(first: Tensor, second: Tensor) -> Tensor:
    """Return the fields of the motion `first` followed by `second`."""
    displaced_second = _resample_at_displaced_points(second, first)
    composed = first + displaced_second
    composed[:, STRAINS] += first[:, STRAINS] * displaced_second[:, STRAINS]  # Stretch ratios multiply.
    return composed


def _compute_label_uncertainty(real_fields: Tensor, synthetic_fields: Tensor, truth: Tensor) -> Tensor:
    """Return the local variation of the real axial strain, in units of HALF_WEIGHT_VARIATION."""
    real_strain = real_fields[:, AXIAL_STRAIN, None]
    variation = (
        torch.hypot(compute_derivative(real_strain, ROW_AXIS), compute_derivative(real_strain, COLUMN_AXIS))
        * SMOOTHING_POINTS
    )
    local_variation = _resample_at_displaced_points(box_filter(variation, VARIATION_WINDOW), synthetic_fields)
    return local_variation / (HALF_WEIGHT_VARIATION * truth[:, AXIAL_STRAIN].abs().mean())


def apply_synthetic_warp(
    forward: Sample, backward: Sample, simulated: Sample, rng: np.random.Generator
) -> tuple[Sample, Tensor]:
    """Warp the first frame of a real pair, so that its motion is a synthetic compression and then the real motion.

    Args:
        forward: A window of the pair, whose "truth" is the network's estimate.
        backward: The same window in the other direction. Its "target" is the first frame, in the form that warps.
        simulated: A simulated pair, whose "truth" gives the shape of the compression.
        rng: Draws the size and the sign of the compression.

    Returns:
        The labelled sample, and the weight of each label with shape (1, 1, row, column).
    """
    real_fields = _smooth_fields(forward["truth"])
    mean_strain = _sample_synthetic_strain(real_fields, forward["valid"], rng)
    synthetic_fields = _rescale_fields(simulated["truth"], real_fields.shape[ROW_AXIS:], mean_strain)
    truth = _compose_fields(synthetic_fields, real_fields)

    dense_displacement = upsample_bilinear(synthetic_fields[:, DISPLACEMENTS], (ROWS_PER_POINT, 1))
    dense_axial, dense_lateral = dense_displacement.split(1, dim=1)
    valid = (warp_image(forward["valid"], dense_axial, dense_lateral) > MIN_VALID_FRACTION).float()
    # Adding only the change in displacement keeps the coarse search's real error in the initial estimate.
    start_offset = F.avg_pool2d(truth[:, DISPLACEMENTS] - real_fields[:, DISPLACEMENTS], 2)
    sample = forward | {
        "reference": warp_baseband(backward["target"], dense_displacement),
        "valid": valid,
        "start": forward["start"] + start_offset,
        "truth": truth,
    }
    uncertainty = _compute_label_uncertainty(real_fields, synthetic_fields, truth)
    return sample, compute_loss_weights(valid, truth) / (1 + uncertainty**2)

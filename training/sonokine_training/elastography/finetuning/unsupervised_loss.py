"""The unsupervised loss of Tehrani et al. Equation numbers are their paper's.

Displacement has the shape (2, row, column): axial in samples, then lateral in lines. `spacing` is the number of
samples between rows and of lines between columns, so that the derivatives are the paper's on any grid.
"""

from torch import Tensor
from torch.nn import functional as F

type Spacing = tuple[float, float]

AXIAL_AXIS = 0
LATERAL_AXIS = 1

SMOOTHNESS_WEIGHT = 0.03  # λ
CONSISTENCY_WEIGHT = 0.05  # γ
LATERAL_DERIVATIVE_WEIGHT = 0.1  # β
LATERAL_DISPLACEMENT_WEIGHT = 0.5
SECOND_ORDER_WEIGHT = 5
CHARBONNIER_EXPONENT = 0.2  # α
EPSILON = 1e-6  # ε
DATA_WINDOW_SIDE = 3


def _compute_charbonnier_penalty(values: Tensor) -> Tensor:
    """Equation 2, as a mean, so that the weights hold at any frame size."""
    return ((values**2 + EPSILON) ** CHARBONNIER_EXPONENT).mean()


def _compute_derivative(field: Tensor, axis: int, spacing: Spacing) -> Tensor:
    return field.diff(dim=axis) / spacing[axis]


def _penalize_derivative(field: Tensor, axis: int, spacing: Spacing) -> Tensor:
    return _compute_charbonnier_penalty(_compute_derivative(field, axis, spacing))


def compute_data_loss(reference: Tensor, warped: Tensor, overlap_mask: Tensor) -> Tensor:
    """Equation 1: the mean over windows of each window's root-mean-square difference.

    Args:
        reference: The first frame, shape (channel, row, column).
        warped: The second frame, warped onto the first.
        overlap_mask: 1 where both are valid, shape (1, row, column). A window counts only if all of it is.
    """
    window_mask = -F.max_pool2d(-overlap_mask, DATA_WINDOW_SIDE, stride=1)
    mean_squares = F.avg_pool2d((reference - warped) ** 2, DATA_WINDOW_SIDE, stride=1)
    penalty = (mean_squares + EPSILON).sqrt().mean(0)
    return (penalty * window_mask).sum() / (window_mask.sum() + 1e-6)


def compute_smoothness_loss(displacement: Tensor, spacing: Spacing = (1, 1), mixed_derivatives: bool = True) -> Tensor:
    """Equation 5: penalties on the first and second derivatives. Without `mixed_derivatives`, λ32 and λ41 are 0."""
    axial, lateral = displacement
    axial_strain = _compute_derivative(axial, AXIAL_AXIS, spacing)
    axial_shear = _compute_derivative(axial, LATERAL_AXIS, spacing)
    lateral_shear = _compute_derivative(lateral, AXIAL_AXIS, spacing)
    lateral_strain = _compute_derivative(lateral, LATERAL_AXIS, spacing)
    lateral_strain_weight = LATERAL_DISPLACEMENT_WEIGHT * LATERAL_DERIVATIVE_WEIGHT

    first_order = (
        _compute_charbonnier_penalty(axial_strain - axial_strain.mean())
        + LATERAL_DERIVATIVE_WEIGHT * _compute_charbonnier_penalty(axial_shear)
        + LATERAL_DISPLACEMENT_WEIGHT * _compute_charbonnier_penalty(lateral_shear)
        + lateral_strain_weight * _compute_charbonnier_penalty(lateral_strain)
    )
    second_order = _penalize_derivative(axial_strain, AXIAL_AXIS, spacing)
    second_order += lateral_strain_weight * _penalize_derivative(lateral_strain, LATERAL_AXIS, spacing)
    if mixed_derivatives:
        second_order += LATERAL_DERIVATIVE_WEIGHT * _penalize_derivative(axial_strain, LATERAL_AXIS, spacing)
        second_order += LATERAL_DISPLACEMENT_WEIGHT * _penalize_derivative(lateral_shear, LATERAL_AXIS, spacing)
    return first_order + SECOND_ORDER_WEIGHT * second_order


def compute_consistency_loss(forward: Tensor, backward: Tensor, spacing: Spacing = (1, 1)) -> Tensor:
    """Equation 9: the `forward` and the `backward` displacement must have opposite strains."""
    axial_sum, lateral_sum = forward + backward
    axial_penalty = _penalize_derivative(axial_sum, AXIAL_AXIS, spacing)
    lateral_penalty = _penalize_derivative(lateral_sum, LATERAL_AXIS, spacing)
    return axial_penalty + LATERAL_DISPLACEMENT_WEIGHT * LATERAL_DERIVATIVE_WEIGHT * lateral_penalty


def compute_unsupervised_loss(data_loss: Tensor, displacements: Tensor, spacing: Spacing = (1, 1)) -> Tensor:
    """Equation 10: the total loss.

    Args:
        data_loss: A result of `compute_data_loss`.
        displacements: Forward and backward, shape (2, 2, row, column). With the forward direction alone, the result
            is the paper's one-way baseline, which has no mixed derivatives and no consistency term.
        spacing: The samples between rows, and the lines between columns.
    """
    is_bidirectional = len(displacements) == 2
    smoothness_loss = compute_smoothness_loss(displacements[0], spacing, mixed_derivatives=is_bidirectional)
    loss = data_loss + SMOOTHNESS_WEIGHT * smoothness_loss
    if not is_bidirectional:
        return loss
    return loss + CONSISTENCY_WEIGHT * compute_consistency_loss(displacements[0], displacements[1], spacing)

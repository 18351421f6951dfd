"""OVERWIND (Mirzaei, Asif and Rivaz, 2019): windowed matching under total variation, by reweighted least squares.

Displacement has the shape (component, sample, line). Components and axes are both ordered axial, lateral.
"""

import cv2
import numpy as np
from scipy import fft, ndimage, sparse
from scipy.sparse.linalg import LinearOperator, cg

from sonokine.core.arrays import Array, Float32, make_index_grid
from sonokine.elastography.channels import RF
from sonokine.elastography.demodulation import standardize_rf
from sonokine.elastography.estimators.mpwc import compute_rf_channels
from sonokine_training.elastography.baselines.dynamic_programming import estimate_initial_displacement

type EdgeWeights = tuple[Array, Array]  # for the differences between axial neighbours, and between lateral ones

ITERATION_COUNT = 4
MATCHING_WINDOW = (3, 5)  # lines, samples
SPLINE_ORDER = 5
DERIVATIVE_KERNEL = np.array([-1, 9, -45, 0, 45, -9, 1], np.float32) / 60  # sixth-order central difference

REGULARIZATION_WEIGHT = 600.0  # relative to the mean squared axial gradient of the RF
# Indexed [component][axis]: a difference's relative weight, and the size at which its cost becomes linear.
RELATIVE_WEIGHTS = ((1.0, 0.03), (1.0, 0.3))
LINEAR_COST_THRESHOLDS = ((1e-3, 5e-3), (1e-3, 1e-3))

SOLVER_TOLERANCE = 0.01
SOLVER_MAX_ITERATIONS = 25


def _linearize_data_term(
    reference: Array, target_spline: Array, displacement: Array
) -> tuple[list[list[Array]], Array]:
    """Return the windowed normal equations of the data term, for an update to `displacement`.

    Returns:
        The structure tensor as 2×2 images, and the right-hand side with the shape of `displacement`.
    """
    sample_count, line_count = reference.shape
    y, x = make_index_grid(reference)
    axial_displacement, lateral_displacement = displacement
    source_y = y + axial_displacement
    source_x = x + lateral_displacement
    warped = ndimage.map_coordinates(
        target_spline, np.stack([source_y, source_x]), order=SPLINE_ORDER, mode="mirror", prefilter=False
    )
    is_inside = (source_y >= 1) & (source_y <= sample_count - 2) & (source_x >= 1) & (source_x <= line_count - 2)
    mean_image = (reference + warped) / 2
    gradients = [ndimage.correlate1d(mean_image, DERIVATIVE_KERNEL, axis) * is_inside for axis in range(2)]
    axial_gradient, lateral_gradient = gradients

    axial_term = cv2.blur(axial_gradient * axial_gradient, MATCHING_WINDOW)
    cross_term = cv2.blur(axial_gradient * lateral_gradient, MATCHING_WINDOW)
    lateral_term = cv2.blur(lateral_gradient * lateral_gradient, MATCHING_WINDOW)
    right_hand_side = np.stack([cv2.blur(gradient * (reference - warped), MATCHING_WINDOW) for gradient in gradients])
    return [[axial_term, cross_term], [cross_term, lateral_term]], right_hand_side


def _linearize_regularizer(field: Array, component: int, axis: int, weight: float) -> tuple[Array, Array]:
    """Return the reweighted least-squares weights of `field`'s differences along `axis`, and the negative gradient."""
    differences = np.diff(field, axis=axis)
    if component == axis:
        differences -= np.median(differences)  # Penalising the mean strain would bias it towards zero.
    relative_size = differences / LINEAR_COST_THRESHOLDS[component][axis]
    edge_weights = weight * RELATIVE_WEIGHTS[component][axis] / np.hypot(1, relative_size)
    return edge_weights, np.diff(edge_weights * differences, axis=axis, prepend=0, append=0)


def _build_laplacian(edge_weights: EdgeWeights, frame_shape: tuple[int, ...]) -> sparse.dia_array:
    """Return DᵀWD, where D takes the differences between neighbours and W holds `edge_weights`."""
    _, line_count = frame_shape
    axial = np.zeros(frame_shape, np.float32)
    lateral = np.zeros(frame_shape, np.float32)
    axial[:-1], lateral[:, :-1] = edge_weights
    axial_weights = axial.ravel()
    lateral_weights = lateral.ravel()
    diagonal = axial_weights + np.roll(axial_weights, line_count) + lateral_weights + np.roll(lateral_weights, 1)
    axial_coupling = -axial_weights[:-line_count]
    lateral_coupling = -lateral_weights[:-1]
    return sparse.diags_array(
        [diagonal, axial_coupling, axial_coupling, lateral_coupling, lateral_coupling],
        offsets=[0, line_count, -line_count, 1, -1],
    )


def _build_preconditioner(structure_tensor: list[list[Array]], edge_weights: list[EdgeWeights]) -> LinearOperator:
    """Return the inverse of the system with its coefficients averaged, which is diagonal in the cosine basis."""
    frame_shape = structure_tensor[0][0].shape
    axial_eigenvalues, lateral_eigenvalues = np.meshgrid(
        *(2 - 2 * np.cos(np.pi * np.arange(length, dtype=np.float32) / length) for length in frame_shape), indexing="ij"
    )
    component_eigenvalues = []
    for component, (axial_weights, lateral_weights) in enumerate(edge_weights):
        smoothness = axial_weights.mean() * axial_eigenvalues + lateral_weights.mean() * lateral_eigenvalues
        component_eigenvalues.append(structure_tensor[component][component].mean() + smoothness)
    eigenvalues = np.stack(component_eigenvalues) + 1e-9

    def apply_inverse(residual: Array) -> Array:
        spectrum = fft.dctn(residual.reshape(eigenvalues.shape), axes=(1, 2))
        return fft.idctn(spectrum / eigenvalues, axes=(1, 2)).ravel()

    return LinearOperator((eigenvalues.size, eigenvalues.size), apply_inverse, dtype=np.float32)


def _solve_update(
    structure_tensor: list[list[Array]], edge_weights: list[EdgeWeights], right_hand_side: Array
) -> Array:
    """Solve the normal equations by preconditioned conjugate gradients."""
    blocks = [[sparse.diags_array(term.ravel()) for term in row] for row in structure_tensor]
    for component, weights in enumerate(edge_weights):
        blocks[component][component] += _build_laplacian(weights, right_hand_side.shape[1:])
    update, _ = cg(
        sparse.block_array(blocks, format="csr"),
        right_hand_side.ravel(),
        M=_build_preconditioner(structure_tensor, edge_weights),
        rtol=SOLVER_TOLERANCE,
        maxiter=SOLVER_MAX_ITERATIONS,
    )
    return update.reshape(right_hand_side.shape)


def estimate_overwind_displacement(
    pre: Array,
    post: Array,
    initial_displacement: Array | None = None,
    regularization_weight: float = REGULARIZATION_WEIGHT,
) -> Float32:
    """Estimate the displacement from `pre` to `post` with sub-sample precision.

    Args:
        pre: RF before compression, shape (sample, line).
        post: RF after compression, of the same shape.
        initial_displacement: The estimate to refine. By default it comes from dynamic programming.
        regularization_weight: The weight of total variation against the data term.

    Returns:
        Axial displacement in samples and lateral displacement in lines, shape (2, sample, line).
    """
    pre = standardize_rf(pre)
    post = standardize_rf(post)
    if initial_displacement is None:
        initial_displacement = estimate_initial_displacement(pre, post)
    displacement = np.array(initial_displacement, np.float32)
    reference = compute_rf_channels(pre)[RF]
    target_spline = ndimage.spline_filter(compute_rf_channels(post)[RF], SPLINE_ORDER, np.float32, mode="mirror")
    for _ in range(ITERATION_COUNT):
        structure_tensor, right_hand_side = _linearize_data_term(reference, target_spline, displacement)
        weight = regularization_weight * float(structure_tensor[0][0].mean())
        edge_weights = []
        for component, field in enumerate(displacement):
            axial_weights, axial_descent = _linearize_regularizer(field, component, 0, weight)
            lateral_weights, lateral_descent = _linearize_regularizer(field, component, 1, weight)
            edge_weights.append((axial_weights, lateral_weights))
            right_hand_side[component] += axial_descent
            right_hand_side[component] += lateral_descent
        displacement += _solve_update(structure_tensor, edge_weights, right_hand_side)
    return displacement

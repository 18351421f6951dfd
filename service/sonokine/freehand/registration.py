"""Estimate the motion within the image plane from each frame to the next.

Points are (x, y) from the image centre, in image widths and image depths. A motion has five components, and maps a
point of one frame to the point of the next frame that shows the same tissue.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.parallel import parallel_map
from sonokine.freehand.filter_bank import GRADIENT_TAPS, MEDIUM_BANDPASS, MEDIUM_LATERAL, FilterResponses
from sonokine.freehand.kernels import IDENTITY_TAPS, OPENCV_KERNELS, Kernels, Tensor

# The columns of an array of motions.
LATERAL_SHIFT = 0  # image widths
AXIAL_SHIFT = 1  # image depths
ROLL = 2  # radians
AXIAL_STRAIN = 3
SHEAR = 4
MOTION_COMPONENT_COUNT = 5
SHIFT = slice(LATERAL_SHIFT, ROLL)
RIGID_MOTION = slice(LATERAL_SHIFT, AXIAL_STRAIN)

STEPS_PER_CHUNK = 32
# Tissue layers drift axially as the plane moves through them. Speckle does not, and it dominates the lateral filter.
BANDPASS_WEIGHT = 0.2
SEARCH_RADIUS = 10  # pixels at half the working size: an eighth of the image
SHIFT_PENALTY = 0.06  # correlation, per square root of the shift in pixels
ITERATION_COUNT = 2
CONVERGENCE_RATIO_RANGE = (-0.4, 0.8)  # of an update to the one before; it is negative where they overshoot
MAX_UPDATE = 0.02  # of any component, in one iteration
UPDATE_FLOOR = 1e-5  # smaller updates are not extrapolated
DAMPING = 1e-3
SHEAR_DAMPING_FACTOR = 1.3  # where shear and roll fit equally well, this favours roll

# A moment is an image's sum, weighted by xⁱyʲ, and has the index i + POWER_COUNT × j. The derivatives of a pixel with
# respect to an affine matrix are its gradients times x, y and 1, so the normal equations consist of moments.
POWER_COUNT = 3
AFFINE_MOMENTS = np.array([1, POWER_COUNT, 0])


def register_frames(responses: FilterResponses) -> Array:
    """Return the motion of the image at each step, shape (step, 5)."""
    basis = OPENCV_KERNELS.convert_constant(build_motion_basis(responses.size_mm))

    def register_chunk(start: int) -> Array:
        chunk = slice(start, start + STEPS_PER_CHUNK + 1)
        return estimate_image_motion([images[chunk] for images in responses.filtered], basis, OPENCV_KERNELS)

    step_count = len(responses.appearance) - 1
    return np.concatenate(parallel_map(register_chunk, range(0, step_count, STEPS_PER_CHUNK)), dtype=float)


def build_motion_basis(size_mm: tuple[float, float]) -> Array:
    """Return the derivative of a step's affine matrix with respect to each motion component, shape (5, 3, 3).

    Args:
        size_mm: The depth and width of the image.
    """
    depth_mm, width_mm = size_mm
    basis = np.zeros((MOTION_COMPONENT_COUNT, 3, 3))
    basis[LATERAL_SHIFT, 0, 2] = 1
    basis[AXIAL_SHIFT, 1, 2] = 1
    basis[ROLL, 0, 1] = -depth_mm / width_mm
    basis[ROLL, 1, 0] = width_mm / depth_mm
    basis[AXIAL_STRAIN, 1, 1] = 1
    basis[SHEAR, 0, 1] = 1
    return basis


def accumulate_motion(motion: Array, size_mm: tuple[float, float]) -> Array:
    """Return the matrices that map a point of the first frame into each frame, shape (step + 1, 3, 3).

    Args:
        motion: Shape (step, 5).
        size_mm: The depth and width of the image.
    """
    return compose_motion(motion, build_motion_basis(size_mm), OPENCV_KERNELS)


def compose_motion(motion: Tensor, basis: Tensor, kernels: Kernels) -> Tensor:
    """Return the result of `accumulate_motion`, by a parallel prefix product. `basis` is from `build_motion_basis`."""
    identity = kernels.convert_constant(np.eye(3)[None])
    transforms = kernels.concatenate_tensors([identity, _build_matrices(motion, basis, kernels)], axis=0)
    for level in range(int(motion.shape[0]).bit_length()):
        span = 2**level
        transforms = kernels.concatenate_tensors([transforms[:span], transforms[span:] @ transforms[:-span]], axis=0)
    return transforms


def warp_frames(images: Array, frame_indices: Array, transforms: Array, row_stride: int = 1) -> Float32:
    """Resample the selected frames by affine transforms.

    Args:
        images: Square frames, float32, shape (frame, side, side).
        frame_indices: The frames to resample, shape (selected,).
        transforms: For each selected frame, the map from an output point to the point to sample, shape
            (selected, 3, 3).
        row_stride: The spacing of the rows that are returned.

    Returns:
        Shape (selected, side / row_stride, side); 0 where the sampled point is outside the frame.
    """
    return OPENCV_KERNELS.warp_images([images[index] for index in frame_indices.tolist()], transforms, row_stride)


def estimate_image_motion(filtered: Sequence[Tensor], basis: Tensor, kernels: Kernels) -> Tensor:
    """Find each whole-pixel shift, then refine all five components by Gauss-Newton (Lucas-Kanade) iteration.

    Args:
        filtered: Each filter's response to two or more consecutive frames, shape (frame, side, side).
        basis: The result of `build_motion_basis`.
        kernels: The implementation of the primitives.

    Returns:
        Shape (step, 5).
    """
    images = filtered[MEDIUM_LATERAL] + BANDPASS_WEIGHT * filtered[MEDIUM_BANDPASS]
    step_count = int(images.shape[0]) - 1
    motion = _find_integer_shifts(images, kernels)

    taps = tuple(int(images.shape[1]) / 2 * tap for tap in GRADIENT_TAPS)
    gradients = [kernels.filter_images(images[:-1], *pair) for pair in ((IDENTITY_TAPS, taps), (taps, IDENTITY_TAPS))]
    components = basis[:, :2].reshape(MOTION_COMPONENT_COUNT, -1)
    normal_matrices = components @ _compute_structure_matrices(gradients, kernels) @ components.T
    projections_to_update = kernels.invert_matrices(_damp_matrices(normal_matrices, kernels)) @ components
    updates = []
    for _ in range(ITERATION_COUNT):
        aligned = kernels.warp_images(images[1:], _build_matrices(motion, basis, kernels))
        residual = images[:-1] - aligned
        residual *= aligned != 0  # tissue that leaves the frame would bias the shift
        moments = [_compute_moments(gradient * residual, kernels)[:, AFFINE_MOMENTS] for gradient in gradients]
        projections = kernels.concatenate_tensors(moments, axis=1).reshape(step_count, -1, 1)
        updates.append((projections_to_update @ projections).reshape(step_count, -1).clip(-MAX_UPDATE, MAX_UPDATE))
        motion = motion + updates[-1]
    return motion + _extrapolate_update(*updates[-2:])


def _extrapolate_update(previous: Tensor, last: Tensor) -> Tensor:
    """Predict the next iteration's update, which spares its warp: each component converges about geometrically."""
    ratios = previous * last / (previous * previous + UPDATE_FLOOR**2)
    return last * ratios.clip(*CONVERGENCE_RATIO_RANGE)


def _build_matrices(motion: Tensor, basis: Tensor, kernels: Kernels) -> Tensor:
    """Convert motions to affine matrices, linearised for small angles: shape (step, 3, 3)."""
    increments = motion @ basis.reshape(MOTION_COMPONENT_COUNT, -1)
    return increments.reshape(-1, 3, 3) + kernels.convert_constant(np.eye(3))


def _find_integer_shifts(images: Tensor, kernels: Kernels) -> Tensor:
    """Return the motion that is the shift at the peak of each step's cross-correlation, shape (step, 5).

    Large shifts are penalised, because decorrelated speckle has spurious peaks at every distance.
    """
    frame_count, side, _ = map(int, images.shape)
    shifts, candidates, penalties = _list_candidate_shifts(side)
    energy = side**2 * kernels.average_patches(images[1:] * images[1:], (1, 1)).reshape(-1, 1)
    correlations = kernels.correlate_shifts(images, shifts).reshape(frame_count - 1, -1) / (energy + 1e-9)
    scores = correlations - kernels.convert_constant(penalties)
    return kernels.convert_constant(candidates)[scores.argmax(1)]


@cache
def _list_candidate_shifts(side: int) -> tuple[Array, Array, Array]:
    """Return the shifts along one axis in pixels; and each pair of them as a motion, with its penalty."""
    shifts = np.arange(-SEARCH_RADIUS, SEARCH_RADIUS + 1)
    lateral_shifts, axial_shifts = (grid.ravel() for grid in np.meshgrid(shifts, shifts))
    candidates = np.zeros((shifts.size**2, MOTION_COMPONENT_COUNT))
    candidates[:, LATERAL_SHIFT] = lateral_shifts / side
    candidates[:, AXIAL_SHIFT] = axial_shifts / side
    penalties = SHIFT_PENALTY * np.sqrt(np.hypot(lateral_shifts, axial_shifts))
    return shifts, candidates, penalties


@cache
def _list_coordinate_powers(side: int) -> tuple[Array, Array]:
    """Return the powers of y, shape (power, side), and of x, shape (side, power).

    The first and the last row have no weight, since their axial gradient is undefined.
    """
    coordinates = np.linspace(-0.5, 0.5, side, dtype=np.float32)
    powers = np.vander(coordinates, POWER_COUNT, increasing=True).astype(np.float32)
    return np.ascontiguousarray(powers.T * (np.abs(coordinates) < 0.5)), powers


def _compute_moments(images: Tensor, kernels: Kernels) -> Tensor:
    """Return the moments of square images, shape (frame, POWER_COUNT²)."""
    frame_count, side, _ = map(int, images.shape)
    axial_powers, lateral_powers = map(kernels.convert_constant, _list_coordinate_powers(side))
    return ((axial_powers @ images).reshape(-1, side) @ lateral_powers).reshape(frame_count, -1)


def _compute_structure_matrices(gradients: Sequence[Tensor], kernels: Kernels) -> Tensor:
    """Return the normal matrices for an affine matrix's first two rows, shape (frame, 6, 6).

    Args:
        gradients: The lateral and the axial gradient, each of shape (frame, side, side).
        kernels: The implementation of the primitives.
    """
    lateral, mixed, axial = (
        _compute_moments(first * second, kernels)[:, AFFINE_MOMENTS[:, None] + AFFINE_MOMENTS]
        for first, second in combinations_with_replacement(gradients, 2)
    )
    rows = [kernels.concatenate_tensors(blocks, axis=2) for blocks in ([lateral, mixed], [mixed, axial])]
    return kernels.concatenate_tensors(rows, axis=1)


def _damp_matrices(normal_matrices: Tensor, kernels: Kernels) -> Tensor:
    damping = DAMPING * np.eye(MOTION_COMPONENT_COUNT)
    damping_factors = np.ones_like(damping)
    damping_factors[SHEAR, SHEAR] = SHEAR_DAMPING_FACTOR
    return (normal_matrices + kernels.convert_constant(damping)) * kernels.convert_constant(damping_factors)

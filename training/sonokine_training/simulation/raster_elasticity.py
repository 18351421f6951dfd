"""Linear elasticity at the raster's own resolution, where strain jumps at an edge that a mesh would blur.

The body is the raster's square, between frictionless walls. The grid is staggered: a pixel holds the axial displacement
of its upper side and the lateral displacement of its left side, so the walls' own, which are 0, come first. Lengths are
in pixels, and a vector field has the shape (2, row, column), axial first.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft
from scipy.sparse.linalg import LinearOperator, cg

from sonokine.core.arrays import Array

RESIDUAL_TOLERANCE = 3e-3  # relative to the forces that a uniform strain leaves unbalanced


def _compute_forces(displacement: Array, modulus: Array, lame_ratio: float, mean_strains: tuple[float, float]) -> Array:
    """Return the force that holds `displacement`, which is added to a uniform axial and lateral strain."""
    axial, lateral = displacement
    axial_strain = np.diff(axial, axis=0, append=0) + mean_strains[0]
    lateral_strain = np.diff(lateral, axis=1, append=0) + mean_strains[1]
    dilatation_term = lame_ratio * (axial_strain + lateral_strain)
    corner_modulus = np.sqrt(modulus[1:, 1:] * modulus[:-1, :-1])
    shear_stress = np.pad(corner_modulus * (np.diff(axial[1:], axis=1) + np.diff(lateral[:, 1:], axis=0)), 1)
    forces = np.zeros_like(displacement)
    forces[0, 1:] -= np.diff(modulus * (2 * axial_strain + dilatation_term), axis=0)
    forces[0, 1:] -= np.diff(shear_stress[1:-1], axis=1)
    forces[1, :, 1:] -= np.diff(modulus * (2 * lateral_strain + dilatation_term), axis=1)
    forces[1, :, 1:] -= np.diff(shear_stress[:, 1:-1], axis=0)
    return forces


def _transform_components(field: Array, cosine_type: int) -> Array:
    """Apply a sine transform along each component's direction, and a cosine transform of `cosine_type` across it."""
    transformed = np.zeros_like(field)
    for component, output in ((field[0], transformed[0]), (field[1].T, transformed[1].T)):
        output[1:] = fft.dct(fft.dst(component[1:], 1, axis=0, norm="ortho"), cosine_type, axis=1, norm="ortho")
    return transformed


def _solve_homogeneous_body(forces: Array, lame_ratio: float) -> Array:
    """Return the displacement that `forces` cause where the shear modulus is 1 throughout."""
    wave_vectors = 2 * np.sin(np.pi / 2 * np.indices(forces.shape[1:], np.float32) / forces.shape[1])
    squared_wavenumber = np.square(wave_vectors).sum(0)
    squared_wavenumber[0, 0] = 1  # the walls leave no such mode
    spectrum = _transform_components(forces, cosine_type=2)
    longitudinal = wave_vectors * ((wave_vectors * spectrum).sum(0) / squared_wavenumber)
    spectrum -= (1 + lame_ratio) / (2 + lame_ratio) * longitudinal
    return _transform_components(spectrum / squared_wavenumber, cosine_type=3)


def solve_uniaxial_stretch(log_stiffness: Array, lame_ratio: float) -> Array:
    """Return the displacement at the pixels' centres for a mean axial strain of 1, from the square's top left.

    The side walls move as those of a homogeneous body would without lateral stress.

    Args:
        log_stiffness: The natural logarithm of the relative shear modulus, a square raster.
        lame_ratio: λ/μ: 2 is incompressible plane stress, and 100 nearly incompressible plane strain.
    """
    modulus = np.exp(log_stiffness, dtype=np.float32)
    mean_strains = (1, -lame_ratio / (lame_ratio + 2))
    shape = (2, *modulus.shape)
    unbalanced_forces = _compute_forces(np.zeros(shape, np.float32), modulus, lame_ratio, mean_strains).ravel()

    def create_operator(function: Callable[[Array], Array]) -> LinearOperator:
        size = unbalanced_forces.size
        return LinearOperator((size, size), lambda vector: function(vector.reshape(shape)).ravel(), dtype=np.float32)

    solution, _ = cg(
        create_operator(lambda displacement: _compute_forces(displacement, modulus, lame_ratio, (0, 0))),
        -unbalanced_forces,
        rtol=RESIDUAL_TOLERANCE,
        M=create_operator(lambda forces: _solve_homogeneous_body(forces, lame_ratio)),
    )
    sides = solution.reshape(shape)
    centres = [component + np.diff(component, axis=axis, append=0) / 2 for axis, component in enumerate(sides)]
    return np.asarray(centres + np.reshape(mean_strains, (2, 1, 1)) * (np.indices(modulus.shape) + 0.5))

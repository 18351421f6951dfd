"""Static linear elasticity in the image plane, on a regular mesh of bilinear elements, with its adjoint.

A sector's mesh is polar, and each node's displacement is radial and tangential. All elements of one row are therefore
identical, as they are for a linear probe.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg

from sonokine.core.arrays import Array

CORNER_OFFSETS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])  # an element's nodes, as (row, column)
COMPONENT_COUNT = 2  # axial, lateral
GAUSS_POINTS = (0.5 - 0.5 / 3**0.5, 0.5 + 0.5 / 3**0.5)  # on the interval from 0 to 1
# Twice the strain energy of a unit shear modulus is the sum of these times the squares of the axial strain, the
# lateral strain and the engineering shear strain.
SHEAR_ENERGY_WEIGHTS = np.array([2, 2, 1])


@dataclass(frozen=True, slots=True)
class Mesh:
    """A regular mesh.

    Attributes:
        column_count: The number of elements in a row.
        height_mm: The depth of an element.
        width_mm: The width of the elements of each row, at their centres; shape (row,).
        angle_rad: The angle that an element spans; 0 for a linear probe.
    """

    column_count: int
    height_mm: float
    width_mm: Array
    angle_rad: float

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of elements. There is one more of each of nodes."""
        return len(self.width_mm), self.column_count

    def compute_strain_operator(self, y: float, x: float) -> Array:
        """Return the matrices from an element's nodal displacements to its strain at (`y`, `x`), each from 0 to 1.

        Returns:
            Shape (row, 3, 8): axial, lateral and engineering shear strain, from two components at each corner.
        """
        factors = np.where(CORNER_OFFSETS, (y, x), (1 - y, 1 - x))
        signs = 2 * CORNER_OFFSETS - 1
        width_mm = self.width_mm[:, None] + (y - 0.5) * self.height_mm * self.angle_rad
        axial_derivative = signs[:, 0] * factors[:, 1] / self.height_mm
        lateral_derivative = signs[:, 1] * factors[:, 0] / width_mm
        value_over_radius = factors.prod(1) * self.angle_rad / width_mm
        operator = np.zeros((len(width_mm), 3, len(CORNER_OFFSETS), COMPONENT_COUNT))
        operator[:, 0, :, 0] = axial_derivative
        operator[:, 1, :, 0] = value_over_radius
        operator[:, 1, :, 1] = lateral_derivative
        operator[:, 2, :, 0] = lateral_derivative
        operator[:, 2, :, 1] = axial_derivative - value_over_radius
        return operator.reshape(len(width_mm), 3, -1)

    def compute_element_stiffness(self, lame_ratio: float) -> Array:
        """Return each row's element matrix for a unit shear modulus and λ/μ = `lame_ratio`; shape (row, 8, 8)."""
        gauss_operators = np.stack([self.compute_strain_operator(y, x) for y, x in product(GAUSS_POINTS, repeat=2)])
        shear_term = np.einsum("grsi,s,grsj->rij", gauss_operators, SHEAR_ENERGY_WEIGHTS, gauss_operators)
        # One quadrature point for the volume term keeps nearly incompressible elements from locking.
        divergence = self.compute_strain_operator(0.5, 0.5)[:, :2].sum(1)
        volume_term = lame_ratio * divergence[:, :, None] * divergence[:, None]
        area_mm2 = self.height_mm * self.width_mm[:, None, None]
        return np.asarray(area_mm2 * (shear_term / len(gauss_operators) + volume_term))


@dataclass(frozen=True, slots=True)
class Solution:
    """The equilibrium of one modulus map.

    Attributes:
        modulus: Each element's shear modulus, shape (row, column).
        factorization: The banded Cholesky factor of the stiffness matrix.
        element_displacement: Each element's nodal displacements, shape (row, column, 8).
        axial_strain: The strain at each element's centre, shape (row, column).
    """

    modulus: Array
    factorization: Array
    element_displacement: Array
    axial_strain: Array


class ElasticModel:
    """A mesh whose nodes are drawn by springs towards a measured displacement."""

    def __init__(self, mesh: Mesh, lame_ratio: float, displacement_mm: Array, spring_stiffness: Array) -> None:
        """Prepare the assembly.

        Args:
            mesh: The mesh.
            lame_ratio: λ/μ: 2 for incompressible plane stress, and large for incompressible plane strain.
            displacement_mm: The springs' rest positions, shape (node row, node column, 2).
            spring_stiffness: Their stiffness in units of the modulus, of the same shape; 0 at a free node.
        """
        row_count, column_count = mesh.shape
        # Numbering the nodes along the shorter side minimizes the matrix's bandwidth.
        node_indices = np.arange((row_count + 1) * (column_count + 1)).reshape(
            row_count + 1, column_count + 1, order="C" if column_count <= row_count else "F"
        )
        node_dofs = COMPONENT_COUNT * node_indices[..., None] + np.arange(COMPONENT_COUNT)
        self._element_dofs = np.concatenate(
            [node_dofs[row : row + row_count, column : column + column_count] for row, column in CORNER_OFFSETS], -1
        )
        self._springs = np.bincount(node_dofs.ravel(), spring_stiffness.ravel())
        self._forces = np.bincount(node_dofs.ravel(), (spring_stiffness * displacement_mm).ravel())
        self._element_stiffness = mesh.compute_element_stiffness(lame_ratio)
        self._axial_operator = mesh.compute_strain_operator(0.5, 0.5)[0, 0]

        # LAPACK stores the entry (i, j) of the lower triangle at [i - j, j], in Fortran order.
        first_dofs = self._element_dofs[0, 0]
        local_rows, local_columns = np.nonzero(first_dofs[:, None] >= first_dofs)
        diagonals = first_dofs[local_rows] - first_dofs[local_columns]
        self._band_height = int(diagonals.max()) + 1
        self._band_indices = (self._element_dofs[..., local_columns] * self._band_height + diagonals).ravel()
        self._band_values = self._element_stiffness[:, None, local_rows, local_columns]

    def solve_equilibrium(self, modulus: Array) -> Solution:
        """Return the equilibrium for each element's shear `modulus`, shape (row, column)."""
        entries = (modulus[..., None] * self._band_values).ravel()
        band: Array = np.bincount(self._band_indices, entries, len(self._forces) * self._band_height)
        band = band.reshape(-1, self._band_height).T
        band[0] += self._springs
        factorization = linalg.cholesky_banded(band, overwrite_ab=True, lower=True, check_finite=False)
        element_displacement = self._solve_system(factorization, self._forces)
        return Solution(modulus, factorization, element_displacement, element_displacement @ self._axial_operator)

    def compute_gradient(self, solution: Solution, strain_gradient: Array) -> Array:
        """Return a function's gradient with respect to log modulus, given that with respect to axial strain."""
        loads = np.bincount(self._element_dofs.ravel(), (strain_gradient[..., None] * self._axial_operator).ravel())
        adjoint = self._solve_system(solution.factorization, loads)
        unit_forces = solution.element_displacement @ self._element_stiffness
        return np.asarray(-solution.modulus * np.vecdot(adjoint, unit_forces))

    def _solve_system(self, factorization: Array, forces: Array) -> Array:
        """Return each element's nodal displacements under the nodal `forces`."""
        return np.asarray(
            linalg.cho_solve_banded((factorization, True), forces, check_finite=False)[self._element_dofs]
        )

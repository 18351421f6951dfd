"""Linear-elastic finite-element solutions for a phantom under a probe."""

import numpy as np
import skfem
from scipy import ndimage, sparse
from scipy.interpolate import RectBivariateSpline
from scipy.sparse.linalg import splu
from skfem.helpers import ddot, div, sym_grad

from sonokine.core.arrays import Array
from sonokine_training.simulation.phantom import RASTER_AXIS, RASTER_SIZE, Phantom

ELEMENTS_PER_SIDE = 120  # of the unit square
PIXELS_PER_ELEMENT = RASTER_SIZE // ELEMENTS_PER_SIDE
MARGIN_NODE_COUNT = 6
SQUARE_NODES = np.linspace(0, 1, ELEMENTS_PER_SIDE + 1)

# Load cases. Each moves the base of the body, because displacement is measured relative to the probe.
COMPRESSION_LOAD = 0
TILT_LOAD = 1
SHEAR_LOAD = 2
LOAD_CASE_COUNT = 3


def _compute_margin_offsets(margin_width: float) -> Array:
    """Return node offsets whose spacing grows away from the square, where less detail is needed."""
    return np.geomspace(1 / ELEMENTS_PER_SIDE, margin_width, MARGIN_NODE_COUNT)


def _assemble_stiffness(basis: skfem.Basis, phantom: Phantom, lame_ratio: float) -> sparse.csc_matrix:
    mesh = basis.mesh
    log_stiffness = ndimage.uniform_filter(phantom.log_stiffness, PIXELS_PER_ELEMENT, mode="nearest")
    element_centres_px = mesh.p[:, mesh.t].mean(1) * RASTER_SIZE - 0.5
    shear_modulus = np.exp(ndimage.map_coordinates(log_stiffness, element_centres_px, order=1, mode="nearest"))[:, None]

    shear_form = skfem.BilinearForm(lambda trial, test, _: 2 * shear_modulus * ddot(sym_grad(trial), sym_grad(test)))
    volume_form = skfem.BilinearForm(lambda trial, test, _: lame_ratio * shear_modulus * div(trial) * div(test))
    # One quadrature point for the volume term keeps nearly incompressible elements from locking.
    centre_basis = skfem.Basis(mesh, basis.elem, quadrature=(np.full((2, 1), 0.5), np.ones(1)))
    return (shear_form.assemble(basis) + volume_form.assemble(centre_basis)).tocsc()


def _create_boundary_conditions(
    basis: skfem.Basis, probe_overhang: float, bonded: tuple[bool, bool]
) -> tuple[Array, Array]:
    """Return the fixed degrees of freedom, and the prescribed displacement of shape (degree of freedom, load case)."""
    y, x = basis.mesh.p
    axial_dofs, lateral_dofs = basis.nodal_dofs
    is_probe_bonded, is_base_bonded = bonded
    under_probe = (y == 0) & (np.abs(x - 0.5) <= 0.5 + probe_overhang)
    on_base = y == y.max()
    # A frictionless probe still holds its centre node, or the body would be free to slide sideways.
    on_centre_line = x == SQUARE_NODES[ELEMENTS_PER_SIDE // 2]
    laterally_fixed = under_probe if is_probe_bonded else under_probe & on_centre_line
    if is_base_bonded:
        laterally_fixed = laterally_fixed | on_base
    fixed_dofs = np.concatenate([axial_dofs[under_probe | on_base], lateral_dofs[laterally_fixed]])

    displacement = np.zeros((basis.N, LOAD_CASE_COUNT))
    displacement[axial_dofs[on_base], COMPRESSION_LOAD] = -1
    displacement[axial_dofs[on_base], TILT_LOAD] = 0.5 - x[on_base]
    displacement[lateral_dofs[on_base], SHEAR_LOAD] = 1
    return fixed_dofs, displacement


def _rasterize_nodal_values(node_depths: Array, node_laterals: Array, values: Array) -> Array:
    """Interpolate bilinearly, then average over one element.

    Strain is then continuous, and does not ring at edges as it would with a cubic spline.
    """
    bilinear = RectBivariateSpline(node_depths, node_laterals, values, kx=1, ky=1)(RASTER_AXIS, RASTER_AXIS)
    padded = np.pad(bilinear, 1, "reflect", reflect_type="odd")
    return ndimage.uniform_filter(padded, PIXELS_PER_ELEMENT)[1:-1, 1:-1]


def solve_load_cases(
    phantom: Phantom,
    *,
    lame_ratio: float,
    margins: tuple[float, float],
    probe_overhang: float,
    bonded: tuple[bool, bool],
) -> Array:
    """Solve for the displacement, relative to the probe, under a unit compression, tilt and shear.

    Args:
        phantom: The tissue on the unit square.
        lame_ratio: λ/μ: 2 is incompressible plane stress, and 100 nearly incompressible plane strain.
        margins: How far the body extends below the square and beside it, in sides of the square.
        probe_overhang: How far the probe extends past each side of the square.
        bonded: Whether the probe, and whether the base, is bonded to the body rather than frictionless.

    Returns:
        Displacement in sides of the square, shape (load case, 2, RASTER_SIZE, RASTER_SIZE), axial first.
    """
    bottom_offsets = _compute_margin_offsets(margins[0])
    side_offsets = _compute_margin_offsets(margins[1])
    node_depths = np.concatenate([SQUARE_NODES, 1 + bottom_offsets])
    node_laterals = np.concatenate([-side_offsets[::-1], SQUARE_NODES, 1 + side_offsets])
    mesh = skfem.MeshQuad.init_tensor(node_depths, node_laterals)
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementQuad1()), intorder=2)

    stiffness = _assemble_stiffness(basis, phantom, lame_ratio)
    fixed_dofs, displacement = _create_boundary_conditions(basis, probe_overhang, bonded)
    free_dofs = np.setdiff1d(np.arange(basis.N), fixed_dofs)
    free_stiffness = stiffness[free_dofs][:, free_dofs]
    factorization = splu(free_stiffness, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    displacement[free_dofs] = factorization.solve(-(stiffness @ displacement)[free_dofs])

    y, x = mesh.p
    node_grid = np.lexsort((x, y)).reshape(len(node_depths), len(node_laterals))
    rasters = np.empty((LOAD_CASE_COUNT, 2, RASTER_SIZE, RASTER_SIZE))
    for load_case, component in np.ndindex(rasters.shape[:2]):
        nodal_values = displacement[basis.nodal_dofs[component][node_grid], load_case]
        rasters[load_case, component] = _rasterize_nodal_values(node_depths, node_laterals, nodal_values)
    return rasters

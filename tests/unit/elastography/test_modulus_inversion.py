"""The elastic model and its inversion, on exact motions."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from motion_support import RANGE_MM, create_affine_motion, create_compression_matrix
from sonokine.elastography.modulus.finite_element import ElasticModel, Mesh
from sonokine.elastography.modulus.inversion import fit_modulus
from sonokine.elastography.modulus.measurements import Measurements
from sonokine.elastography.motion import ROWS_PER_POINT


@pytest.fixture(autouse=True)
def _limit_blas_threads():
    """The engine does the same. On a busy machine, a threaded banded factorization is many times slower."""
    with threadpool_limits(1):
        yield


@pytest.mark.parametrize(("shape", "angle_rad"), [((5, 3), 0), ((3, 5), 0.1)])
def test_adjoint_gradient_equals_the_finite_difference(shape, angle_rad):
    rng = np.random.default_rng(0)
    mesh = Mesh(shape[1], 1.0, 1.5 + angle_rad * np.arange(shape[0]), angle_rad)
    displacement_mm, springs = rng.random((2, shape[0] + 1, shape[1] + 1, 2))
    model = ElasticModel(mesh, 5, displacement_mm, springs)
    log_modulus, direction, weights = rng.normal(size=(3, *shape))
    gradient = model.compute_gradient(model.solve_equilibrium(np.exp(log_modulus)), weights)
    ahead, behind = (model.solve_equilibrium(np.exp(log_modulus + step * direction)) for step in (1e-5, -1e-5))
    expected = np.vdot(weights, ahead.axial_strain - behind.axial_strain) / 2e-5
    assert np.vdot(gradient, direction) == pytest.approx(expected, rel=1e-6)


def test_uniform_strain_under_a_convex_probe_gives_a_uniform_modulus():
    motion, grid, _ = create_affine_motion(create_compression_matrix(-0.01), is_sector=True)
    measurements = Measurements.from_motion(motion, grid)
    assert np.ptp(measurements.strain) > 0.3
    assert fit_modulus(measurements, correct_depth=False).log_modulus.std() < 0.01


def measure_layered_compression(relative_strain):
    """Return the measurements of a compression whose axial strain, shape (row, 1), depends on depth alone."""
    motion, grid, _ = create_affine_motion(create_compression_matrix(-0.01))
    strain = np.broadcast_to(-0.01 * relative_strain / relative_strain.mean(), motion.axial_strain.shape)
    displacement = ROWS_PER_POINT * (strain.cumsum(0) - strain / 2)
    fields = np.float32([displacement, motion.lateral_displacement, strain, motion.lateral_strain])
    return Measurements.from_motion(replace(motion, fields=fields), grid)


@pytest.mark.parametrize(("correct_depth", "expected_range"), [(True, (0, 0.1)), (False, (0.7, 1.5))])
def test_smooth_fall_of_strain_is_attributed_to_the_load(correct_depth, expected_range):
    fit = fit_modulus(measure_layered_compression(1 / (1 + RANGE_MM / 25)), correct_depth=correct_depth)
    assert expected_range[0] <= np.ptp(np.median(fit.log_modulus, axis=1)) < expected_range[1]


def test_layer_is_not_attributed_to_the_load():
    fit = fit_modulus(measure_layered_compression(np.where(RANGE_MM < 16, 4 / 3, 2 / 3)), correct_depth=True)
    assert fit.depth_profile is None
    # In plane stress, axial stress is proportional to E · (axial strain + lateral strain / 2).
    expected_contrast = (4 / 3 - 1 / 4) / (2 / 3 - 1 / 4)
    contrast = np.exp(fit.log_modulus[-10:].mean() - fit.log_modulus[:10].mean())
    assert contrast == pytest.approx(expected_contrast, rel=0.1)

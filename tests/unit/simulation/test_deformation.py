"""Phantoms, and their elastic and non-elastic deformation."""

import numpy as np
import pytest

from sonokine_training.simulation.deformation import sample_nonelastic_displacement
from sonokine_training.simulation.finite_element import COMPRESSION_LOAD, SHEAR_LOAD, solve_load_cases
from sonokine_training.simulation.phantom import (
    DEPTH_COLUMN,
    RASTER_AXIS,
    RASTER_SHAPE,
    Phantom,
    compute_ellipse_distance,
    sample_phantom,
)


def solve_frictionless(log_stiffness, lame_ratio):
    """The body is 1.25 deep."""
    phantom = Phantom(log_stiffness, regions=[], interfaces=[])
    return solve_load_cases(
        phantom, lame_ratio=lame_ratio, margins=(0.25, 0.2), probe_overhang=1, bonded=(False, False)
    )


def test_ellipse_has_the_area_and_centre_that_were_requested():
    inside = compute_ellipse_distance(centre=(0.4, 0.6), radii=(0.2, 0.1), angle_rad=0.7) > 0
    assert inside.mean() == pytest.approx(np.pi * 0.2 * 0.1, rel=0.003)
    assert RASTER_AXIS[np.argwhere(inside)].mean(0) == pytest.approx((0.4, 0.6), abs=1e-4)


def test_phantom_stiffness_is_finite_and_its_layers_are_ordered_by_depth():
    phantoms = [sample_phantom(np.random.default_rng(seed)) for seed in range(12)]
    assert any(len(phantom.interfaces) > 1 for phantom in phantoms)
    for phantom in phantoms:
        assert np.isfinite(phantom.log_stiffness).all()
        depths = [interface.mean() for interface in phantom.interfaces]
        assert depths == sorted(depths)


def test_frictionless_compression_of_uniform_tissue_obeys_hookes_law():
    load_cases = solve_frictionless(np.zeros(RASTER_SHAPE), lame_ratio=3)
    axial, lateral = load_cases[COMPRESSION_LOAD]
    np.testing.assert_allclose(np.gradient(axial, RASTER_AXIS, axis=0), -1 / 1.25, rtol=1e-6)
    np.testing.assert_allclose(np.gradient(lateral, RASTER_AXIS, axis=1), 3 / (3 + 2) / 1.25, rtol=1e-6)
    np.testing.assert_allclose(load_cases[SHEAR_LOAD], 0, atol=1e-10)  # a frictionless base transmits no shear


def test_layers_in_series_have_strains_inverse_to_their_stiffness():
    stiffness = np.broadcast_to(np.where(DEPTH_COLUMN < 0.5, 1, 4), RASTER_SHAPE)
    axial, _ = solve_frictionless(np.log(stiffness), lame_ratio=0)[COMPRESSION_LOAD]
    strain = np.gradient(axial, RASTER_AXIS, axis=0)
    np.testing.assert_allclose(strain[RASTER_AXIS < 0.45], 4 * strain[RASTER_AXIS > 0.55].mean(), rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_nonelastic_displacement_compresses_towards_a_static_probe(seed):
    axial, _ = sample_nonelastic_displacement(np.random.default_rng(seed))
    assert axial[0].mean() == pytest.approx(0, abs=1e-12)
    assert axial[-1].mean() < -0.3

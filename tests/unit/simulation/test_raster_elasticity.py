"""The raster's elastic solver agrees with closed-form solutions, and keeps edges sharp."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonokine_training.simulation.raster_elasticity import solve_uniaxial_stretch

SIDE = 128
ROWS, COLUMNS = np.indices((SIDE, SIDE)) + 0.5


def compute_normal_strains(log_stiffness, lame_ratio):
    axial, lateral = solve_uniaxial_stretch(log_stiffness, lame_ratio)
    return np.gradient(axial, axis=0), np.gradient(lateral, axis=1)


@pytest.mark.parametrize(("lame_ratio", "poisson_ratio"), [(2, 0.5), (98, 0.98)])
def test_homogeneous_body_has_uniform_strain(lame_ratio, poisson_ratio):
    axial_strain, lateral_strain = compute_normal_strains(np.zeros((SIDE, SIDE)), lame_ratio)
    np.testing.assert_allclose(axial_strain, 1)
    np.testing.assert_allclose(lateral_strain, -poisson_ratio)


@settings(max_examples=8)
@given(stiffness=st.floats(0.3, 5), lame_ratio=st.floats(1.3, 30))
def test_strain_in_a_circular_inclusion_matches_the_closed_form(stiffness, lame_ratio):
    distance = np.hypot(ROWS - SIDE / 2, COLUMNS - SIDE / 2)
    axial_strain, _ = compute_normal_strains(np.log(stiffness) * (9.5 - distance).clip(0, 1), lame_ratio)
    kolosov = (lame_ratio + 3) / (lame_ratio + 1)
    expected = (kolosov - 1) / (2 * stiffness + kolosov - 1) + 2 / (kolosov * stiffness + 1)
    assert axial_strain[distance < 5].mean() == pytest.approx(expected, rel=0.04)


def test_axial_stress_is_constant_through_layers_whose_strain_jumps_within_two_pixels():
    modulus = np.where(ROWS > 50, 3.0, 1.0)
    axial_strain, lateral_strain = compute_normal_strains(np.log(modulus), lame_ratio=2)
    axial_stress = modulus * (4 * axial_strain + 2 * lateral_strain)
    away_from_edge = np.abs(ROWS - 50) > 1
    np.testing.assert_allclose(axial_stress[away_from_edge], axial_stress[0, 0], rtol=0.01)

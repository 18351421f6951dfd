"""Each kind of training scene has the motion that defines it."""

from typing import get_args

import numpy as np
import pytest

from elastography_support import create_uniform_scene
from sonokine_training.demo_data import PROBE
from sonokine_training.elastography.samples import SCENE_KIND_CYCLE
from sonokine_training.simulation.local_motion import (
    AXIAL,
    LATERAL,
    SceneGrid,
    sample_random_strain_mm,
    sample_shear_mm,
    sample_thin_layer_mm,
    sample_vessel,
)
from sonokine_training.simulation.phantom import sample_gel_phantom
from sonokine_training.simulation.scene_kinds import SceneKind, convert_scene

KINDS = get_args(SceneKind.__value__)


def create_scene(kind, seed):
    return convert_scene(np.random.default_rng(seed), create_uniform_scene(PROBE, -0.01), PROBE, kind)


@pytest.fixture(scope="module")
def grid():
    return SceneGrid.from_scene(create_uniform_scene(PROBE, 0), PROBE)


def test_training_draws_every_kind():
    assert set(SCENE_KIND_CYCLE) == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_scene_is_seeded_and_within_the_supported_strain(kind):
    scene = create_scene(kind, seed=1)
    np.testing.assert_array_equal(create_scene(kind, seed=1).displacement_mm, scene.displacement_mm)
    assert np.abs(scene.compute_strain()[AXIAL]).mean() < 0.08


def test_in_vivo_lateral_strain_is_uncorrelated_with_axial_strain():
    strains = [create_scene("in_vivo", seed).compute_strain().reshape(2, -1) for seed in range(8)]
    assert abs(np.median([np.corrcoef(strain)[AXIAL, LATERAL] for strain in strains])) < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_gel_phantom_has_uniform_materials_with_sharp_boundaries(seed):
    log_stiffness = sample_gel_phantom(np.random.default_rng(seed)).log_stiffness
    steps = np.abs(np.diff(log_stiffness, axis=0))
    assert np.mean(steps < 1e-3) > 0.93
    assert steps.max() > 0.25 * np.ptp(log_stiffness) > 0


def test_random_strain_smoother_than_the_scene_keeps_its_magnitude(grid):
    displacement_mm = sample_random_strain_mm(np.random.default_rng(0), grid, LATERAL, (2, 1000), rms_strain=0.01)
    assert np.gradient(displacement_mm, grid.pixel_mm, axis=LATERAL).std() == pytest.approx(0.01, rel=0.01)
    assert np.abs(displacement_mm).max() < 2


def test_thin_layer_is_at_most_14_periods_thick(grid):
    displacement_mm = sample_thin_layer_mm(np.random.default_rng(0), grid, mean_strain=-0.01)
    thickness_px = np.count_nonzero(np.diff(displacement_mm, axis=0), axis=0).max()
    assert 2.5 <= thickness_px * grid.pixel_mm / PROBE.period_mm <= 15


@pytest.mark.parametrize("seed", range(3))
def test_vessel_wall_strain_has_the_opposite_sign_to_the_lumen(grid, seed):
    displacement_mm, distance_mm = sample_vessel(np.random.default_rng(seed), grid)
    column = np.argmax((distance_mm < 0).sum(0))
    strain = np.gradient(displacement_mm[AXIAL, :, column])
    is_wall = (distance_mm[:, column] > 0.2) & (distance_mm[:, column] < 1)
    assert strain[is_wall].mean() * strain[distance_mm[:, column] < -0.2].mean() < 0


def test_vessel_lumen_is_dark_and_flows():
    scene = create_scene("vessel", seed=0)
    assert scene.echo_db[scene.flow_mask > 0.99].max() < -13
    assert scene.echo_db[scene.flow_mask < 0.001].min() > -0.1


def test_inclusion_scenes_have_strain_that_jumps_between_adjacent_pixels():
    strains = [create_scene("inclusion", seed).compute_strain()[AXIAL] for seed in range(5)]
    assert np.median([np.abs(np.diff(strain, axis=0)).max() / np.abs(strain).mean() for strain in strains]) > 0.3


def test_the_two_gradients_of_a_shear_are_uncorrelated(grid):
    rng = np.random.default_rng(0)
    displacements_mm = [sample_shear_mm(rng, grid, max_gradient=0.01) for _ in range(100)]
    gradients = np.array(
        [(axial[0, 1] - axial[0, 0], lateral[1, 0] - lateral[0, 0]) for axial, lateral in displacements_mm]
    )
    assert np.abs(gradients).max(0) / grid.pixel_mm == pytest.approx([0.01, 0.01], rel=0.1)
    assert abs(np.corrcoef(gradients.T)[AXIAL, LATERAL]) < 0.25

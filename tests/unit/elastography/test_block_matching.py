"""Block matching recovers known displacements of synthetic speckle."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elastography_support import SpeckleField
from sonokine.elastography.block_matching import SECOND_STEP_PENALTY, STEP_PENALTY, match_blocks, score_best_paths

SHAPE = (240, 96)


@pytest.fixture(scope="module")
def speckle():
    return SpeckleField(SHAPE)


def sample_texture(speckle, **motion):
    envelope = speckle.sample_envelope(**motion)
    return envelope - envelope.mean()


@given(axial=st.integers(-12, 12), lateral=st.integers(-6, 6))
def test_translation_by_whole_pixels_is_recovered(speckle, axial, lateral):
    shift = (2 * axial, 2 * lateral)
    displacement = match_blocks(sample_texture(speckle), sample_texture(speckle, shift=shift))
    assert displacement.shape == (10, 4, 2)
    assert np.abs(displacement - shift).max() < 0.01


@pytest.mark.parametrize("axial_strain", [-0.08, -0.02, 0.08])
def test_uniform_strain_is_recovered(speckle, axial_strain):
    strain = (axial_strain, -axial_strain / 2)
    displacement = match_blocks(sample_texture(speckle), sample_texture(speckle, strain=strain))
    error = np.abs(displacement - speckle.compute_displacement(displacement.shape[:2], strain=strain))
    assert error.mean() < 0.55  # matches are quantized to 2 grid steps


def test_decorrelated_region_takes_the_displacement_of_its_neighbors(speckle):
    second = sample_texture(speckle, shift=(6, -4))
    second[96:150, 20:72] = second[:54, :52].copy()
    assert np.abs(match_blocks(sample_texture(speckle), second) - (6, -4)).max() < 0.01


def test_frames_without_texture_give_zero():
    blank = np.zeros(SHAPE, np.float32)
    assert not match_blocks(blank, blank).any()


@given(seed=st.integers(0, 99), shift_axis=st.sampled_from([2, 3]))
def test_path_scores_equal_those_of_an_exhaustive_search(seed, shift_axis):
    block_count = 4
    penalties = [0, STEP_PENALTY, STEP_PENALTY + SECOND_STEP_PENALTY, np.inf]  # by the change in shift
    scores = np.random.default_rng(seed).random((block_count, len(penalties)))
    blocks = np.arange(block_count)
    expected = np.full(scores.shape, -np.inf)
    for path in product(range(len(penalties)), repeat=block_count):
        total = scores[blocks, path].sum() - np.take(penalties, np.abs(np.diff(path))).sum()
        expected[blocks, path] = np.maximum(expected[blocks, path], total)

    chain = np.moveaxis(scores[:, None, :, None], 2, shift_axis).astype(np.float32)
    predicted = score_best_paths(chain).reshape(scores.shape)
    np.testing.assert_allclose(np.diff(predicted), np.diff(expected), atol=1e-5)

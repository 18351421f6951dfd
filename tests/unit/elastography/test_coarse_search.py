"""The coarse search recovers known displacements of synthetic speckle, to a fraction of a grid step."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elastography_support import SpeckleField
from sonokine.elastography import coarse_search
from sonokine.elastography.coarse_search import SpeckleImage, estimate_cell_displacement, estimate_coarse_displacement
from sonokine.elastography.demodulation import OVERSAMPLING

SHAPE = (256, 96)
FULL_MASK = np.ones(SHAPE, np.float32)


@pytest.fixture(scope="module")
def speckle():
    return SpeckleField(SHAPE)


def measure_error(speckle, valid_mask=FULL_MASK, **motion):
    """Return the absolute error in grid steps, shape (cell row, cell column, 2)."""
    first = SpeckleImage.from_envelope(speckle.sample_envelope(), valid_mask)
    coarse_displacement = estimate_coarse_displacement(first, speckle.sample_envelope(**motion))
    fine_envelope = speckle.sample_envelope(**motion, density=OVERSAMPLING)
    displacement = estimate_cell_displacement(first, fine_envelope, coarse_displacement)
    assert displacement.shape == (2, 64, 48)
    return np.abs(np.moveaxis(displacement, 0, -1) - speckle.compute_displacement((64, 48), **motion))


@settings(max_examples=10)
@given(axial=st.floats(-15, 15), lateral=st.floats(-6, 6))
def test_subpixel_translation_is_recovered(speckle, axial, lateral):
    error = measure_error(speckle, shift=(axial, lateral))
    assert error.mean() < 0.02
    assert error.max() < 0.3


@pytest.mark.parametrize("axial_strain", [-0.08, -0.01, 0.08])
def test_uniform_strain_is_recovered(speckle, axial_strain):
    assert measure_error(speckle, strain=(axial_strain, -axial_strain / 2)).mean() < 0.02


def test_large_grid_is_searched_at_half_size(speckle, monkeypatch):
    monkeypatch.setattr(coarse_search, "MAX_FULL_SEARCH_POINTS", FULL_MASK.size - 1)
    assert measure_error(speckle, shift=(1.3, -2.6), strain=(-0.06, 0.03)).mean() < 0.02


@pytest.mark.parametrize("shape", [(1600, 32), (64, 800)], ids=["narrow", "shallow"])
def test_large_grid_with_a_short_side_is_recovered(shape):
    speckle = SpeckleField(shape)
    first = SpeckleImage.from_envelope(speckle.sample_envelope(), np.ones(shape, np.float32))
    shift = (2.4, -1.3)
    coarse_displacement = estimate_coarse_displacement(first, speckle.sample_envelope(shift=shift))
    fine_envelope = speckle.sample_envelope(shift=shift, density=OVERSAMPLING)
    displacement = estimate_cell_displacement(first, fine_envelope, coarse_displacement)
    assert first.valid_mask.size > coarse_search.MAX_FULL_SEARCH_POINTS
    assert np.abs(np.moveaxis(displacement, 0, -1) - shift).mean() < 0.03


def test_refining_in_bands_gives_the_displacement_of_the_whole_grid(speckle, monkeypatch):
    expected = measure_error(speckle, strain=(-0.04, 0.02))
    monkeypatch.setattr(coarse_search, "MAX_BAND_POINTS", FULL_MASK.size // 3)
    np.testing.assert_allclose(measure_error(speckle, strain=(-0.04, 0.02)), expected, atol=1e-3)


def test_displacement_is_extrapolated_into_padding(speckle):
    valid_mask = FULL_MASK.copy()
    valid_mask[208:] = 0
    assert measure_error(speckle, valid_mask, strain=(-0.03, 0))[52:].mean() < 0.02


def test_texture_has_unit_variance_at_any_gain(speckle):
    envelope = speckle.sample_envelope()
    texture = SpeckleImage.from_envelope(envelope, FULL_MASK).texture
    assert texture.mean() == pytest.approx(0, abs=0.005)
    assert texture.std() == pytest.approx(1, abs=0.005)
    np.testing.assert_allclose(SpeckleImage.from_envelope(1000 * envelope, FULL_MASK).texture, texture, atol=1e-4)

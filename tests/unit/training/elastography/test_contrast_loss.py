"""The contrast loss penalises missing detail, and ignores noise."""

import pytest
import torch

from sonokine.elastography.channels import (
    AXIAL_DISPLACEMENT,
    AXIAL_STRAIN,
    FIELD_COUNT,
    LATERAL_DISPLACEMENT,
    LATERAL_STRAIN,
)
from sonokine_training.elastography.loss import (
    CONTRAST_WEIGHTS,
    SHEAR_BLOCK_SIDE,
    compute_contrast_loss,
    compute_leakage_loss,
    compute_shear_loss,
)

SHAPE = (64, 32)
WEIGHTS = torch.ones(1, 1, *SHAPE)


def create_layered_fields(contrast):
    fields = torch.zeros(1, FIELD_COUNT, *SHAPE)
    fields[:, AXIAL_STRAIN] = -0.005
    fields[:, AXIAL_STRAIN, 30:33] -= contrast * 0.02
    return fields


def test_loss_grows_with_the_square_of_the_missing_contrast():
    truth = create_layered_fields(1)
    full, half, none = (float(compute_contrast_loss(create_layered_fields(c), truth, WEIGHTS)) for c in (1, 0.5, 0))
    assert full == 0
    assert none == pytest.approx(4 * half, rel=1e-3)
    assert none > 0.8


def test_noise_adds_almost_nothing():
    truth = create_layered_fields(1)
    noise = 0.005 * torch.randn(truth.shape, generator=torch.Generator().manual_seed(0))
    assert compute_contrast_loss(truth + noise, truth, WEIGHTS) < 0.005


def test_wave_that_loses_amplitude_is_penalised():
    truth = torch.zeros(1, FIELD_COUNT, *SHAPE)
    truth[:, AXIAL_DISPLACEMENT] = 0.1 * torch.exp(-0.5 * ((torch.arange(SHAPE[1]) - 16) / 2) ** 2)
    assert compute_contrast_loss(truth + 0.05, truth, WEIGHTS) < 1e-6
    wave_weight, *_ = CONTRAST_WEIGHTS
    assert compute_contrast_loss(0.7 * truth, truth, WEIGHTS) == pytest.approx(wave_weight * 0.3**2, rel=0.05)


def test_lateral_strain_that_copies_axial_strain_is_penalised_only_if_the_truth_does_not():
    independent = create_layered_fields(1)
    coupled = independent.clone()
    coupled[:, LATERAL_STRAIN] = -0.5 * coupled[:, AXIAL_STRAIN]
    assert compute_leakage_loss(coupled, independent, WEIGHTS) > 0.5
    assert compute_leakage_loss(coupled, coupled, WEIGHTS) == 0


def test_shear_loss_grows_with_the_slope_of_the_lateral_error_and_ignores_its_offset():
    truth = torch.zeros(1, FIELD_COUNT, *SHAPE)

    def compute_loss(offset, slope):
        fields = truth.clone()
        fields[:, LATERAL_DISPLACEMENT] = offset + slope * torch.arange(SHAPE[0])[:, None]
        return compute_shear_loss(fields, truth, WEIGHTS).item()

    assert compute_loss(0.5, 0) == compute_loss(0, 0) < compute_loss(0, 1e-4) < compute_loss(0, 1e-3)


def test_shear_loss_is_larger_for_a_rotation_than_for_ripples_of_the_same_slope():
    truth = torch.zeros(1, FIELD_COUNT, *SHAPE)
    block_indices = torch.arange(SHAPE[0])[:, None] // SHEAR_BLOCK_SIDE
    rotated, rippled = truth.clone(), truth.clone()
    rotated[:, LATERAL_DISPLACEMENT] = 0.01 * block_indices
    rippled[:, LATERAL_DISPLACEMENT] = 0.01 * (block_indices % 2)
    assert compute_shear_loss(rotated, truth, WEIGHTS) > compute_shear_loss(rippled, truth, WEIGHTS) + 1

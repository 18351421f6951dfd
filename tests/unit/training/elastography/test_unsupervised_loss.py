"""Each term of Tehrani et al.'s loss, against values derived from the equations."""

import numpy as np
import pytest
import torch

from sonokine_training.elastography.finetuning.unsupervised_loss import (
    compute_consistency_loss,
    compute_data_loss,
    compute_smoothness_loss,
    compute_unsupervised_loss,
)

DEPTH, LINE = torch.meshgrid(torch.arange(9.0).double(), torch.arange(7.0).double(), indexing="ij")
NO_DISPLACEMENT = torch.zeros(2, 9, 7).double()


def compute_penalty(*values):
    """Equation 2 with α = 0.2 and ε = 1e-6, averaged."""
    return sum((value * value + 1e-6) ** 0.2 for value in values) / len(values)


MINIMUM_SMOOTHNESS_LOSS = compute_penalty(0) * (1 + 0.1 + 0.5 + 0.05) * (1 + 5)


def test_data_loss_is_root_mean_square_of_each_window():
    reference, warped = np.random.default_rng(0).standard_normal((2, 3, 5, 4))
    overlap_mask = np.ones((1, 5, 4))
    overlap_mask[0, 4] = 0  # so only windows from the first two rows count
    windows = np.lib.stride_tricks.sliding_window_view((reference - warped)[:, :4], (3, 3), axis=(1, 2))
    expected = np.sqrt((windows**2).mean(axis=(-2, -1)) + 1e-6).mean()
    assert compute_data_loss(*map(torch.from_numpy, (reference, warped, overlap_mask))).item() == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("axial", "lateral", "excess_loss"),
    [
        (0.03 * DEPTH + 2, 0 * LINE + 1, 0),  # uniform strain is not penalised
        (0.2 * LINE, 0 * LINE, 0.1 * (compute_penalty(0.2) - compute_penalty(0))),
        (0 * LINE, 0.2 * DEPTH, 0.5 * (compute_penalty(0.2) - compute_penalty(0))),
        (0 * LINE, 0.2 * LINE, 0.05 * (compute_penalty(0.2) - compute_penalty(0))),
        (
            0.1 * DEPTH**2,
            0 * LINE,
            compute_penalty(0.1, 0.3, 0.5, 0.7) - compute_penalty(0) + 5 * (compute_penalty(0.2) - compute_penalty(0)),
        ),
        (
            0 * LINE,
            0.1 * LINE**2,
            0.05 * (compute_penalty(0.1, 0.3, 0.5, 0.7, 0.9, 1.1) - compute_penalty(0))
            + 0.25 * (compute_penalty(0.2) - compute_penalty(0)),
        ),
    ],
)
def test_smoothness_terms_have_published_weights(axial, lateral, excess_loss):
    assert compute_smoothness_loss(torch.stack([axial, lateral])).item() == pytest.approx(
        MINIMUM_SMOOTHNESS_LOSS + excess_loss
    )


def test_one_way_loss_omits_mixed_derivatives():
    bilinear_displacement = torch.stack([0.02 * DEPTH * LINE, 0.05 * DEPTH * LINE])
    difference = compute_smoothness_loss(bilinear_displacement) - compute_smoothness_loss(
        bilinear_displacement, mixed_derivatives=False
    )
    assert difference.item() == pytest.approx(5 * (0.1 * compute_penalty(0.02) + 0.5 * compute_penalty(0.05)))


def test_consistency_compares_strains_and_not_displacements():
    forward = torch.stack([-0.02 * DEPTH, 0.01 * LINE])
    assert compute_consistency_loss(forward, 3 - forward).item() == pytest.approx(1.05 * compute_penalty(0))
    assert compute_consistency_loss(forward, NO_DISPLACEMENT).item() == pytest.approx(
        compute_penalty(0.02) + 0.05 * compute_penalty(0.01)
    )
    assert compute_consistency_loss(forward, NO_DISPLACEMENT, (4, 2)).item() == pytest.approx(
        compute_penalty(0.005) + 0.05 * compute_penalty(0.005)
    )


def test_total_weighs_smoothness_by_lambda_and_consistency_by_gamma():
    data_loss = torch.tensor(0.7).double()
    compression = torch.stack([0.02 * DEPTH, 0 * LINE])
    bidirectional_loss = (
        0.7 + 0.03 * MINIMUM_SMOOTHNESS_LOSS + 0.05 * (compute_penalty(0.02) + 0.05 * compute_penalty(0))
    )
    assert compute_unsupervised_loss(data_loss, torch.stack([compression, NO_DISPLACEMENT])).item() == pytest.approx(
        bidirectional_loss
    )
    assert compute_unsupervised_loss(data_loss, compression[None]).item() == pytest.approx(
        0.7 + 0.03 * (MINIMUM_SMOOTHNESS_LOSS - 5 * 0.6 * compute_penalty(0))
    )

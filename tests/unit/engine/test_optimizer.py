"""Muon."""

import pytest
import torch
from torch import nn

from sonokine_training.engine.optimizer import Muon, create_muon_and_adam, orthogonalize_matrices


@pytest.mark.parametrize("shape", [(2, 24, 72), (2, 72, 24)])
def test_orthogonalized_singular_values_are_near_one_at_any_scale(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    matrices[1] *= 1e-6
    singular_values = torch.linalg.svdvals(orthogonalize_matrices(matrices))
    assert 0.67 < singular_values.min() < singular_values.max() < 1.21


def test_muon_matches_torchs_implementation_to_bfloat16_precision():
    torch.manual_seed(0)
    actual = [torch.ones(24, 48), torch.ones(24, 48)]
    expected = [parameter.clone() for parameter in actual]
    optimizers = [
        Muon(actual, lr=0.1, weight_decay=0.1),
        torch.optim.Muon(expected, lr=0.1, weight_decay=0.1, momentum=0.93, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        for parameter, reference in zip(actual, expected, strict=True):
            parameter.grad = torch.randn(24, 48)
            reference.grad = parameter.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(actual, expected, rtol=0, atol=3e-3)


def test_muon_takes_the_hidden_matrices_and_adam_the_rest():
    network = nn.Sequential(nn.Conv2d(2, 24, 3), nn.Conv2d(24, 24, 3), nn.Conv2d(24, 2, 1))
    muon, adam = create_muon_and_adam(network, 1e-3)
    assert [parameter.shape for parameter in muon.param_groups[0]["params"]] == [(24, 24, 3, 3)]
    assert len(adam.param_groups[0]["params"]) == 5

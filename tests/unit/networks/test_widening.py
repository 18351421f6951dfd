"""A widened network computes what its narrow original does."""

import pytest
import torch

from sonokine_training.freehand.pair_task import PrevostTask, SevenLayerTask
from sonokine_training.networks.mpwc import NARROW_WIDTHS, PUBLISHED_WIDTHS, MpwcNet
from sonokine_training.networks.pairwise import build_prevost_network, build_seven_layer_network
from sonokine_training.networks.widening import copy_widened_weights


@torch.no_grad()
def test_widened_mpwc_gives_the_same_flow():
    torch.manual_seed(0)
    narrow = MpwcNet(NARROW_WIDTHS)
    for parameter in narrow.parameters():
        parameter += 0.003 * torch.randn_like(parameter)
    wide = narrow.create_wide_copy()
    inputs = (torch.randn(2, 3, 64, 32), torch.arange(1))
    assert wide.widths == PUBLISHED_WIDTHS
    assert narrow(*inputs).std() > 0.05
    torch.testing.assert_close(wide(*inputs), narrow(*inputs), rtol=1e-3, atol=1e-3)


@torch.no_grad()
@pytest.mark.parametrize(
    ("build_network", "task_type"),
    [(build_prevost_network, PrevostTask), (lambda widths: build_seven_layer_network(2, widths), SevenLayerTask)],
)
def test_widened_pair_network_gives_the_same_angles(build_network, task_type):
    torch.manual_seed(0)
    narrow = build_network(task_type.NARROW_WIDTHS)
    wide = build_network(task_type.WIDTHS)
    pairs = torch.randn(3, 2, 128, 128)
    narrow(pairs)  # moves any running statistics off their initial values
    copy_widened_weights(narrow, wide)
    torch.testing.assert_close(wide.eval()(pairs), narrow.eval()(pairs))


def test_copies_of_a_channel_get_different_weights():
    narrow = torch.nn.Linear(1, 1)
    wide = torch.nn.Linear(4, 1)
    copy_widened_weights(narrow, wide)
    assert len(wide.weight.unique()) == 4
    torch.testing.assert_close(wide.weight.sum(), narrow.weight.sum())

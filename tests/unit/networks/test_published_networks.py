"""The baseline networks have the architectures that their papers give."""

import pytest
import torch

from sonokine_training.networks.mpwc import SEARCH_RADIUS, MpwcNet, compute_cost_volume
from sonokine_training.networks.pairwise import build_prevost_network, build_seven_layer_network


def count_parameters(network):
    return sum(parameter.numel() for parameter in network.parameters())


def test_mpwc_has_the_published_parameter_count():
    assert count_parameters(MpwcNet()) == 3_562_514


@torch.no_grad()
def test_mpwc_computes_one_pyramid_for_both_directions():
    network = MpwcNet()
    frames = torch.randn(2, 3, 64, 32)
    calls = []
    network.pyramid[0].register_forward_hook(lambda *_: calls.append(None))
    flow = network(frames, torch.arange(2))
    assert flow.shape == (2, 2, 64, 32)
    assert len(calls) == 1
    torch.testing.assert_close(flow[1:], network(frames.flip(0), torch.arange(1)))


def test_cost_volume_peaks_at_the_true_shift():
    reference = torch.randn(1, 64, 16, 16, generator=torch.Generator().manual_seed(0))
    costs = compute_cost_volume(reference, reference.roll((3, -2), (2, 3)))
    peak = int(costs[0, :, 8, 8].argmax())
    assert divmod(peak, 2 * SEARCH_RADIUS + 1) == (SEARCH_RADIUS + 3, SEARCH_RADIUS - 2)


def test_prevost_network_has_the_published_parameter_count():
    convolution_count = (2 * 25 + 64 * 25 + 2 * 64 * 9 + 4) * 64
    assert count_parameters(build_prevost_network()) == convolution_count + 257 * 512 + 513


def test_seven_layer_network_halves_its_filters_and_resolution_at_each_layer():
    convolutions = [layer for layer in build_seven_layer_network(2).layers if isinstance(layer, torch.nn.Conv2d)]
    assert [layer.out_channels for layer in convolutions] == [256, 128, 64, 32, 16, 8, 4]
    assert {layer.stride for layer in convolutions} == {(2, 2)}


@pytest.mark.parametrize("column_count", [1, 6, 17])
def test_cost_volume_for_training_equals_the_exported_one(column_count, monkeypatch):
    features = torch.randn(2, 2, 8, 7, column_count, generator=torch.Generator().manual_seed(0))
    costs = compute_cost_volume(*features)
    monkeypatch.setattr(torch.jit, "is_tracing", lambda: True)
    torch.testing.assert_close(costs, compute_cost_volume(*features))


@torch.no_grad()
def test_mpwc_weights_without_the_flag_run_without_normalization():
    network = MpwcNet()
    frames = torch.randn(2, 3, 64, 32)
    assert network.extract_features(frames)[0].mean().abs() < 1e-4
    weights = network.state_dict()
    del weights["normalization_flag"]
    network.load_state_dict(weights)
    reloaded = MpwcNet()
    reloaded.load_state_dict(network.state_dict())
    expected = torch.nn.Sequential(*network.pyramid)(frames)
    torch.testing.assert_close(reloaded.extract_features(frames)[0], expected, rtol=1e-3, atol=1e-3)

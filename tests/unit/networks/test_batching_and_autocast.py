"""Every network treats the samples of a batch independently, and returns float32 under bfloat16 autocast."""

import pytest
import torch

from networks_support import create_baseband_inputs, create_sweep_inputs, load_bundled_weights
from sonokine_training.networks.mpwc import MpwcNet
from sonokine_training.networks.pairwise import build_prevost_network, build_seven_layer_network
from sonokine_training.networks.strain.network import StrainNetwork
from sonokine_training.networks.sweep import SweepNetwork


@pytest.fixture(autouse=True)
def seeded_generator():
    torch.manual_seed(0)


def enable_bfloat16():
    return torch.autocast("cpu", torch.bfloat16)


def compute_relative_difference(actual, expected):
    return float((actual - expected).detach().abs().mean() / expected.detach().abs().mean())


@torch.no_grad()
def test_strain_samples_in_a_batch_are_independent():
    network = load_bundled_weights(StrainNetwork(), "strain")
    samples = [create_baseband_inputs(0), create_baseband_inputs(1, axial_shift=-0.2)]
    samples[1]["reference"] *= 30
    samples[1]["target"] *= 30
    samples[1]["valid"][:, :, 40:] = 0
    samples[1]["start"] += 0.1 * torch.rand_like(samples[1]["start"])
    samples[1]["lines_per_column"] *= 0.7

    batched = network(**{name: torch.cat([sample[name] for sample in samples]) for name in samples[0]})

    for index, sample in enumerate(samples):
        for actual, expected in zip(batched, network(**sample), strict=True):
            torch.testing.assert_close(actual[index], expected[0], rtol=1e-4, atol=1e-4)


@torch.no_grad()
@pytest.mark.parametrize("direction_count", [1, 2])
def test_mpwc_pairs_in_a_batch_are_independent(direction_count):
    network = MpwcNet()
    pairs = torch.randn(2, 2, 3, 32, 32)
    directions = torch.arange(direction_count)
    expected = torch.stack([network(pair, directions) for pair in pairs])
    torch.testing.assert_close(network(pairs, directions), expected, rtol=1e-4, atol=1e-6)


def test_strain_under_autocast_keeps_float32_precision_and_finite_gradients():
    network = load_bundled_weights(StrainNetwork(), "strain")
    inputs = create_baseband_inputs(0, cell_count=16)
    hidden_dtypes = set()
    network.refiner.stages[0].encoder.register_forward_hook(
        lambda _module, _inputs, output: hidden_dtypes.add(output.dtype)
    )
    with enable_bfloat16():
        outputs = network(**inputs)
        first_fields, *_ = network.run_passes(**inputs)  # the aligner gets its gradient from these alone
    assert hidden_dtypes == {torch.bfloat16}
    assert {output.dtype for output in outputs} == {torch.float32}

    fields, log_error, *_ = outputs
    (fields.abs().mean() + log_error.mean() + first_fields.abs().mean()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    # Measured: 5e-4. Rounding the displacement itself to bfloat16 would change it by up to 4e-3.
    assert compute_relative_difference(fields[:, 0], network(**inputs)[0][:, 0]) < 1e-3


@torch.no_grad()
def test_mpwc_under_autocast_accumulates_flow_in_float32():
    network = MpwcNet()
    frames = torch.randn(2, 3, 32, 32)
    with enable_bfloat16():
        flow = network(frames, torch.arange(1))
    assert flow.dtype == torch.float32
    assert compute_relative_difference(flow, network(frames, torch.arange(1))) < 0.02


@torch.no_grad()
def test_sweep_network_ignores_autocast():
    network = load_bundled_weights(SweepNetwork(), "angles")
    inputs = create_sweep_inputs(0, step_count=5).values()
    with enable_bfloat16():
        outputs = network(*inputs)
    torch.testing.assert_close(outputs, network(*inputs), rtol=0, atol=0)


@torch.no_grad()
@pytest.mark.parametrize("build_network", [build_prevost_network, lambda: build_seven_layer_network(2)])
def test_pair_networks_return_float32_under_autocast(build_network):
    torch.manual_seed(0)
    network = build_network().eval()
    pairs = torch.randn(1, 2, 128, 128)
    with enable_bfloat16():
        step_deg = network(pairs)
    torch.testing.assert_close(step_deg, network(pairs), rtol=0.01, atol=1e-3)

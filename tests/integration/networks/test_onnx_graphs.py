"""The ONNX graphs compute what the torch networks do, on shapes other than those they were traced with."""

import numpy as np
import onnx
import pytest
import torch

from networks_support import load_bundled_weights
from sonokine.freehand.network_inputs import Calibration, build_prior_inputs
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine.inference.session import CPU_PROVIDER, ort
from sonokine_training.elastography import samples as strain_samples
from sonokine_training.elastography.mpwc_task import export_mpwc
from sonokine_training.elastography.task import export_strain
from sonokine_training.freehand import samples as sweep_samples
from sonokine_training.networks.mpwc import MpwcNet
from sonokine_training.networks.strain.network import StrainNetwork
from sonokine_training.networks.sweep import SweepNetwork
from support import find_operators_without_cuda_kernel

CALIBRATION = Calibration(0.2, np.linspace(0.1, 0.25, 8), np.full((8, 44), 0.5), 0)


def open_graph(path):
    return ort.InferenceSession(path, providers=[CPU_PROVIDER])


@torch.no_grad()
def run_graph_and_network(session, network, inputs):
    """Return the outputs of the ONNX graph and of the torch network, each by name."""
    graph_outputs = session.run(network.OUTPUTS, inputs)
    network_outputs = network(*map(torch.from_numpy, inputs.values()))
    actual = dict(zip(network.OUTPUTS, graph_outputs, strict=True))
    expected = {name: values.numpy() for name, values in zip(network.OUTPUTS, network_outputs, strict=True)}
    return actual, expected


def convert_to_float32(inputs):
    return {name: np.asarray(values, np.float32) for name, values in inputs.items()}


def assert_strain_graph_matches(session, network, sample_index):
    inputs = strain_samples.simulate_sample(7, sample_index)
    del inputs["truth"]
    actual, expected = run_graph_and_network(session, network, convert_to_float32(inputs))
    for actual_field, expected_field in zip(actual["fields"][0], expected["fields"][0], strict=True):
        assert np.abs(actual_field - expected_field).mean() < 5e-5 * np.abs(expected_field).mean()
    for name in ("log_error", "coherence", "overlap"):
        assert np.abs(actual[name] - expected[name]).mean() < 1e-4, name


@pytest.fixture(scope="module")
def strain_session():
    return open_graph(BUNDLED_MODEL_DIRECTORY / "strain.onnx")


@pytest.fixture(scope="module")
def sweep_sample():
    return sweep_samples.select_sweep(sweep_samples.simulate_sample(7, 1), sweep_samples.EVALUATION_SWEEP)


@pytest.mark.parametrize("sample_index", [1, 4, 6])
def test_bundled_strain_graph_matches_torch(strain_session, sample_index):
    assert_strain_graph_matches(strain_session, load_bundled_weights(StrainNetwork(), "strain"), sample_index)


def test_exported_strain_graph_matches_torch_and_has_under_700_nodes(tmp_path):
    network = load_bundled_weights(StrainNetwork(), "strain")
    path = tmp_path / "strain.onnx"
    export_strain(network, path)
    assert_strain_graph_matches(open_graph(path), network, sample_index=1)
    exported = onnx.load(path)
    assert len(exported.graph.node) < 700
    assert not find_operators_without_cuda_kernel(exported)


@pytest.mark.parametrize(("step_count", "calibration"), [(1, None), (5, CALIBRATION), (150, None)])
def test_bundled_sweep_graph_matches_torch(sweep_sample, step_count, calibration):
    inputs = {
        name: np.resize(sweep_sample[name], (step_count, *sweep_sample[name].shape[1:]))
        for name in ("correlation", "appearance", "in_plane")
    }
    inputs["size_mm"] = sweep_sample["size_mm"]
    inputs |= build_prior_inputs(calibration, None, 40)
    session = open_graph(BUNDLED_MODEL_DIRECTORY / "angles.onnx")
    network = load_bundled_weights(SweepNetwork(), "angles")
    actual, expected = run_graph_and_network(session, network, convert_to_float32(inputs))
    for name in network.OUTPUTS:
        np.testing.assert_allclose(actual[name], expected[name], rtol=2e-4, atol=1e-5, err_msg=name)


@torch.no_grad()
def test_exported_mpwc_graph_matches_torch_and_has_cuda_kernels(tmp_path):
    torch.manual_seed(0)
    network = MpwcNet().half().float()  # the file stores its kernels in half precision
    path = tmp_path / "mpwc.onnx"
    export_mpwc(network, path)
    assert path.stat().st_size < 8e6
    session = open_graph(path)
    frames = torch.randn(2, 3, 96, 32)
    for direction_count in (1, 2):
        directions = torch.arange(direction_count)
        (actual,) = session.run(None, {"frames": frames.numpy(), "directions": directions.numpy()})
        np.testing.assert_allclose(actual, network(frames, directions), rtol=1e-4, atol=1e-6)
    assert not find_operators_without_cuda_kernel(onnx.load(path))

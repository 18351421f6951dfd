"""Weights saved under the submodule names of format 1 still load."""

import copy

import numpy as np
import pytest
import torch

from networks_support import create_baseband_inputs
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine_training.elastography.iterative_training import compute_iterative_loss
from sonokine_training.networks.migrations import FORMAT_1_NAMES
from sonokine_training.networks.mpwc import MpwcNet
from sonokine_training.networks.strain.network import StrainNetwork
from sonokine_training.networks.sweep import OPTIONAL_MODULE, SweepNetwork
from support import ROOT


def load_format_1_strain_network():
    network = StrainNetwork()
    network.load_state_dict(torch.load(ROOT / "tests/stored/strain-bundled-1.pt", weights_only=True))
    return network


NETWORK_CLASSES = {"strain": load_format_1_strain_network, "sweep": SweepNetwork, "mpwc": MpwcNet}


def load_checkpoint_weights():
    return torch.load(ROOT / "tests/stored/checkpoint-1.pt", weights_only=True)["network"]


def assert_same_tensors_in_order(network, state_dict):
    """Checkpoints store optimiser state by position, so the order of the parameters is part of the format."""
    tensors = [
        values for name, values in network.state_dict().items() if name in state_dict or OPTIONAL_MODULE not in name
    ]
    torch.testing.assert_close(tensors, list(state_dict.values()), rtol=0, atol=0)


@pytest.mark.parametrize(("network_class", "job"), [(StrainNetwork, "strain"), (SweepNetwork, "angles")])
def test_bundled_weights_load_in_their_stored_order(network_class, job):
    state_dict = torch.load(BUNDLED_MODEL_DIRECTORY / f"{job}.pt", weights_only=True)
    network = network_class()
    network.load_state_dict(state_dict)
    assert_same_tensors_in_order(network, state_dict)


def test_released_sweep_weights_load_in_their_stored_order():
    state_dict = torch.load(ROOT / "models/initial/angles-initial.pt", weights_only=True)
    network = SweepNetwork()
    network.load_state_dict(state_dict)
    assert_same_tensors_in_order(network, state_dict)


def test_format_1_checkpoint_loads_and_is_not_modified():
    state_dict = load_checkpoint_weights()
    network = SweepNetwork()
    network.load_state_dict(state_dict)
    assert_same_tensors_in_order(network, state_dict)
    assert list(state_dict) == list(load_checkpoint_weights())
    assert "judge_beam.judge.0.weight" in state_dict
    assert "beam_estimator.beam_head.0.weight" in network.state_dict()


def test_module_that_format_1_weights_lack_has_no_effect_but_can_learn():
    network = SweepNetwork()
    network.load_state_dict(load_checkpoint_weights())
    estimator = network.beam_estimator.rolling_estimator
    assert not any(parameter.any() for parameter in estimator.output_layer.parameters())
    assert estimator.hidden_layer.weight.any()


@torch.no_grad()
def test_format_1_strain_weights_give_the_fields_that_they_gave():
    fields, *_ = load_format_1_strain_network()(**create_baseband_inputs(0))
    expected = np.load(ROOT / "tests/stored/strain-bundled-1-fields.npy")
    np.testing.assert_allclose(fields[0].numpy(), expected, rtol=0, atol=2e-6)


def test_format_1_strain_weights_train_and_reload():
    network = load_format_1_strain_network()
    batch = create_baseband_inputs(0) | {"truth": torch.zeros(1, 4, 32, 32)}
    compute_iterative_loss(network, batch).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
    reloaded = StrainNetwork()
    reloaded.load_state_dict(network.state_dict())
    assert_same_tensors_in_order(reloaded, network.state_dict())


@torch.no_grad()
def test_format_2_strain_weights_give_the_fields_that_they_gave():
    network = StrainNetwork()
    network.load_state_dict(torch.load(ROOT / "tests/stored/strain-initial-2.pt", weights_only=True))
    fields, *_ = network(**create_baseband_inputs(0))
    expected = np.load(ROOT / "tests/stored/strain-initial-2-fields.npy")
    np.testing.assert_allclose(fields[0].numpy(), expected, rtol=0, atol=2e-6)


def test_strain_weights_that_lack_only_some_added_submodules_are_rejected():
    state_dict = load_format_1_strain_network().state_dict()
    del state_dict["refiner.stages.0.independence_head.bias"]
    with pytest.raises(RuntimeError, match="Missing key"):
        StrainNetwork().load_state_dict(state_dict)


def test_format_1_mpwc_weights_load():
    current = MpwcNet().state_dict()
    state_dict = {key.replace("feature_projections", "narrow"): values for key, values in current.items()}
    network = MpwcNet()
    network.load_state_dict(state_dict)
    assert_same_tensors_in_order(network, state_dict)


def test_a_copied_network_migrates_only_its_own_keys_inside_another_module():
    wrapper = torch.nn.ModuleDict({"read": copy.deepcopy(SweepNetwork())})
    state_dict = {f"read.{key}": values for key, values in load_checkpoint_weights().items()}
    wrapper.load_state_dict(state_dict)
    assert_same_tensors_in_order(wrapper, state_dict)


@pytest.mark.parametrize("name", FORMAT_1_NAMES)
def test_current_keys_use_every_new_name_and_no_format_1_name(name):
    submodule_names = {part for key in NETWORK_CLASSES[name]().state_dict() for part in key.split(".")}
    assert submodule_names >= set(FORMAT_1_NAMES[name].values())
    assert submodule_names.isdisjoint(FORMAT_1_NAMES[name])


def test_weights_of_another_network_are_rejected():
    with pytest.raises(RuntimeError, match="Missing key"):
        StrainNetwork().load_state_dict(load_checkpoint_weights())

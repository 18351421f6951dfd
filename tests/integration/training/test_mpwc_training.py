"""MPWC-Net++ is trained, served and fine-tuned, on runs of a few steps."""

import numpy as np
import onnx
import pytest
import torch

import sonokine
from engine_support import read_flat_weights, shorten_finetuning_evaluation
from sonokine.cli import main
from sonokine.core.errors import TooLargeError
from sonokine.elastography.demodulation import standardize_rf
from sonokine.elastography.estimators.mpwc import compute_rf_channels, pad_to_multiple
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.networks.mpwc import MpwcNet
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from support import compute_relative_error, find_operators_without_cuda_kernel


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("mpwc")
    argv = ["train", "strain", "--arch", "mpwc++", "--narrow", "--name", "m", "--steps", "3"]
    assert main([*argv, "--out", str(directory)]) == 0
    return directory


@pytest.fixture(scope="module")
def small_motion_frames():
    """Small frames, with so little motion that even an untrained network aligns them."""
    pair = simulate_rf_pair(np.random.default_rng(0), PROBE, create_inclusion_scene(PROBE, -0.004), RfArtifacts())
    return pair.pre[:250, :40], pair.post[:250, :40]


def test_served_mpwc_matches_torch(model_directory, small_motion_frames):
    network = MpwcNet()
    network.load_state_dict(torch.load(model_directory / "m.pt", weights_only=True))
    frames = pad_to_multiple(np.stack([compute_rf_channels(standardize_rf(rf)) for rf in small_motion_frames]))
    with torch.no_grad():
        expected = network(torch.from_numpy(frames), torch.arange(2))[:, 0, :250, :40].numpy()
    with sonokine.Engine(models=model_directory) as engine:
        result = engine.strain(*small_motion_frames, model="m", backward=True)
        assert engine.strain(*small_motion_frames, model="m").plot().width > 100
        with pytest.raises(TooLargeError, match="model=strain"):
            engine.strain(*(np.tile(rf, (20, 8)) for rf in small_motion_frames), model="m")
    for prefix, field in zip(("", "backward_"), expected, strict=True):
        assert compute_relative_error(result.maps[f"{prefix}axial_displacement_samples"], field) < 0.1
    assert not find_operators_without_cuda_kernel(onnx.load(model_directory / "m.onnx"))


def test_finetuned_mpwc_is_served(model_directory, small_motion_frames, compressed_pair, tmp_path, monkeypatch):
    shorten_finetuning_evaluation(monkeypatch, count=1)
    for index in range(2):
        np.save(tmp_path / f"{index}.npy", [compressed_pair.pre[:, :40], compressed_pair.post[:, :40]])
    output_directory = tmp_path / "out"
    argv = ["finetune", str(tmp_path), "--out", str(output_directory), "--from", str(model_directory / "m.onnx")]
    assert main([*argv, "--steps", "1", "--loss", "planted"]) == 1
    assert main([*argv, "--steps", "1", "--force"]) == 0
    changes = read_flat_weights(output_directory / "tuned-strain.pt") - read_flat_weights(model_directory / "m.pt")
    assert (changes != 0).float().mean() > 0.5
    with sonokine.Engine(models=output_directory) as engine:
        assert engine.strain(*small_motion_frames).summary["model"]["name"] == "tuned-strain"

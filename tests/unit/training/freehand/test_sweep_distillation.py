"""The teacher of `sonokine train angles --teachers`."""

import shutil

import numpy as np
import pytest
import torch

from sonokine.core.geometry import create_fan_steps
from sonokine_training.freehand.distillation import TEACHER_FRACTION, blend_with_teacher, load_teacher
from sonokine_training.freehand.loss import GroundTruth, compute_feature_imitation_loss, compute_imitation_loss
from sonokine_training.networks.beam import Beam
from sonokine_training.networks.decorrelation import Decorrelation
from sonokine_training.networks.packed_sequence import PackedSequence
from sonokine_training.networks.sweep import OPTIONAL_MODULE, SweepNetwork
from support import ROOT, expect_error

INITIAL_DIRECTORY = ROOT / "models/initial"
MOTIONS = ((0.01, 0), (1e-5, -2e4), (-0.01, 60))  # the tilt of each step in radians, and the pivot in mm


def test_teacher_is_the_sweep_model_among_others_and_is_frozen():
    teacher = load_teacher(INITIAL_DIRECTORY)
    stored_weights = torch.load(INITIAL_DIRECTORY / "angles-initial.pt", weights_only=True)
    torch.testing.assert_close(teacher.interval_gain, stored_weights["interval_gain"])
    assert not teacher.training
    assert not any(parameter.requires_grad for parameter in teacher.parameters())


@pytest.mark.parametrize("file_names", [[], ["angles-initial.card.json"]])
def test_directory_without_sweep_weights_is_refused(tmp_path, file_names):
    for name in file_names:
        shutil.copy(INITIAL_DIRECTORY / name, tmp_path)
    with expect_error("teachers_not_found", field="teachers"):
        load_teacher(tmp_path)


def test_directory_with_two_sweep_models_is_refused(tmp_path):
    for name in ("first", "second"):
        for suffix in (".card.json", ".pt"):
            shutil.copy(INITIAL_DIRECTORY / f"angles-initial{suffix}", tmp_path / f"{name}{suffix}")
    with expect_error("teachers_not_found", field="teachers", match="holds 2 angles models"):
        load_teacher(tmp_path)


@pytest.fixture
def truth():
    fan, slide, roll = (create_fan_steps(np.full(10, tilt), pivot_mm, 40) for tilt, pivot_mm in MOTIONS)
    true_steps = torch.from_numpy(np.concatenate([fan, slide, roll])).float()
    batch = {"steps": true_steps, "size_mm": torch.full((3, 2), 40.0)}
    return GroundTruth(batch, PackedSequence.from_lengths(torch.full((3,), 10)))


def test_only_fans_are_drawn_towards_the_teacher(truth):
    gains = torch.ones(3, requires_grad=True)
    steps = truth.steps * gains.repeat_interleave(10)[:, None, None]
    compute_imitation_loss(steps, 1.2 * truth.steps, truth).backward()
    assert gains.grad[0] < 0
    assert gains.grad[1:].tolist() == [0, 0]


def test_only_the_features_of_fans_are_drawn_towards_the_teacher(truth):
    def create_estimates(rate_gains, length_gains):
        magnitude = rate_gains.repeat_interleave(10)[:, None, None].expand(30, 8, 4)
        beam = Beam(length_gains[:, None, None].expand(3, 2, 8), *[None] * 4)
        return Decorrelation(magnitude, torch.ones(30, 8, 4)), beam

    gains = torch.ones(2, 3, requires_grad=True)
    teacher_gains = torch.tensor([[1.2], [0.8]]).expand(2, 3)
    compute_feature_imitation_loss(create_estimates(*gains), create_estimates(*teacher_gains), truth).backward()
    assert gains.grad.sign().tolist() == [[-1, 0, 0], [1, 0, 0]]


def test_blend_moves_every_weight_but_those_of_the_optional_module():
    network, teacher = SweepNetwork(), SweepNetwork()
    for module, value in ((network, 0), (teacher, 1)):
        for parameter in module.parameters():
            torch.nn.init.constant_(parameter, value)
    blend_with_teacher(network, teacher)
    for name, parameter in network.named_parameters():
        expected = 0 if name.startswith(OPTIONAL_MODULE) else TEACHER_FRACTION
        torch.testing.assert_close(parameter, torch.full_like(parameter, expected))

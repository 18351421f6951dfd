"""The labels of `sonokine train strain --teachers`."""

import pytest
import torch

from sonokine_training.elastography.averaging import (
    START_STEP_COUNT,
    blend_with_start,
    load_snapshot_mean,
    save_snapshot_if_due,
)
from sonokine_training.elastography.distillation import TRUTH_FRACTION, combine_estimates, simulate_labelled_sample
from sonokine_training.elastography.samples import SCENE_KIND_CYCLE
from sonokine_training.engine.pretrained import PretrainedModel, find_teachers
from support import ROOT, expect_error


def test_each_field_comes_from_the_teacher_with_the_smaller_error():
    truth = torch.full((1, 4, 8, 8), 0.01)
    errors = 1e-3 * torch.tensor([[1, 5, 1, -5], [5, -1, 5, 1]]).view(2, 1, 4, 1, 1)
    label = combine_estimates(list(truth + errors), truth, torch.ones(1, 1, 8, 8))
    expected = [(1 - TRUTH_FRACTION) * error for error in (1e-3, -1e-3, 1e-3, 1e-3)]
    assert (label - truth)[0, :, 0, 0].tolist() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("kind", "is_truth_expected"), [("inclusion", True), ("gel", True), ("affine", True), ("cyst", False)]
)
def test_kinds_on_which_teachers_are_biased_are_labelled_by_the_truth(kind, is_truth_expected):
    sample = simulate_labelled_sample(0, (ROOT / "tests/stored/strain-1.onnx",), SCENE_KIND_CYCLE.index(kind))
    assert (sample["label"] == sample["truth"]).all() == is_truth_expected


def test_only_default_strain_models_are_teachers(tmp_path):
    teachers = find_teachers(ROOT / "tests/stored", "strain", ".onnx")
    assert [path.name for path in teachers if "angles" in path.name] == []
    assert ROOT / "tests/stored/strain-1.onnx" in teachers
    with expect_error("teachers_not_found"):
        find_teachers(tmp_path, "strain", ".onnx")


def test_weights_are_averaged_over_the_ends_of_the_thirds(tmp_path):
    network = torch.nn.Linear(1, 1)
    for step in range(9):
        torch.nn.init.constant_(network.weight, step)
        save_snapshot_if_due(network, step, 9, tmp_path)
    load_snapshot_mean(network, tmp_path)
    assert network.weight.item() == (2 + 5 + 8) / 3


@pytest.mark.parametrize(("step_count", "expected"), [(START_STEP_COUNT // 3, 0.25), (9 * START_STEP_COUNT, 0.9)])
def test_longer_run_ends_further_from_its_start(tmp_path, step_count, expected):
    network = torch.nn.Linear(1, 1)
    torch.nn.init.zeros_(network.weight)
    torch.save(network.state_dict(), tmp_path / "start.pt")
    torch.nn.init.ones_(network.weight)
    blend_with_start(network, PretrainedModel(None, None, tmp_path / "start.pt"), step_count)
    assert network.weight.item() == pytest.approx(expected)

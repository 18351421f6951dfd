"""Every task resumes exactly, and checkpoints of every format still resume."""

import shutil
from functools import cache

import pytest
import torch

from engine_support import interrupt_at_step, read_metrics, write_cohort_directory, write_rf_directory
from sonokine.cli import main
from sonokine.inference.cards import ModelCard
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine_training.elastography import mpwc_batches, mpwc_task
from sonokine_training.elastography import task as strain_task
from sonokine_training.elastography.finetuning import mpwc_objective, objectives
from sonokine_training.engine import loop
from sonokine_training.engine.checkpoint import read_checkpoint
from sonokine_training.freehand import task as sweep_task
from sonokine_training.networks.mpwc import MpwcNet
from sonokine_training.networks.sweep import OPTIONAL_MODULE
from support import ROOT

STORED = ROOT / "tests/stored"
SIMULATORS = [
    (strain_task, "simulate_sample"),
    (objectives, "simulate_sample"),
    (mpwc_task, "simulate_mpwc_sample"),
    (sweep_task, "simulate_sample"),
]


@pytest.fixture(scope="module", autouse=True)
def fast_runs():
    """Simulate each sample once, use small windows, and skip the evaluation and the export, which other tests cover."""
    card = ModelCard.read_file(BUNDLED_MODEL_DIRECTORY / "strain.card.json")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "write_model", lambda *_: card)
        for module, name in SIMULATORS:
            patch.setattr(module, name, cache(getattr(module, name)))
        patch.setattr(mpwc_batches, "UNIT_SHAPE", (64, 32))
        patch.setitem(mpwc_objective.WINDOW_SHAPES, "cpu", (64, 32))
        yield


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    card = ModelCard.read_file(BUNDLED_MODEL_DIRECTORY / "strain.card.json")
    card.model_copy(update={"name": "mpwc", "arch": "mpwc++"}).write_file(directory)
    torch.manual_seed(0)
    torch.save(MpwcNet().state_dict(), directory / "mpwc.pt")
    return {
        "RF": str(write_rf_directory(directory / "rf")),
        "COHORT": str(write_cohort_directory(directory / "cohort")),
        "MPWC": str(directory / "mpwc.onnx"),
    }


def run_command(command, inputs, output_directory, *flags):
    argv = [inputs.get(argument, argument) for argument in command.split()]
    return main([*argv, "--out", str(output_directory), "--name", "m", "--device", "cpu", "--workers", "0", *flags])


@pytest.mark.parametrize(
    "command",
    [
        "train strain",
        "train strain --arch mpwc++ --narrow",
        "train angles",
        "train angles --sweeps COHORT",
        "train angles --arch prevost --sweeps COHORT",
        "train angles --arch seven-layer --sweeps COHORT",
        "train angles --arch seven-layer-flow --sweeps COHORT",
        "finetune RF --loss planted",
        "finetune RF --loss bidirectional",
        "finetune RF --from MPWC --loss one-way",
    ],
)
def test_resumed_run_equals_uninterrupted_run(command, inputs, tmp_path):
    flags = ("--steps", "2", "--batch-size", "2")
    assert run_command(command, inputs, tmp_path / "uninterrupted", *flags) == 0
    with interrupt_at_step(1) as started_steps:
        assert run_command(command, inputs, tmp_path / "resumed", *flags) == 130
        assert run_command(command, inputs, tmp_path / "resumed", "--steps", "2") == 0  # it keeps its batch size
    assert started_steps == [0, 1, 1]
    actual, expected = (
        read_checkpoint(tmp_path / name / "m.work/checkpoint.pt") for name in ("resumed", "uninterrupted")
    )
    assert (actual.completed_steps, actual.skipped_steps) == (2, 0)
    torch.testing.assert_close(
        (actual.network, actual.optimizer), (expected.network, expected.optimizer), rtol=0, atol=0
    )


def test_changed_recording_of_the_same_size_is_not_resumed(inputs, tmp_path, capsys):
    inputs = {"RF": str(shutil.copytree(inputs["RF"], tmp_path / "rf"))}
    assert run_command("finetune RF --loss one-way --steps 1", inputs, tmp_path / "out") == 0
    (tmp_path / "rf/notes.txt").write_text("gel was warm")
    assert run_command("finetune RF --loss one-way --steps 1", inputs, tmp_path / "out") == 1
    assert "data has changed" in capsys.readouterr().err


@pytest.mark.parametrize("file_name", ["checkpoint-1.pt", "checkpoint-2.pt"])
def test_stored_checkpoint_resumes_at_its_second_step(file_name, tmp_path, capsys):
    path = tmp_path / "m.work/checkpoint.pt"
    path.parent.mkdir()
    shutil.copy(STORED / file_name, path)
    assert run_command("train angles", {}, tmp_path, "--steps", "2") == 0
    progress = capsys.readouterr().err.partition("m:")[2]
    assert "1/2" in progress
    assert "0/2" not in progress
    assert [record["step"] for record in read_metrics(tmp_path, "m")] == [2]
    checkpoint = read_checkpoint(path)
    stored_states = [state for name, state in checkpoint.optimizer.items() if not name.startswith(OPTIONAL_MODULE)]
    assert {float(state["step"]) for state in stored_states if "step" in state} == {2}


def test_format_1_optimizer_state_is_assigned_to_its_parameters():
    checkpoint = read_checkpoint(STORED / "checkpoint-1.pt")
    assert len(checkpoint.optimizer) == len(checkpoint.network) - 1  # all but the interval's gain
    assert sum("momentum_buffer" in state for state in checkpoint.optimizer.values()) == 46
    for name, state in checkpoint.optimizer.items():
        assert state.get("momentum_buffer", state.get("exp_avg")).shape == checkpoint.network[name].shape


def test_format_1_checkpoint_with_a_digest_of_file_names_resumes(inputs, tmp_path, capsys):
    content = torch.load(STORED / "checkpoint-1.pt", weights_only=True)
    content["recipe"]["options"] = ("--from", "angles", "--sweeps", "DIR", "0123456789abcdef")
    path = tmp_path / "m.work/checkpoint.pt"
    path.parent.mkdir()
    torch.save(content, path)
    assert run_command("train angles --volumes COHORT --steps 2", inputs, tmp_path) == 1
    assert run_command("train angles --sweeps COHORT --steps 2", inputs, tmp_path) == 0
    assert "cannot be verified" in capsys.readouterr().err
    assert read_checkpoint(path).config.data_fingerprint not in (None, "unknown", "0123456789abcdef")

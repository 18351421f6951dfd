"""`sonokine finetune`, on runs of a few steps."""

import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sonokine
from engine_support import (
    CPU,
    interrupt_at_step,
    read_flat_weights,
    shorten_finetuning_evaluation,
    simulate_recording,
    write_rf_directory,
)
from sonokine.cli import main
from sonokine.core.parameters.strain import RfOptions
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine_training.elastography.finetuning.objectives import (
    DefaultObjective,
    SyntheticWarpObjective,
    create_window_batch,
)
from sonokine_training.elastography.finetuning.pair_selection import PairStore, list_rf_files, split_pairs
from sonokine_training.elastography.finetuning.windows import build_bidirectional_sample
from sonokine_training.engine.trainer import StepResult, Trainer
from support import compute_relative_error

BUNDLED_WEIGHTS = BUNDLED_MODEL_DIRECTORY / "strain.pt"


@pytest.fixture(scope="module")
def rf_directory(tmp_path_factory):
    return write_rf_directory(tmp_path_factory.mktemp("rf"))


@pytest.fixture(scope="module")
def pair_directory(rf_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pairs")
    model = sonokine.Engine().models.get_model("strain", None)
    PairStore.write_pairs(
        directory, list_rf_files(rf_directory), RfOptions.parse_fields({}), model, build_bidirectional_sample
    )
    return directory


@pytest.fixture(autouse=True)
def short_evaluation(monkeypatch):
    shorten_finetuning_evaluation(monkeypatch)


def create_objective(objective_type, loss_name):
    objective = objective_type(loss_name, CPU)
    objective.network.load_state_dict(torch.load(BUNDLED_WEIGHTS, weights_only=True))
    return objective


def read_bundled_weights():
    """In the current order of the parameters, which a file of format 1 need not have."""
    network = create_objective(DefaultObjective, "one-way").network
    return torch.cat([values.flatten() for values in network.state_dict().values()])


def test_each_frame_is_paired_with_the_first_that_has_moved_over_three_samples(pair_directory):
    rows = json.loads((pair_directory / "index.json").read_text())
    assert (0, 2) in [(recording, last - first) for recording, first, last in rows]
    assert {recording for recording, *_ in rows} == {0, 1}  # the recording without motion gives none
    assert all((first, last) != (0, 1) for _, first, last in rows)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(0, 99))
def test_held_out_pairs_share_no_frame_with_training_pairs(pair_counts, seed):
    rows = np.array(
        [
            (recording, 100 * recording + frame, 100 * recording + frame + 2)
            for recording, pair_count in enumerate(pair_counts)
            for frame in range(pair_count)
        ]
    )
    training, held_out = split_pairs(rows, seed)
    assert held_out
    assert not set(rows[training, 1:].flat) & set(rows[held_out, 1:].flat)
    if len(pair_counts) > 1:
        assert not set(rows[training, 0]) & set(rows[held_out, 0])


@torch.no_grad()
def test_bundled_network_recovers_a_synthetic_warp(pair_directory):
    objective = create_objective(SyntheticWarpObjective, "planted")
    sample = PairStore(pair_directory, 0).load_pair(0)
    errors_pct = [objective.compute_held_out_loss(sample, np.random.default_rng(seed)).item() for seed in range(3)]
    assert np.median(errors_pct) < 8


@torch.no_grad()
def test_unsupervised_loss_of_a_batch_is_the_mean_over_its_pairs(pair_directory):
    objective = create_objective(DefaultObjective, "bidirectional")
    pairs = PairStore(pair_directory, 0)
    batch = create_window_batch([pairs.load_pair(0), pairs.load_pair(1)], 2, np.random.default_rng(0))
    losses = [objective.compute_loss({name: batch[name].chunk(2)[index] for name in batch}) for index in range(2)]
    torch.testing.assert_close(objective.compute_loss(batch), sum(losses) / 2, rtol=1e-4, atol=0)


def test_finetuning_resumes_and_ends_in_a_served_model(rf_directory, tmp_path, capsys, compressed_pair):
    argv = ["finetune", str(rf_directory), "--out", str(tmp_path), "--steps", "3", "--force"]
    with interrupt_at_step(1) as started_steps:
        assert (main(argv), main(argv), started_steps) == (130, 0, [0, 1, 1, 2])
    assert "notes.txt" in capsys.readouterr().err
    assert not torch.equal(read_flat_weights(tmp_path / "tuned-strain.pt"), read_bundled_weights())
    assert (tmp_path / "tuned-strain.png").read_bytes().startswith(b"\x89PNG")
    assert "Smith" not in (tmp_path / "tuned-strain.card.json").read_text()
    assert {path.name for path in (tmp_path / "tuned-strain.work").iterdir()} == {"checkpoint.pt", "metrics.jsonl"}
    with sonokine.Engine(models=tmp_path) as engine:
        result = engine.strain(compressed_pair.pre, compressed_pair.post)
    assert result.summary["model"]["name"] == "tuned-strain"
    assert compute_relative_error(result.axial_strain, compressed_pair.compute_ground_truth()[2]) < 0.05


def test_worse_weights_are_not_kept(rf_directory, tmp_path, monkeypatch, capsys):
    @torch.no_grad()
    def corrupt_weights(trainer, step, batch):
        trainer.task.network.refiner.upsample_head.head.bias += 2
        return StepResult(0, 0, 0)

    monkeypatch.setattr(Trainer, "run_step", corrupt_weights)
    nested_directory = shutil.copytree(rf_directory, tmp_path / "rf")  # as in `finetune rf --out .`
    assert main(["finetune", str(nested_directory), "--out", str(tmp_path), "--steps", "1"]) == 0
    assert "worse on the held-out pairs and on simulated truth. The starting weights" in capsys.readouterr().out
    assert torch.equal(read_flat_weights(tmp_path / "tuned-strain.pt"), read_bundled_weights())


def test_recordings_without_motion_are_refused(tmp_path, capsys):
    np.save(tmp_path / "still.npy", simulate_recording(1, (0, 0.1)))
    assert main(["finetune", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    assert "3 samples" in capsys.readouterr().err

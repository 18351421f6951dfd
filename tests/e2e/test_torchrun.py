"""Training and fine-tuning in two processes."""

import json

from engine_support import read_metrics, run_torchrun, write_rf_directory


def test_two_processes_share_the_papers_forty_epochs(tmp_path):
    rf_directory = write_rf_directory(tmp_path / "rf")
    argv = ["finetune", rf_directory, "--out", tmp_path, "--loss", "bidirectional", "--seed", "3"]
    process = run_torchrun(*argv, has_short_evaluation=True)
    assert process.stdout.count("weights were kept") == 1, process.stderr
    card = json.loads((tmp_path / "tuned-strain.card.json").read_text())
    assert "1 pairs to train on" in card["data"]
    assert "--steps 20 " in card["command"]


def test_two_processes_train_on_their_own_samples_and_write_one_model(tmp_path):
    process = run_torchrun("train", "strain", "--out", tmp_path, "--steps", "3", "--device", "cpu")
    assert json.loads(process.stdout)["data"].startswith("2 RF pairs")
    assert [record["step"] for record in read_metrics(tmp_path, "own-strain")] == [1, 2, 3]
    assert (tmp_path / "own-strain.onnx").exists()

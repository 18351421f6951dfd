"""A toy task, small data sets and interruptions, for the tests of training and fine-tuning."""

import json
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest
import SimpleITK
import torch
from torch import nn

from sonokine.cli import main
from sonokine_training.demo_data import PROBE, create_inclusion_scene, simulate_hip_fan
from sonokine_training.elastography.finetuning import task as finetuning_task
from sonokine_training.engine import loop
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.optimizer import create_muon_and_adam
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.task import Task
from sonokine_training.engine.trainer import Trainer
from sonokine_training.simulation.rf_pair import simulate_rf_sequence
from support import find_free_port

CPU = torch.device("cpu")
TOY_WIDTH = 24


def create_toy_sample(index):
    return {"values": np.random.default_rng(index).standard_normal(TOY_WIDTH, np.float32)}


class ToySource(BatchSource):
    """Batches of random vectors. Those of `non_finite_steps` are NaN."""

    loading_fraction = 0.5

    def __init__(self, directory, non_finite_steps=()):
        self.non_finite_steps = non_finite_steps
        cache = SampleCache(directory, create_toy_sample)
        self.stream = SampleStream(cache, initial_count=3, samples_per_step=1.5, window_size=5, group_size=2)

    def create_batch(self, step, rng):
        batch = np.stack([sample["values"] for sample in self.stream.draw_samples(step, 3, rng)])
        return torch.from_numpy(batch * np.float32("nan" if step in self.non_finite_steps else 1))


class ToyTask(Task):
    """An autoencoder with dropout and running statistics."""

    def __init__(self, directory, steps=8, non_finite_steps=()):
        super().__init__(TrainingConfig("toy", "default", steps, 0, 3), RunPaths(directory, "toy"), CPU)
        torch.manual_seed(0)
        self.network = nn.Sequential(nn.Linear(TOY_WIDTH, TOY_WIDTH), nn.BatchNorm1d(TOY_WIDTH), nn.Dropout(0.3))
        self.source = ToySource(self.cache_directory, non_finite_steps)

    def create_optimizers(self):
        return create_muon_and_adam(self.network, 0.1)

    def compute_loss(self, batch):
        return (self.network(batch) - batch).square().mean()

    def evaluate_network(self):
        raise NotImplementedError

    def export_network(self, path):
        raise NotImplementedError


@contextmanager
def interrupt_at_step(interrupted_step, checkpoint_interval_seconds=0):
    """Raise KeyboardInterrupt the first time that this step starts. Yields the list of the steps started."""
    started_steps = []
    run_step = Trainer.run_step

    def run_or_interrupt(trainer, step, batch):
        started_steps.append(step)
        if step == interrupted_step and started_steps.count(step) == 1:
            raise KeyboardInterrupt
        return run_step(trainer, step, batch)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trainer, "run_step", run_or_interrupt)
        patch.setattr(loop, "CHECKPOINT_INTERVAL_SECONDS", checkpoint_interval_seconds)
        yield started_steps


def shorten_finetuning_evaluation(monkeypatch, count=2):
    monkeypatch.setattr(finetuning_task, "HELD_OUT_WINDOW_COUNT", count)
    monkeypatch.setattr(finetuning_task, "SIMULATED_PAIR_COUNT", count)


def read_metrics(output_directory, name):
    return [json.loads(line) for line in RunPaths(output_directory, name).metrics_log.read_text().splitlines()]


def read_flat_weights(path):
    return torch.cat([values.flatten() for values in torch.load(path, weights_only=True).values()])


def run_torchrun(*argv, has_short_evaluation=False):
    """Run the command line in two processes on this machine; if asked, with `shorten_finetuning_evaluation`."""
    program = [__file__] if has_short_evaluation else ["-m", "sonokine"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
    command = [*launcher, "--master-port", str(find_free_port()), *program, *argv]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process


@cache
def simulate_recording(seed, fractions):
    """Return RF frames. The bottom of the frame moves by about ten samples between the fractions 0 and 1."""
    scene = create_inclusion_scene(PROBE, -10 / PROBE.sample_count)
    return simulate_rf_sequence(np.random.default_rng(seed), PROBE, scene, fractions, -25)


def write_rf_directory(directory):
    """Write two usable recordings, one without motion, and a file that is not RF."""
    (directory / "loose").mkdir(parents=True)
    np.save(directory / "Ann Smith.npy", simulate_recording(0, (0, 0.2, 0.5)))
    np.save(directory / "still.npy", simulate_recording(1, (0, 0.1)))
    for number, frame in zip((2, 10), simulate_recording(2, (0, 1)), strict=True):
        np.save(directory / f"loose/frame{number}.npy", frame)
    (directory / "notes.txt").write_text("gel was cold")
    return directory


@cache
def simulate_short_fan(subject):
    return simulate_hip_fan(subject, np.full(20, 0.25), pivot_mm=-81)


def write_cohort_directory(directory):
    """Write three subjects' short fans, which serve as volumes and as tracked sweeps."""
    directory.mkdir(exist_ok=True)
    rows = ["file,subject,geometry,span_deg,pivot_mm,poses"]
    for subject, suffix in enumerate(("nrrd", "nii.gz", "mha")):
        sweep = simulate_short_fan(subject)
        image = SimpleITK.GetImageFromArray(sweep.frames)
        image.SetSpacing((0.25, 0.25, 1))
        SimpleITK.WriteImage(image, str(directory / f"{subject}.{suffix}"))
        np.save(directory / f"{subject}.npy", sweep.poses)
        rows.append(f"{subject}.{suffix},baby {subject},fan,5,-81,{subject}.npy")
    (directory / "manifest.csv").write_text("\n".join(rows))
    return directory


if __name__ == "__main__":  # in the processes of `run_torchrun`
    shorten_finetuning_evaluation(pytest.MonkeyPatch())
    sys.exit(main(sys.argv[1:]))

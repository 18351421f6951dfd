"""Means of a run's weights, which remove some of the steps' noise: over its thirds, and with its pretrained start."""

from copy import deepcopy
from pathlib import Path

import torch
from torch import nn

from sonokine_training.engine.paths import save_atomically
from sonokine_training.engine.pretrained import PretrainedModel
from sonokine_training.engine.tensors import blend_weights

SNAPSHOT_COUNT = 3
SNAPSHOT_PATTERN = "snapshot-*.pt"
START_STEP_COUNT = 1500  # the start counts as much as a run of this length; a shorter run mostly adds noise


def save_snapshot_if_due(network: nn.Module, step: int, step_count: int, directory: Path) -> None:
    """Write the weights to `directory` if `step` ends a third of `step_count`, or if an ended third has no file.

    A time limit changes `step_count` during the run, so the end of a third can be skipped, or be reached again.
    """
    ended_count = (step + 1) * SNAPSHOT_COUNT // step_count
    path = directory / SNAPSHOT_PATTERN.replace("*", str(ended_count))
    has_just_ended = ended_count > step * SNAPSHOT_COUNT // step_count
    if ended_count and (has_just_ended or not path.exists()):
        save_atomically(network.state_dict(), path)


def load_snapshot_mean(network: nn.Module, directory: Path) -> None:
    """Load the mean of the snapshots in `directory` into `network`. Without any, the weights are unchanged."""
    snapshots = [torch.load(path, "cpu", weights_only=True) for path in sorted(directory.glob(SNAPSHOT_PATTERN))]
    if snapshots:
        mean = {name: torch.stack([snapshot[name] for snapshot in snapshots]).mean(0) for name in snapshots[0]}
        network.load_state_dict(mean)


def blend_with_start(network: nn.Module, pretrained: PretrainedModel, step_count: int) -> None:
    """Move the weights towards those that a run of `step_count` steps started from; less so for a longer run."""
    start = deepcopy(network)
    pretrained.load_weights(start)
    blend_weights(network, dict(start.named_parameters()), START_STEP_COUNT / (START_STEP_COUNT + step_count))

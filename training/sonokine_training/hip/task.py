"""Training of the hip network, on simulated stills and optionally on the user's labelled stills."""

import math
from functools import partial
from pathlib import Path
from typing import ClassVar, override

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from sonokine.core.arrays import Array
from sonokine.hip_dysplasia.network_interface import INPUT_NAME, OUTPUT_NAMES
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.export import export_onnx
from sonokine_training.engine.optimizer import create_muon_and_adam
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.task import Evaluation, Task, move_convolutions
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.hip.augmentation import create_views
from sonokine_training.hip.custom_stills import CustomStills
from sonokine_training.hip.loss import compute_hip_loss
from sonokine_training.hip.samples import (
    GROUP_SIZE,
    LabelledStill,
    simulate_group,
    simulate_labelled_still,
    split_group,
)
from sonokine_training.hip.validation import VIEW_SIDE_PX, compute_validation_metrics
from sonokine_training.networks.hip import HipNetwork
from sonokine_training.parameters import VALIDATION_SEED

LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.05
VIEW_SIDES_PX = (96, 96, 96, 96, 128)  # one is drawn for each batch; the smaller holds a joint at half the cost

USES_PER_STILL = 10  # simulating a still costs as much as training on three
INITIAL_GROUP_FRACTION = 0.1
MAX_INITIAL_GROUPS = 250
WINDOW_SIZE = 1500  # groups; about 1.1 GB on disk

# The user's stills make up this fraction of a batch for each of them, within these limits.
CUSTOM_FRACTION_PER_STILL = 0.005
CUSTOM_FRACTION_RANGE = (0.125, 0.5)

MAX_VALIDATION_STILLS = 400
STEPS_PER_VALIDATION_STILL = 10
VIEWS_PER_CUSTOM_STILL = 4


class HipSource(BatchSource[dict[str, Array]]):
    """Batches of views of simulated stills and of `custom_stills`."""

    stream: SampleStream
    loading_fraction = 0.5

    def __init__(self, config: TrainingConfig, cache_directory: Path, custom_stills: list[LabelledStill]) -> None:
        self.custom_stills = custom_stills
        custom_fraction = np.clip(CUSTOM_FRACTION_PER_STILL * len(custom_stills), *CUSTOM_FRACTION_RANGE)
        self.custom_count = math.ceil(custom_fraction * config.batch_size) if custom_stills else 0
        self.simulated_count = config.batch_size - self.custom_count
        self.group_count = math.ceil(self.simulated_count / GROUP_SIZE)
        groups_per_step = self.simulated_count / GROUP_SIZE / USES_PER_STILL
        initial_count = min(math.ceil(INITIAL_GROUP_FRACTION * config.steps * groups_per_step), MAX_INITIAL_GROUPS)
        cache = SampleCache(cache_directory, partial(simulate_group, config.seed))
        self.stream = SampleStream(cache, max(1, initial_count), groups_per_step, WINDOW_SIZE)

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> dict[str, Array]:
        groups = self.stream.draw_samples(step, self.group_count, rng)
        simulated = [still for group in groups for still in split_group(group)]
        stills = [simulated[index] for index in rng.permutation(len(simulated))[: self.simulated_count]]
        stills += [self.custom_stills[rng.integers(len(self.custom_stills))] for _ in range(self.custom_count)]
        return create_views(rng, stills, int(rng.choice(VIEW_SIDES_PX)))


class HipTask(Task[dict[str, Array]]):
    """`sonokine train hip`."""

    DEFAULT_STEPS = 12_000
    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 16, "cuda": 64}

    network: HipNetwork
    source: HipSource

    def __init__(
        self, config: TrainingConfig, paths: RunPaths, device: torch.device, cohort: CustomStills | None = None
    ) -> None:
        super().__init__(config, paths, device)
        self.cohort = cohort
        self.network = move_convolutions(HipNetwork(), device)
        self.source = HipSource(config, self.cache_directory, cohort.splits["train"] if cohort else [])

    @override
    def create_optimizers(self) -> list[Optimizer]:
        return create_muon_and_adam(self.network, LEARNING_RATE, WEIGHT_DECAY)

    @override
    def compute_loss(self, batch: dict[str, Array]) -> Tensor:
        targets = to_tensors(batch, self.device)
        return compute_hip_loss(self.network.compute_logits(targets["image"]), targets)

    @override
    def evaluate_network(self) -> Evaluation:
        still_count = min(MAX_VALIDATION_STILLS, 1 + self.step_count // STEPS_PER_VALIDATION_STILL)
        stills = [simulate_labelled_still(VALIDATION_SEED, index) for index in range(still_count)]
        metrics = {"unseen_stills": float(still_count)} | compute_validation_metrics(self.network, stills, prefix="")
        training_count = GROUP_SIZE * self.source.stream.count_samples(self.step_count)
        description = f"{training_count} stills of hips and other anatomy from sonokine's simulator."
        if self.cohort:
            description = f"{self.cohort.description}, and {description}"
            if held_out := self.cohort.splits["validation"]:
                metrics |= compute_validation_metrics(self.network, held_out * VIEWS_PER_CUSTOM_STILL, "held_out_")
        return Evaluation(description, metrics)

    @override
    def export_network(self, path: Path) -> None:
        inputs = {INPUT_NAME: torch.zeros(1, 1, VIEW_SIDE_PX, VIEW_SIDE_PX)}
        map_axes = {name: [0, 2, 3] for name in (INPUT_NAME, "masks", "landmarks")}
        export_onnx(self.network, inputs, OUTPUT_NAMES, {name: [0] for name in OUTPUT_NAMES} | map_axes, path)

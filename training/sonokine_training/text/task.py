"""Training of the network that finds burned-in text."""

from functools import partial
from pathlib import Path
from typing import ClassVar, override

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Optimizer

from sonokine.core.arrays import Array
from sonokine.freehand.text_network import FEATURE_COUNT, INPUT_NAME, MIN_PEAK_PROBABILITY, OUTPUT_NAME
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.export import export_onnx
from sonokine_training.engine.optimizer import create_muon_and_adam
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.task import Evaluation, Task, move_convolutions
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.networks.text import TextNetwork
from sonokine_training.parameters import VALIDATION_SEED
from sonokine_training.simulation.sampling import Rng
from sonokine_training.text.samples import VIEW_SIDE_PX, create_text_views, simulate_backgrounds

LEARNING_RATE = 8e-3
STEPS_PER_GROUP = 100  # augmentation varies a background so much that few are needed
GROUPS_PER_BATCH = 3
TRAINING_GROUPS_PER_VALIDATION_GROUP = 8
VIEWS_PER_VALIDATION_GROUP = 200


def _draw_views(rng: Rng, groups: list[dict[str, Array]], view_count: int) -> dict[str, Array]:
    backgrounds = [image for group in groups for image in group.values()]
    return create_text_views(rng, [backgrounds[index] for index in rng.integers(len(backgrounds), size=view_count)])


class TextSource(BatchSource[dict[str, Array]]):
    """Batches of views of a fixed set of simulated backgrounds."""

    stream: SampleStream
    loading_fraction = 1

    def __init__(self, config: TrainingConfig, cache_directory: Path) -> None:
        self.batch_size = config.batch_size
        group_count = 1 + config.steps // STEPS_PER_GROUP
        cache = SampleCache(cache_directory, partial(simulate_backgrounds, config.seed))
        self.stream = SampleStream(cache, group_count, samples_per_step=0, window_size=group_count)

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> dict[str, Array]:
        return _draw_views(rng, self.stream.draw_samples(step, GROUPS_PER_BATCH, rng), self.batch_size)


class TextTask(Task[dict[str, Array]]):
    """`sonokine train text`."""

    DEFAULT_STEPS = 4_000
    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 24, "cuda": 64}

    network: TextNetwork
    source: TextSource

    def __init__(self, config: TrainingConfig, paths: RunPaths, device: torch.device) -> None:
        super().__init__(config, paths, device)
        self.network = move_convolutions(TextNetwork(), device)
        self.source = TextSource(config, self.cache_directory)

    @override
    def create_optimizers(self) -> list[Optimizer]:
        return create_muon_and_adam(self.network, LEARNING_RATE)

    @override
    def compute_loss(self, batch: dict[str, Array]) -> Tensor:
        tensors = to_tensors(batch, self.device)
        return F.binary_cross_entropy_with_logits(self.network.compute_logits(tensors["features"]), tensors["text"])

    @override
    @torch.no_grad()
    def evaluate_network(self) -> Evaluation:
        group_count = self.source.stream.count_samples(self.step_count)
        indices = range(1 + group_count // TRAINING_GROUPS_PER_VALIDATION_GROUP)
        groups = [simulate_backgrounds(VALIDATION_SEED, index) for index in indices]
        view_count = VIEWS_PER_VALIDATION_GROUP * len(groups)
        views = to_tensors(_draw_views(np.random.default_rng(VALIDATION_SEED), groups, view_count), self.device)
        is_detected = (self.network(views["features"]).amax((1, 2, 3)) > MIN_PEAK_PROBABILITY).float()
        has_text = views["text"].amax((1, 2, 3)) > 0
        metrics = {
            "unseen_views": float(view_count),
            "text_detected_pct": round(100 * is_detected[has_text].mean().item(), 1),
            "false_detection_pct": round(100 * is_detected[~has_text].mean().item(), 1),
        }
        image_count = group_count * len(groups[0])
        return Evaluation(f"Random text over {image_count} images from sonokine's simulator. No real data.", metrics)

    @override
    def export_network(self, path: Path) -> None:
        inputs = {INPUT_NAME: torch.zeros(1, FEATURE_COUNT, VIEW_SIDE_PX, VIEW_SIDE_PX)}
        export_onnx(self.network, inputs, (OUTPUT_NAME,), {INPUT_NAME: [2, 3], OUTPUT_NAME: [2, 3]}, path)

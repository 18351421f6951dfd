"""The interface between a trainable model and the engine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from sonokine.inference.cards import FanGeometry
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.pretrained import PretrainedModel

WARMUP_STEPS = 40
DECAY_SLOPE = 1.15  # the linear decay starts after 13 % of the steps
PRETRAINED_LEARNING_RATE_FACTOR = 1 / 3


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The part of the model card that a task provides.

    Attributes:
        data_description: The card's `data`. It must not name any of the user's files or subjects.
        metrics: The card's `figures`, measured on samples that training never used.
        geometry: The card's `geometry`, for a network that is valid for one geometry only.
    """

    data_description: str
    metrics: dict[str, float]
    geometry: FanGeometry | None = None


class Task[BatchT](ABC):
    """A network with its data, loss, optimisers, evaluation and export.

    A task must keep no state between steps outside `network` and the optimisers: a checkpoint holds nothing else.

    Attributes:
        DEFAULT_STEPS: The length of the full schedule.
        DEFAULT_BATCH_SIZES: The batch size for each device type.
        SUPPORTS_BFLOAT16: Whether `compute_loss` stays accurate under bfloat16 autocast.
        MAX_GRADIENT_NORM: The norm to which gradients are clipped.
        step_count: The length of the schedule: `config.steps`, or fewer while a time limit shortens it.
        network: The network, which a subclass creates on `device`.
        source: The training data, which a subclass creates.
        cache_directory: A directory for cached samples, specific to this model, seed and data.
        worker_count: The number of worker processes that `evaluate_network` may use.
        pretrained: The model whose weights the run started from, if any. The new card continues its history.
    """

    DEFAULT_STEPS: ClassVar[int]
    DEFAULT_BATCH_SIZES: ClassVar[Mapping[str, int]]
    SUPPORTS_BFLOAT16: ClassVar[bool] = False
    MAX_GRADIENT_NORM: ClassVar[float] = 1.0

    network: nn.Module
    source: BatchSource[BatchT]
    worker_count = 0
    pretrained: PretrainedModel | None = None

    def __init__(self, config: TrainingConfig, paths: RunPaths, device: torch.device) -> None:
        self.config = config
        self.step_count = config.steps
        self.paths = paths
        self.device = device
        cache_key = (config.job, config.arch, config.seed, config.data_option, config.data_fingerprint)
        self.cache_directory = paths.cache_directory / "-".join(str(part) for part in cache_key if part is not None)

    @abstractmethod
    def create_optimizers(self) -> list[Optimizer]:
        """Return optimisers, at their peak learning rates, that together hold each parameter once."""

    def get_learning_rate_factor(self, step: int) -> float:
        """Return the learning rate of `step` over its peak: a short warm-up, then a linear decay to zero."""
        warmup_factor = (step + 1) / WARMUP_STEPS
        decay_factor = DECAY_SLOPE * (self.step_count - step) / self.step_count
        factor = min(1, warmup_factor, decay_factor)
        return factor * PRETRAINED_LEARNING_RATE_FACTOR if self.config.pretrained_model else factor

    @abstractmethod
    def compute_loss(self, batch: BatchT) -> Tensor:
        """Move `batch` to the device, and return the scalar to minimise."""

    def finish_step(self, step: int) -> None:  # noqa: B027
        """Do any work that follows the update of `step`, in the main process."""

    @abstractmethod
    def evaluate_network(self) -> Evaluation:
        """Measure the trained network. This may adjust its weights, because it runs before the export."""

    @abstractmethod
    def export_network(self, path: Path) -> None:
        """Write the network, which is now on the CPU, as an ONNX file."""


def move_convolutions[ModuleT: nn.Module](network: ModuleT, device: torch.device) -> ModuleT:
    """Move `network` to `device`, in the channels-last layout that oneDNN and cuDNN run fastest."""
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

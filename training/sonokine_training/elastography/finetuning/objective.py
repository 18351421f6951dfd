"""The interface between fine-tuning and one combination of network and loss."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from sonokine.core.arrays import Array
from sonokine_training.elastography.finetuning.pair_selection import PairStore, SelectedPair
from sonokine_training.engine import distributed
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.optimizer import create_adam

PAPER_LEARNING_RATE = 30e-6
SHUFFLE_STREAM = (0, 1)  # a suffix of the seed sequence, which separates the shuffles from the steps' generators

type Batch = dict[str, Tensor]


@dataclass(frozen=True, slots=True)
class PairSampler:
    """Deals the training pairs to the steps and ranks, so that an epoch uses each pair once."""

    pairs: PairStore
    config: TrainingConfig
    rank: int
    world_size: int

    @classmethod
    def for_current_rank(cls, pairs: PairStore, config: TrainingConfig) -> PairSampler:
        """Return the sampler of this process."""
        return cls(pairs, config, distributed.get_rank(), distributed.get_world_size())

    def select_indices(self, step: int) -> list[int]:
        """Return the indices of this rank's pairs in `step`."""
        batch_size = self.config.batch_size
        first_position = (step * self.world_size + self.rank) * batch_size
        indices = []
        for position in range(first_position, first_position + batch_size):
            epoch, offset = divmod(position, len(self.pairs.training_indices))
            rng = np.random.default_rng([self.config.seed, epoch, *SHUFFLE_STREAM])
            indices.append(int(rng.permutation(self.pairs.training_indices)[offset]))
        return indices

    def load_pairs(self, step: int) -> list[dict[str, Array]]:
        """Return this rank's pairs in `step`."""
        return [self.pairs.load_pair(index) for index in self.select_indices(step)]


class Objective(ABC):
    """A network with a loss that needs no labels.

    Attributes:
        DEFAULT_BATCH_SIZES: The batch size for each device type.
        SUPPORTS_BFLOAT16: Whether the loss stays accurate under autocast. The paper's penalties respond to
            differences of 1e-3 between neighbouring displacements, so they need float32.
        network: The network, on `device`.
        direction_count: 2 if the loss uses the backward displacement too, and otherwise 1.
    """

    DEFAULT_BATCH_SIZES: ClassVar[Mapping[str, int]] = {"cpu": 1, "cuda": 4}
    SUPPORTS_BFLOAT16: ClassVar[bool] = False

    network: nn.Module

    def __init__(self, loss_name: str, device: torch.device) -> None:
        self.direction_count = 1 if loss_name == "one-way" else 2
        self.device = device

    def create_optimizers(self) -> list[Optimizer]:
        """Return the optimisers, at their initial learning rate."""
        return [create_adam(self.network.parameters(), PAPER_LEARNING_RATE)]

    @abstractmethod
    def prepare_pair(self, pair: SelectedPair) -> dict[str, Array]:
        """Return the arrays that the pair store keeps for `pair`. The other methods receive these as `sample`."""

    @abstractmethod
    def create_source(self, sampler: PairSampler, cache_directory: Path) -> BatchSource[Batch]:
        """Return the training batches."""

    @abstractmethod
    def compute_loss(self, batch: Batch) -> Tensor:
        """Move `batch` to the device, and return the training loss."""

    @abstractmethod
    def compute_held_out_loss(self, sample: dict[str, Array], rng: np.random.Generator) -> Tensor:
        """Return a positive score of a random window of one held-out pair. Lower is better."""

    @abstractmethod
    def estimate_axial_strain(self, sample: dict[str, Array]) -> Array:
        """Return the strain map of one pair, for the comparison image."""

    @abstractmethod
    def validate_network(self, pair_count: int) -> dict[str, float]:
        """Return the errors on `pair_count` simulated pairs."""

    @abstractmethod
    def export_network(self, path: Path) -> None:
        """Write the network as an ONNX file."""

"""Expensive samples, kept on disk so that all worker processes, and a resumed run, can reuse them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from sonokine.core.arrays import Array
from sonokine_training.engine import distributed
from sonokine_training.engine.paths import save_atomically

# A batch is one of 4 × 4 buckets of height and width, so cropping it to a common shape removes little.
BUCKETS_PER_AXIS = 4


@dataclass(frozen=True, slots=True)
class SampleCache:
    """One file for each sample.

    Attributes:
        directory: The directory of the files.
        create_sample: A picklable, deterministic function from an index to a sample.
    """

    directory: Path
    create_sample: Callable[[int], dict[str, Array]]

    def get_path(self, index: int) -> Path:
        """Return the path of sample `index`."""
        return self.directory / f"{index}.pt"

    def store_samples(self, indices: Iterable[int]) -> None:
        """Create and write each of these samples."""
        for index in indices:
            sample = self.create_sample(index)
            tensors = {name: torch.from_numpy(np.array(values, order="C")) for name, values in sample.items()}
            save_atomically(tensors, self.get_path(index))

    def load_sample(self, index: int) -> dict[str, Array]:
        """Map a stored sample into memory. Only the parts that the caller uses are read."""
        tensors = torch.load(self.get_path(index), weights_only=True, mmap=True)
        return {name: values.numpy() for name, values in tensors.items()}


@dataclass(frozen=True, slots=True)
class SampleStream:
    """A sliding window over a sequence of simulated samples. The window depends only on the step.

    Each rank has its own stream. A position in it maps to a cache index that no other rank uses.

    Attributes:
        cache: The storage, and the simulator.
        initial_count: The number of samples that exist at step 0.
        samples_per_step: The mean number of samples that each step adds.
        window_size: The number of the latest samples that a step draws from.
        group_size: The number of consecutive samples that share work when one process simulates them.
        max_count: The number of samples at which the stream stops growing.
    """

    cache: SampleCache
    initial_count: int
    samples_per_step: float
    window_size: int
    group_size: int = 1
    max_count: int | None = None
    rank: int = field(default_factory=distributed.get_rank)
    world_size: int = field(default_factory=distributed.get_world_size)
    _shapes: dict[int, tuple[int, ...]] = field(default_factory=dict, init=False, repr=False)

    def get_window(self, step: int) -> range:
        """Return the positions that `step` draws from."""
        count = self.initial_count + math.floor(step * self.samples_per_step)
        if self.max_count is not None:
            count = min(count, self.max_count)
        return range(max(0, count - self.window_size), count)

    def count_samples(self, step_count: int) -> int:
        """Return the number of samples that all ranks simulate in `step_count` steps."""
        return self.get_window(step_count - 1).stop * self.world_size

    def get_cache_index(self, position: int) -> int:
        """Return the cache index of `position`. Whole groups are dealt to the ranks in turn."""
        group, offset = divmod(position, self.group_size)
        return (group * self.world_size + self.rank) * self.group_size + offset

    def delete_samples(self, positions: range) -> None:
        """Delete the files of these positions."""
        for position in positions:
            self.cache.get_path(self.get_cache_index(position)).unlink(missing_ok=True)

    def _draw_indices(self, step: int, count: int, rng: np.random.Generator) -> list[int]:
        window = self.get_window(step)
        positions = rng.choice(len(window), count, replace=count > len(window)) + window.start
        return [self.get_cache_index(position) for position in positions.tolist()]

    def draw_samples(self, step: int, count: int, rng: np.random.Generator) -> list[dict[str, Array]]:
        """Return `count` random samples from the window of `step`."""
        return [self.cache.load_sample(index) for index in self._draw_indices(step, count, rng)]

    def draw_similar_samples(
        self, step: int, count: int, rng: np.random.Generator, image_name: str
    ) -> list[dict[str, Array]]:
        """Return `count` random samples whose arrays `image_name` have similar heights and widths.

        Random candidates are sorted into buckets of equal size, and one bucket is drawn. Every sample in the window
        is therefore equally likely, whatever its shape.
        """
        if count == 1:
            return self.draw_samples(step, count, rng)
        indices = self._draw_indices(step, count * BUCKETS_PER_AXIS**2, rng)
        for index in indices:
            if index not in self._shapes:
                self._shapes[index] = self.cache.load_sample(index)[image_name].shape
        for axis in (-1, -2):
            order = np.argsort([self._shapes[index][axis] for index in indices], kind="stable")
            bucket = order.reshape(BUCKETS_PER_AXIS, -1)[rng.integers(BUCKETS_PER_AXIS)]
            indices = [indices[candidate] for candidate in bucket]
        return [self.cache.load_sample(index) for index in indices]

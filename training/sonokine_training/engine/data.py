"""The data pipeline. Simulation workers fill the sample cache ahead of the loading workers, which build batches.

A batch is a pure function of the seed, the step and the rank. The pipeline therefore has no state to checkpoint, and
the number of workers does not change the result.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby

import numpy as np
from tqdm import tqdm

from sonokine_training.engine import distributed
from sonokine_training.engine.runtime import Runtime
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.workers import map_in_workers

SIMULATION_PREFETCH_COUNT = 4  # groups for each worker; their simulation times differ severalfold


class BatchSource[BatchT](ABC):
    """A task's training data. It is pickled to the workers, so it must not refer to the network.

    Attributes:
        stream: The simulated samples that are added during the run.
        fixed_cache: The samples that all ranks need from the first step.
        fixed_indices: The indices of those samples.
        fixed_group_size: The number of consecutive indices that share work when one process creates their samples.
        loading_fraction: The fraction of the workers that build batches, while the others simulate `stream`.
    """

    stream: SampleStream | None = None
    fixed_cache: SampleCache | None = None
    fixed_indices: Sequence[int] = ()
    fixed_group_size = 1
    loading_fraction = 0.2

    @abstractmethod
    def create_batch(self, step: int, rng: np.random.Generator) -> BatchT:
        """Return the batch of `step`, on the CPU. `rng` must be the only source of randomness."""


def _create_seeded_batch[BatchT](source: BatchSource[BatchT], seed: int, rank: int, step: int) -> BatchT:
    return source.create_batch(step, np.random.default_rng([seed, step, rank]))


def _group_missing_samples(cache: SampleCache, indices: Iterable[int], group_size: int = 1) -> list[list[int]]:
    missing_indices = (index for index in indices if not cache.get_path(index).exists())
    return [list(group) for _, group in groupby(missing_indices, lambda index: index // group_size)]


def _preload_groups(cache: SampleCache, groups: list[list[int]], worker_count: int) -> None:
    if not groups:
        return
    worker_count = min(worker_count, len(groups)) if len(groups) > 1 else 0
    with closing(map_in_workers(cache.store_samples, groups, worker_count, SIMULATION_PREFETCH_COUNT)) as results:
        is_silent = not distributed.is_main_process()
        for _ in tqdm(results, "preparing samples", len(groups), mininterval=2, disable=is_silent):
            pass


def preload_samples[BatchT](source: BatchSource[BatchT], step: int, runtime: Runtime) -> None:
    """Store all samples that `step` can draw from and that are not yet stored."""
    if source.fixed_cache:
        indices = source.fixed_indices[distributed.get_rank() :: distributed.get_world_size()]
        groups = _group_missing_samples(source.fixed_cache, indices, source.fixed_group_size)
        _preload_groups(source.fixed_cache, groups, runtime.preload_worker_count)
    if stream := source.stream:
        window_indices = map(stream.get_cache_index, stream.get_window(step))
        groups = _group_missing_samples(stream.cache, window_indices, stream.group_size)
        _preload_groups(stream.cache, groups, runtime.preload_worker_count)
    distributed.wait_for_all_ranks()


def _iterate_ready_steps(stream: SampleStream | None, steps: range, worker_count: int) -> Generator[int]:
    """Yield each step once its window is stored, while the workers simulate the windows of later steps."""
    if stream is None:
        yield from steps
        return
    positions = range(stream.get_window(steps[0]).stop, stream.get_window(steps[-1]).stop)
    groups = _group_missing_samples(stream.cache, map(stream.get_cache_index, positions), stream.group_size)
    pending_groups = deque(groups)
    worker_count = min(worker_count, len(groups))
    results = map_in_workers(stream.cache.store_samples, groups, worker_count, SIMULATION_PREFETCH_COUNT)
    with closing(results):
        for step in steps:
            last_index = stream.get_cache_index(stream.get_window(step)[-1])
            while pending_groups and pending_groups[0][0] <= last_index:
                next(results)
                pending_groups.popleft()
            yield step


def iterate_batches[BatchT](
    source: BatchSource[BatchT], steps: range, seed: int, runtime: Runtime
) -> Generator[tuple[int, BatchT]]:
    """Yield each of `steps` with its batch. Closing the generator stops the workers.

    Args:
        source: The task's data.
        steps: Consecutive steps. `preload_samples` must have been called for the first.
        seed: The run's seed.
        runtime: The worker count, and the device that the batches are copied to.
    """
    stream = source.stream
    loading_count = int(runtime.worker_count * source.loading_fraction) if stream else runtime.worker_count
    create_batch = partial(_create_seeded_batch, source, seed, distributed.get_rank())
    ready_steps = _iterate_ready_steps(stream, steps, runtime.worker_count - loading_count)
    batches = map_in_workers(create_batch, ready_steps, loading_count, pin_memory=runtime.device.type == "cuda")
    with closing(ready_steps), closing(batches):
        for step, batch in zip(steps, batches, strict=True):
            if stream and step > 0:
                stream.delete_samples(range(stream.get_window(step - 1).start, stream.get_window(step).start))
            yield step, batch

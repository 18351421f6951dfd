"""An ordered parallel map over persistent worker processes, built on torch's DataLoader."""

import multiprocessing
from collections.abc import Callable, Generator, Iterable
from typing import Any, override

import cv2
import torch
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset

from sonokine.core.errors import SonokineError

# Workers are forked from a server process that has imported these, so they start quickly and share its memory.
PRELOADED_MODULES = ["__main__", "sonokine_training.train"]


class _FunctionDataset(Dataset[Any]):
    """A dataset whose item at any key is `function(key)`."""

    def __init__(self, function: Callable[[Any], object]) -> None:
        self.function = function

    @override
    def __getitem__(self, index: Any) -> object:
        try:
            return self.function(index)
        except SonokineError as error:
            return error  # DataLoader would re-raise it without its code, and with a traceback in its message


def _initialize_worker(_worker_index: int) -> None:
    """Limit the worker to one core, and give it the training process's floating-point mode."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
    torch.set_flush_denormal(True)


def _keep_unchanged[T](item: T) -> T:
    return item


def map_in_workers[K, T](
    function: Callable[[K], T], keys: Iterable[K], worker_count: int, prefetch_count: int = 2, pin_memory: bool = False
) -> Generator[T]:
    """Yield `function(key)` for each key, in order. Closing the generator stops the workers.

    Args:
        function: A picklable function, which each worker receives once.
        keys: The arguments. They are consumed lazily, in the calling process.
        worker_count: The number of processes. With 0, each result is computed here when it is requested.
        prefetch_count: The number of results that each worker computes in advance.
        pin_memory: Whether to move returned tensors to page-locked memory, for asynchronous copies to a GPU.
    """
    if worker_count and multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_forkserver_preload(PRELOADED_MODULES)
    loader = DataLoader(
        _FunctionDataset(function),
        batch_size=None,
        sampler=keys,
        num_workers=worker_count,
        collate_fn=_keep_unchanged,
        pin_memory=pin_memory,
        worker_init_fn=_initialize_worker,
        prefetch_factor=prefetch_count if worker_count else None,
        generator=torch.Generator(),  # the loader must not advance the global generator
    )
    for result in loader:
        if isinstance(result, SonokineError):
            raise result
        yield result

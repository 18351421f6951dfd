"""The process group that torchrun starts. Without torchrun, the rank is 0 and the world size is 1."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import Tensor, distributed

TIMEOUT = timedelta(hours=12)  # the other ranks wait at a barrier while rank 0 reads the recordings


def get_rank() -> int:
    """Return this process's index in the group."""
    return distributed.get_rank() if distributed.is_initialized() else 0


def get_world_size() -> int:
    """Return the number of processes in the group."""
    return distributed.get_world_size() if distributed.is_initialized() else 1


def get_local_world_size() -> int:
    """Return the number of processes that share this host's cores."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", "1"))


def is_main_process() -> bool:
    """Return whether this is the process that writes the checkpoint, the log and the model."""
    return get_rank() == 0


@contextmanager
def join_process_group(device: torch.device) -> Iterator[None]:
    """Join the group that torchrun describes in the environment, if there is one."""
    if "WORLD_SIZE" not in os.environ:
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=TIMEOUT)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def wait_for_all_ranks() -> None:
    """Block until every process has called this function."""
    if get_world_size() > 1:
        distributed.barrier()


def average_across_ranks(values: Tensor) -> Tensor:
    """Return the mean of `values` over all processes."""
    if get_world_size() == 1:
        return values
    total = values.clone()
    distributed.all_reduce(total)
    return total / get_world_size()

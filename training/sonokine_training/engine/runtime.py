"""The hardware of a run: its device, its precision, and the division of the CPU quota."""

import os
import platform
from dataclasses import dataclass

import cv2
import torch

from sonokine.core.errors import SetupError
from sonokine.core.settings import Settings
from sonokine_training.engine import distributed
from sonokine_training.parameters import RunOptions

CPU_CORES_PER_WORKER = 4  # on a CPU, simulation takes less than a quarter of the processor time
ONEDNN_CACHE_CAPACITY = 16384  # oneDNN compiles kernels for each shape, and batches have many shapes
MIN_BFLOAT16_COMPUTE_CAPABILITY = (8, 0)


@dataclass(frozen=True, slots=True)
class Runtime:
    """The resources of one training process.

    Attributes:
        device: The device of the network.
        use_bfloat16: Whether convolutions run in bfloat16.
        worker_count: The number of worker processes during the steps. With 0, the training process loads its data.
        preload_worker_count: The number of worker processes before the first step, while no core is training.
        time_limit_seconds: The longest time for preparing samples and for the steps, over all resumptions.
    """

    device: torch.device
    use_bfloat16: bool = False
    worker_count: int = 0
    preload_worker_count: int = 0
    time_limit_seconds: float | None = None

    def describe_processor(self) -> str:
        """Return the card's `trained_on`."""
        world_size = distributed.get_world_size()
        if self.device.type == "cuda":
            name = torch.cuda.get_device_name(self.device)
            return name if world_size == 1 else f"{world_size} × {name}"
        return f"{platform.machine()} CPU, {torch.get_num_threads() * world_size} of {os.cpu_count()} cores"


def select_device(settings: Settings) -> torch.device:
    """Return the device that `settings.device` requests."""
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise SetupError(
            "device=cuda, but torch finds no CUDA device. Install a CUDA build of torch.",
            code="cuda_unavailable",
            field="device",
        )
    return torch.device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")


def has_bfloat16_instructions(device: torch.device) -> bool:
    """Return whether `device` computes bfloat16 natively. An emulated convolution was 21 times slower."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= MIN_BFLOAT16_COMPUTE_CAPABILITY
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def _should_use_bfloat16(precision: str, device: torch.device, model_supports_bfloat16: bool) -> bool:
    if precision == "float32":
        return False
    is_supported = model_supports_bfloat16 and has_bfloat16_instructions(device)
    if precision == "bfloat16" and not is_supported:
        cause = "this model or loss needs float32"
        if model_supports_bfloat16:
            cause = f"this {device.type} device has no bfloat16 instructions"
        raise SetupError(
            f"--precision bfloat16 is unavailable: {cause}. Use --precision auto.",
            code="unsupported_precision",
            field="precision",
        )
    return is_supported


def configure_runtime(
    options: RunOptions, settings: Settings, device: torch.device, model_supports_bfloat16: bool
) -> Runtime:
    """Set this process's thread counts and seed, and return its resources.

    Args:
        options: The requested precision, worker count and time limit, and the seed of the initial weights.
        settings: `threads` is the host's CPU quota, which torchrun's processes share equally.
        device: The result of `select_device`.
        model_supports_bfloat16: Whether the network and its loss stay accurate under autocast.
    """
    core_count = max(1, settings.threads // distributed.get_local_world_size())
    if device.type == "cuda":
        thread_count = 1  # it only launches kernels
        worker_count = core_count - thread_count
    else:
        # The thread count does not depend on `options.workers`, because it changes the rounding of sums.
        thread_count = core_count - core_count // CPU_CORES_PER_WORKER
        worker_count = max(1, core_count - thread_count) if core_count > 1 else 0
    preload_worker_count = core_count if core_count > 1 else 0
    if options.workers is not None:
        worker_count = preload_worker_count = options.workers

    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(ONEDNN_CACHE_CAPACITY))
    torch.set_num_threads(thread_count)
    cv2.setNumThreads(thread_count)
    torch.backends.cudnn.allow_tf32 = False  # its 11 significant bits cannot hold a displacement
    torch.manual_seed(options.seed)
    use_bfloat16 = _should_use_bfloat16(options.precision, device, model_supports_bfloat16)
    return Runtime(device, use_bfloat16, worker_count, preload_worker_count, options.time_limit)

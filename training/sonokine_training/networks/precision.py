"""Keeping selected computations in float32 under `torch.autocast`.

bfloat16 has 8 significant bits. That is enough for hidden features, but not for phases, sampling coordinates or
accumulated displacements. Without autocast, nothing here changes a value or adds a node to an exported graph.
"""

from typing import override

import torch
from torch import Tensor, nn

HALF_PRECISION_DTYPES = (torch.bfloat16, torch.float16)


def promote_to_float32(values: Tensor) -> Tensor:
    """Cast a half-precision tensor to float32, and return any other unchanged."""
    return values.float() if values.dtype in HALF_PRECISION_DTYPES else values


def disable_autocast(device: torch.device) -> torch.autocast:
    """Return a context in which operations on `device` keep the dtype of their inputs."""
    return torch.autocast(device.type, enabled=False)


class Float32Conv2d(nn.Conv2d):
    """An output convolution, which runs in float32 under autocast."""

    @override
    def forward(self, input: Tensor) -> Tensor:
        with disable_autocast(input.device):
            return super().forward(promote_to_float32(input))


class Float32Linear(nn.Linear):
    """An output layer, which runs in float32 under autocast."""

    @override
    def forward(self, input: Tensor) -> Tensor:
        with disable_autocast(input.device):
            return super().forward(promote_to_float32(input))

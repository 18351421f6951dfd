"""Operations on named tensors."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from sonokine.core.arrays import Array


def to_tensors(arrays: Mapping[str, Array | Tensor], device: torch.device) -> dict[str, Tensor]:
    """Return each array as a float32 tensor on `device`.

    A copy from pinned memory is asynchronous, and float16 values are widened only after the copy.
    """
    tensors = {name: torch.as_tensor(values) for name, values in arrays.items()}
    return {name: values.to(device, non_blocking=True).float() for name, values in tensors.items()}


@torch.no_grad()
def blend_weights(network: nn.Module, targets: Mapping[str, Tensor], fraction: float) -> None:
    """Move each parameter that `targets` names towards its target, by `fraction` of their difference."""
    for name, target in targets.items():
        network.get_parameter(name).lerp_(target, fraction)

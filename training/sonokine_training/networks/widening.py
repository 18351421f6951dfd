"""Widening a trained network without changing its function.

A narrow copy of a published network trains about ten times faster. Each of its channels is then repeated until the
layer has its published width, and the weights that read a channel are divided among its copies.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

SHARE_RANGE = (0.5, 1.5)  # copies with equal shares would get equal gradients, and could never diverge

type InputGroups = Mapping[str, Sequence[int]]  # the widths of the maps that a layer's input concatenates, by weight


def _map_copies(narrow_widths: Sequence[int], wide_widths: Sequence[int]) -> Tensor:
    """Return the narrow channel that each wide channel copies."""
    indices = []
    offset = 0
    for narrow_width, wide_width in zip(narrow_widths, wide_widths, strict=True):
        indices.append(offset + torch.arange(wide_width) % narrow_width)
        offset += narrow_width
    return torch.cat(indices)


def _divide_among_copies(weight: Tensor, sources: Tensor, generator: torch.Generator) -> Tensor:
    """Return `weight[:, sources]`, scaled at random so that the copies of each input channel sum to the original."""
    shares = torch.empty(len(sources)).uniform_(*SHARE_RANGE, generator=generator)
    shares /= torch.bincount(sources, shares)[sources]
    return weight[:, sources] * shares.view(-1, *[1] * (weight.dim() - 2))


def copy_widened_weights(
    narrow: nn.Module, wide: nn.Module, narrow_groups: InputGroups | None = None, wide_groups: InputGroups | None = None
) -> None:
    """Load weights into `wide` with which it computes the function of `narrow`.

    Args:
        narrow: The trained network. A layer that is averaged over its channels must have a width that divides `wide`'s.
        wide: The same layers with at least as many channels.
        narrow_groups: The layers of `narrow` that read a concatenation.
        wide_groups: The same layers of `wide`.
    """
    generator = torch.Generator().manual_seed(0)
    weights = {name: values.cpu() for name, values in narrow.state_dict().items()}
    for name, wide_values in wide.state_dict().items():
        values = weights[name]
        if values.dim() > 0:
            values = values[_map_copies([len(values)], [len(wide_values)])]
        if values.dim() > 1:
            narrow_widths = (narrow_groups or {}).get(name, [values.shape[1]])
            wide_widths = (wide_groups or {}).get(name, [wide_values.shape[1]])
            values = _divide_among_copies(values, _map_copies(narrow_widths, wide_widths), generator)
        weights[name] = values
    wide.load_state_dict(weights)

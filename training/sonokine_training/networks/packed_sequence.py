"""Sweeps of any lengths, concatenated along the first axis, so that a batch needs no padding."""

import math
from typing import Self, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.precision import disable_autocast


class PackedSequence:
    """The layout of a batch of sweeps, and the operations that must not cross from one sweep to the next.

    Args:
        membership: 1 where the step belongs to the sweep and 0 elsewhere, shape (sweep, step).

    Attributes:
        lengths: The number of steps in each sweep, as floats, shape (sweep,).
        step_index: 0, 1, 2 and so on, shape (step,).
        sweep_index: The sweep that each step belongs to, shape (step,).
        first_index: The first step of that sweep, shape (step,).
        last_index: Its last step, shape (step,).
    """

    def __init__(self, membership: Tensor) -> None:
        self.membership = membership
        self.lengths = membership.sum(1)
        self.sweep_index = membership.argmax(0)
        self.step_index = membership.sum(0).cumsum(0).long() - 1
        self.last_index = self.broadcast_to_steps(self.lengths.cumsum(0)).long() - 1
        self.first_index = self.last_index + 1 - self.broadcast_to_steps(self.lengths).long()

    @classmethod
    def from_lengths(cls, lengths: Tensor) -> Self:
        """Return the layout of sweeps that have `lengths` steps each (integers, shape (sweep,))."""
        identity = torch.eye(len(lengths), device=lengths.device)
        return cls(identity.repeat_interleave(lengths, 1))

    def broadcast_to_steps(self, by_sweep: Tensor) -> Tensor:
        """Repeat each sweep's value for each of its steps: (sweep, ...) to (step, ...)."""
        return by_sweep.index_select(0, self.sweep_index)

    def sum_by_sweep(self, values: Tensor) -> Tensor:
        """Sum over the steps of each sweep: (step, ...) to (sweep, ...)."""
        return _sum_steps(self.membership, values)

    def average_by_sweep(self, values: Tensor, weight: Tensor | None = None) -> Tensor:
        """Average over the steps of each sweep: (step, ...) to (sweep, ...). `weight` has shape (step,)."""
        weights = self.membership if weight is None else self.membership * weight
        return _sum_steps(weights / weights.sum(1, keepdim=True), values)

    def shift_steps(self, values: Tensor, offset: int) -> Tensor:
        """Return for each step the value `offset` steps later, clamped to the ends of its sweep."""
        index = torch.maximum(self.step_index + offset, self.first_index)
        index = torch.minimum(index, self.last_index)
        return values.index_select(0, index)

    def compute_moving_average(self, values: Tensor, length: int) -> Tensor:
        """Return the moving average of `values`, shape (step, ...), over `length` steps.

        The window is centred on each step, then shifted to lie inside the sweep, and cropped if the sweep is shorter.
        """
        centred_start = self.step_index - (length - 1) // 2
        latest_start = self.last_index + 1 - length
        start = torch.maximum(torch.minimum(centred_start, latest_start), self.first_index)
        end = torch.minimum(start + length - 1, self.last_index)

        inclusive_sum = values.cumsum(0)
        exclusive_sum = inclusive_sum - values
        window_sum = inclusive_sum.index_select(0, end) - exclusive_sum.index_select(0, start)
        trailing_axes = (1,) * (values.dim() - 1)
        step_count = (end - start + 1).reshape(-1, *trailing_axes)
        return window_sum / step_count


def _sum_steps(weights: Tensor, values: Tensor) -> Tensor:
    """Return `torch.tensordot(weights, values, 1)` in float32. That function exports as a dozen nodes."""
    trailing_shape = [int(size) for size in values.shape[1:]]
    with disable_autocast(values.device):
        return (weights @ values.reshape(-1, math.prod(trailing_shape))).reshape(-1, *trailing_shape)


def stack_adjacent_bands(features: Tensor) -> Tensor:
    """Concatenate the features of the band above, each depth band, and the band below, with zeros at the ends.

    Maps (..., band, channel) to (..., band, 3 × channel).
    """
    padded = F.pad(features, (0, 0, 1, 1))
    return torch.cat([padded[..., :-2, :], features, padded[..., 2:, :]], -1)


class TemporalBlock(nn.Module):
    """A residual block that convolves along the steps of each sweep, with three taps. Channels are last.

    Args:
        width: The number of channels.
        dilation: The spacing of the taps, in steps.
        across_bands: Whether the second layer also convolves across depth bands, the last axis but one.
    """

    def __init__(self, width: int, dilation: int, across_bands: bool = False) -> None:
        super().__init__()
        self.dilation = dilation
        self.across_bands = across_bands
        self.linear1 = nn.Linear(3 * width, width)
        self.linear2 = nn.Linear(3 * width if across_bands else width, width)

    @override
    def forward(self, features: Tensor, sequence: PackedSequence) -> Tensor:
        earlier = sequence.shift_steps(features, -self.dilation)
        later = sequence.shift_steps(features, self.dilation)
        hidden = F.relu(self.linear1(torch.cat([earlier, features, later], -1)))
        if self.across_bands:
            hidden = stack_adjacent_bands(hidden)
        return features + self.linear2(hidden)

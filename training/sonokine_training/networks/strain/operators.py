"""Operators that replace chains of small ONNX nodes, each of which is a kernel launch on a GPU."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.layers import create_channel_constant
from sonokine_training.networks.precision import Float32Conv2d, disable_autocast

# A feature is COMPRESSION_GAIN × softsign(value / (COMPRESSION_KNEE × scale)): about linear within a few scales, and
# still graded at tens of them, so that it carries both noise and edges.
COMPRESSION_KNEE = 7.0
COMPRESSION_GAIN = 5.6
HEAD_WEIGHT_STD = 0.01

# 3×3 kernels for a FixedFilter. The derivatives are central differences, per point.
IDENTITY_KERNEL = torch.tensor([[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.0]])
LATERAL_DERIVATIVE_KERNEL = torch.tensor([[0.0, 0.0, 0.0], [-0.5, 0.0, 0.5], [0.0, 0.0, 0.0]])
AXIAL_DERIVATIVE_KERNEL = LATERAL_DERIVATIVE_KERNEL.T


class Softsign(torch.autograd.Function):
    """x / (1 + |x|) as one ONNX node. `F.softsign` exports as three."""

    @staticmethod
    @override
    def forward(ctx: Any, values: Tensor) -> Tensor:
        denominator = 1 + values.abs()
        ctx.save_for_backward(denominator)
        return values / denominator

    @staticmethod
    @override
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        denominator: Tensor = ctx.saved_tensors[0]
        return gradients[0] / denominator.square()

    @staticmethod
    def symbolic(graph: Any, values: Any) -> Any:
        """Add the node to an exported graph."""
        return graph.op("Softsign", values)


class Feature(NamedTuple):
    """The input channels `gain` × `values` + `offset`. `FeatureProjection` folds both constants into its weights."""

    values: Tensor
    gain: float = 1.0
    offset: float = 0.0


def compress_feature(relative_values: Tensor) -> Feature:
    """Return the feature of values that are already divided by their scale and by COMPRESSION_KNEE."""
    return Feature(Softsign.apply(relative_values), COMPRESSION_GAIN)


class FeatureProjection(nn.Conv2d):
    """A 1×1 convolution over a list of features. ONNX Runtime is fastest if `in_channels` is a multiple of 4."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, kernel_size=1)

    @override
    def forward(self, features: Sequence[Feature]) -> Tensor:  # type: ignore[override]
        assert self.bias is not None
        channels = [feature for feature in features for _ in range(int(feature.values.shape[1]))]
        gains = create_channel_constant(tuple(channel.gain for channel in channels), torch.float32, self.weight.device)
        offsets = create_channel_constant(
            tuple(channel.offset for channel in channels), torch.float32, self.weight.device
        )
        maps = [feature.values for feature in features]
        stacked = torch.cat(maps, 1) if len(maps) > 1 else maps[0]
        bias = self.bias + (self.weight * offsets).sum((1, 2, 3))
        return F.conv2d(stacked.contiguous(memory_format=torch.channels_last), self.weight * gains, bias)


class FixedFilter(nn.Module):
    """Several linear filters as one convolution without parameters, in float32 under autocast too.

    Args:
        kernel: Shape (output channel, input channel, row, column).
        stride: The input's points per output point.
        pads: Whether the input is padded with zeros, so that its size is `stride` times the output's.
        bias: A constant for each output channel.
    """

    kernel: Tensor
    bias: Tensor | None

    def __init__(
        self, kernel: Tensor, *, stride: tuple[int, int] = (1, 1), pads: bool = True, bias: Tensor | None = None
    ) -> None:
        super().__init__()
        self.register_buffer("kernel", kernel, persistent=False)
        self.register_buffer("bias", bias, persistent=False)
        self.stride = stride
        self.padding = tuple(pads * (size - step) // 2 for size, step in zip(kernel.shape[2:], stride, strict=True))

    @override
    def forward(self, maps: Tensor) -> Tensor:
        with disable_autocast(maps.device):
            return F.conv2d(maps, self.kernel, self.bias, self.stride, self.padding).contiguous()


@cache
def _create_box_kernel(channel_count: int, size: tuple[int, int], device: torch.device) -> Tensor:
    return torch.ones(channel_count, 1, *size, device=device)


def sum_windows(maps: Tensor, size: tuple[int, int] = (3, 3)) -> Tensor:
    """Return the sum over a window of odd `size` at each point. Divided by that of ones, it is `box_filter`.

    In the operator set that `DeformConv` needs, ONNX Runtime's `AveragePool` is several times slower than this.
    """
    channel_count = int(maps.shape[1])
    kernel = _create_box_kernel(channel_count, size, maps.device)
    with disable_autocast(maps.device):
        return F.conv2d(maps, kernel, padding=(size[0] // 2, size[1] // 2), groups=channel_count)


def halve_maps(maps: Tensor) -> Tensor:
    """Return the mean of each block of 2×2 points, without `AveragePool`."""
    return F.interpolate(maps, scale_factor=0.5, mode="bilinear")


def build_head(in_channels: int, initial_bias: list[float]) -> nn.Conv2d:
    """Return a 1×1 output convolution whose initial output is close to `initial_bias`, one value per channel."""
    head = Float32Conv2d(in_channels, len(initial_bias), kernel_size=1)
    nn.init.normal_(head.weight, std=HEAD_WEIGHT_STD)
    head.bias = nn.Parameter(torch.tensor(initial_bias))
    return head


def pad_with_slope(maps: Tensor) -> Tensor:
    """Pad all four sides with one linearly extrapolated point."""
    edges = F.pad(maps, (1, 1, 1, 1), "replicate")
    return 2 * edges - F.pad(maps, (1, 1, 1, 1), "reflect")


def upsample_with_slope(maps: Tensor) -> Tensor:
    """`upsample_bilinear` by 2, in half as many nodes. The two differ only in the corners, by the mixed derivative."""
    upsampled = F.interpolate(pad_with_slope(maps), scale_factor=2.0, mode="bilinear")
    return F.pad(upsampled, (-2, -2, -2, -2))


def select_channels(maps: Tensor, *indices: int) -> Tensor:
    """Return the channels `indices`, in that order."""
    return maps.index_select(1, create_channel_constant(indices, torch.int64, maps.device).flatten())
